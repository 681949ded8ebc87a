"""A spec with everything read and checked that can be without a model."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from evalcore.analysis import requirements
from evalcore.core.errors import InputError
from evalcore.core.records import Metric, Run
from evalcore.core.spec import Spec
from evalcore.core.text.catalogues import ENGLISH, speaking
from evalcore.core.text.messages import joined, say
from evalcore.documents.retrieval import Retrieval, retrieve
from evalcore.engine.sources import read_source
from evalcore.inputs.files.trainer_state import Curve, read_curves
from evalcore.models.local.heads.task import classification
from evalcore.models.remote.endpoint import is_endpoint, open_endpoint
from evalcore.models.remote.meter import Meter
from evalcore.models.system import require_torch
from evalcore.models.systems import at_endpoints, endpoints_in, lineup
from evalcore.views.base import Inputs, Own, Source, Work
from evalcore.views.probes.question_file import sort_files
from evalcore.views.registry import VIEWS, check_views, view_names
from evalcore.views.rules.catalogue import parse_rule
from evalcore.views.rules.cleanup import check_steps

if TYPE_CHECKING:
    from evalcore.views.judge.estimate import Estimate


@dataclass(frozen=True)
class Plan:
    inputs: Inputs
    works: dict[str, Work]
    """By view."""
    notes: list[str]
    retrieval: Retrieval | None
    curves: dict[int | None, Curve]
    meter: Meter
    """Counts the systems' calls."""

    @property
    def missing(self) -> dict[str, str]:
        return {view: work.missing for view, work in self.works.items() if work.missing}

    def estimate(self) -> "Estimate | None":
        """What the judge and the systems will cost, if any is at an endpoint."""
        spec, works = self.inputs.spec, self.works.values()
        rehearsals = [rehearsal for work in works for rehearsal in work.rehearsals()]
        if not (rehearsals or at_endpoints(spec)):
            return None
        from evalcore.views.judge.estimate import Estimate, answering_cost, estimate

        asked = [example for work in works for example in work.questions()]
        if any(work.needs_answers for work in works):
            asked += self.inputs.with_passages
        answering = answering_cost(spec, asked)
        if rehearsals:
            return replace(estimate(spec, rehearsals, len(self.inputs.systems)), answering=answering)
        return Estimate(0, 0, 0.0, spec.judge_budget, True, answering) if answering else None


@speaking(ENGLISH)
def plan(spec: Spec, parent: Run | None = None, source: Source | None = None, own: Own | None = None) -> Plan:
    """`source` stands in for the spec's files, where the caller has read them already."""
    spec, own = spec if source else sort_files(spec), own or Own()
    if "views" not in spec.model_fields_set:
        spec = spec.model_copy(update={"views": view_names()})
    check_views(spec.views)
    if spec.ready and spec.probes and not spec.probe_answers:
        raise InputError(say("A probe needs answers to its questions; give them with --probe-answers."))
    for rule in spec.rules:
        parse_rule(rule)
    check_steps(spec.clean)
    if any(local := _local(spec, own)):
        require_torch(say("Running a model"))
    source = source or read_source(spec, parent)
    entries = [] if spec.ready else lineup(spec)
    labelling = classification(spec, entries, own.systems, source.task, source.training)
    if labelling:
        entries = labelling.systems
        spec = spec if spec.rules or own.rules else spec.model_copy(update={"rules": [labelling.rule]})
    systems = list(source.systems) if spec.ready else [entry.name for entry in entries]
    meter = Meter(spec.judge_budget)
    notes = [*source.notes, *_unpriced(spec, meter)]
    retrieval = retrieve(spec, source.task, notes)
    curves = read_curves(spec, len(systems), notes)
    found = retrieval.found if retrieval else None
    inputs = Inputs(spec, source, own, systems, local, found, meter.beside(), labelling)
    works = {view.name: view.plan(inputs) for view in VIEWS}
    if all(work.missing for work in works.values()) and not spec.pairs:
        raise InputError(joined([source.name, works[spec.views[0]].missing], ": "))
    if own.rules or spec.requirements:
        _check_metrics(inputs, [*source.scored.metrics, *(m for w in works.values() for m in w.metrics())])
    notes += [*(note for work in works.values() for note in work.notes), *own.notes]
    return Plan(inputs, works, list(dict.fromkeys(notes)), retrieval, curves, meter)


def _local(spec: Spec, own: Own) -> list[bool]:
    return [
        own.systems[entry.name].local if entry.name in own.systems else not remote
        for entry, remote in zip(lineup(spec), endpoints_in(spec), strict=True)
        if not spec.ready
    ]


def _unpriced(spec: Spec, meter: Meter) -> list[str]:
    """A budget that is there only for the systems is refused unless it can count them."""
    judged = is_endpoint(spec.judge) or is_endpoint(spec.second_judge)
    return [
        say(
            "The budget cannot count {model}, whose price is unknown; give it in Settings.",
            model=system.model,
        )
        for system in (at_endpoints(spec) if spec.judge_budget is not None else [])
        if open_endpoint(system.model or "", meter, must_be_priced=not judged).cost(1, 1) is None
    ]


def _check_metrics(inputs: Inputs, metrics: list[Metric]) -> None:
    names = [metric.name for metric in metrics]
    if twice := [rule.metric.name for rule in inputs.own.rules if names.count(rule.metric.name) > 1]:
        raise InputError(
            say("Two metrics are named {name!r}; rename one, as in metric(name=...).", name=twice[0])
        )
    requirements.check(inputs.spec.requirements, metrics, inputs.systems)
