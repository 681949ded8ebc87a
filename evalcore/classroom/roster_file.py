"""A class list as Moodle, Canvas or a person writes it."""

import re
import tempfile
import unicodedata
from pathlib import Path

from evalcore.classroom.records import Student
from evalcore.errors import InputError
from evalcore.inputs import cells
from evalcore.inputs.tables import read_table
from evalcore.store.uploads import plain_name

MOST_STUDENTS = 5000
MOST_MB = 5
# Headings without case, spaces or punctuation, the best first.
_IDS = "id studentid studentnumber studentno idnumber 학번 sisuserid userid username sisloginid identifier"
_EMAILS = "email emailaddress mail studentemail 이메일"
_NAMES = "name fullname studentname student 이름 성명"
_FIRST = "firstname givenname first"
_LAST = "lastname surname familyname last"


def read_roster(content: bytes, file_name: str) -> list[Student]:
    name, rows = _rows(content, file_name)
    headings = {re.sub(r"[\W_]", "", column).lower(): column for column in next(iter(rows.values()))}

    def cell(row: dict[str, str], known: str) -> str:
        found = (row[headings[word]].strip() for word in known.split() if word in headings)
        return " ".join(unicodedata.normalize("NFC", next(filter(None, found), "")).split())

    if not headings.keys() & f"{_IDS} {_EMAILS} {_NAMES} {_FIRST} {_LAST}".split():
        raise InputError(
            f"{name} has no column headed id, email or name; put those headings in its first row."
        )
    students: dict[str, tuple[int, Student]] = {}
    for number, row in rows.items():
        if _is_canvas_own(row):
            continue
        first, last = cell(row, _FIRST), cell(row, _LAST)
        full = f"{first} {last}" if first and last else cell(row, _NAMES) or first or last
        email = cell(row, _EMAILS)
        key = cell(row, _IDS) or email or full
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


def _rows(content: bytes, file_name: str) -> tuple[str, dict[int, dict[str, str]]]:
    name = plain_name(file_name)
    if len(content) > MOST_MB << 20:
        raise InputError(f"{name} is larger than {MOST_MB} MB; keep only the ids, names and emails.")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / name
        path.write_bytes(content)
        table = read_table(str(path))
    if len(table.rows) > MOST_STUDENTS:
        raise InputError(f"{name} has over {MOST_STUDENTS:,} rows; give one course's students.")
    return name, {
        number: {column: cells.text(row.get(column)) for column in table.columns}
        for number, row in table.rows.items()
    }


def _is_canvas_own(row: dict[str, str]) -> bool:
    """A Canvas gradebook has rows for the posting policy, the points possible and a test student."""
    if not {"Student", "ID", "Section"} <= row.keys():
        return False
    student = row["Student"].strip()
    return student == "Student, Test" or (student in ("", "Points Possible") and not row["ID"].strip())
