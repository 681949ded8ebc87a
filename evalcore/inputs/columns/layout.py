"""A table with a role for its columns."""

import shlex
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

from evalcore.core.text.messages import say
from evalcore.inputs import cells
from evalcore.inputs.columns import names
from evalcore.inputs.files.grid import Table

ROLES = {
    "prompt": say("Question or conversation"),
    "answer": say("A model's answer"),
    "reference": say("Right answer"),
    "system": say("Which model answered"),
    "rejected": say("Rejected answer"),
    "tests": say("Tests for code"),
    "id": say("Question's id"),
    "tag": say("Topic or category"),
    "context": say("Passage to answer from"),
    "input": say("Rest of the question"),
    "system_prompt": say("System prompt"),
    "split": say("Training or test row"),
    "score": say("Your own score"),
    "preference": say("Which answer won"),
    "extra": say("Settings for a rule"),
    "ignore": say("Not used"),
}
OF_ANSWERS = ("answer", "system", "score", "preference")
CONVERSATIONS = ("messages", "conversations", "conversation")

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
        return [column for column in self.table.columns if column not in self.roles]

    def called(self, listed: str) -> list[str]:
        """The free columns with one of these whole names, as `names.plain` gives them, in that order."""
        free = {column: names.plain(column) for column in self.free()}
        return [column for name in listed.split() for column in free if free[column] == name]

    def unused(self) -> list[str]:
        return [c for c in self.table.columns if c and self.roles.get(c, "ignore") == "ignore"]

    def take(self, role: str, columns: list[str]) -> None:
        """Give free columns a role that no column has yet."""
        if not self.all(role):
            self.roles |= {column: role for column in columns if column not in self.roles}

    def values(self, column: str) -> list[str]:
        found = (cells.text(row.get(column)).strip() for row in self.table.rows.values())
        return [value for value in dict.fromkeys(found) if value]

    def share(self, column: str, holds: Callable[[str], bool]) -> float:
        """Of its first filled cells."""
        found = cells.sample(self.table, column)
        return sum(holds(cells.text(cell)) for cell in found) / max(len(found), 1)

    def has_words(self, column: str) -> bool:
        """Whether it holds anything, and not mostly numbers."""
        return bool(cells.sample(self.table, column)) and not cells.is_numeric(self.table, column)

    def has_text(self, column: str) -> bool:
        """Whether it holds words, as opposed to numbers, objects or nothing."""
        return self.has_words(column) and not cells.holds_objects(self.table, column)

    def has_names(self, column: str) -> bool:
        """Whether its cells could be names of models, as opposed to sentences."""
        found = self.values(column)
        return bool(found) and all(
            len(value) <= 100 and len(value.split()) <= 5 and value[-1] not in ".!?。" for value in found
        )

    def has_conversations(self, column: str) -> bool:
        return any(map(cells.is_conversation, cells.sample(self.table, column)))


def flags(role: str, columns: list[str]) -> str:
    return " ".join(f"--map {shlex.quote(f'{role}={column}')}" for column in columns)
