"""A table's rows as held-out examples."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

from evalcore.errors import InputError
from evalcore.inputs.tables import Number, Table, read_table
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
_MAPPABLE = ("id", "prompt", "reference", "context", "tag")
_SURROGATE = re.compile(r"[\ud800-\udfff]")
_SPEAKERS = {"human": "user", "gpt": "assistant", "model": "assistant", "developer": "system"}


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
        cells = {role: row.get(column) for role, column in roles.items()}
        if _SURROGATE.search(_text(cells)):
            raise InputError(f"{place} holds half of a character, such as a cut emoji; remove or retype it.")
        example = _example(cells, position, place)
        if example.id in examples:
            raise InputError(f"{place}: id {example.id!r} appears twice; give each question its own id.")
        examples[example.id] = example
    kept = list(examples.values())[: spec.limit]
    notes = list(table.notes)
    if unused := [column for column in table.columns if column and column not in roles.values()]:
        notes.append(f"Columns that were not used: {', '.join(unused)}. --map gives one a role.")
    if len(kept) < len(examples):
        notes.append(f"The first {len(kept)} of {len(examples)} examples were used.")
    return HeldOut(table.name, kept, notes)


def _roles(table: Table, mapping: list[str]) -> dict[str, str]:
    plain = {_plain(column): column for column in reversed(table.columns)}
    listed = ", ".join(table.columns)
    roles: dict[str, str] = {}
    for entry in mapping:
        role, _, column = entry.partition("=")
        if role not in _MAPPABLE:
            raise InputError(f"--map {entry} names no role; use id, prompt, reference, context or tag.")
        if column not in table.columns:
            raise InputError(f"{table.name} has no column {column!r}; its columns are {listed}.")
        roles[role] = column
    for role, names in _NAMES.items():
        free = [plain[name] for name in names if name in plain and plain[name] not in roles.values()]
        # A prompt column that the user named outranks a conversation column that was only recognised.
        if free and not (role == "messages" and "prompt" in roles):
            roles.setdefault(role, free[0])
    for column in roles.values():
        if table.columns.count(column) > 1:
            raise InputError(f"{table.name} has two columns named {column!r}; rename one.")
    if not roles.keys() & {"prompt", "messages"}:
        raise InputError(
            f"{table.name} has no prompt column among {listed}; name it with --map prompt=COLUMN."
        )
    return roles


def _plain(column: str) -> str:
    return re.sub(r"[\W_]", "", column).casefold()


def _example(cells: dict[str, Any], position: int, place: str) -> Example:
    # TRL's conversational format keeps lists of messages in the prompt and completion columns.
    if _is_conversation(cells.get("prompt")):
        cells = cells | {"messages": cells["prompt"]}
    if _is_conversation(cells.get("reference")):
        cells = cells | {"reference": _turns(cells["reference"], place)[-1].content}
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
            last = _texts(turns.pop().content)
            example.references = example.references or last
        if not turns or turns[-1].role != "user":
            raise InputError(f"{place}: the last answer does not follow a user's message; add the question.")
        example.prompt, example.history = turns[-1].content, turns[:-1]
    if (instructions := _text(cells.get("instructions"))) and all(
        m.role != "system" for m in example.history
    ):
        example.history.insert(0, Message("system", instructions))
    if not example.prompt.strip():
        raise InputError(f"{place} has no prompt; fill it in or remove the row.")
    return example


def _is_conversation(value: Any) -> bool:
    return isinstance(value, list) and any(
        isinstance(t, dict) and {"role", "content"} <= set(t) for t in value
    )


def _turns(value: Any, place: str) -> list[Message]:
    try:
        pairs = [(t.get("role") or t["from"], t.get("content", t.get("value"))) for t in value]
        return [
            Message(_SPEAKERS.get(role.lower(), role.lower()), _content(content)) for role, content in pairs
        ]
    except (AttributeError, KeyError, TypeError):
        raise InputError(
            f"{place}: the conversation must be a list of messages with a role and text."
        ) from None


def _content(value: Any) -> str:
    """A message's text, which OpenAI's format may give as a list of parts."""
    return "\n".join(part["text"] for part in value) if isinstance(value, list) else _text(value)


def _text(value: Any) -> str:
    if isinstance(value, Number):
        return value.typed
    if isinstance(value, dict | list | bool):
        return json.dumps(value, ensure_ascii=False, default=str)
    return "" if value is None else str(value)


def _texts(value: Any) -> list[str]:
    return [text for text in map(_text, value if isinstance(value, list) else [value]) if text.strip()]
