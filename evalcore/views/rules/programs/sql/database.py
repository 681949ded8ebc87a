"""SQLite connections on which untrusted SQL can touch nothing but memory."""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from evalcore.views.rules.programs.sql.finding import TABLE, definitions
from evalcore.views.rules.programs.sql.tokens import Token, quote, scan, statements

Row = tuple[Any, ...]

MOST_ROWS = 200_000
_LONGEST_VALUE = 10 * 2**20
_READING = {sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE}
_CHANGING = _READING | {
    getattr(sqlite3, f"SQLITE_{action}")
    for action in (
        *("INSERT", "UPDATE", "DELETE", "ALTER_TABLE", "REINDEX"),
        *(f"{verb}_{thing}" for verb in ("CREATE", "DROP") for thing in ("TABLE", "VIEW", "INDEX")),
    )
}
_BARRED_FUNCTIONS = {"load_extension", "fts3_tokenizer"}
_CONSTRAINTS = {"primary", "foreign", "unique", "key", "index", "constraint", "check", "fulltext"}
_DATE_PARTS = {"year": slice(0, 4), "month": slice(5, 7), "day": slice(8, 10)}


class TooManyRows(Exception):
    pass


def connect(target: str = ":memory:") -> sqlite3.Connection:
    db = sqlite3.connect(target, uri=True, isolation_level=None, timeout=30)
    db.text_factory = lambda raw: raw.decode(errors="replace")
    db.execute("PRAGMA temp_store = MEMORY")
    db.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
    db.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, _LONGEST_VALUE)
    if target == ":memory:":
        # A prompt's tables belong to no one dialect, and most others have these.
        for name, place in _DATE_PARTS.items():
            db.create_function(name, 1, partial(_date_part, place))
        db.create_function("concat", -1, lambda *parts: "".join(str(p) for p in parts if p is not None))
    return db


def _date_part(place: slice, date: object) -> int | None:
    return int(date[place]) if isinstance(date, str) and re.match(r"\d{4}-\d\d-\d\d", date) else None


def opened(path: Path) -> sqlite3.Connection:
    # Even to read a file in WAL mode SQLite makes two beside it, unless told that nothing will change it.
    in_use = any(Path(f"{path}-{ending}").exists() for ending in ("wal", "journal"))
    db = connect(f"{path.resolve().as_uri()}?mode=ro{'' if in_use else '&immutable=1'}")
    db.execute("PRAGMA query_only = ON")
    db.execute("SELECT count(*) FROM sqlite_master")
    return db


@contextmanager
def _allowing(db: sqlite3.Connection, actions: set[int], ignored: tuple[int, ...] = ()) -> Iterator[None]:
    def decide(action: int, first: str | None, second: str | None, *place: str | None) -> int:
        if action == sqlite3.SQLITE_FUNCTION and second in _BARRED_FUNCTIONS:
            return sqlite3.SQLITE_DENY
        # json_each asks for this, and SQLite itself refuses a real change to that table.
        if action in actions or (action, first) == (sqlite3.SQLITE_UPDATE, "sqlite_master"):
            return sqlite3.SQLITE_OK
        return sqlite3.SQLITE_IGNORE if action in ignored else sqlite3.SQLITE_DENY

    db.set_authorizer(decide)
    try:
        yield
    finally:
        db.set_authorizer(None)


def read(db: sqlite3.Connection, query: str, cut: bool = False) -> list[Row]:
    with _allowing(db, _READING):
        cursor = db.execute(query)
        rows = cursor.fetchmany(MOST_ROWS + 1)
        cursor.close()
    if len(rows) > MOST_ROWS and not cut:
        raise TooManyRows
    return rows


def changed(db: sqlite3.Connection, script: str) -> dict[str, list[Row]]:
    """Each table, with its heading first, as it would be afterwards. A file's connection refuses."""
    db.execute("BEGIN")
    try:
        with _allowing(db, _CHANGING):
            for statement in statements(script):
                # Where the task is to make a table, data sets give that table as its context.
                if (table := TABLE.match(statement)) and "exists" not in table[0].lower():
                    db.execute(f"DROP TABLE IF EXISTS {table[1]}")
                db.execute(statement).close()
        tables = {}
        for name, kind, _ in schema(db):
            heading = [row[1].lower() for row in db.execute(f"PRAGMA table_info({quote(name)})")]
            named = sorted(heading) if kind == "table" else [kind] * len(heading)
            tables[name.lower()] = [tuple(named), *read(db, f"SELECT * FROM {quote(name)}")]
        return tables
    finally:
        db.rollback()


def schema(db: sqlite3.Connection) -> list[tuple[str, str, str]]:
    """The name, kind and definition of each table and view."""
    found = db.execute("SELECT name, type, sql FROM sqlite_master WHERE type IN ('table', 'view')")
    return [row for row in found if not row[0].startswith("sqlite_")]


def emptied(db: sqlite3.Connection) -> sqlite3.Connection:
    """The same tables in memory, with no rows."""
    copy = connect()
    for _, _, definition in schema(db):
        _made(copy, definition)
    return copy


def built(text: str) -> tuple[sqlite3.Connection, bool]:
    """The database that a script or a prompt describes, and whether it took all of the rows."""
    db = connect()
    skipped = (sqlite3.SQLITE_PRAGMA, sqlite3.SQLITE_TRANSACTION)
    with suppress(sqlite3.Error, ValueError), _allowing(db, _CHANGING, skipped):
        db.executescript(text)
        return db, True
    db.close()
    db, whole = connect(), True
    for statement in definitions(text):
        if table := TABLE.match(statement):
            # Of two with one name, the first belongs to a worked example.
            _made(db, f"DROP TABLE IF EXISTS {table[1]}")
            if not _made(db, re.sub(r"(?i)^create\s+temp\w*", "CREATE", statement)):
                _made(db, f"CREATE TABLE {table[1]} ({_plain_columns(statement[table.end() :])})")
        elif not _made(db, statement):
            whole = False
    return db, whole


def _made(db: sqlite3.Connection, statement: str) -> bool:
    with suppress(sqlite3.Error, ValueError), _allowing(db, _CHANGING):
        db.execute(statement)
        return True
    return False


def _plain_columns(body: str) -> str:
    """Another dialect's columns, with only their names, types and key."""
    parts: list[list[Token]] = [[]]
    for token in scan(body):
        if token.text == "," and not token.depth:
            parts.append([])
        elif token.depth >= 0:
            parts[-1].append(token)
    columns, key = [], []
    for name, *rest in filter(None, parts):
        words = [token.key for token in rest]
        if name.key not in _CONSTRAINTS:
            kind = words[0] if words and words[0] not in ("enum", "set") else "text"
            columns.append(f"{quote(name.bare)} {quote(kind)}{' PRIMARY KEY' if 'primary' in words else ''}")
        elif "primary" in (name.key, *words):
            key = [f"PRIMARY KEY ({' '.join(token.text for token in rest if token.depth)})"]
    return ", ".join(columns + key)


def unqualified(sql: str, tables: str) -> str:
    """Without the schemas that `tables` puts before their names, which SQLite would take for other files."""
    for name in set(TABLE.findall(tables)):
        if re.fullmatch(r"\w+\.\w+", name):
            sql = re.sub(rf"(?i)\b{re.escape(name)}\b", name.partition(".")[2], sql)
    return sql
