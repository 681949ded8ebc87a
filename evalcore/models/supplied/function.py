"""A Python function from prompt to text, as a system. Nothing that it returns is cached."""

import math
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

from evalcore.core import user_calls
from evalcore.core.records import Message, Passage, Progress, Trace
from evalcore.core.spec import Spec, shown_name
from evalcore.models.remote.completion import storable
from evalcore.models.system import Chat, Continuation, Likelihood, Reply, System


@dataclass(frozen=True)
class SuppliedFunction:
    function: Callable[[str], Any]
    local: bool = False

    @contextmanager
    def open(self, name: str, spec: Spec) -> Iterator[System]:
        yield FunctionSystem(name, self.function, spec.system_prompt)


@dataclass
class FunctionSystem:
    name: str
    function: Callable[[str], Any]
    system_prompt: str = ""
    local: bool = False

    def describe(self) -> dict[str, Any]:
        return {"function": user_calls.name_of(self.function), "system_prompt": self.system_prompt}

    def generate(
        self, chats: Sequence[Chat], progress: Progress, max_new_tokens: int | None = None
    ) -> list[Reply]:
        """One call at a time, so that each one's duration is its own."""
        replies: list[Reply] = []
        progress(0, len(chats))
        for chat in chats:
            replies.append(self._ask(chat))
            progress(len(replies), len(chats))
        return replies

    def likelihood(self, requests: Sequence[Continuation], progress: Progress) -> list[Likelihood]:
        progress(len(requests), len(requests))
        return [Likelihood(error="a function does not say how likely a given text is") for _ in requests]

    def _ask(self, chat: Chat) -> Reply:
        prompt, start = self._text(chat), time.perf_counter()
        try:
            returned = user_calls.call(self.function, prompt)
        except Exception as error:
            return Reply(None, f"the function {user_calls.raised(error)}")
        seconds = time.perf_counter() - start
        reply = _reply(returned)
        return reply if reply.error else replace(reply, seconds=seconds)

    def _text(self, chat: Chat) -> str:
        """The system prompt, any earlier turns, and the question."""
        system = [m.content for m in chat.history if m.role == "system"] or [self.system_prompt]
        turns = [f"{m.role}: {m.content}" for m in chat.history if m.role != "system"]
        return "\n\n".join(filter(None, [*system, *turns, f"user: {chat.prompt}" if turns else chat.prompt]))


def _reply(returned: Any) -> Reply:
    """From text, or from (text, passages) or (text, passages, final prompt)."""
    if isinstance(returned, tuple) and len(returned) in (2, 3):
        text, found, *sent = returned
        passages = list(map(_passage, found)) if isinstance(found, list | tuple) else [None]
        if None in passages or not all(isinstance(prompt, str) for prompt in sent):
            return Reply(None, "the function returned a tuple, but not (answer, list of passages, prompt)")
        messages = [Message("user", storable(prompt)) for prompt in sent]
        return replace(_reply(text), trace=Trace(sent=messages, passages=list(filter(None, passages))))
    if not isinstance(returned, str):
        kind = "None" if returned is None else type(returned).__name__
        return Reply(None, f"the function returned {kind}, and not text")
    return Reply(storable(returned))


def _passage(found: Any) -> Passage | None:
    """A text, or a vector store's document: a dict or an object with `text` or `page_content`."""

    def part(*names: str) -> Any:
        values = (found.get(n) if isinstance(found, Mapping) else getattr(found, n, None) for n in names)
        return next((value for value in values if value is not None), None)

    if not isinstance(text := found if isinstance(found, str) else part("text", "page_content"), str):
        return None
    metadata, score = part("metadata"), part("score")
    source = part("source") or (metadata.get("source") if isinstance(metadata, Mapping) else None)
    known = isinstance(score, Real) and math.isfinite(score)
    return Passage(storable(text), storable(shown_name(str(source or ""))), float(score) if known else None)
