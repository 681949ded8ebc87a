"""The one path from a spec to a stored run."""

import platform
from dataclasses import dataclass, field
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any

from pydantic_core import to_jsonable_python

from evalcore.analysis.findings import find
from evalcore.analysis.summary import summarise, tag_slices
from evalcore.errors import InputError, ModelError
from evalcore.inputs.examples import HeldOut, read_held_out
from evalcore.judge.panel import Panel
from evalcore.loss.measure import Measured, measure, score_loss
from evalcore.models.local import LIBRARIES, local_systems
from evalcore.models.system import Chat, System
from evalcore.probes.choices import Probe, load_probes, score_probe
from evalcore.progress import Steps, Watcher
from evalcore.records import VIEWS, Answer, Example, Progress, Run, Scored, View, digest
from evalcore.rules import parse_rule, score_rules
from evalcore.spec import Spec
from evalcore.store import runs
from evalcore.version import VERSION

# Rough relative cost of one example in each step, for the progress bar.
_COST = {"loss": 1.0, "answers": 8.0, "probe": 1.0, "judge": 8.0}


@dataclass
class Plan:
    """A spec with everything read and checked that can be without a model."""

    spec: Spec
    data: HeldOut
    probes: list[Probe]
    panel: Panel | None
    missing: dict[View, str]

    def wants(self, *views: View) -> bool:
        return any(view not in self.missing for view in views)


@dataclass
class _Work:
    scored: Scored = field(default_factory=Scored)
    systems: dict[str, dict[str, Any]] = field(default_factory=dict)
    incomparable: dict[tuple[str, str], str] = field(default_factory=dict)
    judge: dict[str, Any] | None = None


def plan(spec: Spec) -> Plan:
    data = read_held_out(spec)
    for rule in spec.rules:
        parse_rule(rule)
    missing: dict[View, str] = {
        view: "This view was not asked for. Include it in a new evaluation; finished work is reused."
        for view in VIEWS
        if view not in spec.views
    }
    if "loss" not in missing and not any(example.references for example in data.examples):
        missing["loss"] = "Loss needs a reference answer for each question; add a reference column."
    panel = None if "judge" in missing else Panel.of(spec)
    if panel and (lack := panel.lacks(data.examples)):
        missing["judge"] = lack
    if len(missing) == len(VIEWS):
        raise InputError(f"{data.name}: {missing[spec.views[0]]}")
    taken = {example.id for example in data.examples}
    probes = [] if "probes" in missing else load_probes(spec.probes, spec.probe_limit, taken)
    return Plan(spec, data, probes, panel, missing)


def evaluate(spec: Spec, watcher: Watcher | None = None) -> Run:
    """Compute what the store does not already hold, and save the run."""
    planned, work, steps = plan(spec), _Work(), Steps(watcher)
    examples = planned.data.examples
    _run_models(planned, work, steps)
    task_ids = {example.id for example in examples}
    answers = [answer for answer in work.scored.answers if answer.example in task_ids]
    if planned.wants("rules"):
        work.scored.add(score_rules(spec.rules or None, examples, answers))
    if planned.panel and planned.wants("judge"):
        try:
            judging = steps.start("Judging the answers", _COST["judge"] * len(answers))
            work.scored.add(planned.panel.score(examples, answers, judging))
            work.judge = planned.panel.describe()
        except ModelError as error:
            if not planned.wants("loss", "rules", "probes"):
                raise
            # The other views are finished, and are worth a run of their own.
            planned.missing["judge"], work.judge = str(error), {"error": str(error)}
    steps.start("Comparing the systems")
    run = _assemble(planned, work)
    runs.save(run)
    return run


def _run_models(planned: Plan, work: _Work, steps: Steps) -> None:
    spec, examples = planned.spec, planned.data.examples
    size = len(examples)
    loss = _COST["loss"] * size * planned.wants("loss")
    writing = _COST["answers"] * size * planned.wants("rules", "judge")
    probing = sum(_COST["probe"] * len(probe.examples) for probe in planned.probes)
    count = 1 + len(spec.adapters) + len(spec.tuned)
    steps.expect(count * (loss + writing + probing + _COST["judge"] * size * planned.wants("judge")))

    steps.start("Loading the models (the first time includes the download)")
    measured: dict[str, Measured] = {}
    with local_systems(spec) as systems:
        # An adapter that does not fit should fail before any long work.
        for system in systems:
            if system.adapter:
                system.describe()
        for system in systems:
            work.systems[system.name] = system.describe()
            if loss:
                progress = steps.start(f"Measuring loss: {system.name}", loss)
                measured[system.name] = measure(system, examples, spec.score_prompt, progress)
            if writing:
                work.scored.answers += _answer(
                    system, examples, steps.start(f"Answering: {system.name}", writing)
                )
            for probe in planned.probes:
                progress = steps.start(f"Side effects: {system.name}", _COST["probe"] * len(probe.examples))
                work.scored.add(score_probe(probe, system, progress))
    if measured:
        scored, work.incomparable = score_loss(examples, measured)
        work.scored.add(scored)


def _answer(system: System, examples: list[Example], progress: Progress) -> list[Answer]:
    replies = system.generate([Chat.of(example) for example in examples], progress)
    return [
        Answer(example=example.id, system=system.name, **vars(reply))
        for example, reply in zip(examples, replies, strict=True)
    ]


def _assemble(planned: Plan, work: _Work) -> Run:
    spec, data, scored = planned.spec, planned.data, work.scored
    systems = list(work.systems)
    metrics = sorted(scored.metrics, key=lambda metric: VIEWS.index(metric.view))
    names = [metric.name for metric in metrics]
    if clash := next((name for name in names if names.count(name) > 1), None):
        raise InputError(f"Two metrics are named {clash!r}; rename the criterion. Finished work is kept.")
    examples = [*data.examples, *(example for probe in planned.probes for example in probe.examples)]
    return Run(
        id=runs.new_id(),
        name=spec.name or f"{', '.join(systems[1:] or systems)} on {data.name}",
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        systems=systems,
        metrics=metrics,
        examples=examples,
        answers=scored.answers,
        scores=scored.scores,
        summary=summarise(metrics, systems, scored.scores, work.incomparable),
        slices=tag_slices(metrics, systems, scored.scores, examples, work.incomparable),
        findings=scored.findings + find(work.systems, scored, {example.id for example in data.examples}),
        notes=data.notes,
        missing=planned.missing,
        spec=spec.portable().model_dump(),
        provenance={
            "systems": work.systems,
            "judge": work.judge,
            "data": {"name": data.name, "sha256": digest(to_jsonable_python(data.examples))},
            "versions": {"python": platform.python_version(), "evalcore": VERSION}
            | {n: version(n) for n in LIBRARIES},
        },
    )
