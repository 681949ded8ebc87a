"""Which column plays which role: what the user mapped, then what names and cells suggest."""

from evalcore.core.errors import InputError
from evalcore.core.text.messages import say
from evalcore.inputs import cells
from evalcore.inputs.columns.guesses import guess
from evalcore.inputs.columns.layout import OF_ANSWERS, ROLES, Kind, Layout
from evalcore.inputs.files.grid import Table

_SINGLE = ("prompt", "id", "input", "system_prompt", "split", "rejected")


def lay_out(tables: list[tuple[Table, Kind]], mapping: list[str]) -> list[Layout]:
    entries = [_entry(entry, [table for table, _ in tables]) for entry in mapping]
    asked = {column for table, kind in tables if kind == "questions" for column in table.columns}
    return [_layout(table, kind, entries, asked) for table, kind in tables]


def _entry(entry: str, tables: list[Table]) -> tuple[str, str]:
    role, equals, column = entry.partition("=")
    if role not in ROLES or not equals:
        raise InputError(
            say(
                "--map {entry} names no role; write ROLE=COLUMN with one of {roles}.",
                entry=entry,
                roles=", ".join(ROLES),
            )
        )
    columns = list(dict.fromkeys(name for table in tables for name in table.columns))
    if column in columns:
        return role, column
    if alike := [name for name in columns if name.casefold() == column.strip().casefold()]:
        return role, alike[0]
    files = cells.either([table.name for table in tables])
    raise InputError(
        say(
            "{files} has no column {column!r}; its columns are {columns}.",
            files=files,
            column=column,
            columns=cells.listed(columns, 40),
        )
    )


def _layout(table: Table, kind: Kind, entries: list[tuple[str, str]], asked: set[str]) -> Layout:
    layout = guessed = guess(Layout(table), kind)
    mapped: dict[str, str] = {}
    for role, column in entries:
        if column not in table.columns or (kind == "questions" and role in OF_ANSWERS):
            continue
        # One name can mean two things in two files: `output` as the reference here, the answer there.
        own = guessed.roles.get(column, "ignore")
        if role in ("reference", "prompt") and column in asked and guessed.all("answer") == [column]:
            continue
        if role == own or (own, column) not in entries:
            mapped[column] = role
    if mapped:
        layout = guess(Layout(table, mapped), kind)
    for role in _SINGLE:
        if len(columns := layout.all(role)) > 1:
            raise InputError(
                say(
                    "{name}: {columns} cannot both be the {role}; choose one.",
                    name=table.name,
                    columns=cells.together(columns),
                    role=role,
                )
            )
    return layout
