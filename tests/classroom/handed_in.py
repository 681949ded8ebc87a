"""Files as students and learning platforms make them."""

import io
import zipfile

from evalcore.classroom.assignments import assignments
from evalcore.classroom.people import roster
from evalcore.classroom.people.roles import INSTRUCTOR
from evalcore.classroom.records import Assignment
from evalcore.core.spec import Spec

ROSTER = "id,name,email\n20231,Ada Lovelace,ada@example.edu\n20232,김민수,\n20233,김민수,\n20234,이서연,\n"


def lab(students=ROSTER, **values):
    """The id of a new assignment, open unless it is given questions."""
    if students:
        roster.enrol(INSTRUCTOR, students.encode(), "roster.csv")
    values = {"title": "Lab", "spec": Spec(views=["rules"], rules=["exact_match"])} | values
    return assignments.create(INSTRUCTOR, Assignment(**values)).id


def answers(word="", header="prompt,reference,base,tuned", worse=False):
    rows = [(f"Say {n} {word}", n, *(("no", n)[:: -1 if worse else 1])) for n in range(8)]
    return "\n".join([header, *(",".join(map(str, row)) for row in rows)]).encode()


def zipped(files, encoding=None):
    """With an encoding, names are written in it and not marked as UTF-8, as Windows and macOS do."""

    class Member(zipfile.ZipInfo):
        def _encodeFilenameFlags(self):
            return self.filename.encode(encoding), self.flag_bits

    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(Member(name) if encoding else name, content)
    return file.getvalue()


def unzipped(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}
