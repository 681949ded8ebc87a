"""Systems that give each label a probability, and answer with the likeliest."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

from evalcore.core.records import Example, Progress, digest
from evalcore.core.text.messages import joined, say, say_n
from evalcore.core.text.stored_messages import Packed
from evalcore.models.local.heads.order import Order, Tally, key, listed, settled
from evalcore.models.local.system import LocalSystem
from evalcore.models.local.templates.plain import PlainTemplate
from evalcore.models.system import Chat, Continuation, Likelihood, Reply

Text = tuple[str, ...]
"""One text, or a sentence pair."""
_QUESTION = "{text}\n\nWhich label fits the text above? Reply with one of: {labels}.\nLabel:"


@dataclass
class Reading:
    logprobs: list[float] = field(default_factory=list)
    """One for each label."""
    cut: bool = False
    error: Packed = ""


class Reader(Protocol):
    notes: list[str]

    def read(self, texts: Sequence[Text], progress: Progress) -> list[Reading]: ...

    def describe(self) -> dict[str, Any]: ...


class Turns:
    """Keeps one model in memory at a time."""

    def __init__(self) -> None:
        self._release: Callable[[], None] | None = None

    def take(self, release: Callable[[], None] | None) -> None:
        if self._release and self._release != release:
            self._release()
        self._release = release


class Classifier:
    """It reads the task once, in `prepare`, and both its answers and its loss come from that."""

    local = True

    def __init__(self, name: str, labels: list[str]) -> None:
        self.name, self.labels = name, labels
        self.notes: list[str] = []
        self.warnings: list[str] = []
        self._readings: dict[Chat, Reading] = {}

    def prepare(self, examples: list[Example], progress: Progress) -> None:
        chats = list(map(Chat.of, examples))
        self._readings = dict(zip(chats, self._read(chats, progress), strict=True))

    def generate(
        self, chats: Sequence[Chat], progress: Progress, max_new_tokens: int | None = None
    ) -> list[Reply]:
        progress(len(chats), len(chats))
        return [
            Reply(None, read.error) if read.error else Reply(self.labels[_best(read)], stop="end")
            for read in (self._readings[chat] for chat in chats)
        ]

    def likelihood(self, requests: Sequence[Continuation], progress: Progress) -> list[Likelihood]:
        """A label counts as one token, so that the loss is per label on every side."""
        outputs = {key(label): output for output, label in enumerate(self.labels)}

        def one(request: Continuation) -> Likelihood:
            if request.with_prompt or not isinstance(request.after, Chat):
                return Likelihood(error=say("a classifier reads the text and never predicts it"))
            read, output = self._readings[request.after], outputs.get(key(request.text))
            if read.error or output is None:
                return Likelihood(error=read.error or say("the reference is not one of the labels"))
            own, best = read.logprobs[output], _best(read)
            name = digest(key(request.text))[:16]
            return Likelihood([request.text], [own], 1, int(best == output), read.logprobs[best] - own, name)

        progress(len(requests), len(requests))
        return list(map(one, requests))

    def describe(self) -> dict[str, Any]:
        raise NotImplementedError

    def _read(self, chats: list[Chat], progress: Progress) -> list[Reading]:
        raise NotImplementedError


class Trained(Classifier):
    def __init__(self, name: str, reader: Reader, orders: list[Order], template: str) -> None:
        super().__init__(name, orders[0].labels)
        self._reader, self._orders = reader, orders
        self.notes += reader.notes
        self._template = None if template in ("auto", "none") else PlainTemplate.named(template)

    def describe(self) -> dict[str, Any]:
        return self._reader.describe() | {"classifier": "head", "labels": self.labels}

    def prepare(self, examples: list[Example], progress: Progress) -> None:
        super().prepare(examples, progress)
        read = [(example, self._readings[Chat.of(example)]) for example in examples]
        tally = Tally((_best(r), key(e.references[0])) for e, r in read if e.references and not r.error)
        order, doubt = settled(self.name, self._orders, tally)
        self.labels = order.labels
        note = say(
            "The outputs of {name} are taken to be {labels}, {source}.",
            name=self.name,
            labels=listed(order.labels),
            source=order.source,
        )
        guess = say("That is a guess, which its answers bear out; a rule such as label:a,b,c sets the order.")
        self.notes.append(joined([note, guess]) if order.guessed else note)
        if pairs := sum(len(self._text(chat)) > 1 for chat in map(Chat.of, examples)):
            paired = say(
                "{name} read {count:,} of the examples as sentence pairs.", name=self.name, count=pairs
            )
            self.notes.append(paired)
        self.warnings += [doubt] if doubt else []
        if cut := sum(reading.cut for _, reading in read):
            self.warnings.append(
                say_n(
                    "{count:,} text is longer than the {limit:,} tokens that it reads, and was cut.",
                    "{count:,} texts are longer than the {limit:,} tokens that it reads, and were cut.",
                    cut,
                    limit=self.describe()["max_length"],
                )
            )

    def _read(self, chats: list[Chat], progress: Progress) -> list[Reading]:
        return self._reader.read(list(map(self._text, chats)), progress)

    def _text(self, chat: Chat) -> Text:
        if self._template:
            return (self._template.render(chat),)
        is_pair = chat.input not in ("", chat.instruction)
        return (chat.instruction, chat.input) if is_pair else (chat.instruction,)


class Chooser(Classifier):
    """A language model that is told the labels. Their likelihoods are scaled to add up to 1."""

    def __init__(self, system: LocalSystem, names: dict[str, str], turns: Turns) -> None:
        super().__init__(system.name, list(names))
        self._system, self._names, self._turns = system, list(names.values()), turns
        self.notes.append(
            say(
                "{name} has no trained head, so it is told the labels and answers with the one that it finds "
                "likeliest.",
                name=self.name,
            )
        )

    def describe(self) -> dict[str, Any]:
        self._turns.take(self._system.shared.release)
        described = self._system.describe()
        # A head has none of these, which is no accident that a finding should report.
        own = {k: v for k, v in described.items() if k not in ("template", "system_prompt", "decoding")}
        return own | {"classifier": "likelihood", "labels": self.labels}

    def _read(self, chats: list[Chat], progress: Progress) -> list[Reading]:
        self._turns.take(self._system.shared.release)
        names = self._names
        # Without its end, "card" could never be less likely than "card lost".
        ended = any(one != other and other.startswith(one) for one in names for other in names)
        asked = [
            replace(chat, instruction=_QUESTION.format(text=chat.prompt, labels=", ".join(names)), input="")
            for chat in chats
        ]
        requests = [Continuation(chat, name, end_of_turn=ended) for chat in asked for name in names]
        found = self._system.likelihood(requests, progress)
        return [_among(found[start : start + len(names)]) for start in range(0, len(found), len(names))]


class Guesser(Classifier):
    """The best that can be done without reading the text."""

    def __init__(self, name: str, frequencies: Counter[str]) -> None:
        super().__init__(name, sorted(frequencies))
        self._reading = Reading([math.log(frequencies[one] / frequencies.total()) for one in self.labels])
        self.notes.append(
            say(
                "The base model has no trained head for these labels, so {name} stands in for it. It never "
                "reads the text: it always answers {label}, the commonest held-out label, and its loss is "
                "that of the labels' frequencies.",
                name=name,
                label=self.labels[_best(self._reading)],
            )
        )

    def describe(self) -> dict[str, Any]:
        return {"classifier": "frequencies", "labels": self.labels}

    def _read(self, chats: list[Chat], progress: Progress) -> list[Reading]:
        progress(len(chats), len(chats))
        return [self._reading] * len(chats)


def _best(reading: Reading) -> int:
    return reading.logprobs.index(max(reading.logprobs))


def _among(choices: list[Likelihood]) -> Reading:
    if error := next((choice.error for choice in choices if choice.error), ""):
        return Reading(error=error)
    least = min(choice.nats for choice in choices)
    total = math.log(sum(math.exp(least - choice.nats) for choice in choices))
    return Reading([least - choice.nats - total for choice in choices])
