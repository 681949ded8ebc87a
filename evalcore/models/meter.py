"""Counting calls, tokens and cost, and stopping at a budget."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


class Meter:
    """Shared by any number of endpoints and threads. In a rehearsal, calls are estimated and not made."""

    def __init__(self, budget: float | None = None, rehearsal: bool = False) -> None:
        self.budget, self.rehearsal = budget, rehearsal
        self.calls = self.cached = 0
        self.prompt_tokens: int | None = 0
        self.answer_tokens: int | None = 0
        self.cost: float | None = 0.0
        self.stopped = False
        self._spent = 0.0
        self._held: list[float] = []
        self._changed = threading.Condition()

    def as_dict(self) -> dict[str, Any]:
        """A total is None once any part of it is unknown."""
        names = ("calls", "cached", "prompt_tokens", "answer_tokens", "cost", "stopped")
        with self._changed:
            return {name: getattr(self, name) for name in names}

    @contextmanager
    def admitting(self, most: float) -> Iterator[bool]:
        """Whether a call that costs at most `most` may be made, which is then counted inside the block.

        Calls run together only while the budget covers the most that all could cost, so the budget is
        passed by one call at worst.
        """
        budget = self.budget
        if budget is None or not most:
            yield True
            return
        with self._changed:
            self._changed.wait_for(lambda: not self._held or self._spent + sum(self._held) + most <= budget)
            admitted = self._spent < budget
            self.stopped |= not admitted
            self._held.append(most)
        try:
            yield admitted
        finally:
            with self._changed:
                self._held.remove(most)
                self._changed.notify_all()

    def count(
        self, prompt_tokens: int | None, answer_tokens: int | None, cost: float | None, guess: float = 0.0
    ) -> None:
        """One call. Where its cost is unknown, `guess` counts against the budget."""
        with self._changed:
            self.calls += 1
            self.prompt_tokens = total(self.prompt_tokens, prompt_tokens)
            self.answer_tokens = total(self.answer_tokens, answer_tokens)
            self.cost = total(self.cost, cost)
            self._spent += guess if cost is None else cost

    def count_cached(self, requests: int) -> None:
        with self._changed:
            self.cached += requests


def total(first: Any, second: Any) -> Any:
    return None if first is None or second is None else first + second
