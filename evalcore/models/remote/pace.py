"""Slowing down to an endpoint's quota, which only its refusals reveal."""

import threading
import time

FIRST_GAP, LONGEST_GAP = 0.5, 15.0
ROUNDS = 12
"""Refusals in a row that are waited out. They take two minutes, twice the window of most quotas."""
LONGEST_WAIT = 300.0


class Pace:
    """The gap between the calls of all threads: it doubles with a refusal, and shrinks with each reply."""

    def __init__(self, patient: bool = True) -> None:
        self._most_rounds = ROUNDS if patient else 0
        self._rounds = self._slowdowns = 0
        self._gap = self._next = 0.0
        self._changed = threading.Condition()

    def wait(self) -> int:
        """Until it is this call's turn. Returns what `refused` takes as `turn`."""
        with self._changed:
            while self._rounds < self._most_rounds and (left := self._next - time.monotonic()) > 0:
                self._changed.wait(left)
            self._next = time.monotonic() + self._gap
            return self._slowdowns

    def answered(self) -> None:
        with self._changed:
            self._rounds, self._gap = 0, 0.8 * min(self._gap, LONGEST_GAP / 4)

    def refused(self, turn: int, asked: float | None) -> bool:
        """Whether to try again. `asked` is how many seconds the server asks for."""
        with self._changed:
            if asked is not None and asked > LONGEST_WAIT:
                self._rounds = self._most_rounds
            # Calls that were under way together are refused together, which is one sign and not many.
            elif turn == self._slowdowns:
                self._rounds, self._slowdowns = self._rounds + 1, self._slowdowns + 1
                least = FIRST_GAP if asked is None else min(asked, FIRST_GAP)
                self._gap = min(max(2 * self._gap, least), LONGEST_GAP)
                self._next = time.monotonic() + max(self._gap, asked or 0)
            self._changed.notify_all()
            return self._rounds < self._most_rounds

    def stop_waiting(self) -> None:
        with self._changed:
            self._most_rounds = 0
            self._changed.notify_all()
