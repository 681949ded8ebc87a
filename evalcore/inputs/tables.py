"""Files and hub data sets as tables. Every cell stays what was typed: nothing becomes a number or NaN."""

import csv
import io
import json
import re
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from charset_normalizer import from_bytes

from evalcore.errors import InputError, first_line
from evalcore.spec import local_path

SUFFIXES = (".csv", ".tsv", ".json", ".jsonl")
_HUB_NAME = re.compile(r"(?P<repository>\w[\w.-]*/[\w.-]+)(:(?P<subset>.+))?", re.ASCII)
_NOT_SPACE = re.compile(r"\S")
csv.field_size_limit(2**30)


@dataclass
class Table:
    name: str
    columns: list[str]
    rows: dict[int, dict[str, Any]]
    """By the row's number as the user would count it in the file."""
    notes: list[str] = field(default_factory=list)


class Number(float):
    """A JSON number that remembers how it was typed: an answer of 1.10 is not 1.1."""

    def __init__(self, typed: str) -> None:
        self.typed = typed


def read_table(source: str, split: str | None = None, encoding: str | None = None) -> Table:
    """A file, or else a data set in a folder or on the hub."""
    path = local_path(source)
    if path and path.is_dir():
        table = _from_data_set(path.name, str(path), None, split)
    elif path:
        if split:
            raise InputError(f"{path.name} is a single file and has no split {split!r}; leave out --split.")
        table = _from_file(path, encoding)
    elif (named := _HUB_NAME.fullmatch(source)) and not source.lower().endswith(SUFFIXES):
        table = _from_data_set(source, named["repository"], named["subset"], split)
    else:
        raise InputError(f"There is no file {source}; check the path, or give a hub data set as owner/name.")
    if not table.rows:
        raise InputError(f"{table.name} has no rows; add at least one example.")
    return table


def _from_file(path: Path, encoding: str | None) -> Table:
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(
            f"{path.name} is not a kind of file that can be read; save it as CSV, JSON or JSONL."
        )
    try:
        text, used = _decode(path.read_bytes(), path.name, encoding)
    except OSError as error:
        raise InputError(
            f"{path.name} cannot be read ({error.strerror}); close it or check the path."
        ) from None
    if not text.strip():
        raise InputError(f"{path.name} is empty; give a file with a header and at least one row.")
    table = _from_json(text, path.name) if "json" in path.suffix.lower() else _from_csv(text, path.name)
    if not encoding and not used.startswith(("ascii", "utf")):
        table.notes.append(
            f"{path.name} was read as {used}, a guess; if its text looks wrong, give --encoding."
        )
    return table


def _decode(content: bytes, name: str, encoding: str | None) -> tuple[str, str]:
    """The text and the encoding that it was read in."""
    if not encoding and b"\0" not in content:
        # The detector passes over valid UTF-8 whose text looks odd to it, as a model's text can.
        with suppress(UnicodeError):
            return content.decode("utf-8-sig"), "utf-8"
    if not encoding and (best := from_bytes(content).best()) is not None:
        encoding = best.encoding
    used = encoding or "UTF-8"
    try:
        return content.decode(used).removeprefix("\ufeff"), used
    except (LookupError, UnicodeError):
        raise InputError(f"{name} cannot be read as {used} text; save it as UTF-8.") from None


def _from_csv(text: str, name: str) -> Table:
    first = text.lstrip().splitlines()[0]
    separator = max(",;\t", key=first.count)
    # A cell's leading space is its own, unless the header shows that one follows every separator.
    spaced = first.count(f"{separator} ") == first.count(separator) > 0
    reader = csv.reader(
        io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=spaced, strict=True
    )
    try:
        lines = {number: cells for number, cells in enumerate(reader, 1) if any(map(str.strip, cells))}
    except csv.Error as error:
        raise InputError(f"{name}, line {reader.line_num}: {error}; check its quotation marks.") from None
    header = [cell.strip() for cell in lines.pop(min(lines))] if lines else []
    for number, cells in lines.items():
        if any(map(str.strip, cells[len(header) :])):
            raise InputError(
                f"{name}, row {number} has more cells than the header; quote cells that hold commas."
            )
    return Table(name, header, {n: dict(zip(header, cells, strict=False)) for n, cells in lines.items()})


def _from_json(text: str, name: str) -> Table:
    """A list of rows, or rows one after another however they are laid out."""
    decoder = json.JSONDecoder(parse_float=Number, parse_constant=lambda _: None)
    values: dict[int, Any] = {}
    line, start, end = 1, 0, 0
    while following := _NOT_SPACE.search(text, end):
        line += text.count("\n", start, following.start())
        start = following.start()
        try:
            if line in values:
                raise json.JSONDecodeError("more follows the row", text, start)
            values[line], end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            place = line if name.lower().endswith(".jsonl") else error.lineno
            raise InputError(f"{name}, line {place} is not valid JSON ({error.msg}); correct it.") from None
        except (ValueError, RecursionError):
            raise InputError(
                f"{name}, line {line} holds a value too large or deep to read; remove it."
            ) from None
    first = next(iter(values.values()))
    return _from_records(
        dict(enumerate(first, 1)) if len(values) == 1 and isinstance(first, list) else values, name
    )


def _from_records(rows: dict[int, Any], name: str) -> Table:
    for number, row in rows.items():
        if not isinstance(row, dict):
            raise InputError(f'{name}, row {number} is not an object; write it as {{"prompt": ...}}.')
    return Table(name, list(dict.fromkeys(key for row in rows.values() for key in row)), rows)


def _from_data_set(name: str, source: str, subset: str | None, split: str | None) -> Table:
    import datasets

    try:
        found = datasets.load_dataset(source, subset, split=split or "test")
    except ValueError as error:
        raise InputError(
            f"{name}: {first_line(error)}; choose a split with --split, a subset with :NAME."
        ) from error
    except Exception as error:
        if Path(source).is_dir():
            raise InputError(
                f"The folder {name} holds no data set that can be read; give a file in it."
            ) from error
        raise InputError(
            f"{name} is not a file here, and could not be fetched as a hub data set ({first_line(error)}); "
            "check the name and your connection."
        ) from error
    # Stored values as they are: decoding a column of images or sound needs libraries that no example uses.
    return _from_records(dict(enumerate(found.with_format("arrow")[:].to_pylist(), 1)), name)
