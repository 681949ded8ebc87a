"""What people said about a run's scores. The run itself never changes, so these have their own table."""

from collections.abc import Iterable
from dataclasses import astuple

from evalcore.core.records import Rating, Run
from evalcore.store.db import transaction
from evalcore.store.queries import query


def add(run_id: str, ratings: Iterable[Rating]) -> None:
    """A rater's later word on the same thing replaces the earlier one."""
    with transaction() as db:
        db.executemany(
            "INSERT OR REPLACE INTO ratings (run, kind, metric, example, system, rater, value) "
            "VALUES (?, ?, ?, ?, ?, ?, ?)",
            [(run_id, *astuple(rating)) for rating in ratings],
        )


def attached(run: Run) -> Run:
    """The run with the ratings that are stored for it now."""
    sql = "SELECT kind, metric, example, system, rater, value FROM ratings WHERE run = ? ORDER BY rowid"
    return run.model_copy(update={"ratings": [Rating(**row) for row in query(sql, run.id)]})
