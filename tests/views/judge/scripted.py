"""Judges whose habits are known, for checking what a report card says of them."""

from collections.abc import Callable
from dataclasses import dataclass

from evalcore.core.records import Score
from evalcore.views.judge.planted import planted_answers, planted_pairs


@dataclass
class Scripted:
    rule: Callable

    def grade(self, criterion, cases, progress):
        return [Score(value=self.rule(*case), reason="scripted") for case in cases]

    prefer = grade


def knowing(criterion, language="en"):
    if criterion.kind == "pairwise":
        known = {(p.first, p.second): p.winner for p in planted_pairs(language) if p.winner is not None}
        return Scripted(lambda _, a, b: known.get((a, b), 1 - known.get((b, a), 0.5)))
    good = {(case.example.id, case.answer): case.good for case in planted_answers(criterion, language)}
    return Scripted(lambda example, answer: float(good[example.id, answer]))
