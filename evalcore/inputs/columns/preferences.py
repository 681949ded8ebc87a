"""A chosen and a rejected answer, in the layouts that preference trainers read."""

import re
from typing import Any

from evalcore.core.records import Example, Message
from evalcore.inputs import cells

CHOSEN = "chosen chosenresponse responsechosen chosenanswer"
REJECTED = "rejected rejectedresponse responserejected rejectedanswer"
_SPEAKER = re.compile(r"(?:\A\s*|\n\n)(Human|Assistant): ?")
_ROLES = {"Human": "user", "Assistant": "assistant"}


def read_pair(example: Example, chosen: Any, rejected: Any, place: str) -> bool:
    """Give the example both answers, and the question too where they hold it.

    False for a conversation in which no user's message comes before the last answer.
    """
    if not example.prompt and isinstance(chosen, str) and isinstance(rejected, str):
        if _is_transcript(chosen):
            chosen, rejected = _transcript(chosen), _transcript(rejected)
        else:
            example.prompt = _shared_start(chosen, rejected)
            chosen, rejected = (text.removeprefix(example.prompt) for text in (chosen, rejected))
    before, good = _parts(chosen, place)
    others, bad = _parts(rejected, place)
    turns = before or others
    if turns and turns[-1].role == "user":
        if turns[0].role == "assistant" and example.prompt:
            example.history += [Message("user", example.prompt), *turns[:-1]]
        elif len(turns) > len(example.history):
            example.history = turns[:-1]
        example.prompt = turns[-1].content
    if good.strip():
        example.references[:1] = [good]
        # Conversations that part before their last turn answer two different questions.
        if bad.strip() and (before == others or not (before and others)):
            example.extra["rejected"] = bad
    return bool(example.prompt.strip()) or not turns


def _parts(cell: Any, place: str) -> tuple[list[Message], str]:
    """The turns before the answer, and the answer."""
    messages = [cell] if isinstance(cell, dict) else cell
    if not cells.is_conversation(messages):
        return [], next(iter(cells.texts(cell)), "")
    turns = cells.turns(messages, place)
    return (turns[:-1], turns[-1].content) if turns[-1].role == "assistant" else (turns, "")


def _is_transcript(text: str) -> bool:
    return text.lstrip().startswith("Human:") and "\n\nAssistant:" in text


def _transcript(text: str) -> list[dict[str, str]]:
    """hh-rlhf writes a conversation as one text."""
    parts = _SPEAKER.split(text)[1:]
    return [{"role": _ROLES[who], "content": said} for who, said in zip(parts[::2], parts[1::2], strict=True)]


def _shared_start(chosen: str, rejected: str) -> str:
    """Up to a whole word: "The sky is blue" and "The sky is black" do not ask "The sky is bl"."""
    differing = (place for place, (a, b) in enumerate(zip(chosen, rejected, strict=False)) if a != b)
    shared = chosen[: next(differing, min(len(chosen), len(rejected)))]
    words = shared[: max(shared.rfind(" "), shared.rfind("\n") + 1)]
    return words or ("" if " " in chosen else shared)
