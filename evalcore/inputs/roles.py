"""Which column plays which role: what the user mapped, then what names and cells suggest."""

import shlex
from dataclasses import dataclass, field
from typing import Literal

from evalcore.errors import InputError
from evalcore.inputs import cells, names, reported
from evalcore.inputs.tables import Table

ROLES = {
    "prompt": "Question or conversation",
    "answer": "A model's answer",
    "reference": "Right answer",
    "system": "Which model answered",
    "id": "Question's id",
    "tag": "Topic or category",
    "context": "Passage to answer from",
    "input": "Rest of the question",
    "system_prompt": "System prompt",
    "split": "Training or test row",
    "score": "Your own score",
    "preference": "Which answer won",
    "extra": "Settings for a rule",
    "ignore": "Not used",
}
_SINGLE = ("prompt", "id", "input", "system_prompt", "split", "preference")
_OF_ANSWERS = ("answer", "system", "score", "preference")
CONVERSATIONS = ("messages", "conversations", "conversation")
# Whole names, as `names.plain` gives them, the likeliest first.
_NAMES = {
    "id": "id key docid questionid promptid exampleid sampleid itemid instanceid qid uid uuid conversationid",
    "prompt": f"{' '.join(CONVERSATIONS)} prompt question instruction input query userinput userprompt turns",
    "input": "input",
    "context": "context retrievalcontext retrievedcontext referencecontext",
    "system_prompt": "systemprompt systemmessage",
    "tag": "tag tags category topic domain subject questiontype dataset type",
}
_ASKING = names.vocabulary("prompt question instruction input query")
_SYSTEMS = names.CHECKPOINT | names.vocabulary(
    "system systemname model modelname modelid modeltype modelversion generator stage trainstage phase "
    "version variant condition method run globalstep"
)
_SPLITS = names.vocabulary("train test validation")

Kind = Literal["questions", "alone", "joined"]
"""A file of questions, the only file of a comparison, or a file of answers among others."""


@dataclass
class Layout:
    table: Table
    roles: dict[str, str] = field(default_factory=dict)
    """By column; answer columns in the order of their systems."""
    question: str = ""

    def all(self, role: str) -> list[str]:
        return [column for column, given in self.roles.items() if given == role]

    def one(self, role: str) -> str | None:
        return next(iter(self.all(role)), None)

    def free(self) -> list[str]:
        return [column for column in dict.fromkeys(self.table.columns) if column not in self.roles]

    def unused(self) -> list[str]:
        return [c for c in self.table.columns if c and self.roles.get(c, "ignore") == "ignore"]

    def take(self, role: str, columns: list[str]) -> None:
        """Give free columns a role that no column has yet."""
        if not self.all(role):
            self.roles |= {column: role for column in columns if column not in self.roles}

    def values(self, column: str) -> list[str]:
        found = (cells.text(row.get(column)).strip() for row in self.table.rows.values())
        return [value for value in dict.fromkeys(found) if value]

    def has_conversations(self, column: str) -> bool:
        return any(map(cells.is_conversation, cells.sample(self.table, column)))


def flags(role: str, columns: list[str]) -> str:
    return " ".join(f"--map {shlex.quote(f'{role}={column}')}" for column in columns)


def lay_out(tables: list[tuple[Table, Kind]], mapping: list[str]) -> list[Layout]:
    entries = [_entry(entry, [table for table, _ in tables]) for entry in mapping]
    asked = {column for table, kind in tables if kind == "questions" for column in table.columns}
    return [_layout(table, kind, entries, asked) for table, kind in tables]


def _entry(entry: str, tables: list[Table]) -> tuple[str, str]:
    role, equals, column = entry.partition("=")
    if role not in ROLES or not equals:
        raise InputError(f"--map {entry} names no role; write ROLE=COLUMN with one of {', '.join(ROLES)}.")
    columns = list(dict.fromkeys(name for table in tables for name in table.columns))
    if column in columns:
        return role, column
    if alike := [name for name in columns if name.casefold() == column.strip().casefold()]:
        return role, alike[0]
    files = " or ".join(table.name for table in tables)
    raise InputError(f"{files} has no column {column!r}; its columns are {cells.listed(columns, 40)}.")


def _layout(table: Table, kind: Kind, entries: list[tuple[str, str]], asked: set[str]) -> Layout:
    layout = guessed = _guess(Layout(table), kind)
    mapped: dict[str, str] = {}
    for role, column in entries:
        if column not in table.columns or (kind == "questions" and role in _OF_ANSWERS):
            continue
        # One name can mean two things in two files: `output` as the reference here, the answer there.
        own = guessed.roles.get(column, "ignore")
        if role == "reference" and column in asked and guessed.all("answer") == [column]:
            continue
        if role == own or (own, column) not in entries:
            mapped[column] = role
    if mapped:
        layout = _guess(Layout(table, mapped), kind)
    for role in _SINGLE:
        if len(columns := layout.all(role)) > 1:
            raise InputError(f"{table.name}: {' and '.join(columns)} cannot both be the {role}; choose one.")
    for column, role in layout.roles.items():
        if role != "ignore" and table.columns.count(column) > 1:
            raise InputError(f"{table.name} has two columns named {column!r}; rename one.")
    return layout


def _guess(layout: Layout, kind: Kind) -> Layout:
    _guess_questions(layout)
    if kind == "questions":
        layout.take("reference", _either(layout)[:1])
    else:
        _guess_answers(layout, kind)
        _guess_systems(layout)
        _guess_reported(layout)
    layout.take("system_prompt", [column for column in layout.free() if names.plain(column) == "system"][:1])
    return layout


def _called(layout: Layout, listed: str) -> list[str]:
    free = layout.free()
    return [column for name in listed.split() for column in free if names.plain(column) == name]


def _guess_questions(layout: Layout) -> None:
    table = layout.table
    layout.take("extra", [column for column in ("instruction_id_list", "kwargs") if column in table.columns])
    layout.take("split", [column for column in layout.free() if _is_split(layout, column)][:1])
    for role, listed in _NAMES.items():
        found = _called(layout, listed)
        if role == "prompt" and any(map(layout.has_conversations, layout.all("answer"))):
            found = [column for column in found if names.plain(column) not in CONVERSATIONS]
        layout.take(role, found if role == "tag" else found[:1])
    said = {c: set(names.words(c)) for c in layout.free() if not set(names.words(c)) & names.BOOKKEEPING}
    asking = [c for c in said if said[c] & _ASKING and not said[c] & (names.ANSWER | {"id", "system"})]
    asking += _called(layout, "text originaltext sentence source problem user")
    layout.take("prompt", [column for column in asking if not cells.is_numeric(table, column)][:1])
    right = [
        column
        for column in layout.free()
        if (words := said.get(column))
        and ("reference" in words or (words & {"correct", "true", "target"} and words & {"label", *_EITHER}))
        and not words
        & ({"context", "id", "tools", "url", "source"} | names.LOWER | names.HIGHER - {"correct"})
        and not names.stage(column)
    ]
    layout.take("reference", right or _called(layout, "target label solution targettext chosen")[:1])


_EITHER = ("output", "completion", "response", "answer")


def _is_split(layout: Layout, column: str) -> bool:
    name = names.plain(column)
    if name not in ("split", "datasplit", "set", "subset", "dataset", "partition", "type", "stage", "phase"):
        return False
    found = [set(names.words(value)) for value in layout.values(column)]
    return name.endswith("split") or (len(found) > 1 and all(v and v - {"set"} <= _SPLITS for v in found))


def _either(layout: Layout) -> list[str]:
    """Columns whose name is used for right answers and for a model's answers alike."""
    return _called(layout, " ".join(_EITHER))


def _guess_answers(layout: Layout, kind: Kind) -> None:
    table, either = layout.table, _either(layout)
    candidates = [c for c in layout.free() if c not in either and _could_answer(layout, c)]
    clear = [column for column in candidates if _names_a_system(column)]
    if worded := [column for column in clear if not cells.is_numeric(table, column)]:
        clear = [c for c in clear if c in worded or _only_names_a_system(c)]
    originals = [column for column in clear if "original" in names.words(column)]
    if any(names.stage(column) == "before" for column in clear if column not in originals):
        # Beside a base model's column, "original" is the data set's own text.
        clear = [column for column in clear if column not in originals]
        either += [column for column in originals if set(names.words(column)) & names.ANSWER]
    unknown = [
        c for c in candidates if c not in clear + either and _is_text(layout, c) and not _is_label(layout, c)
    ]
    known = [*layout.all("answer"), *clear, *either]
    if known and unknown and table.columns.index(unknown[0]) < min(map(table.columns.index, known)):
        if kind == "alone" and not layout.one("prompt") and len(known) + len(unknown) > 2:
            layout.take("prompt", [unknown.pop(0)])
    if layout.all("answer"):
        layout.take("reference", either[:1])
        return
    has_reference = bool(layout.all("reference"))
    stages = [names.stage(column) for column in clear]
    doubt = False
    if len(clear) == 1 and stages[0] and kind == "alone" and (unknown or either):
        # Half of a before-and-after pair: the other half is among the remaining columns.
        others = unknown or either
        doubt = len(others) > 1 or not (has_reference or (unknown and (either or stages == ["before"])))
        clear += others
    elif not clear and either:
        doubt = len(either) > 1 and not has_reference
        if len(either) > 1 or has_reference or kind == "joined" or not _is_training_format(layout):
            clear = either[:1] if doubt else either
    elif not clear and unknown:
        clear = unknown
        if not layout.one("prompt") and len(unknown) > 2:
            layout.take("prompt", [unknown.pop(0)])
            doubt = True
        doubt |= not (has_reference or (kind == "joined" and len(unknown) == 1))
    elif not clear and kind == "joined" and (prompt := layout.one("prompt")):
        if layout.has_conversations(prompt):
            clear = [prompt]
            del layout.roles[prompt]
    if any(cells.sample(table, column) for column in clear) or kind == "joined":
        in_file = sorted(clear, key=table.columns.index)
        layout.take("answer", names.ordered(in_file) if in_file else [])
    layout.take("reference", [column for column in either if column not in layout.roles][:1])
    if doubt:
        typed = " ".join(
            filter(None, (flags(role, layout.all(role)) for role in ("prompt", "reference", "answer")))
        )
        layout.question = (
            f"{table.name}: which of {cells.listed([*dict.fromkeys(clear + either)])} hold a model's answers, "
            f"and which the right answer? If this guess is right, add {typed} (baseline first); "
            "otherwise swap the roles answer and reference."
        )


def _could_answer(layout: Layout, column: str) -> bool:
    said = set(names.words(column))
    if not said or said & (names.BOOKKEEPING | {"unnamed", "index", "idx", "id", "winner", "context"}):
        return False
    if names.plain(column) in _SYSTEMS and _is_label(layout, column):
        return False
    if said & _ASKING and not said & names.ANSWER:
        return False
    if said & (names.LOWER | names.HIGHER):
        return bool(said & names.ANSWER or names.stage(column)) and _is_text(layout, column)
    return "reference" not in said and not (said & {"name"} and said & {"model"})


def _names_a_system(column: str) -> bool:
    said = set(names.words(column))
    return bool(
        names.stage(column) or said & (names.ANSWER | names.MODELS | names.CHECKPOINT | {"model"})
    ) or ("system" in said and len(said) > 1)


def _only_names_a_system(column: str) -> bool:
    """`tuned_answer` holds answers even if they are numbers; `tuned_fluency` does not."""
    said = set(names.words(column)) - names.FILLER
    return all(names.stage(word) or len(word) == 1 or word in names.CHECKPOINT for word in said)


def _is_text(layout: Layout, column: str) -> bool:
    found = cells.sample(layout.table, column)
    return bool(found) and not cells.is_numeric(layout.table, column)


def _is_label(layout: Layout, column: str) -> bool:
    """Whether the column says which system a row belongs to, as opposed to holding sentences."""
    found = layout.values(column)
    return (
        names.plain(column) in _SYSTEMS
        and bool(found)
        and all(len(v) <= 100 and len(v.split()) <= 5 and v[-1] not in ".!?。" for v in found)
    )


def _is_training_format(layout: Layout) -> bool:
    """Alpaca's and Dolly's columns, where the output is what a person wrote."""
    columns = set(layout.table.columns)
    return (
        {"instruction", "input", "output"} <= columns or {"instruction", "context", "response"} <= columns
    ) and not any(_is_label(layout, column) for column in layout.table.columns)


def _guess_systems(layout: Layout) -> None:
    answers, count = layout.all("answer"), len(layout.table.rows)
    if not answers or layout.all("system"):
        return
    keys = [column for role in ("id", "prompt") if (column := layout.one(role))]
    repeats = any(len(layout.values(column)) < count for column in keys)
    chosen: list[str] = []
    constant: list[str] = []
    groups = 1
    for column in layout.free():
        called = _is_label(layout, column)
        found = layout.values(column)
        staged = len(found) <= 10 and all(len(v) <= 30 and names.stage(v) for v in found)
        staged = staged and len(answers) == 1 and {names.stage(v) for v in found} == {"before", "after"}
        if called and len(found) == 1:
            if names.plain(column) != "system" or _names_a_system(found[0]):
                constant.append(column)
        elif staged or (called and (repeats or (not keys and len(answers) == 1 and len(found) < count))):
            rows = layout.table.rows.values()
            finer = len({tuple(cells.text(row.get(c)) for c in (*chosen, column)) for row in rows})
            if finer > groups:
                chosen, groups = [*chosen, column], finer
    layout.take("system", chosen or (constant[:1] if len(answers) == 1 else []))


def _guess_reported(layout: Layout) -> None:
    answers, table = layout.all("answer"), layout.table
    numeric = [
        column
        for column in layout.free()
        if not set(names.words(column)) & names.BOOKKEEPING and cells.is_numeric(table, column)
    ]
    if len(answers) == 1:
        layout.take(
            "score", [c for c in numeric if reported.direction(c) != "neither" and not names.stage(c)]
        )
    elif answers:
        layout.take("score", list(reported.pair(numeric, answers)))
    system = layout.one("system")
    systems = layout.values(system) if system else answers
    for column in layout.free():
        if len(systems) == 2 and "winner" in names.words(column) and (votes := cells.sample(table, column)):
            if 2 * sum(reported.winner(cells.text(vote), systems) is not None for vote in votes) > len(votes):
                layout.take("preference", [column])
