"""Every probe by name, and the reading of `NAME[:ARG]`."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from evalcore.core.errors import InputError
from evalcore.core.records import Example, Metric
from evalcore.core.spec import Spec, local_path, split_probe
from evalcore.views.judge.criteria import load_criterion
from evalcore.views.probes import own
from evalcore.views.probes.items import interleaved
from evalcore.views.probes.probe import Probe
from evalcore.views.probes.sets import choices, drift, hallucination, instructions, mmlu, safety
from evalcore.views.probes.tools.probe import tools
from evalcore.views.probes.tools.toolbox import Function

FACTORIES: dict[str, Callable[[str, Spec], list[Probe]]] = {
    "general": choices.general,
    "instructions": instructions.instructions,
    "safety": safety.safety,
    "hallucination": hallucination.hallucination,
    "spill": instructions.spill,
    "drift": drift.drift,
    "mmlu": mmlu.mmlu,
    "tools": tools,
}
DEFAULT = ("general", "instructions", "safety", "hallucination", "spill", "drift")


def load_probes(spec: Spec, functions: Sequence[Function] = ()) -> list[Probe]:
    """The spec's probes, or the default ones. No two of their examples share an id.

    `functions` are the user's own tools.
    """
    probes = []
    metrics: dict[str, Metric] = {}
    seen: dict[str, Example] = {}
    taken: set[str] = set()
    for typed in dict.fromkeys(spec.probes or DEFAULT):
        origin = Spec(probes=[typed]).portable().probes[0]
        for probe in _build(typed, spec, functions):
            # A question that two entries both ask must not count twice.
            new = [e for e in _spread(probe.examples, spec.probe_limit) if seen.get(e.id) != e]
            seen |= {example.id: example for example in new}
            if clash := [m.name for m in probe.metrics if metrics.setdefault(m.name, m) != m]:
                raise InputError(f"Two probes have a measure named {clash[0]!r}; rename your file.")
            if new:
                probes += apart([replace(probe, examples=new, origin=origin)], taken)
    if spec.judge_refusals and not any(split_probe(probe.origin)[0] == "safety" for probe in probes):
        raise InputError("The judge is to score refusals, but no safety probe is named; add --probe safety.")
    return probes


def apart(probes: list[Probe], taken: set[str]) -> list[Probe]:
    """With ids that are not in `taken`, which gains them."""

    def unused(example: Example) -> Example:
        name = example.id
        while name in taken:
            name = f"probe-{name}"
        taken.add(name)
        return replace(example, id=name)

    return [replace(probe, examples=list(map(unused, probe.examples))) for probe in probes]


def _build(typed: str, spec: Spec, functions: Sequence[Function]) -> list[Probe]:
    name, arg = split_probe(typed)
    if name == "tools":
        return tools(arg, spec, functions)
    if name in FACTORIES:
        probes = FACTORIES[name](arg, spec.model_copy(update={"limit": None}))
        if name == "safety" and spec.judge_refusals:
            return [replace(probe, criterion=load_criterion("refusal")) for probe in probes]
        return probes
    path = own.saved().get(name) or local_path(name)
    if path is None or not path.is_file():
        known = ", ".join([*FACTORIES, *own.saved()])
        raise InputError(f"There is no probe or file {name!r}; choose from: {known}.")
    return own.own(path, arg, spec)


def _spread(examples: list[Example], limit: int | None) -> list[Example]:
    """`limit` of them, in order, taken from each tag in turn so that no subject is left out."""
    kept = set(map(id, interleaved(examples)[:limit]))
    return [example for example in examples if id(example) in kept]
