"""The Loss view's part in a run."""

from dataclasses import replace
from typing import Any

from evalcore.core.progress import Steps
from evalcore.core.records import Answer, Example, Metric, Run, Scored
from evalcore.core.text.messages import say
from evalcore.models.system import System
from evalcore.views.base import Inputs, Result, View, Work
from evalcore.views.loss import preference
from evalcore.views.loss.length_effect import LENGTH_ONLY, LENGTH_UNTESTED
from evalcore.views.loss.measure import (
    BITS_PER_BYTE,
    LOSS,
    LOSS_WITH_PROMPT,
    TOKEN_ACCURACY,
    Measured,
    measure,
    per_label,
    rejected_of,
    score_loss,
    split_differently,
)

_ON_THE_CHOSEN = say(
    "How surprised the model is by each token of the chosen answer, in nats. DPO often raises it."
)


class LossView(View):
    name, title = "loss", say("Loss")
    asks = say("Does it predict the right answers better?")
    measures = say(
        "How likely the model finds each reference answer, token by token, on examples it never saw."
    )
    misses = say(
        "Whether its own answers are any good. Copying the references' style lowers loss as facts do."
    )
    better = say("It predicts the reference answers better.")
    worse = say("It predicts the reference answers worse.")
    unclear = say("No clear change in how well it predicts the reference answers.")
    without_model = say(
        "Loss needs the model itself, not only its answers. Start a new evaluation with the adapter."
    )
    reads_answers = False
    relative_metrics = preference.RELATIVE

    def plan(self, inputs: Inputs) -> Work:
        return _Loss(inputs, self.why_not(inputs) or _lacks(inputs))

    def conditions(self, run: Run, metric: Metric, examples: list[Example]) -> dict[str, Any]:
        if metric.name not in preference.NAMES:
            return {}
        return {say("rejected answers"): sorted(map(rejected_of, examples))}

    def paired_anew(self, scored: Scored, examples: list[Example], systems: list[str]) -> Result:
        split = {
            (score.system, score.example): (score.weight, (score.evidence or {}).get("tokens"))
            for score in scored.scores
            if score.metric == LOSS.name and score.value is not None
        }
        odd = {name for (name, key), own in split.items() if split.get((systems[0], key), own) != own}
        primary = {LOSS.name: not odd, BITS_PER_BYTE.name: bool(odd)}
        metrics = [replace(m, primary=primary.get(m.name, m.primary)) for m in scored.metrics]
        found, incomparable = split_differently([name for name in systems if name in odd])
        findings = scored.findings + [replace(finding, view=self.name) for finding in found]
        return Result(
            _with_rewards(replace(scored, metrics=metrics, findings=findings), systems), incomparable
        )


def _with_rewards(scored: Scored, systems: list[str]) -> Scored:
    """With all that rests on the baseline worked out afresh. Any scored pairs decide the verdict."""
    if any(metric.name in preference.NAMES and metric.view != LossView.name for metric in scored.metrics):
        # A user's own rule has one of the names, so the run has no pairs.
        return scored
    own = [score for score in scored.scores if score.metric == preference.PREFERENCE_ACCURACY.name]
    rewards = preference.against_baseline(own, systems) if own else Scored()
    decided = any(score.value is not None for score in own)
    known = {metric.name for metric in rewards.metrics} | {score.metric for score in own}
    metrics = [replace(m, primary=m.primary and decided) for m in preference.METRICS if m.name in known]
    for metric in (metric for metric in scored.metrics if metric.name not in preference.NAMES):
        yields = decided and metric.name in (LOSS.name, BITS_PER_BYTE.name)
        about = _ON_THE_CHOSEN if metric.name == LOSS.name else metric.about
        metrics.append(replace(metric, primary=False, about=about) if yields else metric)
    scores = [score for score in scored.scores if score.metric not in preference.RELATIVE]
    findings = [finding for finding in scored.findings if finding.code not in (LENGTH_ONLY, LENGTH_UNTESTED)]
    findings += [replace(finding, view=LossView.name) for finding in rewards.findings]
    return replace(scored, metrics=metrics, scores=scores + rewards.scores, findings=findings)


def _lacks(inputs: Inputs) -> str:
    if not any(example.references for example in inputs.source.task):
        return say("Loss needs a reference answer for each question; add a reference column.")
    if not any(inputs.local):
        if inputs.own.systems:
            return say("This view needs a local model: a function does not say how likely a text is.")
        return say("This view needs a local model: an endpoint does not say how likely a text is.")
    if LossView.name in inputs.own.optional and not all(inputs.local):
        return say("This view needs every system to be a local model.")
    return ""


class _Loss(Work):
    def metrics(self) -> list[Metric]:
        if LossView.name not in self.inputs.spec.views:
            return []
        usual = [*(preference.METRICS if self._has_pairs() else []), LOSS, BITS_PER_BYTE, TOKEN_ACCURACY]
        return [*usual, LOSS_WITH_PROMPT] if self.inputs.spec.score_prompt else usual

    def effort(self) -> float:
        return 0 if self.missing else sum(1 + bool(rejected_of(e)) for e in self.inputs.source.task)

    def visit(self, system: System, among: list[System], asked: list[Example], steps: Steps) -> Measured:
        if self.missing:
            return {}
        progress = steps.start(say("Measuring loss: {system}", system=system.name), self.effort())
        return measure(system, asked, self.inputs.spec.score_prompt, progress)

    def finish(self, answers: list[Answer], visits: dict[str, Measured], steps: Steps) -> Result:
        if self.missing:
            return Result()
        scored, incomparable = score_loss(self.inputs.source.task, visits)
        if self.inputs.only_labels:
            return Result(per_label(scored))
        if self._has_pairs():
            scored.scores += preference.own_preferences(self.inputs.source.task, visits)
        return Result(_with_rewards(scored, list(visits)), incomparable)

    def _has_pairs(self) -> bool:
        return any("rejected" in example.extra for example in self.inputs.source.task)
