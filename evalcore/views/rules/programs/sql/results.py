"""Whether two results are the same answer."""

import re
import sqlite3
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from evalcore.views.rules.programs.sql.database import Row, read
from evalcore.views.rules.programs.sql.tokens import scan

_NUMBER = re.compile(r"-?\d{1,15}(?:\.\d{1,15})?")
_LIMIT = re.compile(r"limit (\d+)(?: (offset|,) (\d+))?")
_MOST_ORDERS = 200

Group = tuple[int, Counter[Row]]
"""So many rows in a row, which may be any of these."""


class Ending(NamedTuple):
    """How the outer query ends."""

    body: str
    """All that comes before its LIMIT."""
    ordered: bool
    limit: int | None
    offset: int


def ending(query: str) -> Ending:
    outer = [token for token in scan(query) if not token.depth]
    keys = [token.key for token in outer]
    at = keys.index("limit") if "limit" in keys else len(keys)
    if not (found := _LIMIT.fullmatch(" ".join(keys[at:]))):
        return Ending(query, "order" in keys, None, 0)
    limit, offset = int(found[1]), int(found[3] or 0)
    limit, offset = (offset, limit) if found[2] == "," else (limit, offset)
    return Ending(query[: outer[at - 1].end], "order" in keys, limit, offset)


def plain(rows: list[Row]) -> list[Row]:
    """With 2, 2.0 and '2' alike, and fractions to nine digits."""
    return [tuple(map(_plain, row)) for row in rows]


def _plain(value: Any) -> Any:
    if isinstance(value, str) and _NUMBER.fullmatch(value):
        value = float(value)
    return round(float(f"{value:.9g}"), 12) if isinstance(value, float) and not value.is_integer() else value


def says_nothing(rows: list[Row]) -> bool:
    """What nearly any query gives where no row meets its conditions."""
    return all(value is None or (value == 0 and len(rows) == 1) for row in rows for value in row)


def difference(db: sqlite3.Connection, reference: str, wanted: list[Row], query: str, got: list[Row]) -> str:
    """The code of how `got` differs from `wanted`, which the two queries gave on `db`, or nothing."""
    if got == wanted or (says_nothing(wanted) and says_nothing(got)):
        return ""
    if got and wanted and len(got[0]) != len(wanted[0]):
        return "columns"
    end, same_size = ending(reference), len(got) == len(wanted)
    unordered = same_size and _fits(got, [(len(wanted), Counter(wanted))])
    if unordered and not end.ordered:
        return ""
    if wanted and (end.ordered or end.limit):
        # "The oldest" may fairly be everybody of that age.
        with_ties = end.ordered and not same_size and ending(query).limit is None
        if any(_fits(got, groups) for groups in _allowed(db, end, wanted, with_ties)):
            return ""
    return "order" if unordered else "values" if same_size else "rows"


def _allowed(
    db: sqlite3.Connection, end: Ending, wanted: list[Row], with_ties: bool
) -> Iterator[list[Group]]:
    """Rows that tie may come in any order, and any of them may be the one that a LIMIT keeps."""
    yield [(1, Counter([row])) for row in wanted]
    lead = f"{end.body}{',' if end.ordered else ' ORDER BY'} "
    columns = range(1, len(wanted[0]) + 1)
    try:
        up, down = (
            plain(read(db, lead + ", ".join(f"{n} {way}" for n in columns), cut=True))
            for way in ("ASC", "DESC")
        )
    except sqlite3.Error:
        return
    first, last = end.offset, end.offset + len(wanted)
    ties = [(start, stop) for start, stop in _ties(up, down) if start < last and stop > first]
    pools = [Counter(up[start:stop]) | Counter(down[start:stop]) for start, stop in ties]
    groups = [
        (min(stop, last) - max(start, first), pool) for (start, stop), pool in zip(ties, pools, strict=True)
    ]
    yield groups
    if with_ties and groups:
        start, stop = ties[-1]
        yield [*groups[:-1], (stop - max(start, first), pools[-1])]
        # Rows that are alike do not show whether they tie.
        while len(pools[-1]) == 1 and up[stop : stop + 1] == [up[start]] and stop < last + _MOST_ORDERS:
            stop, groups = stop + 1, [*groups, (1, pools[-1])]
            yield groups


def _ties(up: list[Row], down: list[Row]) -> Iterator[tuple[int, int]]:
    """The stretches in which two orders of the same rows differ only among themselves."""
    start, balance = 0, Counter[Row]()
    for index, pair in enumerate(zip(up, down, strict=False), 1):
        for row, step in zip(pair, (1, -1), strict=True):
            balance[row] += step
            if not balance[row]:
                del balance[row]
        if not balance or index == len(up):
            yield start, index
            start = index


def _fits(rows: list[Row], groups: list[Group]) -> bool:
    """With the columns in any order."""
    if not rows or len(rows) != sum(size for size, _ in groups):
        return False
    allowed = [set(column) for column in zip(*(row for _, pool in groups for row in pool), strict=True)]
    given = [set(column) for column in zip(*rows, strict=True)]
    options = [[index for index, values in enumerate(given) if values <= column] for column in allowed]
    for order in islice(_orders(options, ()), _MOST_ORDERS) if all(options) else ():
        turned = (tuple(row[index] for index in order) for row in rows)
        if all(Counter(islice(turned, size)) <= pool for size, pool in groups):
            return True
    return False


def _orders(options: list[list[int]], taken: tuple[int, ...]) -> Iterator[tuple[int, ...]]:
    if len(taken) == len(options):
        yield taken
        return
    for index in options[len(taken)]:
        if index not in taken:
            yield from _orders(options, (*taken, index))
