"""Tables as CSV files in which text stays text: a spreadsheet never runs a cell as a formula."""

import csv
import io
import math
import re
from collections.abc import Iterable, Sequence

Value = str | int | float | bool | None
Rows = Iterable[Sequence[Value]]

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")
_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?")


def csv_bytes(columns: Sequence[str], rows: Rows, guard: str = "'") -> bytes:
    """UTF-8 with the mark that Excel needs. Text that would start a formula gets `guard` first.

    Questions that a model is to be asked take a space as their guard, which changes them least.
    """
    text = io.StringIO()
    csv.writer(text).writerows([_cell(value, guard) for value in row] for row in (columns, *rows))
    return text.getvalue().encode("utf-8-sig", "replace")


def is_blank(value: Value) -> bool:
    return value in (None, "") or (isinstance(value, float) and not math.isfinite(value))


def _cell(value: Value, guard: str) -> Value:
    if isinstance(value, str) and _FORMULA.match(value) and not _NUMBER.fullmatch(value):
        return value if value.startswith(guard) else guard + value
    return "" if is_blank(value) else value
