"""What a run's endpoints will cost, found by a rehearsal that asks no model."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from evalcore.core.records import Answer, Example, Message
from evalcore.core.spec import Spec
from evalcore.core.text.messages import joined, say, say_n
from evalcore.models.remote.completion import Request
from evalcore.models.remote.endpoint import TYPICAL_REPLY_TOKENS, open_endpoint
from evalcore.models.remote.meter import Meter
from evalcore.models.system import Chat
from evalcore.models.systems import at_endpoints
from evalcore.views.judge.criteria import Criterion
from evalcore.views.judge.panel import Panel


@dataclass(frozen=True)
class Estimate:
    calls: int
    cached: int
    cost: float | None
    budget: float | None
    guessed: bool
    """The answers do not exist yet, so their length is assumed and none counts as stored."""
    answering: float = 0.0
    """What the systems at endpoints will cost. The other figures are the judge's."""

    @property
    def sentence(self) -> str:
        said = []
        if self.answering:
            said.append(say("The systems' answers will cost {cost}.", cost=_dollars(self.answering)))
        if self.calls:
            said += [self._calls, self._price]
        if not said:
            return say("The judge will make no call: every judgement is stored already.")
        if self.budget is not None and self.answering:
            said.append(say("It stops at ${budget:g} in all.", budget=self.budget))
        elif self.budget is not None:
            said.append(say("It stops at ${budget:g}.", budget=self.budget))
        return joined(said)

    @property
    def _calls(self) -> str:
        calls = say_n("{count:,} call", "{count:,} calls", self.calls)
        if self.guessed:
            calls = say_n("up to {count:,} call", "up to {count:,} calls", self.calls)
        if self.cached:
            return say(
                "The judge will make {calls}, its report card included ({cached:,} more are stored already).",
                calls=calls,
                cached=self.cached,
            )
        return say("The judge will make {calls}, its report card included.", calls=calls)

    @property
    def _price(self) -> str:
        if self.cost is None:
            return say("Estimated cost: unknown, since no price is known for this model.")
        return say("Estimated cost: {cost}.", cost=_dollars(self.cost))


def _dollars(cost: float) -> str:
    return say("under $0.01") if 0 < cost < 0.01 else say("about ${cost:,.2f}", cost=cost)


def answering_cost(spec: Spec, examples: list[Example]) -> float:
    """Of one reply to each example from each system at an endpoint whose price is known."""
    cost, count = 0.0, len(examples)
    for system in at_endpoints(spec) if examples else []:
        chats = map(Chat.of, examples)
        read = sum(Request([*c.history, Message("user", c.prompt)]).estimated_tokens for c in chats)
        written = min(system.max_new_tokens or spec.max_new_tokens, TYPICAL_REPLY_TOKENS)
        # Some prices rise with a prompt's length, so a typical call is priced and not their sum.
        cost += count * (open_endpoint(system.model or "").cost(read // count, written) or 0.0)
    return cost


class Rehearsal(NamedTuple):
    """Answers for the judge: on a probe's criterion, or with none on the Judge view's."""

    examples: list[Example]
    answers: list[Answer] | None
    """Without them, each is taken to be `tokens` long."""
    tokens: int
    criterion: Criterion | None = None


def estimate(spec: Spec, works: list[Rehearsal], systems: int) -> Estimate:
    viewed = next((work for work in works if work.criterion is None), None)
    meter = Meter(rehearsal=True)
    view = Panel.of(spec, meter, viewed.examples) if viewed else None
    probing = Panel.for_probes(spec, [(w.criterion, w.examples) for w in works if w.criterion], meter)
    for examples, answers, tokens, criterion in works:
        given = answers or [
            Answer(example=example.id, system=str(n), text=f"{n} {example.id}{' the' * tokens}.")
            for n in range(systems)
            for example in examples
        ]
        if panel := replace(probing, criteria=[criterion]) if criterion else view:
            panel.rehearse(examples, given)
    guessed = not all(work.answers for work in works)
    return Estimate(meter.calls, meter.cached, meter.cost, spec.judge_budget, guessed)
