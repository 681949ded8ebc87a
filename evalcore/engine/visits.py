"""Loading each model once, having it answer, and letting every view visit it."""

from dataclasses import dataclass, field, replace
from typing import Any

from evalcore.core.progress import Steps
from evalcore.core.provenance import Provenance
from evalcore.core.records import Answer, Example, Finding
from evalcore.core.spec import SystemSpec, shown_name
from evalcore.core.text.messages import say
from evalcore.engine.assemble import versions
from evalcore.engine.plan import Plan
from evalcore.models.local.heads.systems import Classifier
from evalcore.models.system import Chat, System
from evalcore.models.systems import EndpointSystem, in_turns, lineup, open_classifiers, open_systems, worded
from evalcore.store.cache import Used
from evalcore.views.base import WRITING

_STOPPED = say(
    "The systems stopped at the budget, so some questions have no answer. Run it again to go on: finished "
    "answers are kept, and are not paid for twice."
)


@dataclass(frozen=True)
class Visit:
    """All that came of one system."""

    described: dict[str, Any]
    answers: list[Answer]
    by_view: dict[str, Any]
    scarce: frozenset[str] = frozenset()
    """The cache's keys of answers that cost money or quota, and that the run's end would drop."""


@dataclass(frozen=True)
class Visits:
    by_system: dict[str, Visit] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)
    provenance: Provenance = field(default_factory=lambda: Provenance())
    notes: list[str] = field(default_factory=list)


def answering_effort(planned: Plan) -> float:
    """For one system."""
    if planned.inputs.spec.ready or not any(work.needs_answers for work in planned.works.values()):
        return 0
    return WRITING * len(planned.inputs.source.task)


def visit_systems(planned: Plan, steps: Steps, used: Used) -> Visits:
    spec, visits, made = planned.inputs.spec, {}, Provenance()
    task, supplied = planned.inputs.classification, planned.inputs.own.systems
    entries = {entry.name: entry for entry in (task.systems if task else lineup(spec))}
    steps.start(say("Loading the models (the first time includes the download)"))
    with (
        open_classifiers(spec, task, planned.meter, supplied)
        if task
        else open_systems(spec, planned.meter, supplied)
    ) as systems:
        for group in in_turns(systems):
            # An adapter that does not fit should fail before the long work on its base.
            for system in group:
                if entries[system.name].adapter:
                    system.describe()
            for system in group:
                before = frozenset(used.until_finished)
                visit = _visit(planned, system, systems, entries[system.name], steps)
                if isinstance(system, EndpointSystem) and system.endpoint.scarce:
                    visit = replace(visit, scarce=frozenset(used.until_finished) - before)
                visits[system.name] = visit
    if any(isinstance(system, EndpointSystem) for system in systems):
        made["usage"] = planned.meter.as_dict()
    if planned.retrieval:
        made["documents"] = planned.retrieval.provenance
    if any(planned.inputs.local):
        from evalcore.models.local.system import LIBRARIES

        made["versions"] = versions(*LIBRARIES)
    findings = [Finding(code="judge_budget", message=_STOPPED)] if planned.meter.stopped else []
    classifiers = [system for system in systems if isinstance(system, Classifier)]
    findings += [
        Finding(code="classifier", system=c.name, message=m) for c in classifiers for m in c.warnings
    ]
    notes = list(dict.fromkeys(note for classifier in classifiers for note in classifier.notes))
    return Visits({name: visits[name] for name in entries}, findings, made, notes)


def _visit(planned: Plan, system: System, among: list[System], entry: SystemSpec, steps: Steps) -> Visit:
    found, answers, by_view = planned.retrieval, list[Answer](), {}
    asked = [worded(found.put(e, entry) if found else e, entry) for e in planned.inputs.source.task]
    if isinstance(system, Classifier):
        effort = answering_effort(planned) + sum(work.effort() for work in planned.works.values())
        system.prepare(asked, steps.start(say("Classifying: {system}", system=system.name), effort))
        steps = Steps(None)
    for view, work in planned.works.items():
        if work.needs_answers and asked and not answers:
            answers = _answer(system, asked, steps, answering_effort(planned))
            if found:
                found.trace(answers, asked, entry)
        by_view[view] = work.visit(system, among, asked, steps)
    described = system.describe() | (found.describe(entry) if found else {})
    if planned.inputs.spec.systems:
        described["asked"] = entry.with_places(shown_name).model_dump(exclude={"name"})
    return Visit(described, answers, by_view)


def _answer(system: System, examples: list[Example], steps: Steps, effort: float) -> list[Answer]:
    replies = system.generate(
        list(map(Chat.of, examples)), steps.start(say("Answering: {system}", system=system.name), effort)
    )
    return [
        Answer(example=example.id, system=system.name, **vars(reply))
        for example, reply in zip(examples, replies, strict=True)
    ]
