"""A submission, or an assignment's base model, through the engine."""

import tempfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from evalcore.classroom import repository
from evalcore.classroom.assignments.questions import written_probes
from evalcore.classroom.records import Assignment, Submission
from evalcore.classroom.submissions import adapters, intake
from evalcore.core.errors import InputError
from evalcore.core.records import Answer, Run
from evalcore.core.spec import Spec
from evalcore.core.text.messages import say
from evalcore.engine.plan import Plan, plan
from evalcore.engine.run import compute
from evalcore.models.remote.endpoint import is_endpoint
from evalcore.views.base import Own, Source
from evalcore.views.rules.catalogue import parse_rule
from evalcore.views.rules.cleanup import check_steps
from evalcore.views.rules.scoring import rules_named

QUICK, SLOW = "quick", "slow"


def lane(assignment: Assignment, kind: str) -> str:
    """Ready answers that only rules score have a queue of their own."""
    judged = assignment.judged or any(probe.criterion for probe in written_probes(assignment))
    return SLOW if kind == "adapter" or judged else QUICK


def loads_model(assignment: Assignment, kind: str) -> bool:
    judges = filter(None, [assignment.spec.judge, assignment.spec.second_judge])
    return kind == "adapter" or (lane(assignment, kind) == SLOW and not all(map(is_endpoint, judges)))


def check(assignment: Assignment) -> None:
    """Raise whatever would stop every submission, without calling a model."""
    from evalcore.views.judge.panel import Panel

    for rule in assignment.spec.rules:
        parse_rule(rule)
    check_steps(assignment.spec.clean)
    written_probes(assignment)
    if not ("rules" in assignment.spec.views or assignment.judged):
        raise InputError("Nothing would score a file of answers; include the Rules view, or a criterion.")
    if assignment.judged:
        panel = Panel.of(assignment.spec, task=assignment.questions)
        systems = 1 + bool(assignment.baseline or assignment.spec.base)
        if not assignment.open and (lack := panel.lacks(assignment.questions, systems)):
            raise InputError(lack)


def weighable(assignment: Assignment) -> dict[str, str]:
    """The titles, by name, of the metrics that every submission will have, and that have a direction."""
    from evalcore.views.judge.criteria import load_criterion, usual_criterion

    rules = rules_named(assignment.spec.rules or None, assignment.questions, needed=assignment.weights)
    ruled = [rule.metric for rule in rules]
    probed = [metric for probe in written_probes(assignment) for metric in probe.metrics]
    titles = {m.name: m.title for m in ruled + probed if m.primary and m.direction != "neither"}
    named = assignment.spec.criteria or [usual_criterion(assignment.questions)]
    criteria = named if assignment.judged else []
    return titles | {one.name: one.label or one.name for one in map(load_criterion, criteria)}


def base_answers(assignment: Assignment) -> list[Answer]:
    """To the questions and the probes. An adapter's run finds the former in the cache."""
    # In writing, as a student's file answers them, and with no judge.
    probes = [replace(probe, criterion=None) for probe in written_probes(assignment)]
    spec = _spec(assignment, views=["rules", "probes"] if probes else ["rules"], rules=[], clean=[])
    source = Source(assignment.title, list(assignment.questions), [], probes=probes)
    answers = compute(plan(spec, source=source)).answers
    if all(answer.text is None for answer in answers):
        raise InputError(f"The base model answered nothing: {answers[0].error}")
    return answers


def given_baseline(assignment: Assignment) -> list[Answer]:
    if not assignment.baseline:
        return []
    texts = {e.id: assignment.baseline.get(e.id) for e in assignment.questions}
    return [intake.given_answer(key, intake.BASE, text, say("the baseline")) for key, text in texts.items()]


def score(
    assignment: Assignment,
    submission: Submission,
    baseline: list[Answer],
    spent: float,
    pay: Callable[[float], None],
) -> Run:
    """The judge may use what `spent` leaves of the budget. `pay` is told of each cost as it arises."""
    budget = assignment.spec.judge_budget
    left = {"judge_budget": None if budget is None else max(budget - spent, 0)}
    path, own = repository.file(submission), Own(weighted=list(assignment.weights))
    if submission.kind != "adapter":
        source = intake.read(assignment, path, submission.map, baseline)
        probed = {"probe_answers": [path.name]} if source.probes else {"probes": []}
        spec = _spec(assignment, answers=[path.name], map=submission.map, base="", **probed, **left)
        return _paid(plan(spec, source=source, own=own), pay)
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary) / intake.OWN
        adapters.unpack(assignment, path, folder)
        source = Source(assignment.title, list(assignment.questions), [], missing=intake.NOT_MEASURED)
        return _paid(plan(_spec(assignment, adapters=[str(folder)], **left), source=source, own=own), pay)


def _spec(assignment: Assignment, **changes: Any) -> Spec:
    unasked = {"judge": not assignment.judged, "probes": not assignment.probed}
    views = [view for view in assignment.spec.views if not unasked.get(view)]
    return assignment.spec.model_copy(update={"views": views} | changes)


def _paid(planned: Plan, pay: Callable[[float], None]) -> Run:
    paid = 0.0

    def settle(_: object = None) -> None:
        nonlocal paid
        if (spent := planned.meter.spent) > paid:
            pay(spent - paid)
            paid = spent

    try:
        return compute(planned, settle)
    finally:
        settle()
