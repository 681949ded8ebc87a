"""Where a condition on arithmetic turns: `pay * 12 > 600` does so at a pay of 50."""

import sqlite3
from collections.abc import Container, Iterator
from contextlib import suppress
from itertools import takewhile

from evalcore.views.rules.programs.sql.tokens import Token

COMPARISONS = {"=", "==", "<", ">", "<=", ">=", "<>", "!="}
_OPERATORS = {"+", "-", "*", "/"}
_AGGREGATES = {"sum", "avg", "min", "max"}
"""Of a single row, each is that row's value."""
_KEYWORDS = {"where", "having", "on", "when", "and", "or", "not"}


def boundaries(
    db: sqlite3.Connection, tokens: list[Token], columns: Container[int]
) -> Iterator[tuple[int, float]]:
    """Positions among `columns`, and values that balance a comparison. All but its first column get 1."""
    unread = {at - back for at, token in enumerate(tokens) if token.text == "." for back in (0, 1)}
    unread |= {at for at, token in enumerate(tokens) if token.key in _AGGREGATES}

    def side(positions: range, depth: int) -> list[int]:
        def belongs(at: int) -> bool:
            token = tokens[at]
            known = at in columns or at in unread or token.kind == "number" or token.text in "+-*/()"
            return known and token.depth >= depth

        return sorted(set(takewhile(belongs, positions)) - unread)

    def calls(at: int) -> bool:
        name = tokens[at - 1]
        return tokens[at].text == "(" and name.kind == "word" and name.key not in _AGGREGATES | _KEYWORDS

    for index, sign in enumerate(tokens):
        if sign.text not in COMPARISONS:
            continue
        sides = [side(span, sign.depth) for span in (range(index)[::-1], range(index + 1, len(tokens)))]
        both = sides[0] + sides[1]
        unknowns = [at for at in both if at in columns]
        if not unknowns or any(map(calls, both)) or not any(tokens[at].text in _OPERATORS for at in both):
            continue
        left, right = (" ".join("?" if at in columns else tokens[at].text for at in part) for part in sides)
        gap, ones = f"SELECT ({left}) - ({right})", [1.0] * len(unknowns[1:])
        with suppress(sqlite3.Error, TypeError, ZeroDivisionError):
            at_0, at_1 = (db.execute(gap, [first, *ones]).fetchone()[0] for first in (0.0, 1.0))
            if abs(value := round(at_0 / (at_0 - at_1), 2)) < 1e15:
                yield unknowns[0], int(value) if value.is_integer() else value
                yield from ((at, 1) for at in unknowns[1:])
