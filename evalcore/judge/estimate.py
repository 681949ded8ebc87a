"""What a judge at an endpoint will cost, found by a rehearsal that makes no call."""

from dataclasses import dataclass

from evalcore.judge.panel import Panel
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


def estimate(spec: Spec, examples: list[Example], answers: list[Answer] | None, systems: int) -> Estimate:
    """Without `answers`, each is taken to be as long as the spec allows."""
    given = answers or [
        Answer(example=example.id, system=str(n), text=f"{n} {example.id}{' the' * spec.max_new_tokens}.")
        for n in range(systems)
        for example in examples
    ]
    usage = Panel.of(spec, rehearsal=True).rehearse(examples, given)
    return Estimate(usage["calls"], usage["cached"], usage["cost"], spec.judge_budget, not answers)
