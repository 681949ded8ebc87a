"""What particular tools write, as a plain table."""

import ast
import json
from contextlib import suppress
from dataclasses import replace
from typing import Any

from evalcore.errors import InputError
from evalcore.inputs import cells, harpia, names
from evalcore.inputs.tables import Table, read_table

_LIST_COLUMNS = names.vocabulary(
    "messages conversations turns contexts retrieved_contexts reference_contexts references ground_truths "
    "tags instruction_id_list kwargs"
)


def read_plain(source: str, split: str | None, encoding: str | None) -> Table:
    table = read_table(source, split, encoding)
    if harpia.is_task(table):
        return harpia.instances(table)
    columns = set(table.columns)
    logged = {"learning_rate", "step"} <= columns and all(
        cells.is_numeric(table, column) or not cells.sample(table, column) for column in columns
    )
    if logged or "log_history" in columns:
        raise InputError(
            f"{table.name} is a training log and holds no questions or answers; "
            "give the file with the model's answers or examples."
        )
    if {"doc", "resps"} <= columns:
        return _lm_eval(table)
    for column in columns & _LIST_COLUMNS:
        for row in table.rows.values():
            if isinstance(cell := row.get(column), str) and cell.startswith("["):
                row[column] = _written_list(cell)
    if {"actual_output", "retrieval_context"} <= columns and table.name.lower().endswith(".csv"):
        for row in table.rows.values():
            row |= {key: cells.text(row.get(key)).split("|") for key in ("context", "retrieval_context")}
    return _unnested(table)


def _written_list(cell: str) -> Any:
    """A list that JSON or pandas wrote into a cell of text."""
    for parse in (json.loads, ast.literal_eval)[: 2 if len(cell) < 100_000 else 1]:
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            if isinstance(found := parse(cell), list) and all(isinstance(x, str | dict) for x in found):
                return found
    return cell


def _unnested(table: Table) -> Table:
    """`{"responses": {"base": ..., "tuned": ...}}` as the columns `responses.base` and `responses.tuned`."""
    nested = {
        column
        for column, cell in next(iter(table.rows.values())).items()
        if isinstance(cell, dict)
        and (
            {names.stage(str(key)) for key in cell} >= {"before", "after"}
            or column in ("responses", "outputs", "predictions", "scores")
            or (names.stage(column) and "response" in cell)
        )
    }
    if not nested:
        return table
    rows: dict[int, dict[str, Any]] = {number: {} for number in table.rows}
    for number, row in table.rows.items():
        for column, cell in row.items():
            if column in nested and isinstance(cell, dict):
                rows[number] |= {f"{column}.{key}": value for key, value in cell.items()}
            else:
                rows[number][column] = cell
    return _with_rows(table, rows)


def _lm_eval(table: Table) -> Table:
    """The harness logs each question once per filter, with the same reply."""
    first = next(iter(table.rows.values())).get("filter")
    rows = {}
    for number, row in table.rows.items():
        if row.get("filter") != first:
            continue
        doc = row["doc"] if isinstance(row.get("doc"), dict) else {}
        asked = [doc[key] for key in ("question", "prompt", "problem", "query", "input") if doc.get(key)]
        rows[number] = {
            "doc_id": row.get("doc_id"),
            "prompt": _first(asked or row.get("arguments")),
            "target": row.get("target"),
            "response": _reply(row),
            "filtered": _first(row.get("filtered_resps")),
            **{key: doc[key] for key in ("instruction_id_list", "kwargs") if key in doc},
            **{key: row.get(key) for key in cells.texts(row.get("metrics"))},
        }
    if others := len(table.rows) - len(rows):
        table.notes.append(
            f"{table.name}: the rows of the filter {first} were read; {others:,} that repeat them under "
            "other filters were left out."
        )
    return _with_rows(table, rows)


def _reply(row: dict[str, Any]) -> Any:
    """The generated text or, in a multiple-choice task, the number of the likeliest choice."""
    choices = row.get("filtered_resps")
    if isinstance(choices, list) and len(choices) > 1 and all(isinstance(c, list) for c in choices):
        likelihoods = [cells.number(_first(choice)) for choice in choices]
        known = [value for value in likelihoods if value is not None]
        if len(known) == len(choices):
            return known.index(max(known)) if known.count(max(known)) == 1 else None
    return _first(row.get("resps"))


def _first(value: Any) -> Any:
    while isinstance(value, list | dict):
        value = next(iter(value.values() if isinstance(value, dict) else value), None)
    return value


def _with_rows(table: Table, rows: dict[int, dict[str, Any]]) -> Table:
    return replace(table, columns=list(dict.fromkeys(key for row in rows.values() for key in row)), rows=rows)
