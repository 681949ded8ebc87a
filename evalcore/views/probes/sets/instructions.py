"""Whether a system still does as it is told: short requests, each checked by rules."""

from evalcore.core.spec import Spec
from evalcore.views.probes.items import built_in, is_korean, share
from evalcore.views.probes.own_rules import by_own_rules
from evalcore.views.probes.probe import Probe


def instructions(arg: str, spec: Spec) -> list[Probe]:
    korean = is_korean("instructions", arg)
    name = "instructions" + ("_ko" if korean else "")
    metric = share(
        name,
        "Follows instructions" + (" (Korean)" if korean else ""),
        "The share of simple instructions on length, wording and layout that the answer follows.",
    )
    return [Probe(name=name, examples=built_in(name), metrics=[metric], grade=by_own_rules(name))]
