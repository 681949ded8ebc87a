"""The Side effects view's part in a run."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from evalcore.core.errors import ModelError
from evalcore.core.progress import Steps
from evalcore.core.provenance import Provenance
from evalcore.core.records import Answer, Example, Metric, Run, Scored
from evalcore.core.spec import Spec
from evalcore.core.text.messages import message_of, say
from evalcore.models.system import System
from evalcore.views.base import WRITING, Inputs, Result, Source, View, Work
from evalcore.views.judge.planted import main_language
from evalcore.views.judge.view import judged_by, judged_metric
from evalcore.views.probes import running
from evalcore.views.probes.catalogue import apart, load_probes
from evalcore.views.probes.margins import add_own_words
from evalcore.views.probes.probe import Probe
from evalcore.views.probes.tools.scoring import flag_idle_baseline
from evalcore.views.rules.cleanup import prepare

if TYPE_CHECKING:
    from evalcore.views.judge.estimate import Rehearsal
    from evalcore.views.judge.panel import Panel

_GUESSABLE = ("general", "mmlu", "kmmlu", "arc_easy", "hellaswag")


class ProbesView(View):
    name, title = "probes", say("Side effects")
    asks = say("What broke that was not trained?")
    measures = say(
        "Questions that have nothing to do with the training task, put to the model before and after."
    )
    misses = say("Anything that it does not ask about. No clear change here is not proof that nothing broke.")
    better = say("It does better on questions it was not trained for.")
    worse = say("It does worse on questions it was not trained for.")
    unclear = say("No clear side effect, which does not prove that there is none.")
    without_model = say(
        "Side effects need the model's answers to other questions. The Side effects page has them."
    )
    needs_task = reads_answers = False
    spec_keys = ("probe_answers", "probes", "probe_limit", "probe_margin", "judge_refusals")

    def plan(self, inputs: Inputs) -> Work:
        if inputs.only_labels and not inputs.source.probes:
            return Work(
                inputs, say("A classifier gives only a label, so it cannot be asked other questions.")
            )
        if missing := self.why_not(inputs):
            return Work(inputs, missing)
        spec, probes, notes = inputs.spec, inputs.source.probes, list[str]()
        if not probes:
            task = inputs.source.task
            language = main_language(task or inputs.source.training)
            probes = apart(load_probes(spec, inputs.own.tools, language), {e.id for e in task})
            if all(inputs.local):
                probes = [replace(probe, criterion=None) if probe.measure else probe for probe in probes]
            else:
                probes, notes = running.in_writing(probes)
        if not probes:
            return _Probing(inputs, notes[-1], notes=notes[:-1], probes=[])
        judged = [(probe.criterion, probe.examples) for probe in probes if probe.criterion]
        if not judged:
            return _Probing(inputs, notes=notes, probes=probes)
        from evalcore.views.judge.panel import Panel

        try:
            panel = Panel.for_probes(spec, judged, inputs.meter)
        except ModelError as error:
            if _needs_judge(probes):
                raise
            return _Probing(inputs, notes=notes, probes=probes, no_judge=message_of(error))
        panel.check_systems(len(inputs.systems))
        return _Probing(inputs, notes=notes, probes=probes, panel=panel)

    def can_score(self, source: Source) -> bool:
        return bool(source.probes)

    def redone(self, spec: Spec) -> bool:
        return bool(spec.probe_answers)

    def conditions(self, run: Run, metric: Metric, examples: list[Example]) -> dict[str, Any]:
        # A local model's choice is read from its likelihoods, and any other's from what it writes.
        local = all("device" in system for system in run.provenance.get("systems", {"": {}}).values())
        shots = [run.spec.get(key) for key in ("mmlu_shots", "mmlu_chat") if metric.name.startswith("mmlu")]
        asking = [local, *shots] if any(e.choices or "stem" in e.extra for e in examples) else None
        return {
            say("judge"): judged_by(run.provenance.get("probe_judge"), metric),
            say("way of asking"): asking,
        }

    def paired_anew(self, scored: Scored, examples: list[Example], systems: list[str]) -> Result:
        """Whether a probe can show forgetting depends on which system is the baseline."""
        scored = replace(scored, metrics=list(scored.metrics), findings=list(scored.findings))
        flag_idle_baseline(scored, systems[0])
        by_id, probes = {example.id: example for example in examples}, []
        for place, metric in enumerate(scored.metrics):
            if metric.view == self.name and metric.primary and metric.name.partition(":")[0] in _GUESSABLE:
                asked = [by_id[s.example] for s in scored.scores if s.metric == metric.name]
                if asked and asked[0].choices:
                    scored.metrics[place] = replace(metric, doubt="")
                    chance = 1 / len(asked[0].choices)
                    probes.append(Probe(name=metric.name, examples=asked, metrics=[metric], chance=chance))
        running.flag_chance(probes, scored, systems[0])
        return Result(scored)


@dataclass(frozen=True, kw_only=True)
class _Probing(Work):
    probes: list[Probe]
    panel: "Panel | None" = None
    no_judge: str = ""

    def metrics(self) -> list[Metric]:
        return [metric for probe in self.probes for metric in probe.metrics or [judged_metric(probe.name)]]

    def questions(self) -> list[Example]:
        return [example for probe in self.probes for example in probe.examples]

    def effort(self) -> float:
        return 0 if self.inputs.spec.ready else sum(map(_effort, self.probes))

    def rehearsals(self) -> list["Rehearsal"]:
        if not (self.panel and self.panel.remote):
            return []
        from evalcore.views.judge.estimate import Rehearsal

        uploaded = prepare(self.inputs.source.probe_answers, [])
        return [
            Rehearsal(
                probe.examples, running.answers_to(probe, uploaded), probe.max_new_tokens, probe.criterion
            )
            for probe in self.probes
            if probe.criterion
        ]

    def preflight(self, steps: Steps) -> list[str]:
        panel = self.panel
        failures = panel.call_early(steps.start(say("Checking the judge"))) if panel and panel.remote else []
        if failures and _needs_judge(self.probes):
            raise ModelError(failures[0])
        return []

    def visit(self, system: System, among: list[System], asked: list[Example], steps: Steps) -> Scored:
        scored = Scored()
        for probe in self.probes:
            progress = steps.start(
                say("Side effects, {probe}: {system}", probe=probe.name, system=system.name), _effort(probe)
            )
            scored.add(running.ask(probe, system, among[0], progress, among))
        add_own_words([probe.examples for probe in self.probes if probe.measure], system, scored)
        return scored

    def finish(self, answers: list[Answer], visits: dict[str, Scored], steps: Steps) -> Result:
        source, baseline, scored = self.inputs.source, self.inputs.systems[0], Scored()
        for visited in visits.values():
            scored.add(visited)
        for probe in source.probes:
            scored.add(running.grade(probe, running.answers_to(probe, source.probe_answers)))
        for probe in self.probes:
            if probe.criterion:
                self._judge(probe, scored, steps)
        scored.metrics = [_with_margin(metric, self.inputs.spec.probe_margin) for metric in scored.metrics]
        flag_idle_baseline(scored, baseline)
        running.flag_chance(self.probes, scored, baseline)
        # An uploaded file names its own probes, and the run must know them to offer the rest.
        named = list(dict.fromkeys(probe.origin for probe in source.probes))
        return Result(scored, settings={"probes": named} if named else {})

    def _judge(self, probe: Probe, scored: Scored, steps: Steps) -> None:
        try:
            if not self.panel:
                raise ModelError(self.no_judge)
            running.judge(
                probe, self.panel, scored, steps.start(say("Judging side effects: {probe}", probe=probe.name))
            )
        except ModelError as error:
            if not probe.from_judge:
                raise
            running.unjudged(probe, scored, message_of(error))

    def provenance(self) -> Provenance:
        return {
            "probe_judge": self.panel.describe() if self.panel and not self.panel.seats[0].error else None
        }


def _needs_judge(probes: list[Probe]) -> bool:
    """Whether the user asked for the judge, so that the run is no use without it."""
    return any(probe.criterion and not probe.from_judge for probe in probes)


def _with_margin(metric: Metric, points: float) -> Metric:
    is_share = metric.kind == "pass_fail" or (metric.kind == "number" and metric.bounds == (0, 1))
    decides = metric.primary and metric.direction != "neither"
    return replace(metric, margin=points / 100) if is_share and decides else metric


def _effort(probe: Probe) -> float:
    return (1 if probe.measure else WRITING) * len(probe.examples) * (3 if probe.act else 1)
