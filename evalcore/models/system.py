"""What the views ask of a system, and what they get back. Nothing here needs torch."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from importlib.util import find_spec
from typing import Any, Protocol, TypeVar

from evalcore.core.errors import ModelError
from evalcore.core.records import Example, Message, Progress, Stop, Trace
from evalcore.core.spec import Spec
from evalcore.core.text.messages import say
from evalcore.core.text.stored_messages import Packed
from evalcore.core.text.thinking import split_thinking

Result = TypeVar("Result")

NOT_FINITE = say("the model's output was not a finite number")
"""Stored results are known by this exact value, so it is never reworded."""


def require_torch(what: str) -> None:
    if find_spec("torch") is None:
        raise ModelError(
            say("{what} needs torch, which the lite install leaves out; install requirements.txt.", what=what)
        )


@dataclass(frozen=True)
class Chat:
    """A prompt before any template is applied."""

    history: tuple[Message, ...]
    instruction: str
    input: str = ""
    """Material that goes with the instruction; Alpaca's template gives it a section of its own."""
    thinks: bool = field(default=False, kw_only=True)
    """Whether a template that can switch thinking on and off is to have it on."""

    @classmethod
    def of(cls, example: Example) -> "Chat":
        given = example.extra.get("input", "")
        instruction = example.prompt.removesuffix(f"\n\n{given}") if given else example.prompt
        material = "\n\n".join(part for part in (given, *example.context) if part)
        thinks = any(split_thinking(reference)[0] for reference in example.references)
        return cls(tuple(example.history), instruction, material, thinks=thinks)

    @property
    def prompt(self) -> str:
        return "\n\n".join(part for part in (self.instruction, self.input) if part)


@dataclass(frozen=True)
class Settling(Chat):
    """A prompt whose answer a local model need not finish."""

    settled: Callable[[str], bool] = field(kw_only=True)
    """Whether this much of the answer is enough to score. A dataclass, as it is part of the cache's key."""


@dataclass(frozen=True)
class Continuation:
    """A text whose likelihood is wanted, after a chat or after raw text that takes no template."""

    after: Chat | str
    text: str
    end_of_turn: bool = True
    with_prompt: bool = False


@dataclass(frozen=True)
class Decoding:
    max_new_tokens: int = 256
    temperature: float = 0.0
    top_p: float = 1.0
    seed: int = 0

    @classmethod
    def of(cls, spec: Spec, max_new_tokens: int | None = None) -> "Decoding":
        most = max_new_tokens or spec.max_new_tokens
        if spec.temperature == 0:
            return cls(most)
        return cls(most, spec.temperature, spec.top_p, spec.seed)


@dataclass
class Likelihood:
    pieces: list[str] = field(default_factory=list)
    """The scored text token by token, except that tokens which share a character are joined."""
    logprobs: list[float] = field(default_factory=list)
    """One per piece."""
    tokens: int = 0
    predicted: int = 0
    """How many of the tokens were the model's first choice."""
    shortfall: float = 0.0
    """How far, in nats, the tokens fall behind the model's first choices. A model that is only less sure has
    every shortfall scaled alike, so texts keep their order, as they need not by `nats`."""
    ids_digest: str = ""
    error: Packed = ""

    @property
    def nats(self) -> float:
        return -sum(self.logprobs)


@dataclass
class Divergence:
    nats: float = 0.0
    """KL(baseline || system) of the next token, summed over a text's tokens."""
    tokens: int = 0
    changed: int = 0
    """After how many of the tokens the two differ in their first choice."""
    error: Packed = ""


@dataclass
class Reply:
    text: str | None
    error: Packed = ""
    stop: Stop | None = None
    prompt_tokens: int | None = None
    answer_tokens: int | None = None
    seconds: float | None = None
    cost: float | None = None
    """In US dollars. An endpoint gives these two, as they were when the call was made."""
    trace: Trace | None = None
    """From a system that does its own retrieval."""


class System(Protocol):
    name: str
    local: bool
    """Only a local system can give a likelihood."""

    def describe(self) -> dict[str, Any]:
        """What is really used, for the run's provenance."""

    def generate(
        self, chats: Sequence[Chat], progress: Progress, max_new_tokens: int | None = None
    ) -> list[Reply]:
        """`max_new_tokens` takes the place of the spec's limit."""

    def likelihood(self, requests: Sequence[Continuation], progress: Progress) -> list[Likelihood]: ...


class Supplied(Protocol):
    """A system that a spec cannot name, because it exists only in the caller's process."""

    @property
    def local(self) -> bool: ...

    def open(self, name: str, spec: Spec) -> AbstractContextManager[System]: ...


def gathered(batches: Iterable[dict[int, Result]], count: int, progress: Progress) -> list[Result]:
    """In the order asked for, from batches that are keyed by place."""
    results: dict[int, Result] = {}
    progress(0, count)
    for batch in batches:
        results |= batch
        progress(len(results), count)
    return [results[index] for index in range(count)]
