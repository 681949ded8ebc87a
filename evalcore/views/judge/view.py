"""The Judge view's part in a run. The panel is imported only by a run that has a judge."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from evalcore.core.errors import ModelError
from evalcore.core.progress import Steps
from evalcore.core.provenance import Provenance
from evalcore.core.records import Answer, Example, Metric, Run
from evalcore.core.text.messages import say
from evalcore.views.base import WRITING, Inputs, Result, View, Work
from evalcore.views.rules.cleanup import prepare

if TYPE_CHECKING:
    from evalcore.views.judge.estimate import Rehearsal
    from evalcore.views.judge.panel import Panel

_LONG_ANSWER = 256
"""In tokens, for an estimate: most answers end long before their ceiling."""


class JudgeView(View):
    name, title = "judge", say("Judge")
    asks = say("Are the answers any good?")
    measures = say("Another model, or a person, reads each answer and scores it.")
    misses = say(
        "The judge's own mistakes and tastes. Read some of its verdicts before you trust its average."
    )
    better = say("The judge rates its answers higher.")
    worse = say("The judge rates its answers lower.")
    unclear = say("No clear change in how the judge rates its answers.")
    without_model = say("No judge was asked for. Add one on the Judge page, or with --judge.")
    paired_keys = ("judge", "second_judge", "criteria")
    spec_keys = (*paired_keys, "judge_budget")

    def plan(self, inputs: Inputs) -> Work:
        if inputs.only_labels:
            return Work(inputs, say("A classifier gives only a label, so a judge has nothing to read."))
        if missing := self.why_not(inputs):
            if (old := inputs.source.parent) and inputs.spec.clean != old.spec.get("clean", []):
                missing = say("The clean-up steps changed the answers, so ask for the judge again.")
            return Work(inputs, missing)
        from evalcore.views.judge.panel import Panel

        panel = Panel.of(inputs.spec, inputs.meter, inputs.source.task)
        missing = panel.lacks(inputs.with_passages, len(inputs.systems))
        return _Judging(inputs, missing, needs_answers=not missing, panel=panel)

    def conditions(self, run: Run, metric: Metric, examples: list[Example]) -> dict[str, Any]:
        judge = judged_by(run.provenance.get("judge"), metric)
        return {say("judge"): judge, say("clean-up steps"): run.spec.get("clean", [])}


def judged_by(judge: dict[str, Any] | None, metric: Metric) -> tuple[Any, Any] | None:
    """The model and the rubric behind a metric, from a panel's provenance."""
    if not judge:
        return None
    rubrics = {criterion["name"]: criterion for criterion in judge.get("criteria", [])}
    seat = judge.get("second", {}) if "@" in metric.name else judge
    return seat.get("model"), rubrics.get(metric.name.partition("@")[0])


def judged_metric(name: str) -> Metric:
    """As much as is known of it before the judge has sat."""
    return Metric(name=name, view=JudgeView.name, direction="higher", bounds=(0, 1))


@dataclass(frozen=True, kw_only=True)
class _Judging(Work):
    panel: "Panel"

    def metrics(self) -> list[Metric]:
        return [judged_metric(c.name + seat.suffix) for seat in self.panel.seats for c in self.panel.criteria]

    def effort(self) -> float:
        return 0 if self.missing else WRITING * len(self.inputs.source.task)

    def rehearsals(self) -> list["Rehearsal"]:
        if self.missing or not self.panel.remote:
            return []
        from evalcore.views.judge.estimate import Rehearsal

        spec, examples = self.inputs.spec, self.inputs.with_passages
        ids = {example.id for example in examples}
        ready = prepare([a for a in self.inputs.source.scored.answers if a.example in ids], spec.clean)
        return [Rehearsal(examples, ready, min(spec.max_new_tokens, _LONG_ANSWER))]

    def preflight(self, steps: Steps) -> list[str]:
        if self.missing or self.inputs.spec.ready or not self.panel.remote:
            return []
        return self.panel.call_early(steps.start(say("Checking the judge")), self.inputs.source.task)

    def finish(self, answers: list[Answer], visits: dict[str, Any], steps: Steps) -> Result:
        if self.missing:
            return Result()
        progress = steps.start(say("Judging the answers"), self.effort() * len(self.inputs.systems))
        try:
            return Result(self.panel.score(self.inputs.source.task, answers, progress))
        except ModelError as error:
            return Result(failure=error)

    def provenance(self) -> Provenance:
        if self.missing:
            return {}
        error = self.panel.seats[0].error
        return {"judge": {"error": error} if error else self.panel.describe()}
