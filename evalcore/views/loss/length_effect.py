"""Whether what looks like a learnt preference is only a taste for long or short answers."""

from dataclasses import dataclass
from typing import Self

from evalcore.core.rates import wilson
from evalcore.core.records import Finding, Score
from evalcore.core.text.messages import say

TIE = 1e-3
"""In nats over a whole answer: above float32's rounding, and far below what training does."""
LENGTH_ONLY, LENGTH_UNTESTED = "length_only", "length_untested"
_FEWEST = 5
"""Pairs on each side, below which even a clean split can be chance."""


@dataclass(frozen=True)
class Shift:
    """How many nats likelier a system finds each answer of a pair than the baseline does."""

    chosen: float
    rejected: float
    chosen_tokens: int
    rejected_tokens: int

    @classmethod
    def between(cls, before: Score, after: Score) -> Self | None:
        old, new = before.evidence or {}, after.evidence or {}
        try:
            chosen, rejected = (
                new[side]["logprob"] - old[side]["logprob"] for side in ("chosen", "rejected")
            )
            return cls(chosen, rejected, old["chosen"]["tokens"], old["rejected"]["tokens"])
        except (KeyError, TypeError):
            # The pair is unscored, or an imported run's evidence has another shape.
            return None

    @property
    def margin(self) -> float:
        return self.chosen - self.rejected

    @property
    def margin_per_token(self) -> float:
        return self.chosen / self.chosen_tokens - self.rejected / self.rejected_tokens


def length_findings(system: str, shifts: list[Shift], metrics: list[str]) -> list[Finding]:
    """A taste for length inflates the `metrics`, which then meet no requirement."""
    moved = [shift for shift in shifts if abs(shift.margin) > TIE]
    longer = [shift for shift in moved if shift.chosen_tokens > shift.rejected_tokens]
    shorter = [shift for shift in moved if shift.chosen_tokens < shift.rejected_tokens]
    few, many = sorted((longer, shorter), key=len)
    if len(few) < _FEWEST:
        if len(many) < 0.8 * len(shifts) or not _is_a_gain([shift.margin for shift in many]):
            return []
        return [Finding(code=LENGTH_UNTESTED, system=system, message=_untested(many is longer, many, shifts))]
    lost, won = sorted((longer, shorter), key=_accuracy)
    apart = wilson(_accuracy(won), len(won))[0] > max(0.5, wilson(_accuracy(lost), len(lost))[1])
    # Training that makes every token likelier, as ORPO does, adds most to the longer answer's sum. What it
    # learnt besides shows per token, on both sides.
    besides = all(_is_a_gain([shift.margin_per_token for shift in side]) for side in (longer, shorter))
    if not apart or _accuracy(lost) >= 0.5 or besides:
        return []
    if won is longer:
        message = say(
            "It seems to have learnt that longer is better, and not the preference: its reward accuracy is "
            "{high:.0%} where the chosen answer is the longer, and {low:.0%} where it is the shorter.",
            high=_accuracy(won),
            low=_accuracy(lost),
        )
    else:
        message = say(
            "It seems to have learnt that shorter is better, and not the preference: its reward accuracy is "
            "{high:.0%} where the chosen answer is the shorter, and {low:.0%} where it is the longer.",
            high=_accuracy(won),
            low=_accuracy(lost),
        )
    return [Finding(code=LENGTH_ONLY, system=system, message=message, evidence={"inflates": metrics})]


def _untested(longer: bool, many: list[Shift], shifts: list[Shift]) -> str:
    if longer:
        return say(
            "The chosen answer is the longer in {count:,} of {total:,} pairs, so a taste for long answers "
            "would pass for the preference. Add pairs whose chosen answer is the shorter.",
            count=len(many),
            total=len(shifts),
        )
    return say(
        "The chosen answer is the shorter in {count:,} of {total:,} pairs, so a taste for short answers "
        "would pass for the preference. Add pairs whose chosen answer is the longer.",
        count=len(many),
        total=len(shifts),
    )


def _accuracy(shifts: list[Shift]) -> float:
    return sum(shift.margin > 0 for shift in shifts) / len(shifts)


def _is_a_gain(margins: list[float]) -> bool:
    return (
        bool(margins) and wilson(sum(margin > 0 for margin in margins) / len(margins), len(margins))[0] > 0.5
    )
