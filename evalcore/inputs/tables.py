"""Files and hub data sets as tables. Every cell stays what was typed: nothing becomes a number or NaN."""

import csv
import io
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from charset_normalizer import from_bytes

from evalcore.errors import InputError, first_line
from evalcore.spec import local_path

SUFFIXES = (".csv", ".tsv", ".json", ".jsonl")
csv.field_size_limit(2**30)


@dataclass
class Table:
    name: str
    columns: list[str]
    rows: dict[int, dict[str, Any]]
    """By the row's number as the user would count it in the file."""


def read_table(source: str, split: str | None = None, encoding: str | None = None) -> Table:
    """A file, or else a data set on the hub."""
    path = local_path(source)
    if path is None and not Path(source).suffix.lower().endswith(SUFFIXES) and source.count("/") == 1:
        return _from_hub(source, split)
    if path is None or not path.is_file():
        raise InputError(f"There is no file {source}; check the path, or give a hub data set as owner/name.")
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"{path.name} is not a kind of file that can be read; save it as CSV, JSON or JSONL.")
    text = _decode(path.read_bytes(), path.name, encoding)
    if not text.strip():
        raise InputError(f"{path.name} is empty; give a file with a header and at least one row.")
    table = _from_json(text, path.name) if "json" in path.suffix.lower() else _from_csv(text, path.name)
    if not table.rows:
        raise InputError(f"{path.name} has no rows; add at least one example.")
    return table


def _decode(content: bytes, name: str, encoding: str | None) -> str:
    try:
        text = content.decode(encoding) if encoding else from_bytes(content).best()
    except (LookupError, UnicodeError):
        text = None
    if text is None:
        raise InputError(f"{name} cannot be read as {encoding or 'any known'} text; save it as UTF-8.")
    return str(text).removeprefix("\ufeff")


def _from_csv(text: str, name: str) -> Table:
    separator = max(",;\t", key=text.lstrip().partition("\n")[0].count)
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, strict=True)
    try:
        lines = {number: cells for number, cells in enumerate(reader, 1) if any(map(str.strip, cells))}
    except csv.Error as error:
        raise InputError(f"{name}, line {reader.line_num}: {error}; check its quotation marks.") from None
    header = [cell.strip() for cell in lines.pop(min(lines))] if lines else []
    for number, cells in lines.items():
        if any(map(str.strip, cells[len(header) :])):
            raise InputError(f"{name}, row {number} has more cells than the header; quote cells that hold commas.")
    return Table(name, header, {n: dict(zip(header, cells, strict=False)) for n, cells in lines.items()})


def _from_json(text: str, name: str) -> Table:
    whole = text.lstrip().startswith("[")
    lines = {1: text} if whole else {n: line for n, line in enumerate(text.split("\n"), 1) if line.strip()}
    values: dict[int, Any] = {}
    for number, line in lines.items():
        try:
            values[number] = json.loads(line, parse_int=str, parse_float=str, parse_constant=str)
        except json.JSONDecodeError as error:
            place = f"{name}, line {number + error.lineno - 1}"
            raise InputError(f"{place} is not valid JSON ({error.msg}); correct it.") from None
    return _from_records(dict(enumerate(values[1], 1)) if whole else values, name)


def _from_records(rows: dict[int, Any], name: str) -> Table:
    for number, row in rows.items():
        if not isinstance(row, dict):
            raise InputError(f'{name}, row {number} is not an object; write it as {{"prompt": ...}}.')
    return Table(name, list(dict.fromkeys(key for row in rows.values() for key in row)), rows)


def _from_hub(name: str, split: str | None) -> Table:
    import datasets

    repository, _, subset = name.partition(":")
    try:
        found = datasets.load_dataset(repository, subset or None, split=split or "test")
    except ValueError as error:
        raise InputError(f"{name}: {first_line(error)}; choose a split with --split, a subset with :NAME.") from error
    except Exception as error:
        raise InputError(
            f"{name} is not a file here, and could not be fetched as a hub data set ({first_line(error)}); "
            "check the name and your connection."
        ) from error
    return _from_records(dict(enumerate(found, 1)), name)
