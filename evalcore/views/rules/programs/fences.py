"""The code blocks of a reply."""

import re
from typing import NamedTuple

LONGEST = 50_000
"""Characters of a reply that are read."""
_BLOCK = re.compile(
    r"(?:```+|^~~~+)(?:[ \t]*([\w+#-]*)[ \t]*\n|(sql|python) )?(.*?)(?:```+|^~~~+|\Z)",
    re.DOTALL | re.MULTILINE,
)
_TAGGED = re.compile(r"\[/?(?:SQL|PYTHON)\]|</?(?:sql|code|answer)>", re.IGNORECASE)
_MARK = r"(?:<\|\w{1,30}\|>|</s>|<end_of_turn>|<eos>|\[/?INST\])"
# Between quotes it is a string in the code.
_END_OF_TURN = re.compile(rf"(?<![\"']){_MARK}|{_MARK}(?![\"'])")
_OWN_QUESTION = re.compile(
    r"^[ #*-]*(?:Question|Q|Problem|Task|Exercise|Instruction|User|Human|질문|문제) ?\d*\**:", re.MULTILINE
)


class Block(NamedTuple):
    language: str
    code: str
    lead: str
    """The prose since the block before."""


def own_turn(reply: str, code: re.Pattern[str]) -> str:
    """The reply up to where, after its first `code`, it ends its turn or asks itself another question."""
    text = _TAGGED.sub("\n```\n", reply[:LONGEST].replace("\r\n", "\n"))
    if first := code.search(text):
        ends = (pattern.search(text, first.end()) for pattern in (_END_OF_TURN, _OWN_QUESTION))
        return text[: min((end.start() for end in ends if end), default=len(text))]
    return text


def blocks(text: str) -> list[Block]:
    """A block that is never closed runs to the end."""
    found, end = [], 0
    for block in _BLOCK.finditer(text):
        found.append(Block((block[1] or block[2] or "").lower(), block[3], text[end : block.start()]))
        end = block.end()
    return found
