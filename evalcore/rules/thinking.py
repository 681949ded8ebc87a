"""Telling a reasoning model's thinking from its answer."""

import re

_TAGS = ("think", "thinking", "thought", "reasoning", "seed:think")
_MARKS = {
    **{f"<{tag}>": f"</{tag}>" for tag in _TAGS},
    "[think]": "[/think]",
    "◁think▷": "◁/think▷",
    "<|begin_of_thought|>": "<|end_of_thought|>",
    "<|start_thinking|>": "<|end_thinking|>",
    "<|channel|>analysis<|message|>": "<|channel|>final<|message|>",
}
_OPENING = re.compile(rf"\s*({'|'.join(map(re.escape, _MARKS))})", re.IGNORECASE | re.ASCII)
_CLOSING = {opening: re.compile(re.escape(closing), re.IGNORECASE) for opening, closing in _MARKS.items()}
# After a quotation mark or backtick, the tag is being talked about.
_LONE_CLOSING = re.compile(r"</(?<![`'\"]</)(think|thinking|thought|seed:think)>")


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
