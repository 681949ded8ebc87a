"""What every kind of file becomes, its limits, and the search for the table in a grid of cells."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

from evalcore.core.errors import InputError
from evalcore.core.text.messages import say

MAX_BYTES = 100 * 2**20
MAX_UNPACKED_BYTES = 300 * 2**20
MAX_ROWS = 200_000
MAX_CELLS = 10_000_000
MAX_DEPTH = 50
_TITLE_ROWS = 20
_LAST_SPREADSHEET_ROW = 2**20
_NUMBER = re.compile(r"[\d.,]+")
_TOTAL = re.compile(r"((grand )?total|sum|average|avg|mean|합계|총계|평균):?", re.IGNORECASE)
_FIGURE = re.compile(r"-?[\d.,]+ ?%?")

Grid = dict[int, list[str]]
"""The rows that hold something, by their number in the file."""


@dataclass
class Table:
    name: str
    columns: list[str]
    rows: dict[int, dict[str, Any]]
    """By the row's number as the user would count it in the file."""
    notes: list[str] = field(default_factory=list)
    whole: dict[str, Any] = field(default_factory=dict)
    """The JSON object that the rows stood in, where the file is one."""
    keys_note: str = ""
    """The one of the notes that names the keys of `whole` that were not read."""
    roles: dict[str, str] = field(default_factory=dict)
    """By column, where the tool that wrote the file settles them."""
    separator: str = ""
    unnamed: list[str] = field(default_factory=list)
    """The columns that are named by their place."""
    label_names: dict[str, list[str]] = field(default_factory=dict)
    """By column, what its numbers stand for, where a data set says so."""

    def with_rows(self, rows: dict[int, dict[str, Any]]) -> "Table":
        columns = list(dict.fromkeys(key for row in rows.values() for key in row))
        return replace(self, columns=columns, rows=rows)


def check_size(name: str, rows: int = 0, cells: int = 0, unpacked: int = 0) -> None:
    if rows > MAX_ROWS:
        raise InputError(
            say(
                "{name} has more than {limit:,} rows, the limit; give a part of it.",
                name=name,
                limit=MAX_ROWS,
            )
        )
    if cells > MAX_CELLS:
        raise InputError(
            say(
                "{name} has more than {limit:,} cells, the limit; give a part of it.",
                name=name,
                limit=MAX_CELLS,
            )
        )
    if unpacked > MAX_UNPACKED_BYTES:
        raise InputError(
            say(
                "{name} unpacks to more than {limit} MB, the limit; give a part of it.",
                name=name,
                limit=MAX_UNPACKED_BYTES >> 20,
            )
        )


def filled_rows(name: str, rows: Iterable[list[str]], first: int = 1) -> Grid:
    grid: Grid = {}
    for number, cells in enumerate(rows, first):
        if any(map(str.strip, cells)):
            grid[number] = cells
        if len(grid) > MAX_ROWS + _TITLE_ROWS or number > _LAST_SPREADSHEET_ROW + 1:
            check_size(name, rows=number)
    return grid


def width(cells: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def header_row(grid: Grid) -> int:
    """The first row's number, unless narrower rows (a title, a date) stand above a row of names."""
    head = list(islice(grid.items(), 2 * _TITLE_ROWS))
    first = head[0][0]
    widest = 0
    for place, (number, cells) in enumerate(head[:-1][:_TITLE_ROWS]):
        after_gap = number - 1 not in grid
        if 0 < widest < width(cells) and (widest == 1 or after_gap or 2 * widest <= width(cells)):
            below = [row for _, row in head[place + 1 :]]
            if _are_names(cells, after_gap) and 2 * sum(width(row) > 1 for row in below) >= len(below):
                is_pair = widest == 1 and width(cells) == 2
                if is_pair and 2 * sum(width(row) > 2 for row in below) > len(below):
                    continue  # A caption such as "Date:, 3 May".
                return number
        # A header spans the table, and lacks at most one name, that of an index.
        if place == 0 and width(cells) >= _reach(cells) >= max(_reach(row) for _, row in head):
            break
        widest = max(widest, width(cells))
    return first


def _reach(cells: list[str]) -> int:
    return max(place for place, cell in enumerate(cells) if cell.strip())


def _are_names(cells: list[str], after_gap: bool) -> bool:
    names = [cell for cell in cells if cell.strip()]
    # A sentence cut at its one comma is no header, although it has two cells.
    if not after_gap and len(names) == 2 and names[1].startswith(" "):
        return False
    return not any(
        len(name) > 80 or name.rstrip().endswith((".", "?", "!", "。", "？")) or _NUMBER.fullmatch(name)
        for name in names
    )


def from_grid(name: str, grid: Grid, header: bool = True) -> Table:
    """Without a header, and wherever it has a gap, a column is named by its place: "column 3"."""
    if not grid:
        return Table(name, [], {})
    notes = []
    if header:
        top = header_row(grid)
        names = _tidy(grid[top])
        if top != min(grid):
            notes.append(
                say(
                    "{name}: row {top} was read as the header, and what stands above it as a title.",
                    name=name,
                    top=top,
                )
            )
        grid = {number: cells for number, cells in grid.items() if number > top}
        # Under a single name, the same word can be an answer.
        again = [n for n, cells in grid.items() if width(names) > 1 and _repeats(cells, names)]
        if again:
            listed = ", ".join(map(str, again[:5]))
            if again[5:]:
                listed = say("{items} and {more:,} more", items=listed, more=len(again) - 5)
            notes.append(
                say("{name}: rows that repeat the header were skipped ({listed}).", name=name, listed=listed)
            )
        for number in again:
            del grid[number]
        while grid and _is_total(grid[last := next(reversed(grid))], names):
            notes.append(say("{name}: row {last} sums up the others, and was skipped.", name=name, last=last))
            del grid[last]
    else:
        names = [""] * max(map(len, grid.values()))
    check_size(name, rows=len(grid), cells=len(grid) * len(names))
    for number, cells in grid.items():
        if any(map(str.strip, cells[len(names) :])):
            raise InputError(
                say(
                    "{name}, row {number} has more cells than the header; quote cells that hold the "
                    "separator.",
                    name=name,
                    number=number,
                )
            )
    places = {
        place: title or f"column {place + 1}"
        for place, title in enumerate(names)
        if title or any(place < len(cells) and cells[place].strip() for cells in grid.values())
    }
    if "Grader Reason" in names:
        # promptfoo repeats the same few columns after each system's answers.
        seen: Counter[str] = Counter()
        for place, title in places.items():
            seen[title] += 1
            if seen[title] > 1:
                places[place] = f"{title} ({seen[title]})"
    for title, count in Counter(places.values()).items():
        if count > 1:
            raise InputError(
                say("{name} has two columns named {title!r}; rename one of them.", name=name, title=title)
            )
    rows = {
        number: {title: cells[place] if place < len(cells) else "" for place, title in places.items()}
        for number, cells in grid.items()
    }
    unnamed = [title for place, title in places.items() if not names[place]]
    return Table(name, list(places.values()), rows, notes, unnamed=unnamed)


def _tidy(cells: list[str]) -> list[str]:
    return [" ".join(cell.replace("\ufeff", "").replace("\u200b", "").split()) for cell in cells]


def _repeats(cells: list[str], names: list[str]) -> bool:
    return len(cells) == len(names) and all(
        _tidy([cell]) == [title] for cell, title in zip(cells, names, strict=True)
    )


def _is_total(cells: list[str], names: list[str]) -> bool:
    """A word such as "Average", then figures under some of the columns and nothing under the rest."""
    label, *figures = (cell.strip() for cell in cells if cell.strip())
    is_sparse = 1 < width(cells) < width(names)
    return is_sparse and bool(_TOTAL.fullmatch(label)) and all(map(_FIGURE.fullmatch, figures))
