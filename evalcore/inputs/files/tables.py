"""Files and hub data sets as tables. Every cell stays what was typed: nothing becomes a number or NaN."""

import math
import re
from pathlib import Path

from charset_normalizer import from_bytes

from evalcore.core.errors import InputError
from evalcore.core.spec import local_path
from evalcore.inputs.files.arrow_tables import read_data_set, read_parquet
from evalcore.inputs.files.delimited import read_delimited
from evalcore.inputs.files.grid import MAX_BYTES, Table
from evalcore.inputs.files.in_memory import held
from evalcore.inputs.files.json_tables import Number, read_json
from evalcore.inputs.files.workbooks import read_workbook

__all__ = ["SUFFIXES", "Number", "Table", "read_bytes", "read_table", "read_text"]

SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".json", ".jsonl", ".parquet")
_HUB_NAME = re.compile(r"(?P<repository>\w[\w.-]*/[\w.-]+)(:(?P<subset>.+))?", re.ASCII)
_WEB_PAGE = re.compile(r"\s*<(!doctype html|html)\b", re.IGNORECASE)
# Text copied from a chat window brings its code fence along.
_FENCE = re.compile(r"```\w*\r?\n")
_JSON = re.compile(r'\s*(\[\s*)?\{\s*"')
# What Excel and Notepad save. Of the Latin code pages only the Western one is here: given a choice among
# them, the detector misreads a third of small English, French and Spanish files.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp949", "cp932", "gb18030", "cp950"]
_ENCODINGS += ["cp1252", "cp1251", "cp1253", "cp1255", "cp1256"]
_GARBLED = 0.2


def read_table(
    source: str, split: str | None = None, encoding: str | None = None, *, header: bool = True
) -> Table:
    """A file, or else a data set in a folder or on the hub.

    The columns of a CSV file with no `header` are named "column 1", "column 2" and so on.
    """
    if table := held(source):
        return table
    path = local_path(source)
    if path and path.is_dir():
        table = read_data_set(path.name, str(path), None, split)
    elif path:
        if split:
            raise InputError(f"{path.name} is a single file and has no split {split!r}; leave out --split.")
        table = _from_file(path, encoding, header)
    elif (named := _HUB_NAME.fullmatch(source)) and not source.lower().endswith(SUFFIXES):
        table = read_data_set(source, named["repository"], named["subset"], split)
    else:
        raise InputError(f"There is no file {source}; check the path, or give a hub data set as owner/name.")
    if not table.rows:
        raise InputError(f"{table.name} has no rows; add at least one example.")
    return table


def _from_file(path: Path, encoding: str | None, header: bool) -> Table:
    name, suffix = path.name, path.suffix.lower()
    if suffix not in SUFFIXES:
        raise InputError(f"{name} is not a kind of file that can be read; save it as CSV, XLSX or JSONL.")
    content = read_bytes(path)
    # By content, since a renamed file is common and a failed download keeps its name.
    if content.startswith(b"PK\3\4"):
        return read_workbook(content, name)
    if content.startswith(b"PAR1\x15"):
        return read_parquet(content, name)
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(
            f"{name} is an old or password-protected workbook; save it as XLSX with no password."
        )
    text, used = _decode(content, name, encoding)
    _check_is_data(text, name)
    if suffix == ".parquet":
        return read_parquet(content, name)
    if suffix == ".xlsx":
        return read_workbook(content, name)
    if fence := _FENCE.match(text):
        text = "\n" + text[fence.end() :].rstrip().removesuffix("```")
    is_json = "json" in suffix or _JSON.match(text)
    table = read_json(text, name) if is_json else read_delimited(text, name, header)
    table.notes += _guessed(name, encoding, used)
    return table


def read_text(path: Path, encoding: str | None, notes: list[str]) -> str:
    text, used = _decode(read_bytes(path), path.name, encoding)
    if text.strip():
        _check_is_data(text, path.name)
    notes += _guessed(path.name, encoding, used)
    return text


def _guessed(name: str, encoding: str | None, used: str) -> list[str]:
    guessed = not encoding and not used.startswith("utf")
    return (
        [f"{name} was read as {used}, a guess; if its text looks wrong, give --encoding."] if guessed else []
    )


def read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(
            f"{path.name} cannot be read ({error.strerror}); close it or check the path."
        ) from None
    if len(content) > MAX_BYTES:
        raise InputError(f"{path.name} is larger than {MAX_BYTES >> 20} MB, the limit; give a part of it.")
    return content


def _decode(content: bytes, name: str, encoding: str | None) -> tuple[str, str]:
    """The text and the encoding that it was read in."""
    if not encoding:
        # A model's text can look as garbled as a wrong decoding does. So looks rule out only code pages,
        # and UTF-8, which bytes seldom fit by chance, outranks them all.
        readings = from_bytes(
            content, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False
        )
        fitting = [one.encoding for one in readings if one.encoding.startswith("utf") or one.chaos < _GARBLED]
        encoding = min(fitting, key=lambda one: one != "utf_8", default="utf-8")
    try:
        return content.decode(encoding).removeprefix("\ufeff"), encoding
    except (LookupError, UnicodeError):
        raise InputError(f"{name} cannot be read as {encoding} text; save it as UTF-8.") from None


def _check_is_data(text: str, name: str) -> None:
    if not text.strip():
        raise InputError(f"{name} is empty; give a file with a header and at least one row.")
    if text.startswith("version https://git-lfs"):
        raise InputError(
            f"{name} is a Git LFS pointer and not the data; run `git lfs pull`, or download the file itself."
        )
    if _WEB_PAGE.match(text):
        raise InputError(f"{name} is a web page (HTML) and not the data; download the raw file instead.")
    if "\0" in text[:16]:
        raise InputError(f"{name} is not text, or is UTF-16 with no byte-order mark; save it as UTF-8.")
