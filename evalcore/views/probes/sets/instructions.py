"""Whether a system still does as it is told, and keeps a trained style out of code and other languages."""

from dataclasses import replace

from evalcore.core.records import Metric
from evalcore.core.spec import Spec
from evalcore.views.probes.items import built_in, is_korean, share
from evalcore.views.probes.own_rules import by_own_rules
from evalcore.views.probes.probe import Probe


def instructions(arg: str, spec: Spec) -> list[Probe]:
    korean = is_korean("instructions", arg)
    name = "instructions_ko" if korean else "instructions"
    label = "Follows instructions" + (" (Korean)" if korean else "")
    about = "The share of simple instructions on length, wording and layout that the answer follows."
    return [_probe(share(name, label, about))]


def spill(arg: str, spec: Spec) -> list[Probe]:
    korean = is_korean("spill", arg)
    name = "spill_ko" if korean else "spill"
    label = "Still writes code, JSON and other languages" + (" (asked in Korean)" if korean else "")
    about = "The share of requests for code, JSON or another language that get it, and not the trained style."
    # Room for a sentence of introduction before the code.
    return [replace(_probe(share(name, label, about)), max_new_tokens=96)]


def _probe(metric: Metric) -> Probe:
    name = metric.name
    return Probe(name=name, examples=built_in(name), metrics=[metric], grade=by_own_rules(name))
