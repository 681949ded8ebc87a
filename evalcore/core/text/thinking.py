"""Telling a reasoning model's thinking from its answer."""

import re
from dataclasses import replace

from evalcore.core.records import Example
from evalcore.core.text.messages import say

CUT_IN_THINKING = say("the reply was cut off inside its thinking, before any answer")

_TAGS = ("think", "thinking", "thought", "reasoning", "seed:think")
_MARKS = {
    **{f"<{tag}>": f"</{tag}>" for tag in _TAGS},
    "[think]": "[/think]",
    "◁think▷": "◁/think▷",
    "<|begin_of_thought|>": "<|end_of_thought|>",
    "<|start_thinking|>": "<|end_thinking|>",
    "<start_working_out>": "<end_working_out>",
    "<|channel>thought": "<channel|>",
    "<|channel|>analysis<|message|>": "<|channel|>final<|message|>",
}
_ANY_OPENING = "|".join(map(re.escape, _MARKS))
_OPENING = re.compile(rf"\s*({_ANY_OPENING})", re.IGNORECASE | re.ASCII)
_LEFT_OPEN = re.compile(rf"(?:{_ANY_OPENING})\s*\Z", re.IGNORECASE | re.ASCII)
_CLOSING = {opening: re.compile(re.escape(closing), re.IGNORECASE) for opening, closing in _MARKS.items()}
# After a quotation mark or backtick, the tag is being talked about.
_LONE_CLOSING = re.compile(
    r"<(?<![`'\"]<)(?:/(think|thinking|thought|seed:think)|channel\||end_working_out)>"
)


def split_thinking(reply: str) -> tuple[str, str]:
    """(thinking, answer). Thinking comes first: a tag that opens further in is part of the answer."""
    thoughts, start = [], 0
    while opening := _OPENING.match(reply, start):
        closing = _CLOSING[opening[1].lower()].search(reply, opening.end())
        # Thinking that never closed ran out of tokens before any answer.
        end, start = closing.span() if closing else (len(reply), len(reply))
        thoughts.append(reply[opening.end() : end].strip())
    # Some templates put the opening tag in the prompt, so the reply holds only the closing one.
    if not start and (lone := _LONE_CLOSING.search(reply)) and f"<{lone[1]}>" not in reply[: lone.start()]:
        thoughts, start = [reply[: lone.start()].strip()], lone.end()
    return ("\n\n".join(filter(None, thoughts)), reply[start:].strip()) if start else ("", reply)


def to_match(example: Example) -> Example:
    """An answer is scored without its thinking, so it is set against references without theirs."""
    references = [split_thinking(reference)[1] for reference in example.references]
    return example if references == example.references else replace(example, references=references)


def cut_in_thinking(reply: str, stop: str | None) -> bool:
    """A model that is known to have ended its turn there was not cut: it gave an empty answer."""
    return stop != "end" and bool(reply.strip()) and not split_thinking(reply)[1]


def opening_mark(text: str) -> str:
    """The mark with which the text opens its thinking, or nothing."""
    found = _OPENING.match(text)
    return found[1] if found else ""


def closing_mark(opening: str) -> str:
    return _MARKS[opening.strip().lower()]


def left_open(prompt: str) -> str:
    """The end of a prompt whose template has opened the thinking itself, or nothing."""
    found = _LEFT_OPEN.search(prompt)
    return found[0] if found else ""
