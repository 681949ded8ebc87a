"""Roles in the usual data sets for code, SQL, labels and maths. A name counts only with its values."""

import re

from evalcore.inputs import cells
from evalcore.inputs.columns import code_tests, names
from evalcore.inputs.columns.layout import Kind, Layout

_SQL = re.compile(
    r"[\s(]*(select\b.*\bfrom\b|with\b.*\bas\s*\(|insert\s+into\b|update\s+\S+\s+set\b|delete\s+from\b"
    r"|(create|alter|drop)\s+(table|view|index)\b)",
    re.IGNORECASE | re.DOTALL,
)
_CREATES = re.compile(r"\bcreate\s+table\b", re.IGNORECASE)
_SCHEMAS = "sqlcontext schema dbschema databaseschema tableschema sqlschema createtable ddl"
_RESULT_LINE = re.compile(r"^#### \S.*\s*\Z", re.MULTILINE)


def take_material(layout: Layout) -> None:
    """What comes with a question: its tests, or its database's tables."""
    layout.take("tests", code_tests.columns(layout))
    of_sql = any(holds_sql(layout, column) for column in layout.table.columns)
    schemas = [c for c in layout.called(_SCHEMAS) if of_sql or _creates_tables(layout, c)]
    about_tables = [c for c in layout.free() if {"schema", "table"} & {*names.words(c)} and c not in schemas]
    schemas += [column for column in about_tables if _creates_tables(layout, column)]
    if schemas or (of_sql and layout.called("evidence")):
        layout.take("context", layout.called("context") + schemas + layout.called("evidence"))


def take_reference(layout: Layout, kind: Kind, answering: list[str]) -> None:
    """`answering` are the columns that could be a model's; a file of answers must be left with one."""
    for found in (_solution(layout), _query(layout), _label_name(layout), _worked(layout)):
        if found and (kind != "joined" or set(answering) - set(found)):
            layout.take("reference", found)


def could_be_attempts(layout: Layout, column: str) -> bool:
    """Whether a column whose name says nothing holds what the task asks for, as opposed to notes on it."""
    if layout.all("tests"):
        return "test" not in names.words(column)
    if any(holds_sql(layout, reference) for reference in layout.all("reference")):
        return layout.share(column, lambda text: bool(_SQL.match(text) or "```" in text)) >= 0.25
    return names.plain(column) != "label"


def holds_sql(layout: Layout, column: str) -> bool:
    def is_query(text: str) -> bool:
        # "Select the odd one out from this list." is a question.
        return bool(_SQL.match(text[:2000])) and not text.rstrip().endswith((".", "?"))

    return layout.share(column, is_query) > 0.5


def _creates_tables(layout: Layout, column: str) -> bool:
    return layout.share(column, lambda text: bool(_CREATES.search(text))) > 0.5


def _solution(layout: Layout) -> list[str]:
    return layout.called("canonicalsolution solution code")[:1] if layout.all("tests") else []


def _query(layout: Layout) -> list[str]:
    on_tables = "db_id" in layout.table.columns or any(
        _creates_tables(layout, column) for column in layout.all("context")
    )
    if not on_tables and any(not holds_sql(layout, c) for c in layout.called("target output answer")):
        return []
    named = layout.called("target sql sqlquery query" + (" answer" if on_tables else ""))
    return [column for column in named if holds_sql(layout, column)][:1]


def _label_name(layout: Layout) -> list[str]:
    numbered = any(cells.is_numeric(layout.table, column) for column in layout.called("label"))
    named = layout.called("labeltext labelname") if numbered or not layout.called("label") else []
    return list(filter(layout.has_text, named))[:1]


def _worked(layout: Layout) -> list[str]:
    """GSM8K's answer ends in a line of its own. MATH-500's is the one that its solution puts in a box."""
    answer, solution = layout.called("answer")[:1], layout.called("solution")[:1]
    if not answer:
        return []
    if not solution:
        marked = layout.share(answer[0], lambda text: bool(_RESULT_LINE.search(text))) == 1
        return answer if marked and not layout.called("target label") else []
    boxed = [
        f"\\boxed{{{_unspaced(row.get(answer[0]))}}}" in _unspaced(row.get(solution[0]))
        for row in layout.table.rows.values()
    ]
    return solution + answer if sum(boxed) >= 0.95 * len(boxed) else []


def _unspaced(cell: object) -> str:
    return "".join(cells.text(cell).split())
