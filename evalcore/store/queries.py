"""Single statements, each in a transaction of its own."""

import sqlite3

from evalcore.store.db import transaction


def query(sql: str, *values: object) -> list[sqlite3.Row]:
    """The rows that the statement selects or returns."""
    with transaction() as db:
        return db.execute(sql, values).fetchall()


def query_one(sql: str, *values: object) -> sqlite3.Row | None:
    return next(iter(query(sql, *values)), None)
