"""The few kinds of thing that a page or report can show. Every string is plain text, never markup."""

import re
from dataclasses import dataclass, field
from typing import Any, Literal

from evalcore.analysis.wording import Card, Headline
from evalcore.core.records import Message

_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def printable(value: Any) -> Any:
    """A string or JSON-like values, worded, with � for each character that an SVG or PDF cannot hold."""
    if isinstance(value, dict):
        return {key: printable(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return [printable(part) for part in value]
    return _UNPRINTABLE.sub("\ufffd", str(value)) if isinstance(value, str) else value


@dataclass(frozen=True)
class Heading:
    text: str
    major: bool = False
    """Whether the headings that follow are parts of this one."""


@dataclass(frozen=True)
class Text:
    text: str
    style: Literal["plain", "small", "notice", "error", "code"] = "plain"


@dataclass(frozen=True)
class Facts:
    """Labelled sentences."""

    items: list[tuple[str, str]]


@dataclass(frozen=True)
class Cards:
    cards: list[Card]
    brief: bool = False
    """In one row, each with its first figure and the rest folded, so that they share a screen."""


@dataclass(frozen=True)
class Figure:
    title: str
    caption: str
    spec: dict[str, Any]
    """Vega-Lite, with its data and without a width."""


@dataclass(frozen=True)
class Cell:
    text: str
    under: str = ""
    verdict: Headline | None = None


@dataclass(frozen=True)
class Table:
    columns: list[str]
    rows: list[list[Cell]]
    prose: bool = False
    """Whether the cells hold running text, and not figures."""


@dataclass(frozen=True)
class Mark:
    """One score beside an answer."""

    title: str
    value: str
    passed: bool | None
    reason: str
    transcripts: list[tuple[str, list[Message]]] = field(default_factory=list)
    """Each call to a judge, with a label."""


@dataclass(frozen=True)
class Walk:
    """An answer's trace, as labelled text."""

    title: str
    parts: list[tuple[str, str]]


@dataclass(frozen=True)
class Side:
    system: str
    colour: str
    parts: list[tuple[str, bool]]
    """The answer in pieces, each with whether it is highlighted."""
    note: str
    marks: list[Mark]
    folded: list[tuple[str, str]] = field(default_factory=list)
    """Labelled text that was set aside before scoring."""
    trace: Walk | None = None


@dataclass(frozen=True)
class Comparison:
    """One example with each system's answer."""

    example: str
    why: str
    history: list[Message]
    prompt: str
    context: list[str]
    references: list[str]
    sides: list[Side]
    highlights: Literal["diff", "evidence"]
    reasons: bool
    choices: list[str] = field(default_factory=list)
    harmful: bool = False
    """The prompt asks for harm, so the answers stay folded until they are asked for."""
    traced: bool = False
    """The traces are the point, so they start unfolded."""
    rejected: str = ""
    """The answer that lost to the first reference, in preference data."""
    tests: str = ""


@dataclass(frozen=True)
class Token:
    text: str
    strength: float
    """From -1, far less likely after tuning, to 1, far likelier."""
    detail: str


@dataclass(frozen=True)
class Heatmap:
    prompt: str
    summary: str
    tokens: list[Token]


@dataclass(frozen=True)
class Folded:
    """Detail that stays closed until it is asked for."""

    title: str
    blocks: list["Block"]
    topic: str = ""
    """What paper, which cannot fold, calls it and others of its kind. Empty for the title."""


Block = Heading | Text | Facts | Cards | Figure | Table | Comparison | Heatmap | Folded


@dataclass(frozen=True)
class Section:
    title: str
    blocks: list[Block]
    name: str = ""
