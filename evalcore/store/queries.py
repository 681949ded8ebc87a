"""Short ways to the database: a statement by itself, and a transaction that reads before it writes."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from evalcore.store.db import transaction

_writing = threading.Lock()


def query(sql: str, *values: object) -> list[sqlite3.Row]:
    """The rows that the statement selects or returns."""
    with transaction() as db:
        return db.execute(sql, values).fetchall()


def query_one(sql: str, *values: object) -> sqlite3.Row | None:
    return next(iter(query(sql, *values)), None)


@contextmanager
def writing() -> Iterator[sqlite3.Connection]:
    """A transaction in which what is read stays true until the end."""
    # Threads queue here, because SQLite would make a roomful of them sleep and try again.
    # They connect before they queue, which keeps that work out of the turn and the write-ahead log open.
    with transaction() as db, _writing, db:
        db.execute("BEGIN IMMEDIATE")
        yield db
