"""Votes go ahead of pages: all share one interpreter, and a page costs as much as many votes."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

_MOST_SECONDS = 1.0
_changed = threading.Condition()
_votes = 0


@contextmanager
def voting() -> Iterator[None]:
    global _votes
    with _changed:
        _votes += 1
    try:
        yield
    finally:
        with _changed:
            _votes -= 1
            if not _votes:
                _changed.notify_all()


def give_way() -> None:
    """Until no vote is being handled, or for a second at most."""
    with _changed:
        _changed.wait_for(lambda: not _votes, _MOST_SECONDS)
