"""Held-out examples and training data."""

from dataclasses import dataclass, field

from evalcore.core.errors import InputError
from evalcore.core.records import Example
from evalcore.core.spec import Spec, local_path
from evalcore.inputs import cells
from evalcore.inputs.columns.layout import Layout
from evalcore.inputs.columns.roles import lay_out
from evalcore.inputs.columns.rows import numbered, read_rows, reading_notes, set_aside_training
from evalcore.inputs.files.formats import read_plain
from evalcore.inputs.files.grid import Table


@dataclass
class HeldOut:
    name: str
    examples: list[Example]
    notes: list[str] = field(default_factory=list)
    training: list[Example] = field(default_factory=list)
    """The rows that a split column marks as training data."""


def read_held_out(spec: Spec) -> HeldOut:
    if not spec.data:
        raise InputError("No held-out data is named; give a file or hub data set (--data).")
    table = read_plain(spec.data, spec.split, spec.encoding)
    layout = _with_prompt(table, spec.map, "name it with --map prompt=COLUMN")
    rows = read_rows(layout)
    notes = reading_notes(layout, rows)
    rows, training = set_aside_training(layout, rows, notes)
    unasked = [str(row.number) for row in rows if row.unasked]
    if len(unasked) == len(rows):
        raise InputError(
            f"{table.name}, row {unasked[0]}: the last answer does not follow a user's message; "
            "add the question."
        )
    if unasked:
        notes.append(
            f"{table.name}: {len(unasked):,} of {len(rows):,} conversations were left out because no user's "
            f"message comes before the last answer (row {cells.listed(unasked)})."
        )
    numbered(rows)
    examples: dict[str, Example] = {}
    for row in (row for row in rows if not row.unasked):
        place, example = f"{table.name}, row {row.number}", row.example
        if not example.prompt.strip():
            raise InputError(f"{place} has no prompt; fill it in or remove the row.")
        if examples.setdefault(example.id, example) is not example:
            raise InputError(f"{place}: id {example.id!r} appears twice; give each question its own id.")
    return HeldOut(table.name, first(list(examples.values()), spec.limit, notes), notes, training)


def read_training(source: str, encoding: str | None) -> list[Example]:
    """Training data for the leak check, where ids may repeat and prompts may be empty."""
    path = local_path(source)
    table = read_plain(source, None if path and path.is_file() else "train", encoding)
    rows = read_rows(_with_prompt(table, [], "rename the column of questions to prompt"))
    return numbered([row for row in rows if row.training] or rows)


def first(examples: list[Example], limit: int | None, notes: list[str]) -> list[Example]:
    if limit and limit < len(examples):
        notes.append(f"The first {limit} of {len(examples)} examples were used.")
    return examples[:limit]


def _with_prompt(table: Table, mapping: list[str], fix: str) -> Layout:
    [layout] = lay_out([(table, "questions")], mapping)
    if not layout.all("prompt"):
        raise InputError(f"{table.name} has no prompt column among {cells.listed(table.columns, 40)}; {fix}.")
    return layout
