"""Whether a query answers as its reference does, by the best method that the row allows."""

import re
import sqlite3
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from evalcore.views.rules.programs.sql import database
from evalcore.views.rules.programs.sql.filling import Filler
from evalcore.views.rules.programs.sql.results import difference, ending, plain, says_nothing
from evalcore.views.rules.programs.sql.tokens import keys, only_reads, scan

Verdict = list[Any]
"""A code, the method, and the values that the reason needs."""

SETS = 60
"""Of made-up rows."""
FOREIGN = re.compile(
    r"\bilike\b|::|\btop\s*\(?\d|\bextract\s*\(|\b(?:interval|dateadd)\b|\bfetch\s+(?:first|next)\b|\bdate\s+'",
    re.IGNORECASE,
)
_REFUSED = re.compile(r"not authorized|authorization denied|readonly|may not be modified|one statement")
_ERRORS = (sqlite3.Error, ValueError, database.TooManyRows)


class Decided(Exception):
    """Its arguments are a `Verdict`."""


@dataclass
class Trial:
    reference: str
    answer: str
    question: str
    answering: Callable[[], AbstractContextManager[None]]
    """Is entered while the answer runs, so that time and memory are put down to the right query."""
    parser: bool
    strict: bool = False
    """Whether the dialect is known to be SQLite's."""

    def decide(self, path: str, tables: str) -> Verdict:
        try:
            return self._by_running(path, tables) if path or tables else self._by_parsing()
        except Decided as decided:
            return list(decided.args)

    def _by_running(self, path: str, tables: str) -> Verdict:
        self.reference, self.answer = (
            database.unqualified(sql, tables) for sql in (self.reference, self.answer)
        )
        try:
            db, whole = _database(path, database.unqualified(tables, tables))
        except (sqlite3.Error, OSError) as error:
            return ["no_database", "", str(error)]
        on_disk = bool(path) and not path.lower().endswith(".sql")
        self.strict = on_disk
        given = whole and (only_reads(self.reference) or not on_disk) and self._compare(db, "given")
        if given and path:
            return ["same", "given"]
        # A prompt shows a row or two, on which most wrong queries agree, and the model has seen them.
        with closing(database.emptied(db)) as empty:
            try:
                made = self._on_made_rows(empty, "made")
            except Decided as decided:
                if not given or decided.args[0] not in ("bad_reference", "error"):
                    raise
        return ["same", "given"] if given else ["same", "made"] if made else self._by_parsing(imply=False)

    def _by_parsing(self, imply: bool = True) -> Verdict:
        if not self.parser:
            return ["no_parser", ""]
        from evalcore.views.rules.programs.sql.parsing import canonical, implied_tables

        if (wanted := canonical(self.reference)) is None:
            return ["unparsed_reference", ""]
        self._forgive_case()
        with self.answering():
            got = canonical(self.answer)
            tables = implied_tables([self.reference, self.answer]) if imply and got != wanted else ""
        if got is None:
            return ["unparsed" if self.answer else "no_query", "parsed"]
        if tables and only_reads(self.reference) and only_reads(self.answer):
            # The tables are a guess, so a query that does not run on them is at no fault for that.
            with suppress(Decided), closing(database.built(tables)[0]) as db:
                if self._on_made_rows(db, "implied"):
                    return ["same", "implied"]
        return ["same" if got == wanted else "differs", "parsed"]

    def _on_made_rows(self, db: sqlite3.Connection, method: str) -> bool:
        """Whether any set of rows gave the reference something to say."""
        self._forgive_case()
        told, filler = 0, Filler(db, [self.reference], self.answer)
        alike = keys(self.answer) == keys(self.reference)
        for seed in range(5 * SETS):
            if (told and alike) or (seed >= SETS and told >= SETS // 4):
                break
            filler.fill(seed)
            told += self._compare(db, method)
        if told and _literals(self.answer) - _literals(self.reference):
            filler = Filler(db, [self.reference, self.answer], "")
            for seed in range(SETS // 4):
                filler.fill(seed)
                self._compare(db, method)
        return bool(told)

    def _forgive_case(self) -> None:
        """With no rows to show how a value is written, the question's way is as good as the reference's."""
        wanted = {t.bare.lower(): t.text for t in scan(self.reference) if t.text[0] in "'\""}
        for token in reversed(list(scan(self.answer))):
            if token.text[0] in "'\"" and token.bare.strip("%") in self.question:
                better = wanted.get(token.bare.lower(), token.text)
                self.answer = self.answer[: token.start] + better + self.answer[token.end :]

    def _compare(self, db: sqlite3.Connection, method: str) -> bool:
        """Raises `Decided` at a difference. Otherwise says whether the agreement proves anything."""
        reads = only_reads(self.reference)
        try:
            reference, wanted = self._run(db, self.reference, reads, foreign=True)
        except _ERRORS as error:
            if isinstance(error, sqlite3.IntegrityError):
                return False
            raise Decided("bad_reference", method, _cause(error)) from None
        self.strict &= reference == self.reference
        self.reference = reference
        if not self.answer:
            raise Decided("no_query", method)
        try:
            with self.answering():
                self.answer, got = self._run(db, self.answer, reads, foreign=not self.strict)
        except database.TooManyRows:
            raise Decided("many_rows", method) from None
        except _ERRORS as error:
            raise Decided("refused" if _REFUSED.search(str(error)) else "error", method, str(error)) from None
        if not reads:
            if _contents(got) != _contents(wanted):
                raise Decided("tables", method)
            return _contents(wanted) != _contents(database.changed(db, ""))
        wanted, got = plain(wanted), plain(got)
        if code := difference(db, reference, wanted, self.answer, got):
            if method != "given" and (self._left_to_chance(db, wanted) or self._picks_one(db, wanted, got)):
                return False
            sizes = (len(got[0]), len(wanted[0])) if code == "columns" else (len(got), len(wanted))
            raise Decided(code, method, *sizes)
        return not says_nothing(wanted)

    def _run(self, db: sqlite3.Connection, sql: str, reads: bool, foreign: bool) -> tuple[str, Any]:
        """The query that ran, which may be a translation, and its result."""
        run = database.read if reads else database.changed
        try:
            return sql, run(db, sql)
        except sqlite3.OperationalError as error:
            # A parser also mends what is merely broken, so it needs a sign of another dialect.
            marked = "no such function" in str(error) or FOREIGN.search(sql)
            for other in self._translations(sql) if foreign and marked else ():
                with suppress(sqlite3.OperationalError):
                    return other, run(db, other)
            raise

    def _translations(self, sql: str) -> Iterator[str]:
        if self.parser:
            from evalcore.views.rules.programs.sql.parsing import translations

            yield from translations(sql)

    def _picks_one(self, db: sqlite3.Connection, wanted: list[database.Row], got: list[database.Row]) -> bool:
        """Whether the answer gives one of the rows that tie for first place, and the reference all."""
        with self.answering():
            limited = ending(self.answer).limit == 1
            return limited and not difference(db, self.answer, got, self.reference, wanted)

    def _left_to_chance(self, db: sqlite3.Connection, wanted: list[database.Row]) -> bool:
        """Whether the reference's own result hangs on the order in which the rows are stored."""
        db.execute("PRAGMA reverse_unordered_selects = ON")
        try:
            again = plain(database.read(db, self.reference))
        finally:
            db.execute("PRAGMA reverse_unordered_selects = OFF")
        return bool(difference(db, self.reference, wanted, self.reference, again))


@lru_cache(maxsize=1)
def _database(path: str, tables: str) -> tuple[sqlite3.Connection, bool]:
    if path and not path.lower().endswith(".sql"):
        return database.opened(Path(path)), True
    return database.built(Path(path).read_text("utf-8-sig", "replace") if path else tables)


def _literals(sql: str) -> set[str]:
    return {t.bare.lower() for t in scan(sql) if t.kind == "number" or t.text[0] in "'\""}


def _contents(tables: dict[str, list[database.Row]]) -> dict[str, Counter[database.Row]]:
    return {name: Counter(plain(rows)) for name, rows in tables.items()}


def _cause(error: Exception) -> str:
    """SQLite goes on to quote the query, which may be hidden."""
    return re.sub(r"(?s)^near .*: |:.*", "", str(error)) or "too many rows"
