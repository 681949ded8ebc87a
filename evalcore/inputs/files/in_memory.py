"""Lists, DataFrames and Datasets as tables, which stand in for files while they are held."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from copy import deepcopy
from itertools import islice
from typing import Any

from evalcore.core.errors import InputError
from evalcore.inputs.files.arrow_tables import as_json, label_names
from evalcore.inputs.files.grid import MAX_ROWS, Table, check_size
from evalcore.inputs.files.json_tables import from_records

_held: ContextVar[tuple[Table, ...]] = ContextVar("held", default=())


@contextmanager
def holding(tables: Iterable[Table]) -> Iterator[None]:
    """Inside the block, a spec may name each table as it would a file."""
    token = _held.set(tuple(tables))
    try:
        yield
    finally:
        _held.reset(token)


def held(name: str) -> Table | None:
    return next((deepcopy(table) for table in _held.get() if table.name == name), None)


def as_table(data: Any, name: str) -> Table:
    """A plain string among the rows is a prompt, and a list of messages is a conversation."""
    rows = list(islice(_rows(data, name), MAX_ROWS + 1))
    check_size(name, rows=len(rows))
    if not rows:
        raise InputError(f"There are no rows in {name}; add at least one example.")
    records = {}
    for number, row in enumerate(rows, 1):
        if isinstance(row, str):
            row = {"prompt": row}
        elif isinstance(row, list) and all(isinstance(turn, Mapping) for turn in row):
            row = {"messages": row}
        records[number] = as_json(dict(row) if isinstance(row, Mapping) else row)
    table = from_records(records, name)
    if hasattr(data, "with_format") and data.features:
        table.label_names = label_names(data.features.to_dict())
    return table


def _rows(data: Any, name: str) -> Iterable[Any]:
    if hasattr(data, "isna") and hasattr(data, "columns"):
        if data.columns.has_duplicates:
            twice = data.columns[data.columns.duplicated()][0]
            raise InputError(f"Two columns of {name} are named {twice!r}; rename one of them.")
        frame = data.reset_index() if data.index.name and data.index.name not in data.columns else data
        frame = frame.head(MAX_ROWS + 1).astype(object)
        return list(frame.where(frame.notna(), None).to_dict("records"))
    if isinstance(data, Mapping):
        if any(hasattr(part, "with_format") for part in data.values()):
            raise InputError(f"The data set has the splits {', '.join(data)}; give one, as in data['test'].")
        sizes = {len(column) if isinstance(column, list | tuple) else None for column in data.values()}
        if len(sizes) > 1 or None in sizes:
            raise InputError("A dict of examples needs a list of one length under each key; or give a list.")
        return [dict(zip(data, row, strict=True)) for row in zip(*data.values(), strict=True)]
    if not isinstance(data, Iterable) or isinstance(data, bytes):
        raise InputError(
            f"Examples cannot be read from {type(data).__name__}; give a list, DataFrame, Dataset or file."
        )
    # Training often leaves a Dataset formatted as tensors, with its text columns hidden.
    rows: Iterable[Any] = data.with_format(None) if hasattr(data, "with_format") else data
    return rows
