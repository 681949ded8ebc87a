"""Results stored as they finish, so that a repeated or interrupted run computes only what is missing."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError
from pydantic_core import to_jsonable_python

from evalcore.records import Progress, digest, no_progress
from evalcore.store.db import transaction

Request = TypeVar("Request")
Result = TypeVar("Result")


def cached(
    scope: Any,
    requests: Sequence[Request],
    kind: type[Result],
    compute: Callable[[list[Request]], Iterable[dict[int, Result]]],
    progress: Progress = no_progress,
    keep: Callable[[Result], bool] = lambda result: True,
) -> list[Result]:
    """One result per request, in order.

    `scope` holds everything besides the request that can change a result. `compute` is called only if
    something is missing, and yields batches of {position in its argument: result}. Results that `keep`
    refuses, such as a time-out, are returned but tried again next time.
    """
    codec = TypeAdapter(kind)
    prefix = digest(to_jsonable_python(scope))
    keys = [digest(prefix, to_jsonable_python(request)) for request in requests]
    unique = dict(zip(keys, requests, strict=True))
    results: dict[str, Result] = {}
    with transaction() as db:
        for key in unique:
            if row := db.execute("SELECT value FROM cache WHERE key = ?", (key,)).fetchone():
                # An entry that cannot be read is computed again, and so replaced.
                with suppress(ValidationError):
                    results[key] = codec.validate_json(row["value"])
    progress(len(results), len(unique))
    missing = [key for key in unique if key not in results]
    for batch in compute([unique[key] for key in missing]) if missing else ():
        fresh = {missing[position]: result for position, result in batch.items()}
        with transaction() as db:
            db.executemany(
                "INSERT OR REPLACE INTO cache VALUES (?, ?)",
                [(key, codec.dump_json(result)) for key, result in fresh.items() if keep(result)],
            )
        results |= fresh
        progress(len(results), len(unique))
    return [results[key] for key in keys]


def remembered(scope: Any, kind: type[Result], compute: Callable[[], Result]) -> Result:
    """`cached` for a single value."""
    return cached(scope, [None], kind, lambda _: [{0: compute()}])[0]
