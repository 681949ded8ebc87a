"""Think, act, observe. All the questions take each step together, so a local model works in batches."""

from dataclasses import dataclass, field, replace
from functools import reduce

from evalcore.core.progress import share
from evalcore.core.records import Answer, Example, Message, Progress, Step, Trace
from evalcore.core.text.thinking import CUT_IN_THINKING, cut_in_thinking, split_thinking
from evalcore.models.remote.meter import total
from evalcore.models.system import Chat, Reply, System
from evalcore.views.probes.tools.protocols import NativeProtocol, TextProtocol
from evalcore.views.probes.tools.toolbox import use

Protocol = TextProtocol | NativeProtocol
_SUMMED = ("prompt_tokens", "answer_tokens", "seconds", "cost")


@dataclass
class _Episode:
    example: Example
    chat: Chat
    trace: Trace
    replies: list[Reply] = field(default_factory=list)
    final: str | None = None

    @property
    def over(self) -> bool:
        return self.final is not None or any(reply.text is None for reply in self.replies)


def act(
    examples: list[Example], system: System, protocol: Protocol, steps: int, tokens: int, progress: Progress
) -> list[Answer]:
    """An agent that runs out of steps has given an empty answer."""
    episodes, offered = [], list(protocol.tools) if isinstance(protocol, NativeProtocol) else []
    for example in examples:
        chat = protocol.start(example)
        sent = [*chat.history, Message("user", chat.prompt)]
        episodes.append(_Episode(example, chat, Trace(sent=sent, tools=offered)))
    for number in range(steps):
        if not (going := [episode for episode in episodes if not episode.over]):
            break
        replies = system.generate([e.chat for e in going], share(progress, number, steps), tokens)
        for episode, reply in zip(going, replies, strict=True):
            if cut_in_thinking(reply.text or "", reply.stop):
                reply = replace(reply, text=None, error=CUT_IN_THINKING)
            episode.replies.append(reply)
            if reply.text is not None:
                _move(episode, protocol, reply)
    return [_answer(episode, system.name) for episode in episodes]


def _move(episode: _Episode, protocol: Protocol, reply: Reply) -> None:
    move = protocol.read(split_thinking(reply.text or "")[1])
    if move.final is not None:
        episode.final, steps = move.final, [Step()]
    else:
        steps = [use(protocol.tools, call) for call in move.calls]
        steps = steps or [Step(tool="" if move.begun else None, malformed=True, result=move.problem)]
        episode.chat = protocol.extend(episode.chat, move, steps)
    first = steps[0]
    first.reply = reply.text or ""
    first.prompt_tokens, first.answer_tokens = reply.prompt_tokens, reply.answer_tokens
    episode.trace.steps += steps


def _answer(episode: _Episode, system: str) -> Answer:
    replies, last = episode.replies, episode.replies[-1]
    summed = {key: reduce(total, (getattr(reply, key) for reply in replies)) for key in _SUMMED}
    return Answer(
        example=episode.example.id,
        system=system,
        text=None if last.text is None else episode.final or "",
        error=last.error,
        stop=last.stop,
        trace=episode.trace,
        **summed,
    )
