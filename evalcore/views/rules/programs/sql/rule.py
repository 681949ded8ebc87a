"""The rule on whether a query gives what its reference gives."""

import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from evalcore.core.errors import InputError
from evalcore.core.extras import extra_needed, has_extra
from evalcore.core.records import Example, Score
from evalcore.core.text.messages import say
from evalcore.core.text.prose import shortened
from evalcore.views.rules.composed import nfc
from evalcore.views.rules.naming import split_name, with_name
from evalcore.views.rules.programs.sql.database import MOST_ROWS
from evalcore.views.rules.programs.sql.deciding import FOREIGN
from evalcore.views.rules.programs.sql.finding import TABLE, query_in, reference_query
from evalcore.views.rules.programs.sql.tokens import only_reads
from evalcore.views.rules.rule import BadArgument, Case, Entry, Rule, highlight, pass_fail

SECONDS = 2.0
SECONDS_ON_A_FILE = 10.0
MAX_MEMORY = 512 * 2**20

_ENDINGS = (".sqlite", ".db", ".sqlite3", ".sql")
_START = (
    "import json, sys; sys.path[:] = json.loads(sys.stdin.readline()); "
    "from evalcore.views.rules.programs.sql.process import main; main()"
)
_SAME = {
    "given": say("same result on the database"),
    "made": say("same result on made-up rows"),
    "implied": say("same result on made-up rows, in tables guessed by parsing"),
    "parsed": say("same query after parsing; nothing was run"),
}
_FAILED = {
    "no_query": say("no SQL query in the answer"),
    "unparsed": say("the query cannot be parsed"),
    "differs": say("a different query after parsing; there was no data to run it on"),
    "refused": say("the query does more than read, and was not run"),
    "slow": say("the query ran out of time"),
    "memory": say("the query ran out of memory"),
    "many_rows": say("the query gives over {most:,} rows", most=MOST_ROWS),
}
_DIFFERENT = {
    "order": say("the right rows in another order"),
    "values": say("other values than the reference gives"),
    "tables": say("leaves the tables otherwise than the reference does"),
}
_UNSCORED = {
    "unparsed_reference": say("the reference cannot be parsed"),
    "heavy_reference": say("the tables or the reference take too much time or memory"),
}
_NO_TABLES = say("Comparing SQL that has no tables to run on")


class _Job(NamedTuple):
    path: str
    tables: str
    question: str
    reference: str
    answer: str
    seconds: float


def tables_of(example: Example) -> str:
    """The text that holds the row's CREATE TABLE statements, or nothing."""
    told = [turn.content for turn in reversed(example.history) if turn.role != "assistant"]
    return next((nfc(t) for t in ("\n".join(example.context), example.prompt, *told) if TABLE.search(t)), "")


def lacks(examples: Sequence[Example]) -> str:
    """What must be installed before these rows can be scored with no database, or nothing."""
    runnable = has_extra("sql") or not examples or any(map(tables_of, examples))
    return "" if runnable else extra_needed("sql", _NO_TABLES)


def names_a_database(rule: str) -> bool:
    return split_name(rule)[1].startswith("sql:")


def carrying_place(rule: str) -> str:
    """With where a relative path led, so that the run can be scored again from another folder."""
    label, bare = split_name(rule)
    try:
        typed, place = _place(bare.removeprefix("sql:"))
    except BadArgument:
        return rule
    anchored = Path(typed.strip()).expanduser().is_absolute() or "=" in typed
    return rule if anchored else with_name(label, f"sql:{typed}={place}")


def _place(argument: str) -> tuple[str, Path]:
    """The path as typed, which names the metric, and where it is."""
    typed, _, recorded = argument.partition("=")
    try:
        for name, place in ((argument, argument), (typed, recorded), (typed, typed)):
            if place.strip() and (path := Path(place.strip()).expanduser()).exists():
                return name, path.absolute()
    except (OSError, RuntimeError, ValueError):
        pass
    raise BadArgument(say("there is no such database file or folder, so check its name"))


def _database_of(place: Path, example: Example) -> Path | None:
    if not place.is_dir():
        return place if place.is_file() else None
    name = str(example.extra.get("db_id", "")).strip()
    if not re.fullmatch(r"\w[\w .-]{0,100}", name):
        return None
    folders = (place / name, place, place / "database" / name)
    options = [folder / f"{name}{ending}" for folder in folders for ending in _ENDINGS]
    return next(filter(Path.is_file, [*options, place / name / "schema.sql"]), None)


def sql(name: str, argument: str | None) -> Rule:
    typed, place = _place(argument) if argument is not None else ("", None)
    known: dict[_Job, list[Any]] = {}

    def require(examples: Sequence[Example]) -> None:
        if place is None:
            if lack := lacks(examples):
                raise InputError(lack)
        elif examples and not any(_database_of(place, example) for example in examples):
            raise InputError(
                say(
                    "{folder} holds no database for any row. Each row needs a db_id, and the folder a file "
                    "such as shop/shop.sqlite for the db_id shop.",
                    folder=typed,
                )
            )
        elif place.is_file() and place.suffix.lower() != ".sql" and not _is_sqlite(place):
            raise InputError(say("{file} is not a SQLite database; name one, or a .sql dump.", file=typed))

    def unusable(example: Example) -> str | None:
        if place and not _database_of(place, example):
            return say("the folder has no database for the row's db_id")
        return None if any(map(reference_query, example.references)) else say("the reference is not SQL")

    def check(cases: list[Case]) -> list[Score]:
        jobs = [_jobs(case, place and _database_of(place, case.example)) for case in cases]
        # In order, so that each database is opened once.
        new = sorted({job for own in jobs for job in own} - set(known))
        known.update(zip(new, _decided(new), strict=True))
        return [
            max((_score(known[job], job, case.text) for job in own), key=_rank)
            for case, own in zip(cases, jobs, strict=True)
        ]

    about = say("The share of queries that give the same result as the reference.")
    metric = pass_fail(f"sql:{typed}" if place else name, say("Right SQL result"), about)
    return Rule(metric, check, needs_reference=True, unusable=unusable, require=require, reads_empty=True)


def _is_sqlite(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return file.read(16) == b"SQLite format 3\0"
    except OSError:
        return False


def _jobs(case: Case, path: Path | None) -> list[_Job]:
    example, text = case.example, nfc(case.text)
    source = (str(path), "") if path else ("", tables_of(example))
    # A prompt may end on the query's first word.
    if example.prompt.rstrip().endswith("SELECT") and not re.match(r"(?i)\s*(?:select|with)\b|.*```", text):
        text = f"SELECT {text}"
    seconds = SECONDS_ON_A_FILE if path else SECONDS
    return [
        _Job(*source, nfc(example.prompt), query, query_in(text, changes=not only_reads(query)), seconds)
        for reference in example.references
        if (query := reference_query(nfc(reference)))
    ]


def _decided(jobs: list[_Job]) -> list[list[Any]]:
    verdicts: list[list[Any]] = []
    paths = [str(Path(__file__).parents[5]), *map(str, sys.path)]
    while rest := jobs[len(verdicts) :]:
        # A file and not a pipe, so that neither side can block on the other.
        with tempfile.TemporaryFile() as asked:
            lines = (paths, [MAX_MEMORY, has_extra("sql")], *rest)
            asked.writelines(json.dumps(line).encode() + b"\n" for line in lines)
            asked.seek(0)
            done = subprocess.run(
                [sys.executable, "-I", "-S", "-c", _START], stdin=asked, capture_output=True
            )
        told = [json.loads(line) for line in done.stdout.split(b"\n")[:-1]]
        verdicts += told or [["fault", "", f"exit {done.returncode}"]]
    return verdicts


def _rank(score: Score) -> float:
    return -1 if score.value is None else score.value


def _score(verdict: list[Any], job: _Job, text: str) -> Score:
    code, method, *values = verdict
    query = {"error": job.answer, "bad_reference": job.reference}.get(code, "")
    if FOREIGN.search(query) and not has_extra("sql"):
        reason = extra_needed("sql", say("Translating another dialect of SQL"))
        return Score(value=0.0 if code == "error" else None, reason=reason)
    if reason := _why_unscored(code, *values):
        return Score(value=None, reason=reason)
    if code == "same":
        return Score(value=1.0, reason=_SAME[method])
    if code == "error":
        reason = say("the query does not run ({error})", error=shortened(values[0], 80))
    elif code in _FAILED:
        reason = _FAILED[code]
    elif method == "given":
        reason = say("on the database: {difference}", difference=_difference(code, *values))
    else:
        reason = say("on made-up rows: {difference}", difference=_difference(code, *values))
    start = text.find(job.answer)
    amid_prose = job.answer and start >= 0 and len(job.answer) < len(text.strip().rstrip(";"))
    evidence = highlight([(start, start + len(job.answer))]) if amid_prose else None
    return Score(value=0.0, reason=reason, evidence=evidence)


def _why_unscored(code: str, error: str = "", *_: int) -> str:
    if code == "no_parser":
        return extra_needed("sql", _NO_TABLES)
    if code == "bad_reference":
        return say("the reference does not run on SQLite ({error})", error=error)
    if code == "no_database":
        return say("the database cannot be read ({error})", error=error)
    return (
        say("the query could not be checked ({error})", error=error)
        if code == "fault"
        else _UNSCORED.get(code, "")
    )


def _difference(code: str, got: int = 0, wanted: int = 0) -> str:
    if code == "rows":
        return say("row count {got:,}, where the reference's is {wanted:,}", got=got, wanted=wanted)
    if code == "columns":
        return say("column count {got:,}, where the reference's is {wanted:,}", got=got, wanted=wanted)
    return _DIFFERENT[code]


ENTRIES = (
    Entry(
        "sql",
        say("Passes queries that give the reference's result, on the row's tables or on sql:DATABASE."),
        sql,
    ),
)
