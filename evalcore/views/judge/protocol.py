"""What the Judge view asks of a judge."""

from typing import Any, NamedTuple, Protocol

from evalcore.core.records import Example, Progress, Score
from evalcore.views.judge.criteria import Criterion


class Case(NamedTuple):
    example: Example
    answer: str


class Pair(NamedTuple):
    """Two answers in the order in which the judge reads them."""

    example: Example
    first: str
    second: str


class Judge(Protocol):
    def describe(self) -> dict[str, Any]:
        """For the run's provenance: `judge` (builtin, endpoint or local), `model`, and never a key."""

    def check(self, criterion: Criterion) -> None:
        """Refuse a criterion that this judge cannot apply. No model is called."""

    def about(self, criterion: Criterion) -> str:
        """One plain sentence on what its scores are."""

    def grade(self, criterion: Criterion, cases: list[Case], progress: Progress) -> list[Score]:
        """From 0 to 1, in order, for any kind of criterion but `pairwise`."""

    def prefer(self, criterion: Criterion, pairs: list[Pair], progress: Progress) -> list[Score]:
        """For `pairwise`, in that one order: 1 for the first answer, 0 for the second, 0.5 for neither."""

    def close(self) -> None:
        """Free any model that it has loaded. It can be used again afterwards."""
