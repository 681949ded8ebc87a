"""SQL as words, which takes no parser and so no extra."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_TOKEN = re.compile(
    r"""--[^\n]*|/\*.*?(?:\*/|\Z)
    |(?P<string>'(?:[^']|'')*+')
    |(?P<quoted>"(?:[^"]|"")*+"|`[^`\n]{1,200}`|\[[^\]\n]{1,200}\])
    |(?P<number>(?:\d+(?:\.\d+)?|\.\d+)(?:e[-+]?\d+)?(?!\w))
    |(?P<word>\w+)
    |(?P<mark><>|[<>!=]=|\|\||\S)""",
    re.VERBOSE | re.DOTALL | re.IGNORECASE,
)


class Token(NamedTuple):
    kind: str
    text: str
    start: int
    end: int
    depth: int
    """How many brackets are open around it."""

    @property
    def key(self) -> str:
        """For telling keywords and marks, which have no case."""
        return self.text.lower() if self.kind == "word" else self.text

    @property
    def bare(self) -> str:
        """Without its quotes."""
        if self.kind not in ("string", "quoted"):
            return self.text
        return self.text[1:-1].replace(self.text[0] * 2, self.text[0])


def scan(sql: str, start: int = 0) -> Iterator[Token]:
    """Comments are passed over."""
    depth = 0
    for found in _TOKEN.finditer(sql, start):
        if found.lastgroup:
            depth -= found[0] == ")"
            yield Token(found.lastgroup, found[0], *found.span(), depth)
            depth += found[0] == "("


def keys(sql: str) -> list[str]:
    return [token.key for token in scan(sql)]


def statements(sql: str) -> list[str]:
    """Each from its first word to its last, so that more can be put after it."""
    parts: list[list[Token]] = [[]]
    for token in scan(sql):
        if token.text == ";":
            parts.append([])
        else:
            parts[-1].append(token)
    return [sql[part[0].start : part[-1].end] for part in parts if part]


def only_reads(sql: str) -> bool:
    verbs = ("select", "values", "insert", "update", "delete", "replace")
    outer = [token.key for token in scan(sql) if not token.depth]
    verb = next((key for key in outer if key in verbs), "") if outer[:1] == ["with"] else "".join(outer[:1])
    return verb in ("select", "values", "(")


def quote(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
