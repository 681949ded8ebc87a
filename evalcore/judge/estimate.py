"""What a judge at an endpoint will cost, found by a rehearsal that makes no call."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from evalcore.judge.criteria import Criterion
from evalcore.judge.panel import Panel
from evalcore.models.meter import Meter
from evalcore.records import Answer, Example
from evalcore.spec import Spec


@dataclass(frozen=True)
class Estimate:
    calls: int
    cached: int
    cost: float | None
    budget: float | None
    guessed: bool
    """The answers do not exist yet, so their length is assumed and none counts as stored."""

    @property
    def sentence(self) -> str:
        if not self.calls:
            return "The judge will make no call: every judgement is stored already."
        count = f"{'up to ' * self.guessed}{self.calls:,} call{'s' * (self.calls > 1)}"
        stored = f" ({self.cached:,} more are stored already)" if self.cached else ""
        price = "unknown, since no price is known for this model"
        if self.cost is not None:
            price = "under $0.01" if 0 < self.cost < 0.01 else f"about ${self.cost:,.2f}"
        stop = "" if self.budget is None else f" It stops at ${self.budget:g}."
        return (
            f"The judge will make {count}, its report card included{stored}. Estimated cost: {price}.{stop}"
        )


class Work(NamedTuple):
    """Answers for the judge: on a probe's criterion, or with none on the Judge view's."""

    examples: list[Example]
    answers: list[Answer] | None
    """Without them, each is taken to be `tokens` long."""
    tokens: int
    criterion: Criterion | None = None


def estimate(spec: Spec, works: list[Work], systems: int) -> Estimate:
    viewed = any(work.criterion is None for work in works)
    view = Panel.of(spec, rehearsal=True) if viewed else None
    meter = view.meter if view else Meter(None, True)
    probing = Panel.for_probes(spec, [work.criterion for work in works if work.criterion], meter)
    for examples, answers, tokens, criterion in works:
        given = answers or [
            Answer(example=example.id, system=str(n), text=f"{n} {example.id}{' the' * tokens}.")
            for n in range(systems)
            for example in examples
        ]
        if panel := replace(probing, criteria=[criterion]) if criterion else view:
            panel.rehearse(examples, given)
    usage, guessed = meter.as_dict(), not all(work.answers for work in works)
    return Estimate(usage["calls"], usage["cached"], usage["cost"], spec.judge_budget, guessed)
