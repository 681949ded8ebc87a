"""Held-out examples and training data."""

from dataclasses import dataclass, field

from evalcore.core.errors import InputError
from evalcore.core.records import Example
from evalcore.core.spec import Spec, local_path
from evalcore.core.text.messages import say
from evalcore.inputs import cells
from evalcore.inputs.columns.layout import Layout
from evalcore.inputs.columns.roles import lay_out
from evalcore.inputs.columns.rows import numbered, read_rows, reading_notes, set_aside_training
from evalcore.inputs.files.formats import read_plain
from evalcore.inputs.files.grid import Table

_STRAY = 0.02
"""Published data sets have a few empty texts. A larger share suggests that the wrong column was read."""


@dataclass
class HeldOut:
    name: str
    examples: list[Example]
    notes: list[str] = field(default_factory=list)
    training: list[Example] = field(default_factory=list)
    """The rows that a split column marks as training data."""


def read_held_out(spec: Spec) -> HeldOut:
    if not spec.data:
        raise InputError(say("No held-out data is named; give a file or hub data set (--data)."))
    table = read_plain(spec.data, spec.split, spec.encoding)
    layout = _with_prompt(table, spec.map)
    rows = read_rows(layout)
    notes = reading_notes(layout, rows)
    rows, training = set_aside_training(layout, rows, notes)
    unasked = [str(row.number) for row in rows if row.unasked]
    if len(unasked) == len(rows):
        raise InputError(
            say(
                "{name}, row {row}: the last answer does not follow a user's message; add the question.",
                name=table.name,
                row=unasked[0],
            )
        )
    if unasked:
        notes.append(
            say(
                "{name}: {count:,} of {total:,} conversations were left out because no user's message comes "
                "before the last answer (row {rows}).",
                name=table.name,
                count=len(unasked),
                total=len(rows),
                rows=cells.listed(unasked),
            )
        )
    blank = [str(row.number) for row in rows if not (row.unasked or row.example.prompt.strip())]
    if len(blank) > _STRAY * len(rows):
        raise InputError(
            say(
                "{name}, row {row} has no prompt; fill it in or remove the row.",
                name=table.name,
                row=blank[0],
            )
        )
    if blank:
        notes.append(
            say(
                "{name}: {count:,} of {total:,} rows were left out for having no prompt (row {rows}).",
                name=table.name,
                count=len(blank),
                total=len(rows),
                rows=cells.listed(blank),
            )
        )
    numbered(rows)
    examples: dict[str, Example] = {}
    for row in (row for row in rows if row.example.prompt.strip() and not row.unasked):
        example = row.example
        if examples.setdefault(example.id, example) is not example:
            raise InputError(
                say(
                    "{name}, row {row}: id {id!r} appears twice; give each question its own id.",
                    name=table.name,
                    row=row.number,
                    id=example.id,
                )
            )
    return HeldOut(table.name, first(list(examples.values()), spec.limit, notes), notes, training)


def read_training(source: str, encoding: str | None) -> list[Example]:
    """Training data for the leak check, where ids may repeat and prompts may be empty."""
    path = local_path(source)
    table = read_plain(source, None if path and path.is_file() else "train", encoding)
    rows = read_rows(_with_prompt(table, None))
    return numbered([row for row in rows if row.training] or rows)


def first(examples: list[Example], limit: int | None, notes: list[str]) -> list[Example]:
    if limit and limit < len(examples):
        notes.append(
            say("The first {limit} of {count} examples were used.", limit=limit, count=len(examples))
        )
    return examples[:limit]


def _with_prompt(table: Table, mapping: list[str] | None) -> Layout:
    """With no `mapping` where the user has no way to give one."""
    [layout] = lay_out([(table, "questions")], mapping or [])
    if layout.all("prompt") or layout.all("rejected"):
        return layout
    columns = cells.listed(table.columns, 40)
    if mapping is None:
        raise InputError(
            say(
                "{name} has no prompt column among {columns}; rename the column of questions to prompt.",
                name=table.name,
                columns=columns,
            )
        )
    raise InputError(
        say(
            "{name} has no prompt column among {columns}; name it with --map prompt=COLUMN.",
            name=table.name,
            columns=columns,
        )
    )
