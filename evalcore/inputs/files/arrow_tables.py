"""Parquet files, and data sets in a folder or on the hub."""

import json
import math
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from evalcore.core.errors import InputError, first_line
from evalcore.core.text.messages import say
from evalcore.inputs.files.grid import MAX_DEPTH, MAX_UNPACKED_BYTES, Table, check_size
from evalcore.inputs.files.json_tables import from_records


def read_parquet(content: bytes, name: str) -> Table:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        file = pq.ParquetFile(pa.BufferReader(content))
        groups = [file.metadata.row_group(index) for index in range(file.num_row_groups)]
        chunks = [group.column(index) for group in groups for index in range(group.num_columns)]
        check_size(
            name,
            rows=file.metadata.num_rows,
            cells=sum(chunk.num_values for chunk in chunks),
            unpacked=sum(chunk.total_uncompressed_size for chunk in chunks),
        )
        if any(column.path.count(".") > MAX_DEPTH for column in file.schema):
            raise InputError(
                say(
                    "{name} nests values more than {limit} deep, the limit; flatten them.",
                    name=name,
                    limit=MAX_DEPTH,
                )
            )
        # A value is stored once however many rows hold it, so the true size shows only in reading.
        longest_row = max((group.total_byte_size for group in groups), default=0)
        batches, unpacked = [], 0
        for batch in file.iter_batches(min(4096, MAX_UNPACKED_BYTES // (longest_row + 1) + 1)):
            unpacked += batch.nbytes
            check_size(name, unpacked=unpacked)
            batches.append(batch)
        return _from_arrow(pa.Table.from_batches(batches, file.schema_arrow), name)
    except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
        raise InputError(
            say(
                "{name} cannot be read as Parquet ({why}); save or download it again.",
                name=name,
                why=first_line(error),
            )
        ) from None


def read_data_set(name: str, source: str, subset: str | None, split: str | None) -> Table:
    if not find_spec("datasets"):
        raise InputError(
            say(
                "{name} is not a file, and the lite install reads no data sets; give a file, or install "
                "requirements.txt.",
                name=name,
            )
        )
    import datasets

    try:
        found = datasets.load_dataset(source, subset, split=split or "test")
    except ValueError as error:
        raise InputError(
            say(
                "{name}: {why}; choose a split with --split, a subset with :NAME.",
                name=name,
                why=first_line(error),
            )
        ) from error
    except Exception as error:
        if Path(source).is_dir():
            raise InputError(
                say("The folder {name} holds no data set that can be read; give a file in it.", name=name)
            ) from error
        raise InputError(
            say(
                "{name} is not a file here, and could not be fetched as a hub data set ({why}); check the "
                "name and your connection.",
                name=name,
                why=first_line(error),
            )
        ) from error
    check_size(name, rows=len(found))
    # Stored values as they are: decoding a column of images or sound needs libraries that no example uses.
    table = _from_arrow(found.with_format("arrow")[:], name)
    table.label_names = label_names(found.features.to_dict())
    return table


def _from_arrow(table: Any, name: str) -> Table:
    read = from_records(dict(enumerate(map(as_json, table.to_pylist()), 1)), name)
    with suppress(ValueError, KeyError, TypeError, AttributeError, RecursionError):
        read.label_names = label_names(json.loads(table.schema.metadata[b"huggingface"])["info"]["features"])
    return read


def label_names(features: dict[str, Any]) -> dict[str, list[str]]:
    """The names of each ClassLabel among a data set's features."""
    return {
        column: list(map(str, feature["names"]))
        for column, feature in features.items()
        if isinstance(feature, dict) and feature.get("_type") == "ClassLabel"
    }


def as_json(value: Any) -> Any:
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, dict):
        return {str(key): as_json(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [as_json(inner) for inner in value]
    if hasattr(value, "tolist"):
        return as_json(value.tolist())
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)
