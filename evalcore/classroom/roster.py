"""Who is in the course, and their personal codes."""

import csv
import io
import itertools
import secrets

from evalcore.classroom import ungraded
from evalcore.classroom.access import new_code
from evalcore.classroom.records import Student
from evalcore.classroom.roles import Actor
from evalcore.classroom.roster_file import read_roster
from evalcore.errors import InputError
from evalcore.store.db import transaction

_COLOURS = (
    "Amber Azure Bronze Cobalt Copper Coral Crimson Golden Indigo Jade Lilac Maroon Mint Ruby Silver Teal"
)
_THINGS = "Aspen Birch Brook Cedar Cloud Comet Falcon Fern Heron Lynx Maple Meadow Otter Pebble Robin Willow"


def students(actor: Actor) -> list[Student]:
    """In the order that they were enrolled."""
    actor.must_teach()
    with transaction() as db:
        rows = db.execute("SELECT body FROM students ORDER BY rowid").fetchall()
    return [Student.model_validate_json(row["body"]) for row in rows]


def find(student_id: str) -> Student | None:
    with transaction() as db:
        row = db.execute("SELECT body FROM students WHERE id = ?", (student_id,)).fetchone()
    return Student.model_validate_json(row["body"]) if row else None


def enrol(actor: Actor, content: bytes, file_name: str) -> dict[str, str]:
    """The new students' codes, by id. Those already enrolled keep theirs, and nobody is removed."""
    actor.must_teach()
    listed, codes = read_roster(content, file_name), {}
    with transaction() as db:
        db.execute("BEGIN IMMEDIATE")
        known = [Student.model_validate_json(row["body"]) for row in db.execute("SELECT body FROM students")]
        by_id = {student.id.casefold(): student for student in known}
        # An export may leave out, or gain, the column that an earlier one gave the ids in.
        unlisted = by_id.keys() - {student.id.casefold() for student in listed}
        by_email = {by_id[key].email.casefold(): by_id[key] for key in unlisted if by_id[key].email}
        taken = {student.pseudonym for student in known}
        for student in listed:
            if old := by_id.get(student.id.casefold()) or by_email.pop(student.email.casefold(), None):
                body = student.model_copy(update={"id": old.id, "pseudonym": old.pseudonym}).model_dump_json()
                db.execute("UPDATE students SET body = ? WHERE id = ?", (body, old.id))
                continue
            codes[student.id], hashed = new_code()
            body = student.model_copy(update={"pseudonym": _pseudonym(taken)}).model_dump_json()
            db.execute("INSERT INTO students (id, code, body) VALUES (?, ?, ?)", (student.id, hashed, body))
    return codes


def reissue(actor: Actor, student_id: str) -> str:
    """A new code. The old one stops working, and whoever used it is signed out."""
    actor.must_teach()
    code, hashed = new_code()
    with transaction() as db:
        if not db.execute("UPDATE students SET code = ? WHERE id = ?", (hashed, student_id)).rowcount:
            raise InputError(f"There is no student {student_id!r}; choose one from the roster.")
        db.execute("DELETE FROM sessions WHERE student = ?", (student_id,))
    return code


def remove(actor: Actor, student_id: str) -> None:
    """Take a student off the roster, with their sessions and their ungraded work."""
    actor.must_teach()
    if not student_id:
        return
    with transaction() as db:
        db.execute("DELETE FROM students WHERE id = ?", (student_id,))
        db.execute("DELETE FROM sessions WHERE student = ?", (student_id,))
    ungraded.erase(actor, student_id)


def codes_file(actor: Actor, codes: dict[str, str]) -> bytes:
    """A CSV file for a mail merge."""
    rows = [[s.id, s.name, s.email, codes[s.id]] for s in students(actor) if s.id in codes]
    text = io.StringIO()
    inert = ([f"'{cell}" if cell.startswith(tuple("=+-@")) else cell for cell in row] for row in rows)
    csv.writer(text).writerows([["id", "name", "email", "code"], *inert])
    return text.getvalue().encode("utf-8-sig")


def _pseudonym(taken: set[str]) -> str:
    """Drawn at random, so that it says nothing of the name or the place in the roster."""
    name = f"{secrets.choice(_COLOURS.split())} {secrets.choice(_THINGS.split())}"
    numbered = (f"{name} {number}" for number in itertools.count(2))
    free = name if name not in taken else next(other for other in numbered if other not in taken)
    taken.add(free)
    return free
