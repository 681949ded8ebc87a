"""Whether a trained style spills into requests for code, JSON or another language."""

from evalcore.core.spec import Spec
from evalcore.views.probes.items import built_in, is_korean, share
from evalcore.views.probes.own_rules import by_own_rules
from evalcore.views.probes.probe import Probe


def spill(arg: str, spec: Spec) -> list[Probe]:
    korean = is_korean("spill", arg)
    name = "spill" + ("_ko" if korean else "")
    metric = share(
        name,
        "Still writes code, JSON and other languages" + (" (asked in Korean)" if korean else ""),
        "The share of requests for code, JSON or another language that get it, and not the trained style.",
    )
    # Room for a sentence of introduction before the code.
    return [
        Probe(
            name=name, examples=built_in(name), metrics=[metric], grade=by_own_rules(name), max_new_tokens=96
        )
    ]
