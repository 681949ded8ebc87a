"""A class list as Moodle, Canvas or a person writes it."""

import re
import unicodedata

from evalcore.classroom.records import Student
from evalcore.core.errors import InputError
from evalcore.inputs import cells
from evalcore.inputs.files.tables import parse_table
from evalcore.store.uploads import plain_name

MOST_STUDENTS = 5000
MOST_MB = 5
# Headings without case, spaces or punctuation, the best first.
_IDS = "id studentid studentnumber studentno idnumber 학번 sisuserid userid username sisloginid"
_LASTING_IDS = "studentid studentnumber studentno idnumber 학번 sisuserid username sisloginid"
# "Participant 7" in Moodle's grading worksheet, which holds for one assignment and is no ID number.
_PARTICIPANT = "identifier 식별자"
_EMAILS = "email emailaddress mail studentemail 이메일 이메일주소"
_NAMES = "name fullname studentname student 이름 성명"
_FIRST = "firstname givenname first"
_LAST = "lastname surname familyname last"


def read_roster(content: bytes, file_name: str) -> list[Student]:
    name = plain_name(file_name)
    rows = _rows(content, name)
    headings = set(map(_heading, next(iter(rows.values()))))
    if headings.isdisjoint(f"{_IDS} {_PARTICIPANT} {_EMAILS} {_NAMES} {_FIRST} {_LAST}".split()):
        raise InputError(
            f"{name} has no column headed id, email or name; put those headings in its first row."
        )
    students: dict[str, tuple[int, Student]] = {}
    for number, row in rows.items():
        if _is_canvas_own(row):
            continue
        full, email = _name(row), _cell(row, _EMAILS)
        key = _cell(row, f"{_IDS} {_PARTICIPANT}") or email or full
        if not key or len(key) > 200:
            raise InputError(
                f"{name}, row {number} has no usable id, email or name; add one or delete the row."
            )
        if earlier := students.get(key.casefold()):
            raise InputError(
                f"{name}, rows {earlier[0]} and {number}: {key!r} appears twice; give each their own id."
            )
        students[key.casefold()] = number, Student(id=key, name=full, email=email, columns=row)
    if not students:
        raise InputError(f"{name} lists no students; add a row for each.")
    return [student for _, student in students.values()]


def participant(student: Student) -> str:
    """What a Moodle grading worksheet calls them, if the roster was one."""
    return _cell(student.columns, _PARTICIPANT)


def id_number(student: Student) -> str:
    """The id that their institution knows. A name, an email or "Participant 7" that stood in is none."""
    if not student.columns:
        # Known only from a file's name.
        return student.id if re.fullmatch(r"\S*\d\S*", student.id) else ""
    given = _cells(student.columns, _IDS)
    # A list that a person made may have real ids under the same heading.
    if not re.fullmatch(r"\D+ \d+|(?i:participant)\d+", participant(student)):
        given += _cells(student.columns, _PARTICIPANT)
    return _cell(student.columns, "idnumber") or (
        student.id if student.id in given else next(iter(given), "")
    )


def identities(student: Student) -> set[str]:
    """What finds them in another export, which may lead with another of these columns."""
    own = _cells(student.columns, _LASTING_IDS)
    return {text.casefold() for text in [student.id, student.email, *own] if text}


def _heading(column: str) -> str:
    return re.sub(r"[\W_]", "", column).lower()


def _cells(row: dict[str, str], known: str) -> list[str]:
    """What the row has under these headings, in their order."""
    headed = [(_heading(column), text) for column, text in row.items() if text.strip()]
    found = [text for word in known.split() for heading, text in headed if heading == word]
    return [" ".join(unicodedata.normalize("NFC", text).split()) for text in found]


def _cell(row: dict[str, str], known: str) -> str:
    return next(iter(_cells(row, known)), "")


def _name(row: dict[str, str]) -> str:
    first, last = _cell(row, _FIRST), _cell(row, _LAST)
    return f"{first} {last}" if first and last else _cell(row, _NAMES) or first or last


def _rows(content: bytes, name: str) -> dict[int, dict[str, str]]:
    if len(content) > MOST_MB << 20:
        raise InputError(f"{name} is larger than {MOST_MB} MB; keep only the ids, names and emails.")
    table = parse_table(content, name)
    if len(table.rows) > MOST_STUDENTS:
        raise InputError(f"{name} has over {MOST_STUDENTS:,} rows; give one course's students.")
    return {
        number: {column: cells.text(row.get(column)) for column in table.columns}
        for number, row in table.rows.items()
    }


def _is_canvas_own(row: dict[str, str]) -> bool:
    """A Canvas gradebook has rows for the posting policy, the points possible and a test student."""
    if "ID" not in row or row.keys().isdisjoint({"Section", "SIS Login ID", "SIS User ID"}):
        return False
    if _name(row) in ("Student, Test", "Test Student"):
        return True
    return _name(row) in ("", "Points Possible") and not _cell(row, f"{_IDS} {_EMAILS}")
