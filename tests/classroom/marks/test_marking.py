import csv
import io
import sqlite3
from contextlib import closing

import pytest
from python_calamine import CalamineWorkbook

from evalcore.classroom import backup
from evalcore.classroom.assignments import assignments
from evalcore.classroom.marks import feedback, gradebook, marking
from evalcore.classroom.people import erasure
from evalcore.classroom.people.roles import GUEST, INSTRUCTOR, Actor
from evalcore.classroom.submissions import bulk, submissions, triage
from evalcore.core.errors import Forbidden, InputError
from evalcore.core.records import Example
from evalcore.store.db import MIGRATIONS
from tests.classroom.draining import drain
from tests.classroom.handed_in import answers, lab, unzipped

ADA, CRITERIA = Actor("student", "20231"), {"Method": 6, "Honesty": 4}


def table(content):
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"))))


def test_a_worse_result_can_earn_full_marks_and_what_is_missing_stays_blank():
    assignment = lab(marking=CRITERIA)
    submissions.submit(ADA, assignment, "a.csv", answers(worse=True))
    drain()
    marking.save(INSTRUCTOR, assignment, "20231", {"Method": 6, "Honesty": 4}, "=1+1, 잘했어요\nTwo lines")
    marking.save(INSTRUCTOR, assignment, "20232", {"Method": 0, "Honesty": 0})
    marking.save(INSTRUCTOR, assignment, "20233", {"Method": 2.5, "Honesty": None})
    assert triage.table(INSTRUCTOR, assignment)[0].glance.verdicts["rules"] == "worse"
    rows = table(gradebook.csv(INSTRUCTOR))
    assert [row["Lab"] for row in rows] == ["10", "0", "", ""]
    assert [row["Lab: Method, out of 6"] for row in rows] == ["6", "0", "2.5", ""]
    assert [row["Lab: score exact_match"] for row in rows] == ["0", "", "", ""]
    assert rows[0]["Lab: feedback"] == "'=1+1, 잘했어요\nTwo lines"
    book = CalamineWorkbook.from_filelike(io.BytesIO(gradebook.xlsx(INSTRUCTOR)))
    assert book.sheet_names == ["Marks", "Lab"]
    first = book.get_sheet_by_name("Lab").to_python()[1]
    assert first[:5] == ["20231", "Ada Lovelace", "ada@example.edu", 10, "=1+1, 잘했어요\nTwo lines"]
    assert table(gradebook.canvas_csv(INSTRUCTOR))[1]["ID"] == ""


def test_a_canvas_roster_comes_back_with_its_own_ids():
    head = "Student,ID,SIS User ID,SIS Login ID,Section"
    assignment = lab(f'{head}\n    Points Possible,,,,\n"Lovelace, Ada",1043,007,ada,A\n', marking=CRITERIA)
    marking.save(INSTRUCTOR, assignment, "1043", {"Method": 5.5, "Honesty": 4})
    assert gradebook.canvas_csv(INSTRUCTOR).decode("utf-8-sig").splitlines() == [
        f"{head},Lab",
        "Points Possible,,,,,10",
        '"Lovelace, Ada",1043,007,ada,A,9.5',
    ]


def test_a_student_sees_their_own_mark_only_while_marks_are_released():
    assignment = lab()
    marking.save(INSTRUCTOR, assignment, "20231", {"Points": 80})
    assert marking.mark_of(ADA, assignment, "20231") is None
    marking.release(INSTRUCTOR, assignment)
    assert marking.mark_of(ADA, assignment, "20231").summary == "80 of 100"
    with pytest.raises(Forbidden):
        marking.mark_of(Actor("student", "20232"), assignment, "20231")
    marking.release(INSTRUCTOR, assignment, False)
    assert marking.mark_of(ADA, assignment, "20231") is None


def test_impossible_points_are_refused_and_the_mark_follows_a_reassigned_file():
    assignment = lab()
    receipt = submissions.submit(ADA, assignment, "a.csv", answers()).id
    marking.save(INSTRUCTOR, assignment, "20231", {"Points": 80}, receipt=receipt)
    for points in ({"Points": 101}, {"Points": -1}, {"Points": float("nan")}, {"Style": 1}):
        with pytest.raises(InputError):
            marking.save(INSTRUCTOR, assignment, "20231", points)
    submissions.reassign(INSTRUCTOR, receipt, "20234")
    assert {key: mark.total for key, mark in marking.marks(INSTRUCTOR, assignment).items()} == {"20234": 80}


def test_feedback_holds_the_students_own_mark_and_no_hidden_reference():
    questions = [Example(id=f"q{n}", prompt=f"Say {n}", references=[f"gold-{n}-gold"]) for n in range(2)]
    assignment = lab(questions=questions, hidden=["q1"], baseline={"q0": "no", "q1": "no"})
    submissions.submit(ADA, assignment, "a.csv", b"id,answer\nq0,mine\nq1,mine too")
    drain()
    marking.save(INSTRUCTOR, assignment, "20231", {"Points": 80}, "<script>well done")
    marking.save(INSTRUCTOR, assignment, "20234", {}, "Please see me")
    files = {name: text.decode() for name, text in unzipped(feedback.reports(INSTRUCTOR, assignment)).items()}
    page, report = (files[f"20231-Ada-Lovelace/{name}.html"] for name in ("feedback", "report"))
    assert "80 of 100" in page and "&lt;script&gt;well done" in page and "see me" not in page
    assert "gold-0-gold" in report and "gold-1-gold" not in page + report
    assert len(files) == 3 and "see me" in files["20234-이서연/feedback.html"]


@pytest.mark.parametrize("actor", [ADA, GUEST])
def test_all_of_this_is_the_instructors(actor, tmp_path):
    assignment = lab()
    receipt = submissions.submit(ADA, assignment, "a.csv", answers()).id
    for function, *arguments in [
        (bulk.drop, assignment, []),
        (triage.table, assignment),
        (submissions.reassign, receipt, "20232"),
        (triage.columns, receipt),
        (triage.set_mapping, receipt, []),
        (marking.people,),
        (marking.save, assignment, "20231", {"Points": 100}),
        (marking.marks, assignment),
        (marking.release, assignment),
        (gradebook.csv,),
        (gradebook.xlsx,),
        (gradebook.canvas_csv,),
        (feedback.reports, assignment),
        (backup.as_bytes,),
        (backup.restore, tmp_path, "a.zip"),
        (backup.discard, "before-1.zip"),
        (erasure.erase, "20231"),
    ]:
        with pytest.raises(Forbidden):
            function(actor, *arguments)


@pytest.mark.parametrize(
    ("people", "expected"),
    [
        ("Identifier,Full name,Email address\nParticipant 7,Ada,a@example.edu\n", ""),
        ("Identifier,Full name,ID number\nParticipant 7,Ada,007\n", "007"),
        ("First name,Last name,ID number,Email address\nAda,L,,a@example.edu\n", ""),
        ("Identifier,Name\nS007,Ada\n", "S007"),
    ],
)
def test_only_a_real_id_is_exported_as_one(people, expected):
    lab(people)
    assert table(gradebook.csv(INSTRUCTOR))[0]["ID number"] == expected
    assert table(gradebook.canvas_csv(INSTRUCTOR))[1]["SIS User ID"] == expected


def edit_criteria(assignment, criteria):
    old = assignments.get(INSTRUCTOR, assignment)
    assignments.update(INSTRUCTOR, old.model_copy(update={"marking": criteria}))
    return marking.marks(INSTRUCTOR, assignment)["20231"]


@pytest.mark.parametrize(
    ("criteria", "points"),
    [
        ({"방법": 6, "Honesty": 4}, {"방법": 5, "Honesty": 3}),
        ({"방법": 6, "정직": 4}, {"방법": 5, "정직": 3}),
        ({"Honest account": 4, "Methods": 6}, {"Methods": 5, "Honest account": 3}),
        ({"Methods used": 8, "Honesty": 4}, {"Methods used": 5, "Honesty": 3}),
        ({"Style": 2, "방법": 6, "Honesty": 4}, {"방법": 5, "Honesty": 3}),
        ({"Honesty": 4, "Speed": 6}, {"Honesty": 3}),
    ],
)
def test_points_follow_a_renamed_criterion_and_never_a_new_one(criteria, points):
    assignment = lab(marking=CRITERIA)
    marking.save(INSTRUCTOR, assignment, "20231", {"Method": 5, "Honesty": 3})
    assert edit_criteria(assignment, criteria).points == points
    assert table(gradebook.csv(INSTRUCTOR))[0]["Lab"] == ("8" if points.keys() == criteria.keys() else "")
    assert edit_criteria(assignment, CRITERIA).total == 8


def test_the_default_criterion_can_be_named_and_none_lowered_under_a_mark():
    assignment = lab()
    marking.save(INSTRUCTOR, assignment, "20231", {"Points": 80})
    assert edit_criteria(assignment, {"총점": 100}).total == 80
    with pytest.raises(InputError, match="80 points for 총점, so it cannot be out of 10"):
        edit_criteria(assignment, {"총점": 10})
    assert marking.marks(INSTRUCTOR, assignment)["20231"].summary == "80 of 100"


def totals():
    return {row["ID number"]: row["Lab"] for row in table(gradebook.csv(INSTRUCTOR)) if row["Lab"]}


def marked(assignment, student, points):
    receipt = submissions.submit(Actor("student", student), assignment, "a.csv", answers(student)).id
    marking.save(INSTRUCTOR, assignment, student, {"Points": points})
    return receipt


def test_a_mark_goes_with_its_removed_submission_and_cannot_be_given_to_it_again():
    assignment = lab()
    receipt = marked(assignment, "20231", 80)
    submissions.remove(INSTRUCTOR, submissions.submit(ADA, assignment, "b.csv", answers("b")).id)
    assert totals() == {"20231": "80"}
    submissions.remove(INSTRUCTOR, receipt)
    with pytest.raises(InputError, match="was removed"):
        marking.save(INSTRUCTOR, assignment, "20231", {"Points": 80}, receipt=receipt)
    assert totals() == {}


def test_two_marked_files_can_change_places_and_neither_mark_is_lost():
    assignment = lab()
    first, second = marked(assignment, "20231", 80), marked(assignment, "20232", 60)
    submissions.reassign(INSTRUCTOR, first, "20232")
    assert totals() == {"20232": "60"}
    submissions.reassign(INSTRUCTOR, second, "20231")
    assert totals() == {"20231": "60", "20232": "80"}


def test_a_student_with_no_work_has_a_row_and_a_zero_that_yields_to_marked_work():
    assignment = lab()
    receipt = marked(assignment, "20232", 60)
    marking.save(INSTRUCTOR, assignment, "20231", {"Points": 0})
    rows = triage.table(INSTRUCTOR, assignment)
    assert [row.student for row in rows] == ["20232", "20231", "20233", "20234"]
    assert (rows[1].submission, rows[1].mark.total) == (None, 0)
    assert totals() == {"20231": "0", "20232": "60"}
    submissions.reassign(INSTRUCTOR, receipt, "20231")
    assert totals() == {"20231": "60"}


@pytest.mark.parametrize("name", ["20231.csv", "unknown.csv"])
def test_a_dropped_file_uses_no_attempt_and_replaces_no_score_until_it_is_chosen(name):
    def score():
        drain()
        return table(gradebook.csv(INSTRUCTOR))[0]["Lab: score exact_match"]

    assignment = lab(attempts=2)
    own = submissions.submit(ADA, assignment, "a.csv", answers())
    [outcome] = bulk.drop(INSTRUCTOR, assignment, [(name, answers(worse=True))])
    assert outcome.kind == ("aside" if outcome.student else "unmatched")
    submissions.reassign(INSTRUCTOR, outcome.receipt, "20231")
    assert score() == "1" and triage.table(INSTRUCTOR, assignment)[0].submission.id == own.id
    with pytest.raises(Forbidden):
        submissions.choose(ADA, own.id)
    submissions.choose(INSTRUCTOR, outcome.receipt)
    assert score() == "0"
    assert submissions.submit(ADA, assignment, "a.csv", answers("again")).attempt == 2
    assert score() == "1"


def test_a_dropped_essay_is_added_to_the_students_own_commentary_once():
    assignment = lab()
    own = submissions.submit(ADA, assignment, "a.csv", answers(), "Typed.")
    for _ in range(2):
        bulk.drop(INSTRUCTOR, assignment, [("20231.csv", answers()), ("20231.md", b"Dropped.")])
    assert submissions.get(ADA, own.id).commentary == "Typed.\n\nDropped."


def test_a_mark_from_the_first_schema_opens_and_can_be_reached(evalcore_home):
    evalcore_home.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(evalcore_home / "evalcore.db")) as db:
        mark = """INSERT INTO marks VALUES (1, '20231', 'removed', '{"Points": 80}', 'Good')"""
        db.executescript(f"{MIGRATIONS[0]}; {mark}; PRAGMA user_version = 1")
    row = triage.table(INSTRUCTOR, lab())[0]
    assert (row.student, row.submission, row.mark.total, row.mark.comment) == ("20231", None, 80, "Good")
