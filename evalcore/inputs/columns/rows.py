"""A table's rows as examples, each with the cells that its answers and scores are in."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from evalcore.core.errors import InputError
from evalcore.core.records import Example, Message
from evalcore.core.text.messages import say
from evalcore.inputs import cells
from evalcore.inputs.columns import code_tests, labels, names, preferences
from evalcore.inputs.columns.layout import CONVERSATIONS, ROLES, Layout, flags

MAX_TURNS = 200
_SURROGATE = re.compile(r"[\ud800-\udfff]")
_DECIMAL_COMMA = re.compile(r"[-+]?(\d+|\d{1,3}(\.\d{3})+),\d+")
_OR_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_TEMPLATE = re.compile(r"<\|(im_start|start_header_id|user)\|>|\[INST\]|<start_of_turn>")


@dataclass(slots=True)
class Row:
    number: int
    example: Example
    """Its id is empty where the file gives none."""
    cells: dict[str, Any]
    training: bool = False
    unasked: bool = False
    """A conversation in which no user's message comes before the last answer."""
    swapped: bool = False
    """Its two answers changed places, so that each column holds one model's."""


def read_rows(layout: Layout) -> list[Row]:
    by_role = {role: layout.all(role) for role in ROLES}
    used = [column for column, role in layout.roles.items() if role != "ignore"]
    talk = [c for c in by_role["prompt"] if names.plain(c) in CONVERSATIONS]
    talk += [c for c in by_role["prompt"] or by_role["answer"][:1] if layout.has_conversations(c)]
    # FastChat's answers are lists of turns, in a file that has no questions.
    lead = layout.one("prompt") or next((c for c in by_role["answer"] if c in layout.table.roles), "")
    decimals = _unclear_decimals(layout)
    rows: list[Row] = []
    for position, (number, row) in enumerate(layout.table.rows.items(), 1):
        place = say("{name}, row {row}", name=layout.table.name, row=number)
        if _SURROGATE.search("".join([cells.text(row.get(column)) for column in used])):
            raise InputError(
                say(
                    "{place} holds half of a character, such as a cut emoji; remove or retype it.",
                    place=place,
                )
            )
        if number in decimals:
            row = row | decimals[number]
        if lead and isinstance(turns := row.get(lead), list) and turns and not talk:
            whole = Row(number, Example(id=str(position)), row)
            rows += _turn_by_turn(whole, len(turns), layout, by_role, place)
        else:
            rows.append(_row(number, row, by_role, talk[0] if talk else None, place))
    if listed := labels.in_order(layout):
        for example in (read.example for read in rows):
            example.references = [
                name for label in example.references for name in labels.named(label, listed)
            ]
            example.extra["labels"] = listed
    if split := layout.one("split"):
        parts = layout.values(split)
        training = {part for part in parts if "train" in names.words(part)}
        for read in rows:
            part = cells.text(read.cells.get(split)).strip()
            read.training = part in training
            if part and not read.training and len(parts) - len(training) > 1:
                read.example.tags.append(part)
    return rows


def _unclear_decimals(layout: Layout) -> dict[int, dict[str, str]]:
    """By row, the cells such as `1,250` with a point, where a `12,5` shows that the comma is decimal."""
    if layout.table.separator != ";":
        return {}
    references, answers = layout.all("reference"), layout.all("answer")
    shown = [value for column in references or answers for value in layout.values(column)]
    if not any(_DECIMAL_COMMA.fullmatch(value) and not _OR_THOUSANDS.fullmatch(value) for value in shown):
        return {}
    found: dict[int, dict[str, str]] = {}
    for number, row in layout.table.rows.items():
        # An answer that is typed like its reference must still equal it.
        for column in references + answers:
            if _OR_THOUSANDS.fullmatch(typed := cells.text(row.get(column)).strip()):
                found.setdefault(number, {})[column] = typed.replace(",", ".")
    return found


def _row(
    number: int, row: dict[str, Any], by_role: dict[str, list[str]], talk: str | None, place: str
) -> Row:
    def one(role: str) -> str:
        return cells.text(row.get(by_role[role][0])) if by_role[role] else ""

    def many(role: str) -> list[str]:
        return [text for column in by_role[role] for text in cells.texts(said(row.get(column), place))]

    example = Example(
        id=one("id").strip(),
        prompt="" if talk else one("prompt"),
        references=many("reference"),
        context=many("context"),
        tags=[_tag(column, text) for column in by_role["tag"] for text in cells.texts(row.get(column))],
        extra={column: row[column] for column in by_role["extra"] if row.get(column) is not None},
    )
    read = Row(number, example, row)
    if talk and (value := row.get(talk)):
        if isinstance(value, str) and names.plain(talk) not in CONVERSATIONS:
            turns = [Message("user", value)]
        else:
            turns = cells.turns(value, place)
        if turns[-1].role == "assistant":
            last = cells.texts(turns.pop().content)
            if talk not in by_role["answer"]:
                example.references = example.references or last
        read.unasked = not turns or turns[-1].role != "user"
        example.prompt, example.history = ("", turns) if read.unasked else (turns[-1].content, turns[:-1])
    if by_role["rejected"] and by_role["reference"]:
        chosen, rejected = (row.get(by_role[role][0]) for role in ("reference", "rejected"))
        read.unasked |= not preferences.read_pair(example, chosen, rejected, place)
    given = one("input").strip()
    if tests := code_tests.program(row, by_role["tests"]):
        example.extra["tests"] = tests
        if not by_role["answer"]:
            shown = "\n".join(
                [*(m.content for m in example.history), example.prompt, given, *example.context]
            )
            hint = code_tests.hint(shown, tests, cells.text(example.extra.get("entry_point")).strip())
            given = f"{given}\n\n{hint}".strip()
    if given:
        example.prompt = f"{example.prompt}\n\n{given}" if example.prompt else given
        example.extra["input"] = given
    if (instructions := one("system_prompt")) and all(m.role != "system" for m in example.history):
        example.history.insert(0, Message("system", instructions))
    return read


def _tag(column: str, text: str) -> str:
    graded = names.plain(column) in ("level", "difficulty") and text.isdecimal()
    return f"{column} {text}" if graded else text


def said(value: Any, place: str) -> Any:
    """The assistant's closing message where the cell is a conversation, and otherwise the cell."""
    messages = [value] if isinstance(value, dict) else value
    if not cells.is_conversation(messages):
        return value
    last = cells.turns(messages, place)[-1]
    return last.content if last.role == "assistant" else None


def _turn_by_turn(
    whole: Row, count: int, layout: Layout, by_role: dict[str, list[str]], place: str
) -> Iterator[Row]:
    """Parallel lists: the nth question goes with the nth item of every other list."""
    lists = {
        column: cell
        for column, cell in whole.cells.items()
        if isinstance(cell, list)
        and (len(cell) == count or layout.roles.get(column) in ("answer", "score", "preference"))
    }
    if longer := [column for column, cell in lists.items() if len(cell) > count]:
        raise InputError(
            say(
                "{place}: {column} has more items than the {count} questions; make them agree.",
                place=place,
                column=longer[0],
                count=count,
            )
        )
    if count > MAX_TURNS:
        raise InputError(
            say(
                "{place} has {count:,} turns; split it into conversations of at most {limit}.",
                place=place,
                count=count,
                limit=MAX_TURNS,
            )
        )
    history: list[Message] = []
    for turn in range(count):
        items = {column: cell[turn] if turn < len(cell) else None for column, cell in lists.items()}
        read = _row(whole.number, whole.cells | items, by_role, None, place)
        example = read.example
        if count > 1:
            example.extra["conversation"] = example.id or whole.example.id
            example.id = f"{example.id}.{turn + 1}" if example.id else ""
            example.tags.append(f"turn {turn + 1}")
        if count > 1 and by_role["prompt"]:
            example.history += history
            history += [Message("user", example.prompt)]
            history += [Message("assistant", text) for text in example.references[:1]]
        yield read


def set_aside_training(layout: Layout, rows: list[Row], notes: list[str]) -> tuple[list[Row], list[Example]]:
    """The rows to score, and the examples that a split column marks as training data."""
    name, kept = layout.table.name, [row for row in rows if not row.training]
    if not kept:
        raise InputError(
            say(
                "{name} has only training rows; add test rows, or score these with {flags}.",
                name=name,
                flags=flags("ignore", layout.all("split")),
            )
        )
    if len(kept) < len(rows):
        notes.append(
            say(
                "{name}: {count:,} of {total:,} rows are training data; they are checked for leaks and not "
                "scored.",
                name=name,
                count=len(rows) - len(kept),
                total=len(rows),
            )
        )
    return kept, numbered([row for row in rows if row.training])


def numbered(rows: list[Row]) -> list[Example]:
    for position, row in enumerate(rows, 1):
        row.example.id = row.example.id or str(position)
    return [row.example for row in rows]


def reading_notes(layout: Layout, rows: list[Row]) -> list[str]:
    name, notes = layout.table.name, list(layout.table.notes)
    if unused := [column for column in layout.unused() if layout.table.roles.get(column) != "ignore"]:
        notes.append(
            say(
                "{name}: columns that were not used: {unused}. --map gives one a role.",
                name=name,
                unused=cells.listed(unused, 20),
            )
        )
    for column in [column for column in unused if column in layout.table.unnamed]:
        filled = [str(n) for n, row in layout.table.rows.items() if cells.text(row.get(column)).strip()]
        if 0 < 2 * len(filled) < len(layout.table.rows):
            notes.append(
                say(
                    "{name}: {column} has no name and holds text only in row {rows}; check whether the "
                    "cells there have slipped.",
                    name=name,
                    column=column,
                    rows=cells.listed(filled),
                )
            )
    if decimals := _unclear_decimals(layout):
        notes.append(
            say(
                "{name} writes decimal commas, so a cell such as 1,250 was read as 1.250 (row {rows}).",
                name=name,
                rows=cells.listed(list(map(str, decimals))),
            )
        )
    if any(_TEMPLATE.search(row.example.prompt) for row in rows):
        notes.append(
            say(
                "{name}: the prompts already hold a chat template's tokens; they are kept as typed.",
                name=name,
            )
        )
    if written := sum(cells.text(row.example.extra.get("written_by")).startswith("model") for row in rows):
        notes.append(
            say(
                "{name}: {written:,} of its {count:,} questions and references are model-written.",
                name=name,
                written=written,
                count=len(rows),
            )
        )
    if any("conversation" in row.example.extra for row in rows):
        notes.append(
            say("{name}: each turn is scored, and the tests count each conversation once.", name=name)
        )
    return notes
