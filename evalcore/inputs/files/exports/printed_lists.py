"""Lists that were saved into cells of text, by JSON, Python, NumPy or DeepEval."""

import ast
import json
import re
from contextlib import suppress
from typing import Any

from evalcore.inputs import cells
from evalcore.inputs.columns import names
from evalcore.inputs.files.grid import Table

_LIST_COLUMNS = names.vocabulary(
    "messages conversations turns choices references ground_truths tags instruction_id_list kwargs"
)
_LONGEST = 100_000
# Whole strings are matched, so that a quotation mark inside one is not taken for its end.
_ITEM = re.compile(r"""('(?:[^'\\\n]|\\.)*+'?|"(?:[^"\\\n]|\\.)*+"?|\})(\s+(?=['"{]))?""")
_ARRAY = re.compile(r"array\((\[.*\])(?:,\s*dtype=[^()]+)?\)", re.DOTALL)
_TABLE_RULE = re.compile(r"^[ |]*:?-+:? *\|[ |:-]*$", re.MULTILINE)
_BETWEEN_PASSAGES = re.compile(r"(?<![ |])\|(?!\|)|(?<!\|)\|(?![ |])")


def restore(table: Table) -> None:
    for column in table.columns:
        if _holds_lists(table, column):
            for row in table.rows.values():
                if isinstance(cell := row.get(column), str):
                    row[column] = parsed(cell)
        elif column.casefold() in ("prompt", "chosen", "rejected"):
            for row in table.rows.values():
                if isinstance(cell := row.get(column), str) and cells.is_conversation(talk := parsed(cell)):
                    row[column] = talk
    plain = {column: names.plain(column) for column in table.columns}
    if table.separator and {"actualoutput", "retrievalcontext"} <= set(plain.values()):
        for column in [column for column in plain if plain[column] in ("context", "retrievalcontext")]:
            for row in table.rows.values():
                if isinstance(cell := row.get(column), str):
                    row[column] = _passages(cell)


def _holds_lists(table: Table, column: str) -> bool:
    said = names.words(column)
    if column.casefold().replace(" ", "_") in _LIST_COLUMNS or said[-1:] == ("context",):
        return True
    # Under another name, ["a", "b"] may be the one right answer. NumPy's ['a' 'b'] never is.
    right = {"reference", "target", "label"}.intersection(said) or column.casefold().endswith("answers")
    return bool(right) and any(_is_numpy(row.get(column)) for row in table.rows.values())


def _is_numpy(cell: Any) -> bool:
    if not isinstance(cell, str) or not cell.startswith(("['", '["', "array([")):
        return False
    return isinstance(parsed(cell), list) and (cell[0] == "a" or _with_commas(cell) != cell)


def _with_commas(printed: str) -> str:
    """NumPy prints no commas, and Python would glue its strings into one."""
    return _ITEM.sub(lambda item: f"{item[1]}, " if item[2] else item[1], printed)


def parsed(cell: str) -> Any:
    printed = array[1] if (array := _ARRAY.fullmatch(cell.strip())) else cell.strip()
    if not printed.startswith("["):
        return cell
    found = None
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        try:
            found = json.loads(printed)
        except ValueError:
            if len(printed) < _LONGEST:
                found = ast.literal_eval(_with_commas(printed))
    return found if isinstance(found, list) and all(isinstance(x, str | dict) for x in found) else cell


def _passages(cell: str) -> list[str]:
    """DeepEval joins passages with a bare bar. A table's bars, and one between spaces, join nothing."""
    if _TABLE_RULE.search(cell) or cell.lstrip().startswith("|"):
        return [cell]
    return cells.texts(_BETWEEN_PASSAGES.split(cell))
