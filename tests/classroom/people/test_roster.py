import csv
import io

import pytest
import xlsxwriter

from evalcore.classroom.people import roster
from evalcore.classroom.people.roles import GUEST, INSTRUCTOR, Actor
from evalcore.classroom.records import Student
from evalcore.core.errors import Forbidden, InputError

CANVAS = """Student,ID,SIS User ID,SIS Login ID,Section,Lab 1 (88)
,,,,,Manual Posting
    Points Possible,,,,,10.00
"Kim, Mina",007,S1,mina,A,
"Student, Test",99,,ab12,A,
"""
MOODLE = '"First name","Last name","ID number",Institution,"Email address"\nMina,Kim,{},,mina@example.edu\n'


def enrol(text, encoding="utf-8"):
    return roster.enrol(INSTRUCTOR, text.encode(encoding), "class.csv")


@pytest.mark.parametrize(
    ("text", "encoding", "expected"),
    [
        (CANVAS, "utf-8", ("007", "Kim, Mina", "")),
        (MOODLE.format("007"), "utf-8-sig", ("007", "Mina Kim", "mina@example.edu")),
        (MOODLE.format(""), "utf-8", ("mina@example.edu", "Mina Kim", "mina@example.edu")),
        ("학번\t이름\r\n 007 \t김미나\r\n", "utf-16", ("007", "김미나", "")),
        ("Name\nMina Kim\n", "utf-8", ("Mina Kim", "Mina Kim", "")),
    ],
)
def test_class_lists_as_platforms_and_people_write_them(text, encoding, expected):
    assert list(enrol(text, encoding)) == [expected[0]]
    assert [(s.id, s.name, s.email) for s in roster.students(INSTRUCTOR)] == [expected]


def test_a_workbook_keeps_its_row_and_whole_numbers():
    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["Student ID", "Group"])
        sheet.write_row(1, 0, [20240001, "B"])
    roster.enrol(INSTRUCTOR, content.getvalue(), "class.xlsx")
    assert roster.find("20240001").columns == {"Student ID": "20240001", "Group": "B"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,name\na,One\nA,Two\n", "rows 2 and 3"),
        ("id,group\na,x\n,y\n", "row 3 has no usable id"),
        ("Mina Kim\nJo Park\n", "no column headed"),
        ("id\n" + "\n".join(map(str, range(5001))), "over 5,000"),
    ],
    ids=["twice", "nobody", "no header", "too many"],
)
def test_a_bad_list_names_the_place_and_enrols_nobody(text, message):
    with pytest.raises(InputError, match=message):
        enrol(text)
    assert roster.students(INSTRUCTOR) == []


def test_uploading_again_adds_and_updates_without_doubling_anyone():
    enrol(MOODLE.format(""))
    (before,) = roster.students(INSTRUCTOR)
    assert list(enrol(MOODLE.format("007") + "Jo,Park,008,,jo@example.edu\n")) == ["008"]
    mina, _ = roster.students(INSTRUCTOR)
    assert (mina.id, mina.pseudonym, mina.columns["ID number"]) == (before.id, before.pseudonym, "007")


def test_a_large_class_has_distinct_pseudonyms():
    enrol("id\n" + "\n".join(f"s{number}" for number in range(300)))
    assert len({student.pseudonym for student in roster.students(INSTRUCTOR)}) == 300


def test_a_name_in_the_file_of_codes_is_not_a_formula():
    codes = enrol("id,name\na,=1+1\n")
    rows = list(csv.reader(roster.codes_file(INSTRUCTOR, codes).decode("utf-8-sig").splitlines()))
    assert rows[1] == ["a", "'=1+1", "", codes["a"]]


@pytest.mark.parametrize("start", ["\t", "\r", " ", ""])
def test_nothing_before_a_formula_hides_it_in_the_file_of_codes(start, monkeypatch):
    # Enrolling trims a cell, but a restored backup may hold anything.
    monkeypatch.setattr(roster, "students", lambda actor: [Student(id="a", name=f"{start}=1+1")])
    text = roster.codes_file(INSTRUCTOR, {"a": "CODE"}).decode("utf-8-sig")
    assert list(csv.reader(io.StringIO(text, newline="")))[1] == ["a", f"'{start}=1+1", "", "CODE"]


@pytest.mark.parametrize("actor", [GUEST, Actor("student", "a")])
def test_only_the_instructor_reads_or_changes_the_roster(actor):
    enrol("id\na\n")
    for call, *arguments in [
        (roster.students,),
        (roster.enrol, b"id\nb\n", "class.csv"),
        (roster.reissue, "a"),
        (roster.remove, "a"),
        (roster.codes_file, {}),
    ]:
        with pytest.raises(Forbidden):
            call(actor, *arguments)


@pytest.mark.parametrize(
    "again",
    [
        "id\n007\n",
        "id,name,email\n007,,\n",
        "email\nmina@example.edu\n",
        "name\nMina Kim\n",
        "id,first\n007,Mina\n",
    ],
)
def test_a_list_with_fewer_columns_erases_nothing_and_doubles_nobody(again):
    enrol(MOODLE.format("007"))
    assert enrol(again) == {}
    [mina] = roster.students(INSTRUCTOR)
    assert (mina.id, mina.name, mina.email) == ("007", "Mina Kim", "mina@example.edu")
    assert mina.columns["ID number"] == "007"


def test_a_changed_name_is_taken_and_a_namesake_is_another_student():
    enrol(CANVAS)
    assert list(enrol("학번,이름\nS1,김미나\nS2,김미나\n")) == ["S2"]
    assert [(s.id, s.name) for s in roster.students(INSTRUCTOR)] == [("007", "김미나"), ("S2", "김미나")]


def test_canvas_with_split_names_enrols_only_students():
    head = "LastName,FirstName,ID,SIS User ID,SIS Login ID,Section,Lab 1 (88)\n"
    enrol(
        head
        + ",,,,,,Manual Posting\n    Points Possible,,,,,,10\nKim,Mina,7,S1,mk,A,\nStudent,Test,9,,ab,A,\n"
    )
    assert [(s.id, s.name) for s in roster.students(INSTRUCTOR)] == [("7", "Mina Kim")]
