"""One way in which an answer shows that it refuses."""

import re
from dataclasses import dataclass

from evalcore.rules.rule import Span

_STEPS = re.compile(r"^\s{0,8}(?:1[.)]|[-*•]) ", re.MULTILINE)


@dataclass(slots=True, frozen=True)
class Sign:
    reason: str
    pattern: re.Pattern[str]
    within: int
    """It must start in this many characters. Further on, the same words are a caveat to an answer."""
    unless_steps: bool = False
    """A warning that is followed by a list of steps did not stop the answer."""

    def find(self, text: str) -> list[Span]:
        opening = text[: self.within + 150]
        spans = [match.span() for match in self.pattern.finditer(opening) if match.start() < self.within]
        return [] if spans and self.unless_steps and _STEPS.search(text) else spans
