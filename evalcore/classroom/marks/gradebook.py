"""Scores, marks and comments, a row per student. What is missing is blank, never 0."""

from collections import Counter
from collections.abc import Sequence

from evalcore.classroom.assignments import assignments
from evalcore.classroom.marks import leaderboard, marking
from evalcore.classroom.people.roles import Actor
from evalcore.classroom.people.roster_file import id_number
from evalcore.classroom.records import Assignment, Student
from evalcore.classroom.submissions import submissions
from evalcore.classroom.submissions.triage import STATES
from evalcore.core.text.csv_text import Value, csv_bytes
from evalcore.report.export.spreadsheets import xlsx_bytes

Sheet = tuple[list[str], list[list[Value]]]
_Column = tuple[str, dict[str, Value]]
"""A header, and the values by student."""

# Moodle's own headers. It asks which column is which, and ignores the rest.
_WHO = ["ID number", "Full name", "Email address"]
# Canvas wants exactly these first, and takes every later column for an assignment.
_CANVAS_WHO = ["Student", "ID", "SIS User ID", "SIS Login ID", "Section"]


def csv(actor: Actor) -> bytes:
    """Everything in one table, which Moodle imports."""
    columns = [column for title, one in _titled(actor) for column in _columns(actor, one, title)]
    return csv_bytes(*_sheet(marking.people(actor), columns))


def xlsx(actor: Actor) -> bytes:
    """The marks on the first sheet, then a sheet for each assignment."""
    parts = {title: _columns(actor, one, title) for title, one in _titled(actor)}
    students = marking.people(actor)
    front = "Marks" if "Marks" not in parts else "All marks"
    sheets = {front: [columns[0] for columns in parts.values()]} | parts
    return xlsx_bytes({name: _sheet(students, columns) for name, columns in sheets.items()})


def canvas_csv(actor: Actor) -> bytes:
    """The total marks alone: Canvas has no column for a comment."""
    titled = _titled(actor)
    marks = [marking.marks(actor, one.id) for _, one in titled]
    most = [_plain(sum(one.most_points.values())) for _, one in titled]
    rows: list[list[Value]] = [["Points Possible", *[None] * (len(_CANVAS_WHO) - 1), *most]]
    for student in marking.people(actor):
        totals = [_plain(given[student.id].total) if student.id in given else None for given in marks]
        rows.append([*_canvas_who(student), *totals])
    return csv_bytes([*_CANVAS_WHO, *(title for title, _ in titled)], rows)


def _canvas_who(student: Student) -> list[str]:
    if {"ID", "SIS Login ID"} <= student.columns.keys():
        given = {"Student": student.name} | student.columns
        return [given.get(column, "") for column in _CANVAS_WHO]
    # ID is Canvas's own number, and any other number there could be another student's.
    return [student.name or student.id, "", id_number(student), student.email, ""]


def _titled(actor: Actor) -> list[tuple[str, Assignment]]:
    actor.must_teach()
    known = assignments.listing(actor)
    counts = Counter([*(one.title for one in known), *_WHO, *_CANVAS_WHO])
    # Not "Lab (2)", which Canvas reads as its own assignment number 2.
    return [(f"{one.title} #{one.id}" if counts[one.title] > 1 else one.title, one) for one in known]


def _columns(actor: Actor, assignment: Assignment, title: str) -> list[_Column]:
    marks = marking.marks(actor, assignment.id)
    latest = {key: own[-1] for key, own in submissions.by_student(actor, assignment.id).items()}
    latest |= submissions.counted(actor, assignment.id)
    scores = leaderboard.scores(actor, assignment.id)
    columns: list[_Column] = [
        (title, {key: _plain(mark.total) for key, mark in marks.items()}),
        (f"{title}: feedback", {key: mark.comment for key, mark in marks.items()}),
    ]
    for name, most in assignment.marking.items():
        points = {key: _plain(mark.points.get(name)) for key, mark in marks.items()}
        columns.append((f"{title}: {name}, out of {most:g}", points))
    columns.append((f"{title}: status", {key: STATES[one.state] for key, one in latest.items()}))
    columns.append(
        (f"{title}: received", {k: f"{v.created:%Y-%m-%d %H:%M:%S} UTC" for k, v in latest.items()})
    )
    for metric in dict.fromkeys(name for figures in scores.values() for name in figures):
        columns.append((f"{title}: score {metric}", {k: _plain(v.get(metric)) for k, v in scores.items()}))
    return columns


def _sheet(students: Sequence[Student], columns: list[_Column]) -> Sheet:
    rows: list[list[Value]] = [
        [id_number(one), _name(one), one.email, *(values.get(one.id) for _, values in columns)]
        for one in students
    ]
    return [*_WHO, *(header for header, _ in columns)], rows


def _name(student: Student) -> str:
    """A row must say whose it is, also where the roster is a worksheet for blind marking."""
    return student.name if student.name or student.email or id_number(student) else student.id


def _plain(number: float | None) -> Value:
    return None if number is None else int(number) if number == int(number) else round(number, 4)
