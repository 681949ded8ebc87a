"""Whose a file is, by its name. A match is made only when it points to one student alone."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from pathlib import PurePosixPath

import regex
from rapidfuzz import fuzz

from evalcore.classroom.people.roster_file import participant
from evalcore.classroom.records import Student

# "Ada Lovelace_4821_assignsubmission_file_", a folder or the start of a file's name. The number belongs to
# the assignment's participant, or to the group in a team's folder, and is not the user's id.
_MOODLE = re.compile(r"(?P<name>.+?)_(?P<number>\d+)_assignsubmission_")
# "lovelaceada_LATE_1043_88213_answers.csv": the user's id, then the attachment's.
# To `re`, the vowel signs of Devanagari, Thai and their kin are no part of a word.
_CANVAS = regex.compile(r"(?P<name>\w*?)(_LATE)?_(?P<number>\d{2,})_(\d{3,}_.|(text|link)\.html$)")
_WORD = regex.compile(r"\d+|[가-힣]+|[^\W\d_가-힣]+")
_GENERIC = regex.compile(
    r"(?<![^\W_])(answers?|results?|outputs?|predictions?|responses?|submissions?|comments?|commentary|report"
    r"|notes?|readme|write-?up|reflection|eval(uation)?|final|adapter|base|tuned|before|after|train|test|data"
    r"|lab|hw|homework|assignment|과제|답안|답변|결과|보고서|소감|제출)\d{0,2}(?![^\W_])|\(\d+\)",
    regex.IGNORECASE,
)
_LIKE = 75


@dataclass(frozen=True)
class Sender:
    """What a file's path says about who handed it in."""

    name: str
    platform: str = ""
    number: str = ""

    @property
    def label(self) -> str:
        return f"{self.name} ({self.number})" if self.number else self.name


def senders(paths: Sequence[tuple[str, ...]]) -> list[Sender]:
    """Folders and zips that hold everything are the class's; the next level down is the student's."""
    levels = zip(*(path[:-1] for path in paths), strict=False)
    shared = len(list(takewhile(lambda names: len(set(names)) == 1, levels)))
    return [_sender(path, shared) for path in paths]


def _sender(path: tuple[str, ...], shared: int) -> Sender:
    for platform, pattern in (("moodle", _MOODLE), ("canvas", _CANVAS)):
        for part in path:
            if found := pattern.match(part):
                return Sender(found["name"].strip("_ ") or found["number"], platform, found["number"])
    names = [re.sub(r"(?i)\.zip$", "", part) for part in path[:-1]] + [PurePosixPath(path[-1]).stem]
    for name in names[shared:] + names[:shared][::-1]:
        if own := " ".join(_GENERIC.sub(" ", name).replace("_", " ").split()).strip("-. "):
            return Sender(own)
    return Sender("")


def _words(text: str) -> list[str]:
    bare = "".join(c for c in unicodedata.normalize("NFKD", text) if not "\u0300" <= c <= "\u036f")
    # Joiners change only how letters are drawn, and a platform may drop them.
    return _WORD.findall(unicodedata.normalize("NFC", re.sub("[\u200c\u200d]", "", bare)).casefold())


def _spellings(name: str) -> set[str]:
    """Without spaces, starting from each word: the family name comes first or last."""
    words = _words(name)
    return {"".join(words[start:] + words[:start]) for start in range(len(words))}


def _runs(text: str) -> set[str]:
    words = _words(text)[:60]
    return {"".join(words[a:b]) for a in range(len(words)) for b in range(a + 1, min(a + 8, len(words)) + 1)}


class Matcher:
    def __init__(self, students: Sequence[Student]) -> None:
        self.students = students
        self.names = {student.id: _spellings(student.name) for student in students}
        self.ids = {
            student.id: {"".join(_words(key)) for key in (student.id, student.email.partition("@")[0])} - {""}
            for student in students
        }

    def match(self, sender: Sender, file_names: Sequence[str]) -> str:
        """The student's id, or nothing if there is any doubt."""
        if numbered := [student.id for student in self.students if _has_number(student, sender)]:
            return numbered[0] if len(numbered) == 1 else ""
        whole, runs = "".join(_words(sender.name)), _runs(sender.name)
        typed = runs.union(*map(_runs, file_names))
        # A short id, such as 7, turns up in names by chance.
        by_id = {key for key, ids in self.ids.items() if any(len(i) > 3 for i in ids & typed)}
        # And Moodle's name may be a group's, such as "7".
        if sender.platform != "moodle":
            by_id |= {key for key, ids in self.ids.items() if whole in ids}
        named = {key for key, names in self.names.items() if whole in names}
        if sender.platform and len(named) == 1:
            return named.pop()
        # Part of a name that a platform gave may be another person's whole name.
        named = named or {key for key, names in self.names.items() if names & runs}
        found = by_id & named if by_id and named else by_id or (set() if sender.platform else named)
        return found.pop() if len(found) == 1 else ""

    def likely(self, text: str) -> list[Student]:
        """Up to three students whom a name resembles, for the instructor to choose from."""
        joined = "".join(_words(text))

        def likeness(student: Student) -> float:
            keys = self.names[student.id] | self.ids[student.id]
            return max((fuzz.partial_ratio(key, joined) for key in keys if len(key) > 1), default=0)

        return sorted((s for s in self.students if likeness(s) >= _LIKE), key=likeness, reverse=True)[:3]


def _has_number(student: Student, sender: Sender) -> bool:
    """Whether the roster came from the platform, and so holds the number that it puts in file names."""
    columns = student.columns
    if sender.platform == "canvas":
        return "SIS Login ID" in columns and columns.get("ID") == sender.number
    called = _words(participant(student))
    if sender.platform != "moodle" or called[-1:] != [sender.number]:
        return False
    # A team's folder has the group's name and the group's number. Blind marking's has "Participant".
    return _words(sender.name) == called[:-1] or not _spellings(student.name).isdisjoint(_runs(sender.name))
