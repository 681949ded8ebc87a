"""What a rule is, and the parts that rules are built from."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from evalcore.core.records import Direction, Example, Metric, Score
from evalcore.core.text.messages import say
from evalcore.core.text.sentences import Span

MAX_SPANS = 20


@dataclass(slots=True, frozen=True)
class Case:
    """An answer's text with the example that it answers."""

    example: Example
    text: str


Check = Callable[[list[Case]], list[Score]]


@dataclass(slots=True, frozen=True)
class Rule:
    metric: Metric
    check: Check
    """Gives one score per case, in order. It never sees a row that `scoring` can settle by itself."""
    needs_reference: bool = False
    companions: tuple["Rule", ...] = ()
    """Further figures that are scored whenever this rule is. They describe, so none is primary."""
    unusable: Callable[[Example], str | None] | None = None
    """Says why an example cannot be scored whatever the answer, or gives None where it can."""
    require: Callable[[Sequence[Example]], None] = lambda examples: None
    """Raises `InputError`, before any long work, if these examples cannot be scored on this machine."""
    reads_empty: bool = False
    """Whether `check` gets empty answers too, because only it can tell which rows nobody can be scored on."""


@dataclass(slots=True, frozen=True)
class Entry:
    """A rule in the catalogue."""

    example: str
    help: str
    build: Callable[[str, str | None], Rule] = field(repr=False)
    """Takes the rule as typed and its argument, which is None where there is no colon."""

    @property
    def name(self) -> str:
        return self.example.partition(":")[0]


class BadArgument(Exception):
    """What follows the colon cannot be used. The message is a clause: the catalogue adds the place."""


def each(check: Callable[[Case], Score]) -> Check:
    """Make a `Check` from a function of one case."""
    return lambda cases: [check(case) for case in cases]


def pass_fail(name: str, label: str, about: str, direction: Direction = "higher") -> Metric:
    return Metric(
        name=name,
        view="rules",
        direction=direction,
        label=label,
        about=about,
        kind="pass_fail",
        unit="%",
        bounds=(0.0, 1.0),
    )


def highlight(spans: Iterable[Span]) -> dict[str, Any] | None:
    """Evidence that marks parts of the answer, in order and without overlaps; None if there are none."""
    merged: list[list[int]] = []
    for start, end in sorted(islice(spans, MAX_SPANS)):
        if merged and start < merged[-1][1]:
            merged[-1][1] = max(end, merged[-1][1])
        elif start < end:
            merged.append([start, end])
    return {"spans": merged} if merged else None


def no_argument(argument: str | None) -> None:
    if argument is not None:
        raise BadArgument(say("it takes nothing after its name"))


def fixed(rule: Rule, help: str) -> Entry:
    """The entry of a rule that takes no argument and remembers nothing."""

    def build(typed: str, argument: str | None) -> Rule:
        no_argument(argument)
        return rule

    return Entry(rule.metric.name, help, build)
