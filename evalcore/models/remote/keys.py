"""Keys for endpoints, by the name of their variable. They live in memory only."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar

_given: ContextVar[Mapping[str, str] | None] = ContextVar("keys", default=None)


@contextmanager
def using(keys: Mapping[str, str]) -> Iterator[None]:
    """Endpoints opened in this block, on this thread, prefer these keys to the environment's."""
    token = _given.set({**(_given.get() or {}), **keys})
    try:
        yield
    finally:
        _given.reset(token)


def find(variable: str) -> str:
    """The key, or an empty string."""
    return ((_given.get() or {}).get(variable) or os.environ.get(variable, "")).strip()
