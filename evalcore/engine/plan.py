"""A spec with everything read and checked that can be without a model."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from evalcore.analysis import requirements
from evalcore.core.errors import InputError
from evalcore.core.records import TASK, VIEWS, Example, Metric, Passage, Run, View
from evalcore.core.spec import Spec
from evalcore.documents.retrieval import Retrieval, retrieve
from evalcore.engine.sources import Source, read_source, sort_files
from evalcore.inputs.files.trainer_state import Curve, read_curves
from evalcore.models.remote.endpoint import is_endpoint, open_endpoint
from evalcore.models.remote.meter import Meter
from evalcore.models.system import Supplied, require_torch
from evalcore.models.systems import at_endpoints, endpoints_in, lineup
from evalcore.views.loss.measure import BITS_PER_BYTE, LOSS, LOSS_WITH_PROMPT, TOKEN_ACCURACY
from evalcore.views.probes import running
from evalcore.views.probes.catalogue import apart, load_probes
from evalcore.views.probes.probe import Probe
from evalcore.views.rules import Rule, parse_rule
from evalcore.views.rules.cleanup import check_steps, prepare
from evalcore.views.rules.retrieval import RETRIEVED
from evalcore.views.rules.scoring import rules_named

if TYPE_CHECKING:
    from evalcore.views.judge.estimate import Estimate
    from evalcore.views.judge.panel import Panel

_NOT_ASKED = "This view was not asked for. Include it in a new evaluation; finished work is reused."


@dataclass(frozen=True)
class Own:
    """What Python code adds to a spec."""

    systems: dict[str, Supplied] = field(default_factory=dict)
    """By the name of their entry in the spec's `systems`."""
    rules: list[Rule] = field(default_factory=list)
    tools: list[Callable[..., Any]] = field(default_factory=list)
    weighted: list[str] = field(default_factory=list)
    """The metrics of an assignment's blended score."""

    def local(self, spec: Spec) -> list[bool]:
        """For each system that has yet to answer, whether it is a local model."""
        return [
            self.systems[entry.name].local if entry.name in self.systems else not remote
            for entry, remote in zip(lineup(spec), endpoints_in(spec), strict=True)
            if not spec.ready
        ]


@dataclass
class Plan:
    """What is to be computed, and what has been made of it so far."""

    spec: Spec
    source: Source
    task: list[Example]
    missing: dict[View, str]
    probes: list[Probe] = field(default_factory=list)
    panel: "Panel | None" = None
    probe_panel: "Panel | None" = None
    retrieval: Retrieval | None = None
    curves: dict[int | None, Curve] = field(default_factory=dict)
    provenance: dict[str, Any] = field(default_factory=dict)
    own: Own = field(default_factory=Own)
    meter: Meter = field(default_factory=Meter)
    """Counts the systems' calls. The judges' meter draws on the same budget."""

    @property
    def local(self) -> list[bool]:
        return self.own.local(self.spec)

    @property
    def rules(self) -> list[str] | None:
        """None for the proposed ones, which naming any replaces."""
        return self.spec.rules or ([] if self.own.rules else None)

    @property
    def required(self) -> list[str]:
        """The metrics that something depends on, so that they join the proposed rules."""
        return [*self.own.weighted, *(requirement.metric for requirement in self.spec.requirements)]

    def wants(self, *views: View) -> bool:
        return any(view not in self.missing for view in views)

    @property
    def count(self) -> int:
        """How many systems there are."""
        return len(self.source.systems) if self.spec.ready else len(lineup(self.spec))

    @property
    def judged(self) -> list[Example]:
        """The task with the context that the judge will be shown, as far as it is known yet."""
        found = {a.example: a.passages for a in self.source.scored.answers if a.passages}
        found |= self.retrieval.found if self.retrieval else {}
        if not all(system.local for system in self.own.systems.values()):
            # A function may return passages, which nobody has seen yet.
            found = {e.id: [Passage(e.prompt)] for e in self.task if not e.context} | found
        return [replace(e, context=[p.text for p in found[e.id]]) if e.id in found else e for e in self.task]

    def estimate(self) -> "Estimate | None":
        """What the judge and the systems will cost, if any is at an endpoint."""
        judged = self.panel and self.panel.remote and self.wants("judge")
        probed = self.probe_panel and self.probe_panel.remote
        if not (judged or probed or at_endpoints(self.spec)):
            return None
        from evalcore.views.judge.estimate import Estimate, Work, answering_cost, estimate

        asked = [example for probe in self.probes for example in probe.examples]
        answering = answering_cost(self.spec, asked + self.judged if self.wants("rules", "judge") else asked)
        if not (judged or probed):
            return Estimate(0, 0, 0.0, self.spec.judge_budget, True, answering) if answering else None
        ids = {example.id for example in self.task}
        ready = prepare([a for a in self.source.scored.answers if a.example in ids], self.spec.clean)
        works = [Work(self.judged, ready, self.spec.max_new_tokens)] if judged else []
        uploaded = prepare(self.source.probe_answers, [])
        works += [
            Work(probe.examples, running.answers_to(probe, uploaded), probe.max_new_tokens, probe.criterion)
            for probe in self.probes
            if probe.criterion
        ]
        return replace(estimate(self.spec, works, self.count), answering=answering)


def plan(spec: Spec, parent: Run | None = None, source: Source | None = None, own: Own | None = None) -> Plan:
    """`source` stands in for the spec's files, where the caller has read them already."""
    spec, own = spec if source else sort_files(spec), own or Own()
    if spec.ready and spec.probes and not spec.probe_answers:
        raise InputError("A probe needs answers to its questions; give them with --probe-answers.")
    for rule in spec.rules:
        parse_rule(rule)
    check_steps(spec.clean)
    if any(own.local(spec)):
        require_torch("Running a model")
    source = source or read_source(spec, parent)
    task = [example for example in source.examples if example.set == TASK]
    answered = ["rules", "judge"] * bool(task and source.scored.answers) + ["probes"] * bool(source.probes)
    possible = [view for view in spec.views if not spec.ready or view in answered]
    missing = {view: source.missing.get(view, _NOT_ASKED) for view in VIEWS if view not in possible}
    planned = Plan(spec, source, task, missing, own=own, meter=Meter(spec.judge_budget))
    _check_prices(planned)
    planned.retrieval = retrieve(spec, task, source.notes)
    planned.curves = read_curves(spec, planned.count, source.notes)
    if planned.wants("loss") and not any(example.references for example in task):
        missing["loss"] = "Loss needs a reference answer for each question; add a reference column."
    if planned.wants("loss") and not any(planned.local):
        kind = "a function" if own.systems else "an endpoint"
        missing["loss"] = f"This view needs a local model: {kind} does not say how likely a text is."
    if planned.wants("judge"):
        from evalcore.views.judge.panel import Panel

        planned.panel = Panel.of(spec, planned.meter.beside())
        if lack := planned.panel.lacks(planned.judged, planned.count):
            missing["judge"] = lack
    if planned.wants("probes"):
        _plan_probes(planned)
    if len(missing) == len(VIEWS) and not spec.pairs:
        raise InputError(f"{source.name}: {missing[spec.views[0]]}")
    names = [metric.name for metric in _metrics(planned)] if own.rules else []
    if twice := [rule.metric.name for rule in own.rules if names.count(rule.metric.name) > 1]:
        raise InputError(f"Two metrics are named {twice[0]!r}; rename one, as in metric(name=...).")
    if spec.requirements:
        systems = list(source.systems) if spec.ready else [entry.name for entry in lineup(spec)]
        requirements.check(spec.requirements, _metrics(planned), systems)
    return planned


def _check_prices(planned: Plan) -> None:
    """A budget that is there only for the systems is refused unless it can count them."""
    spec = planned.spec
    judged = is_endpoint(spec.judge) or is_endpoint(spec.second_judge)
    for system in at_endpoints(spec) if spec.judge_budget is not None else []:
        if open_endpoint(system.model or "", planned.meter, must_be_priced=not judged).cost(1, 1) is None:
            planned.source.notes.append(
                f"The budget cannot count {system.model}, whose price is unknown; give it in Settings."
            )


def _metrics(planned: Plan) -> list[Metric]:
    """What the run will measure, or was asked to, as far as names and ranges go."""
    metrics = [*planned.source.scored.metrics, *(m for probe in planned.probes for m in probe.metrics)]
    if "loss" in planned.spec.views:
        metrics += [LOSS, BITS_PER_BYTE, TOKEN_ACCURACY, *[LOSS_WITH_PROMPT] * planned.spec.score_prompt]
    if "rules" in planned.spec.views:
        named = rules_named(planned.rules, planned.task, needed=planned.required)
        metrics += [rule.metric for rule in (*planned.own.rules, *named)]
        if planned.retrieval or planned.own.systems or any(a.passages for a in planned.source.scored.answers):
            metrics.append(RETRIEVED)
    judged = [probe.name for probe in planned.probes if not probe.metrics]
    if panel := planned.panel:
        judged += [criterion.name + seat.suffix for seat in panel.seats for criterion in panel.criteria]
    return metrics + [Metric(name=name, view="judge", direction="higher", bounds=(0, 1)) for name in judged]


def _plan_probes(planned: Plan) -> None:
    spec, source = planned.spec, planned.source
    probes = source.probes or apart(
        load_probes(spec, planned.own.tools), {example.id for example in planned.task}
    )
    if not all(planned.local):
        probes = running.in_writing(probes, source.notes)
    planned.probes, planned.provenance["probe_judge"] = probes, None
    if not probes:
        planned.missing["probes"] = source.notes.pop()
    if criteria := [probe.criterion for probe in probes if probe.criterion]:
        from evalcore.views.judge.panel import Panel

        meter = planned.panel.meter if planned.panel else planned.meter.beside()
        planned.probe_panel = Panel.for_probes(spec, criteria, meter)
        if planned.count < 2 and any(criterion.kind == "pairwise" for criterion in criteria):
            raise InputError("A pairwise criterion compares two systems' answers, and there is only one.")
