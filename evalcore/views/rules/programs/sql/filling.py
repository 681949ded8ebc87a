"""Made-up rows for empty tables, on which every query would match.

Values come from small pools, so that rows repeat and joins meet, and from around the queries' own literals,
so that each condition is both met and just missed.
"""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, timedelta
from random import Random
from typing import Any

from evalcore.views.rules.programs.sql.boundaries import COMPARISONS, boundaries
from evalcore.views.rules.programs.sql.database import schema
from evalcore.views.rules.programs.sql.tokens import Token, quote, scan

_LARGEST_COUNT = 100
_NUMERIC = re.compile(r"int|real|floa|doub|dec|num|money|serial|year")
_FRACTIONAL = re.compile(r"real|floa|doub|dec|num|money")
_DATED = re.compile(r"(?<![a-z])date|date$|timestamp|_at$")
_DATE = re.compile(r"([12]\d{3})(?:-(\d\d)(?:-(\d\d))?)?(?:-?%|[ T][\d:.]+)?")
_DATE_FUNCTIONS = {"strftime", "date", "year", "month", "julianday", "datetime"}
_CLAUSES = {"select", "where", "having", "on", "when", "limit", "offset", "then", "else", "count", "values"}
_WORDS = ("Ash", "Birch", "Cedar", "Douglas fir", "Elm", "Hawthorn", "Juniper")


@dataclass(eq=False)
class _Column:
    table: str
    name: str
    type: str
    unique: bool
    dated: bool
    nulls: bool = False
    joined: bool = False
    summed: bool = False
    parent: "_Column | None" = None
    literals: list[Any] = field(default_factory=list)
    near: list[Any] = field(default_factory=list)


class Filler:
    """Fills `db` for some queries, the first of which is the reference."""

    def __init__(self, db: sqlite3.Connection, queries: list[str], also: str) -> None:
        """The tables that `also` names are filled too, but it has no say in the values."""
        self._db, self._counts = db, list[int]()
        defined = schema(db)
        self._tables = {name.lower(): self._columns(name) for name, kind, _ in defined if kind == "table"}
        views = [sql for _, kind, sql in defined if kind == "view"]
        named = {token.bare.lower() for sql in (*queries, also, *views) for token in scan(sql)}
        self._used = [name for name in self._tables if name in named]
        self._link_keys()
        for name, _, sql in defined:
            for check in re.findall(r"(?is)\bcheck\s*(\(.*?\))", sql):
                self._read(f"{quote(name)} {check}", leads=False)
        for index, sql in enumerate([*queries, *views]):
            self._read(sql, leads=index == 0 or sql in views)
        columns = [column for table in self._tables.values() for column in table]
        for column in columns:
            if column.parent:
                column.parent.literals += column.literals
        # Across a join, a group for each name is meant as a group for each singer.
        if {"join", "group"} <= {token.key for token in scan(queries[0])}:
            parents = {column.parent.table for column in columns if column.parent}
            for column in columns:
                named_by = re.fullmatch(rf"(?:{_stem(column.table)}_?)?(?:name|title)", column.name.lower())
                column.unique |= bool(named_by) and column.table in parents
        recent = bool(re.search(r"(?i)\b(?:now|getdate)\b|\bcur(?:rent_?)?(?:date|time)", queries[0]))
        for column in columns:
            column.near = list(_dates(column.literals, recent) if column.dated else _neighbours(column))

    def _columns(self, table: str) -> list[_Column]:
        info = self._db.execute(f"PRAGMA table_info({quote(table)})").fetchall()
        keys = [row[1] for row in info if row[5]]
        # Prompts seldom declare their keys, and nobody means two singers to share a singer_id.
        own_id = re.compile(rf"(?:{_stem(table)}_?)?id", re.IGNORECASE)
        keys = keys or [row[1] for row in info if own_id.fullmatch(row[1])][:1]
        return [
            _Column(table, name, kind.lower(), keys == [name], _is_dated(name.lower(), kind.lower()))
            for _, name, kind, *_ in info
        ]

    def _link_keys(self) -> None:
        keys = {table: key for table, columns in self._tables.items() for key in columns if key.unique}
        named = {key.name.lower(): key for key in keys.values() if key.name.lower().endswith("id")}
        for table, columns in self._tables.items():
            declared = self._db.execute(f"PRAGMA foreign_key_list({quote(table)})").fetchall()
            for column in columns:
                if not column.unique and column.name.lower() != "id" and column.name.lower() in named:
                    _join(column, named[column.name.lower()])
                for _, _, other, own, theirs, *_ in declared:
                    for key in self._tables.get(other.lower(), []) if own == column.name else []:
                        if key.name.lower() == theirs.lower() if theirs else key.unique:
                            _join(column, key)

    def _read(self, sql: str, leads: bool) -> None:
        """Gives each literal to the column before it. The query that `leads` also shows joins and NULLs."""
        tokens = list(scan(sql))
        places = self._places(tokens)
        last: list[_Column] = []
        for index, token in enumerate(tokens):
            before = [one.key for one in tokens[max(index - 6, 0) : index]]
            if columns := places.get(index):
                link = [key for key in before[: -2 if before[-1:] == ["."] else None] if key != "distinct"]
                for column in columns if leads else []:
                    if link[-1:] == ["="] or link[-3:] == ["in", "(", "select"]:
                        for other in last:
                            _join(other, column)
                    column.nulls |= link[-2:] in (["coalesce", "("], ["ifnull", "("])
                    column.summed |= link[-2:] in (["sum", "("], ["avg", "("])
                    called = link[-4:-2] if link[-1:] == [","] else link[-2:]
                    if called[1:] == ["("] and called[0] in _DATE_FUNCTIONS:
                        column.dated |= not _NUMERIC.search(column.type)
                if "count" not in link[-2:]:
                    last = columns
            elif token.key in _CLAUSES and before[-2:] != ["in", "("]:
                last = []
            elif token.key == "null" and leads:
                for column in last:
                    column.nulls = True
            elif token.kind in ("number", "string") or token.text[0] == '"':
                value = _value(token, before)
                after = [one.key for one in tokens[index + 1 : index + 2]]
                turned = (
                    after and after[0] in COMPARISONS and (places.get(index + 2) or places.get(index + 4))
                )
                if before[-2:] == ["strftime", "("] or (
                    token.bare.lower() in self._tables and token.text[0] == '"'
                ):
                    continue
                if "length" in before and isinstance(value, int) and value <= _LARGEST_COUNT:
                    for column in last:
                        column.literals += ["y" * size for size in (value - 1, value, value + 1)]
                    continue
                for column in turned or last:
                    if str(value).lower() not in [str(known).lower() for known in column.literals]:
                        column.literals.append(value)
                if not last and isinstance(value, int) and 1 < value <= _LARGEST_COUNT:
                    self._counts.append(value)
        for index, value in boundaries(self._db, tokens, {at for at, named in places.items() if named}):
            for column in places[index]:
                edge = int(value) if "int" in column.type else value
                if not column.dated and edge not in column.literals:
                    column.literals.append(edge)

    def _places(self, tokens: list[Token]) -> dict[int, list[_Column]]:
        """By position, the columns that a name may stand for."""
        names = [token.bare.lower() if token.kind in ("word", "quoted") else token.text for token in tokens]
        aliases: dict[str, list[str]] = {}
        for index, name in enumerate(names):
            if name in self._tables:
                after = [word for word in names[index + 1 : index + 3] if word != "as"]
                for alias in (name, *after[:1]):
                    aliases.setdefault(alias, []).append(name)
        present = [name for name in self._tables if name in aliases]
        places = {}
        for index, name in enumerate(names):
            if names[index + 1 : index + 2] not in (["("], ["."]):
                owner = names[index - 2] if index > 1 and names[index - 1] == "." else ""
                tables = dict.fromkeys(aliases.get(owner, present))
                places[index] = [c for table in tables for c in self._tables[table] if c.name.lower() == name]
        return places

    def fill(self, seed: int) -> None:
        """A table's rows depend on the seed alone, and not on which other tables are filled."""
        random = Random(seed)
        pool = random.sample(range(10, 100), random.choice((1, 2, 3, 3, 4, 6, 12, 30)))
        aimed = random.choice((0.5, 0.8, 0.95))
        made: dict[_Column, list[Any]] = {}

        def values(column: _Column, size: int) -> list[Any]:
            random = Random(f"{seed} {column.table} {column.name}")
            spare = [*pool, *range(100, 100 + size)] if column.unique else pool
            usual = [_plain(column, number) for number in spare[: max(size, len(pool))]]
            if (parent := column.parent) and not parent.parent:
                usual = of(parent)
            near = [value for value in column.near if not column.parent or value in usual]
            if column.unique:
                first = random.sample(near, min(len(near), size))
                chosen = list(dict.fromkeys(first + usual))[:size]
                return random.sample(chosen, len(chosen))
            # Groups of a given size need few values to share.
            if random.random() < 0.3:
                usual, near = random.sample(usual, min(2, len(usual))), random.sample(near, min(2, len(near)))
            drawn = [random.choice(near if near and random.random() < aimed else usual) for _ in range(size)]
            return [None if column.nulls and random.random() < 0.3 else value for value in drawn]

        def of(column: _Column) -> list[Any]:
            if column not in made:
                counted = [size for n in self._counts for size in (n, n + 1, 2 * n, 2 * n + 1, 4 * n)]
                sizes = [1, 2, 3, 4, 6, 8, 12, 16, *counted[:10]]
                made[column] = values(column, Random(f"{seed} {column.table}").choice(sizes))
            return made[column]

        for table in self._used:
            columns = self._tables[table]
            names, marks = ", ".join(quote(column.name) for column in columns), ", ".join("?" * len(columns))
            self._db.execute(f"DELETE FROM {quote(table)}")
            insert = f"INSERT OR IGNORE INTO {quote(table)} ({names}) VALUES ({marks})"
            for row in zip(*map(of, columns), strict=False):
                with suppress(sqlite3.Error):
                    self._db.execute(insert, row)


def _stem(table: str) -> str:
    """A pattern for its name, singular or plural."""
    ending = "(?:ies|e?s|[ey])"
    return f"{re.escape(re.sub(f'{ending}$', '', table.lower()))}{ending}?"


def _is_dated(name: str, kind: str) -> bool:
    return bool(
        _DATED.search(kind) or "datetime" in kind or (_DATED.search(name) and not _NUMERIC.search(kind))
    )


def _join(one: _Column, other: _Column) -> None:
    if one is other:
        return
    one.joined = other.joined = True
    child, parent = (one, other) if other.unique else (other, one)
    if parent.unique and not child.parent and not parent.parent:
        child.parent = parent
    elif not parent.unique:
        one.literals = other.literals = one.literals + other.literals


def _value(token: Token, before: list[str]) -> Any:
    text = ("-" if token.kind == "number" and before[-1:] == ["-"] else "") + token.bare
    if re.fullmatch(r"-?(?:0|[1-9]\d{0,14})", text):
        return int(text)
    return float(text) if token.kind == "number" or re.fullmatch(r"-?\d+\.\d*[1-9]", text) else text


def _plain(column: _Column, number: int) -> Any:
    if column.dated:
        return str(date(2019, 1, 1) + timedelta(number * 17))
    if column.type.startswith(("bool", "bit")):
        return number % 2
    if _FRACTIONAL.search(column.type) and not column.joined:
        return number + number % 4 / 4
    # Data sets call many a number VARCHAR, and a guessed table has no types.
    kinds = {type(value) for value in column.literals}
    numbered = column.joined or column.unique or column.summed or kinds - {str}
    if numbered or _NUMERIC.search(column.type) or (column.type == "any" and not kinds):
        return number
    return f"{number} {_WORDS[number % len(_WORDS)]}"


def _neighbours(column: _Column) -> Iterator[Any]:
    for value in column.literals:
        if isinstance(value, str):
            filled = [value.replace("%", gap).replace("_", "x") for gap in ("", "zz")] if "%" in value else []
            exact = [*filled, value] if filled else [value] * 2
            yield from (*exact, *exact, f"{exact[0]} x", f"x {exact[0]}")
        elif column.type.startswith(("bool", "bit")):
            yield int(bool(value))
        elif isinstance(value, float) or _FRACTIONAL.search(column.type):
            yield from (
                value,
                value,
                value,
                value - 0.01,
                value + 0.01,
                value - 1,
                value + 1,
                value / 2,
                value * 2,
            )
        else:
            yield from (value, value, value, value - 1, value + 1, value + 1, value // 2, value * 2)


def _dates(literals: list[Any], recent: bool) -> Iterator[Any]:
    """The days at both ends of each day, month or year that is named, and those just outside."""
    months = [int(text) for text in map(str, literals) if re.fullmatch(r"0?[1-9]|1[0-2]", text)]
    days = [date.today() - timedelta(back) for back in (0, 6, 20, 45, 100, 300, 500, 1200)] if recent else []
    found = [_DATE.fullmatch(str(value)) for value in literals]
    yield from (
        value for value, dated in zip(literals, found, strict=True) if not dated and len(str(value)) > 2
    )
    named: list[tuple[Any, ...]] = [dated.groups() for dated in found if dated] or [
        ("2020", None, None)
    ] * bool(months)
    for year, month, day in named:
        for number in [int(month)] if month else [*months, 0]:
            with suppress(ValueError):
                first = date(int(year), number or 1, int(day or 1))
                after = (first + timedelta(31 if number else 366)).replace(day=1)
                last = first if day else after - timedelta(1)
                days += [first, last, first + (last - first) / 2, first - timedelta(1), last + timedelta(1)]
    yield from map(str, days)
    yield from (value for value in literals if ":" in str(value))
