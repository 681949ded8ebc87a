"""The one path from a spec to a stored run."""

import platform
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

from pydantic_core import to_jsonable_python

from evalcore.analysis.findings import find, reviewed
from evalcore.analysis.summary import summarise, tag_slices
from evalcore.errors import InputError, ModelError
from evalcore.inputs.trainer_state import Curve, read_curves
from evalcore.loss.measure import Measured, measure, score_loss
from evalcore.models.endpoint import is_endpoint
from evalcore.models.meter import Meter
from evalcore.models.system import Chat, System, require_torch
from evalcore.models.systems import needs_torch, open_systems
from evalcore.probes import running
from evalcore.probes.catalogue import apart, load_probes
from evalcore.probes.probe import Probe
from evalcore.progress import Steps, Watcher
from evalcore.records import TASK, VIEWS, Answer, Example, Progress, Run, Scored, Slice, View, digest
from evalcore.rules import parse_rule, score_rules
from evalcore.rules.cleanup import check_steps, cleaning_notes, prepare
from evalcore.sources import Source, read_source, sort_files
from evalcore.spec import Spec
from evalcore.store import runs
from evalcore.version import VERSION

if TYPE_CHECKING:
    from evalcore.judge.estimate import Estimate
    from evalcore.judge.panel import Panel

# Rough relative cost of one example in each step, for the progress bar.
_COST = {"loss": 1.0, "answers": 8.0, "probe": 1.0, "judge": 8.0}
_NOT_ASKED = "This view was not asked for. Include it in a new evaluation; finished work is reused."


@dataclass
class Plan:
    """A spec with everything read and checked that can be without a model, and what has been made of it."""

    spec: Spec
    source: Source
    task: list[Example]
    missing: dict[View, str]
    probes: list[Probe] = field(default_factory=list)
    panel: "Panel | None" = None
    probe_panel: "Panel | None" = None
    curves: dict[int | None, Curve] = field(default_factory=dict)
    provenance: dict[str, Any] = field(default_factory=dict)

    def wants(self, *views: View) -> bool:
        return any(view not in self.missing for view in views)

    @property
    def count(self) -> int:
        """How many systems there are."""
        return len(self.source.systems) if self.spec.ready else 1 + len(self.spec.adapters + self.spec.tuned)

    def estimate(self) -> "Estimate | None":
        """What the judge will cost, if it is at an endpoint."""
        judged = self.panel and self.panel.remote and self.wants("judge")
        probed = self.probe_panel and self.probe_panel.remote
        if not (judged or probed):
            return None
        from evalcore.judge.estimate import Work, estimate

        ids = {example.id for example in self.task}
        ready = prepare([a for a in self.source.scored.answers if a.example in ids], self.spec.clean)
        works = [Work(self.task, ready, self.spec.max_new_tokens)] if judged else []
        uploaded = prepare(self.source.probe_answers, [])
        works += [
            Work(probe.examples, running.answers_to(probe, uploaded), probe.max_new_tokens, probe.criterion)
            for probe in self.probes
            if probe.criterion
        ]
        return estimate(self.spec, works, self.count)


def plan(spec: Spec, parent: Run | None = None, source: Source | None = None) -> Plan:
    """`source` stands in for the spec's files, where the caller has read them already."""
    spec = spec if source else sort_files(spec)
    if spec.ready and spec.probes and not spec.probe_answers:
        raise InputError("A probe needs answers to its questions; give them with --probe-answers.")
    for rule in spec.rules:
        parse_rule(rule)
    check_steps(spec.clean)
    if not spec.ready and needs_torch(spec):
        require_torch("Running a model")
    source = source or read_source(spec, parent)
    task = [example for example in source.examples if example.set == TASK]
    answered = ["rules", "judge"] * bool(task) + ["probes"] * bool(source.probes)
    possible = [view for view in spec.views if not spec.ready or view in answered]
    missing = {view: source.missing.get(view, _NOT_ASKED) for view in VIEWS if view not in possible}
    planned = Plan(spec, source, task, missing)
    planned.curves = read_curves(spec, planned.count, source.notes)
    if planned.wants("loss") and not any(example.references for example in task):
        missing["loss"] = "Loss needs a reference answer for each question; add a reference column."
    if planned.wants("loss") and not needs_torch(spec):
        missing["loss"] = "This view needs a local model: an endpoint does not say how likely a text is."
    if planned.wants("judge"):
        from evalcore.judge.panel import Panel

        planned.panel = Panel.of(spec)
        if lack := planned.panel.lacks(task, planned.count):
            missing["judge"] = lack
    if planned.wants("probes"):
        _plan_probes(planned)
    if len(missing) == len(VIEWS):
        raise InputError(f"{source.name}: {missing[spec.views[0]]}")
    return planned


def _plan_probes(planned: Plan) -> None:
    spec, source = planned.spec, planned.source
    probes = source.probes or apart(load_probes(spec), {example.id for example in planned.task})
    if any(map(is_endpoint, [spec.base, *spec.tuned])):
        probes = running.in_writing(probes, source.notes)
    planned.probes, planned.provenance["probe_judge"] = probes, None
    if not probes:
        planned.missing["probes"] = source.notes.pop()
    if criteria := [probe.criterion for probe in probes if probe.criterion]:
        from evalcore.judge.panel import Panel

        meter = planned.panel.meter if planned.panel else Meter(spec.judge_budget)
        planned.probe_panel = Panel.for_probes(spec, criteria, meter)
        if planned.count < 2 and any(criterion.kind == "pairwise" for criterion in criteria):
            raise InputError("A pairwise criterion compares two systems' answers, and there is only one.")


def evaluate(spec: Spec, watcher: Watcher | None = None, parent: Run | None = None) -> Run:
    """Compute what the store does not already hold, and save the run."""
    run = compute(plan(spec, parent), watcher)
    runs.save(run)
    return run


def compute(planned: Plan, watcher: Watcher | None = None) -> Run:
    """The run, not yet saved. A plan is used up by this."""
    spec, source, steps = planned.spec, planned.source, Steps(watcher)
    judging = _COST["judge"] * planned.count * len(planned.task) * planned.wants("judge")
    steps.expect(judging)
    judge = planned.probe_panel
    if judge and judge.remote and (failures := judge.call_early(steps.start("Checking the judge"))):
        raise ModelError(failures[0])
    if not spec.ready:
        if planned.panel and planned.panel.remote and planned.wants("judge"):
            failures = planned.panel.call_early(steps.start("Checking the judge"))
            if failures and not planned.wants("loss", "rules", "probes"):
                raise ModelError(failures[0])
            steps.warning = " ".join(dict.fromkeys(failures))
        _run_models(planned, steps)
    answers = _prepare_answers(planned)
    if answers:
        steps.start("Checking the rules")
        # With the Rules view left out, the health checks still raise their findings.
        ruled = score_rules((spec.rules or None) if planned.wants("rules") else [], planned.task, answers)
        if planned.wants("rules"):
            _add(planned, "rules", ruled)
        elif not any(metric.view == "rules" and not metric.self_reported for metric in source.scored.metrics):
            _add(planned, "rules", Scored(findings=ruled.findings))
    if planned.panel and planned.wants("judge"):
        try:
            progress = steps.start("Judging the answers", judging)
            _add(planned, "judge", planned.panel.score(planned.task, answers, progress))
            planned.provenance["judge"] = planned.panel.describe()
        except ModelError as error:
            if not planned.wants("loss", "rules", "probes"):
                raise
            # The other views are finished, and are worth a run of their own.
            planned.missing["judge"], planned.provenance["judge"] = str(error), {"error": str(error)}
    _finish_probes(planned, steps)
    if source.training:
        from evalcore.analysis.leaks import find_leaks, leak_finding

        steps.start("Looking for held-out examples in the training data")
        if finding := leak_finding(find_leaks(planned.task, source.training), len(planned.task)):
            source.scored.findings.append(finding)
        else:
            source.notes.append(f"No example was found among the {len(source.training):,} training rows.")
    steps.start("Comparing the systems")
    return reviewed(_assemble(planned), planned.curves)


def _finish_probes(planned: Plan, steps: Steps) -> None:
    source, panel = planned.source, planned.probe_panel
    for probe in source.probes:
        _add(planned, "probes", running.grade(probe, running.answers_to(probe, source.probe_answers)))
    if panel:
        for probe in (probe for probe in planned.probes if probe.criterion):
            running.judge(probe, panel, source.scored, steps.start(f"Judging side effects: {probe.name}"))
        planned.provenance["probe_judge"] = panel.describe()
        if "usage" in planned.provenance.get("judge", {}):
            planned.provenance["judge"]["usage"] = panel.meter.as_dict()
    running.flag_chance(planned.probes, source.scored, next(iter(source.systems)))


def _probing(probe: Probe) -> float:
    return _COST["probe" if probe.measure else "answers"] * len(probe.examples)


def _add(planned: Plan, view: View, scored: Scored) -> None:
    findings = [replace(finding, view=view) for finding in scored.findings]
    planned.source.scored.add(replace(scored, findings=findings))


def _prepare_answers(planned: Plan) -> list[Answer]:
    """The task's answers as they are scored, which is also how the run keeps them."""
    scored, ids = planned.source.scored, {example.id for example in planned.task}
    answers = prepare([answer for answer in scored.answers if answer.example in ids], planned.spec.clean)
    scored.answers = answers + [answer for answer in scored.answers if answer.example not in ids]
    planned.provenance["cleaning"] = cleaning_notes(answers, planned.spec.clean)
    return answers


def _run_models(planned: Plan, steps: Steps) -> None:
    spec, source, examples = planned.spec, planned.source, planned.task
    loss = _COST["loss"] * len(examples) * planned.wants("loss")
    writing = _COST["answers"] * len(examples) * planned.wants("rules", "judge")
    probing = sum(map(_probing, planned.probes))
    steps.expect(planned.count * (loss + writing + probing))

    steps.start("Loading the models (the first time includes the download)")
    measured: dict[str, Measured] = {}
    with open_systems(spec) as systems:
        # An adapter that does not fit should fail before any long work.
        for system in systems:
            if getattr(system, "adapter", None):
                system.describe()
        for system in systems:
            if loss:
                progress = steps.start(f"Measuring loss: {system.name}", loss)
                measured[system.name] = measure(system, examples, spec.score_prompt, progress)
            if writing:
                progress = steps.start(f"Answering: {system.name}", writing)
                source.scored.answers += _answer(system, examples, progress)
            for probe in planned.probes:
                progress = steps.start(f"Side effects, {probe.name}: {system.name}", _probing(probe))
                _add(planned, "probes", running.ask(probe, system, systems[0], progress))
            source.systems[system.name] = system.describe()
    if measured:
        scored, source.incomparable = score_loss(examples, measured)
        _add(planned, "loss", scored)
    if needs_torch(spec):
        from evalcore.models.local import LIBRARIES

        planned.provenance["versions"] = _versions() | {name: version(name) for name in LIBRARIES}


def _answer(system: System, examples: list[Example], progress: Progress) -> list[Answer]:
    replies = system.generate([Chat.of(example) for example in examples], progress)
    return [
        Answer(example=example.id, system=system.name, **vars(reply))
        for example, reply in zip(examples, replies, strict=True)
    ]


def _assemble(planned: Plan) -> Run:
    spec, source, parent = planned.spec, planned.source, planned.source.parent
    scored, systems = source.scored, list(source.systems)
    metrics = sorted(scored.metrics, key=lambda metric: (VIEWS.index(metric.view), metric.self_reported))
    names = [metric.name for metric in metrics]
    if clash := next((name for name in names if names.count(name) > 1), None):
        raise InputError(
            f"Two metrics are named {clash!r}; rename the criterion or probe. Finished work is kept."
        )
    examples = [*source.examples, *(example for probe in planned.probes for example in probe.examples)]
    findings = scored.findings + find(source.systems, scored)

    def slices(of: list[Example]) -> list[Slice]:
        return tag_slices(metrics, systems, scored.scores, of, source.incomparable)

    leaked = {example for finding in findings if finding.code == "leak" for example in finding.examples}
    clean = [Example(id=e.id, tags=["without leaks"]) for e in planned.task if leaked and e.id not in leaked]
    data = {"name": source.name, "sha256": digest(to_jsonable_python(planned.task))}
    made = {"systems": source.systems, "judge": None, "data": data, "versions": _versions()}
    shown = {metric.view for metric in metrics}
    run = Run(
        id=runs.new_id(),
        name=spec.name or _name(source),
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        parent=parent.id if parent else None,
        systems=systems,
        metrics=metrics,
        examples=examples,
        answers=scored.answers,
        scores=scored.scores,
        summary=summarise(metrics, systems, scored.scores, source.incomparable),
        slices=slices(examples) + [replace(part, kind="leaks") for part in slices(clean)],
        findings=findings,
        notes=source.notes + planned.provenance["cleaning"],
        missing={view: need for view, need in planned.missing.items() if view not in shown},
        spec=_recorded_spec(planned),
        provenance=made | (parent.provenance if parent else {}) | planned.provenance,
    )
    if parent is None:
        return run
    still_true = [
        rating
        for rating in parent.ratings
        if rating.metric in run.metric
        and rating.example in run.example
        and spec.clean == parent.spec.get("clean", [])
    ]
    return run.model_copy(update={"ratings": still_true})


def _name(source: Source) -> str:
    if source.parent:
        return f"{source.parent.name.removesuffix(', scored again')}, scored again"
    systems = list(source.systems)
    return f"{', '.join(systems[1:] or systems)} on {source.name}"


def _recorded_spec(planned: Plan) -> dict[str, Any]:
    """The spec that would make this run from the start."""
    own, parent = planned.spec.portable().model_dump(), planned.source.parent
    if parent is None or not parent.spec:
        return own
    changed = ["clean", *["rules"] * planned.wants("rules"), *["train"] * bool(own["train"])]
    changed += ["trainer_states"] * bool(own["trainer_states"])
    changed += ["judge", "second_judge", "judge_budget", "criteria"] * ("judge" in own["views"])
    changed += ["probe_answers", "probes", "probe_limit", "judge_refusals"] * bool(own["probe_answers"])
    views = [view for view in VIEWS if view in own["views"] or view in parent.spec.get("views", [])]
    return parent.spec | {key: own[key] for key in changed} | {"views": views}


def _versions() -> dict[str, str]:
    return {"python": platform.python_version(), "evalcore": VERSION}
