"""The Rules view's part in a run."""

from typing import Any

from evalcore.core.progress import Steps
from evalcore.core.records import Answer, Metric, Scored
from evalcore.core.text.messages import say
from evalcore.views.base import Inputs, Result, View, Work
from evalcore.views.rules.catalogue import carrying_file, is_rule, names_a_file
from evalcore.views.rules.retrieval import RETRIEVED, score_retrieval
from evalcore.views.rules.scoring import ALWAYS, rules_named, score_rules


class RulesView(View):
    name, title = "rules", say("Rules")
    asks = say("Did it reach the training goal?")
    measures = say(
        "Checks in code on the model's own answers: whether they are right, and have the asked form."
    )
    misses = say("The meaning of free text. There, a wrong answer in the right form passes.")
    better = say("Its answers do better on the rules.")
    worse = say("Its answers do worse on at least one rule.")
    unclear = say("No clear gain or loss on the rules.")
    spec_keys, paired_keys = ("rules",), None

    def plan(self, inputs: Inputs) -> Work:
        missing = self.why_not(inputs)
        return _Rules(inputs, missing, needs_answers=not missing)


class _Rules(Work):
    @property
    def _typed(self) -> list[str] | None:
        """None for the proposed ones, which naming any replaces."""
        return self.inputs.spec.rules or ([] if self.inputs.own.rules else None)

    @property
    def _required(self) -> list[str]:
        """The metrics that something depends on, so that they join the proposed rules."""
        return [*self.inputs.own.weighted, *(one.metric for one in self.inputs.spec.requirements)]

    @property
    def _idle(self) -> set[str]:
        """The checks of a text's health, where the answers are a classifier's labels."""
        return {*ALWAYS} - {*self.inputs.spec.rules, *self._required} if self.inputs.only_labels else set()

    def metrics(self) -> list[Metric]:
        inputs, source = self.inputs, self.inputs.source
        if RulesView.name not in inputs.spec.views:
            return []
        named = rules_named(self._typed, source.task, needed=self._required)
        metrics = [rule.metric for rule in (*inputs.own.rules, *named) if rule.metric.name not in self._idle]
        if inputs.retrieved or inputs.own.systems or any(a.passages for a in source.scored.answers):
            metrics.append(RETRIEVED)
        return metrics

    def finish(self, answers: list[Answer], visits: dict[str, Any], steps: Steps) -> Result:
        task, scored = self.inputs.source.task, Scored()
        kept = [
            m for m in self.inputs.source.scored.metrics if m.view == RulesView.name and not m.self_reported
        ]
        if answers:
            steps.start(say("Checking the rules"))
            if not self.missing:
                scored = score_rules(self._typed, task, answers, self.inputs.own.rules, self._required)
                scored.add(score_retrieval(task, answers))
            elif not kept:
                # With this view left out, the health checks still raise their findings.
                scored.findings = score_rules([], task, answers, needed=self._required).findings
        if idle := self._idle:
            metrics = [metric for metric in scored.metrics if metric.name not in idle]
            scored = Scored(metrics, [score for score in scored.scores if score.metric not in idle])
        parent = self.inputs.source.parent
        named = parent.spec.get("rules", []) if parent and self.missing else self.inputs.spec.rules
        # Proposed rules are named only where a requirement has added a file to them.
        if self._typed is None and any(map(names_a_file, self._required)):
            named = [m.name for m in kept + scored.metrics if m.primary and is_rule(m.name)]
        return Result(scored, settings={"rules": list(map(carrying_file, named))})
