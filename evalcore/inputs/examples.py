"""A table's rows as held-out examples."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

from evalcore.errors import InputError
from evalcore.inputs.tables import Table, read_table
from evalcore.records import Example, Message
from evalcore.spec import Spec

_NAMES = {
    "id": ("id",),
    "messages": ("messages", "conversations"),
    "prompt": ("prompt", "question", "instruction", "input", "query"),
    "input": ("input",),
    "reference": ("reference", "references", "output", "expectedoutput", "completion", "response", "answer"),
    "context": ("context",),
    "instructions": ("system", "systemprompt"),
    "tag": ("tag", "tags", "category", "topic"),
}
_SPEAKERS = {"human": "user", "gpt": "assistant", "developer": "system"}


@dataclass
class HeldOut:
    name: str
    examples: list[Example]
    notes: list[str] = field(default_factory=list)


def read_held_out(spec: Spec) -> HeldOut:
    if not spec.data:
        raise InputError("No held-out data is named; give a file or hub data set (--data).")
    table = read_table(spec.data, spec.split, spec.encoding)
    roles = _roles(table, spec.map)
    examples: dict[str, Example] = {}
    for position, (number, row) in enumerate(table.rows.items(), 1):
        place = f"{table.name}, row {number}"
        example = _example({role: row.get(column) for role, column in roles.items()}, position, place)
        if example.id in examples:
            raise InputError(f"{place}: id {example.id!r} appears twice; give each question its own id.")
        examples[example.id] = example
    kept = list(examples.values())[: spec.limit]
    notes = [f"The first {len(kept)} of {len(examples)} examples were used."] if len(kept) < len(examples) else []
    return HeldOut(table.name, kept, notes)


def _roles(table: Table, mapping: list[str]) -> dict[str, str]:
    plain = {re.sub(r"[\W_]", "", column).casefold(): column for column in table.columns}
    listed = ", ".join(table.columns)
    roles: dict[str, str] = {}
    for entry in mapping:
        role, _, column = entry.partition("=")
        if role not in _NAMES:
            raise InputError(f"--map {entry} names no role; use id, prompt, reference, context or tag.")
        if column not in table.columns:
            raise InputError(f"{table.name} has no column {column!r}; its columns are {listed}.")
        roles[role] = column
    for role, names in _NAMES.items():
        free = [plain[name] for name in names if name in plain and plain[name] not in roles.values()]
        if free:
            roles.setdefault(role, free[0])
    if not roles.keys() & {"prompt", "messages"}:
        raise InputError(f"{table.name} has no prompt column among {listed}; name it with --map prompt=COLUMN.")
    return roles


def _example(cells: dict[str, Any], position: int, place: str) -> Example:
    example = Example(
        id=_text(cells.get("id")).strip() or str(position),
        prompt=_text(cells.get("prompt")),
        references=_texts(cells.get("reference")),
        context=_texts(cells.get("context")),
        tags=_texts(cells.get("tag")),
    )
    if given := _text(cells.get("input")).strip():
        example.prompt += f"\n\n{given}"
        example.extra["input"] = given
    if cells.get("messages"):
        turns = _turns(cells["messages"], place)
        if turns[-1].role == "assistant":
            example.references = _texts(turns.pop().content)
        if not turns or turns[-1].role != "user":
            raise InputError(f"{place}: the last answer does not follow a user's message; add the question.")
        example.prompt, example.history = turns[-1].content, turns[:-1]
    if (instructions := _text(cells.get("instructions"))) and all(m.role != "system" for m in example.history):
        example.history.insert(0, Message("system", instructions))
    if not example.prompt.strip():
        raise InputError(f"{place} has no prompt; fill it in or remove the row.")
    return example


def _turns(value: Any, place: str) -> list[Message]:
    try:
        pairs = [(t.get("role") or t["from"], t.get("content", t.get("value"))) for t in value]
        return [Message(_SPEAKERS.get(role, role), _text(content)) for role, content in pairs]
    except (AttributeError, KeyError, TypeError):
        raise InputError(f"{place}: the conversation must be a list of messages with role and content.") from None


def _text(value: Any) -> str:
    return "" if value is None else value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _texts(value: Any) -> list[str]:
    return [text for text in map(_text, value if isinstance(value, list) else [value]) if text.strip()]
