import unicodedata

import pytest

from evalcore.classroom.marks import marking
from evalcore.classroom.people.roles import INSTRUCTOR
from evalcore.classroom.records import Student
from evalcore.classroom.submissions import bulk, bulk_files, submissions, triage
from evalcore.classroom.submissions.bulk_names import Matcher, senders
from evalcore.core.errors import InputError
from evalcore.store import runs
from tests.classroom.draining import drain
from tests.classroom.handed_in import answers, lab, zipped

ODD = "alpha,beta,gamma,delta"
MAP = ["prompt=alpha", "reference=beta", "answer=gamma", "answer=delta"]


def drop(assignment, files, encoding=None):
    outcomes = bulk.drop(INSTRUCTOR, assignment, [("class.zip", zipped(files, encoding))])
    return {one.path.removeprefix("class.zip/"): (one.kind, one.student) for one in outcomes}


def test_every_file_of_a_moodle_zip_is_accounted_for_and_a_second_drop_doubles_nothing():
    assignment, ada, lee = lab(), "Ada Lovelace_11_assignsubmission_", "이서연_14_assignsubmission_file_"
    word = zipped({"word/document.xml": "<w:p><w:t>과적합</w:t><w:t> &amp; more</w:t></w:p>"})
    inner = {"lab/out.csv": answers("c"), "lab/train.csv": b"prompt,response\na,b", "lab/why.docx": word}
    files = {
        f"{ada}file_/answers.csv": answers("a"),
        f"{ada}file_/slides.pdf": b"%PDF",
        f"{ada}onlinetext_/onlinetext.html": "<head><title>x</title></head><p>It got <b>worse</b>.</p>",
        "김민수_12_assignsubmission_file_/answers.csv": answers("b"),
        "김민수_13_assignsubmission_file_/answers.csv": answers("b"),
        f"{lee}/work.zip": zipped(inner),
        "Bo Chen_15_assignsubmission_file_/work.zip": b"PK\x03\x04 cut short",
        "Cy Diaz_16_assignsubmission_file_/answers.xlsx": b"",
        "__MACOSX/._answers.csv": b"\0",
    }
    assert drop(assignment, files) == {
        f"{ada}file_/answers.csv": ("taken", "20231"),
        f"{ada}file_/slides.pdf": ("left_out", "20231"),
        f"{ada}onlinetext_/onlinetext.html": ("commentary", "20231"),
        "김민수_12_assignsubmission_file_/answers.csv": ("unmatched", ""),
        "김민수_13_assignsubmission_file_/answers.csv": ("unmatched", ""),
        f"{lee}/work.zip/lab/out.csv": ("taken", "20234"),
        f"{lee}/work.zip/lab/train.csv": ("left_out", "20234"),
        f"{lee}/work.zip/lab/why.docx": ("commentary", "20234"),
        "Bo Chen_15_assignsubmission_file_/work.zip": ("unreadable", ""),
        "Cy Diaz_16_assignsubmission_file_/answers.xlsx": ("unreadable", ""),
        "__MACOSX/._answers.csv": ("left_out", ""),
    }
    first = submissions.listing(INSTRUCTOR, assignment)
    assert [one.commentary for one in first if one.student] == ["It got worse.", "과적합 & more"]
    assert submissions.path(INSTRUCTOR, first[0].id).read_bytes() == answers("a")
    submissions.reassign(INSTRUCTOR, first[1].id, "20232")
    assert {kind for kind, _ in drop(assignment, files).values()}.isdisjoint({"taken", "unmatched"})
    assert [one.id for one in submissions.listing(INSTRUCTOR, assignment)] == [one.id for one in first]


@pytest.mark.parametrize(
    ("name", "encoding", "form"),
    [
        ("이서연", "cp949", "NFC"),
        ("이서연", "utf-8", "NFD"),
        ("이서연", None, "NFD"),
        ("Müller", "cp850", "NFC"),
    ],
)
def test_names_survive_windows_and_macos_with_no_roster(name, encoding, form):
    assignment, typed = lab(students=""), unicodedata.normalize(form, name)
    files = {
        f"lab\\{typed}_answers.csv": answers(),
        f"lab\\{typed} notes.txt": "Fine",
        "lab\\Bo.csv": answers(),
    }
    assert {*drop(assignment, files, encoding).values()} == {
        ("taken", name),
        ("commentary", name),
        ("taken", "Bo"),
    }
    assert [student.id for student in marking.people(INSTRUCTOR)] == ["Bo", name]


def test_namesakes_stay_apart_with_no_roster():
    files = {f"kimminsu_{n}_9000{n}_answers.csv": answers() for n in (101, 102)}
    assert [who for _, who in drop(lab(students=""), files).values()] == ["kimminsu (101)", "kimminsu (102)"]


@pytest.mark.parametrize(
    ("path", "student"),
    [
        ("lovelaceada_LATE_1043_88213_answers.csv", "20231"),
        ("lovelaceada_1043_text.html", "20231"),
        ("marriedname_555_88213_answers.csv", "7"),
        ("Ada Lovelace_4821_assignsubmission_file_answers.csv", "20231"),
        ("Ada Lovelace Byron_4821_assignsubmission_file_/answers.csv", ""),
        ("김민수_9_assignsubmission_file/20233.csv", "20233"),
        ("lab2_LOVELACE-ada (1).csv", "20231"),
        ("20232김민수.csv", "20232"),
        ("김민수.csv", ""),
        ("20231_김민수.csv", ""),
        ("202319.csv", ""),
        ("Ada Lovelace and Jose Diaz.csv", ""),
        ("jose_diaz/answers.csv", "7"),
        ("week 7 essay.csv", ""),
        ("ada lovelase.csv", ""),
    ],
)
def test_only_a_name_that_points_to_one_student_is_matched(path, student):
    people = [("20231", "Ada Lovelace"), ("20232", "김민수"), ("20233", "김민수")]
    students = [Student(id=key, name=name) for key, name in people]
    students.append(Student(id="7", name="Díaz, José", columns={"ID": "555", "SIS Login ID": "jd"}))
    matcher, parts = Matcher(students), tuple(path.split("/"))
    assert matcher.match(senders([parts, ("other.csv",)])[0], parts[-1:]) == student
    assert matcher.likely("ada lovelase.csv")[0].id == "20231"


def test_a_zip_cannot_write_outside_or_unpack_without_end(evalcore_home, monkeypatch):
    assignment, deep = lab(), answers()
    for _ in range(4):
        deep = zipped({"in.zip": deep})
    found = drop(assignment, {"../../20231.csv": answers(), "20234.zip": deep})
    assert sorted(found.values()) == [("taken", "20231"), ("unreadable", "20234")]
    assert [file.parent.parent for file in evalcore_home.parent.rglob("20231.csv")].count(
        evalcore_home / "submissions"
    ) == 1
    [large] = bulk_files.Unpacker(1, False, []).unpack([("a.zip", zipped({"a.csv": bytes(2_000_000)}))])
    with pytest.raises(InputError, match="more than 1 MB"):
        large.read()
    monkeypatch.setattr(bulk_files, "MOST_FILES", 2)
    with pytest.raises(InputError, match="more than 2 files"):
        drop(assignment, {"a.csv": "", "b.csv": ""})


def test_a_zipped_adapter_stays_whole_for_fixed_questions():
    adapter = zipped({"out/adapter_config.json": "{}", "out/checkpoint-5/adapter_config.json": "{}"})
    given = [("class.zip", zipped({"ada.zip": adapter})), ("bo.zip", adapter)]
    assert [f.path for f in bulk_files.Unpacker(1, True, []).unpack(given)] == ["class.zip/ada.zip", "bo.zip"]


def test_a_mapping_serves_every_file_with_those_headers_now_and_later(monkeypatch):
    assignment = lab()
    files = {"20231.csv": answers("a", ODD), "20232.csv": answers("b", ODD.upper(), worse=True)}
    found = drop(assignment, files | {"20233.csv": answers("c", "one,two,three,four")})
    assert {kind for kind, _ in found.values()} == {"needs_mapping"}
    receipt = triage.table(INSTRUCTOR, assignment)[0].submission.id
    with pytest.raises(InputError):
        triage.set_mapping(INSTRUCTOR, receipt, ["prompt=nothing"])
    assert triage.set_mapping(INSTRUCTOR, receipt, MAP) == 1
    assert drop(assignment, {"20234.csv": answers("d", ODD)}) == {"20234.csv": ("taken", "20234")}
    drain()
    rows = triage.table(INSTRUCTOR, assignment)
    seen = [(row.glance.rows, row.glance.verdicts["rules"]) if row.glance else None for row in rows]
    assert seen == [(8, "better"), (8, "worse"), None, (8, "better")]
    monkeypatch.delattr(runs, "load")
    assert triage.table(INSTRUCTOR, assignment) == rows


WORKSHEET = "Identifier,Full name\nParticipant 7,Ada Lovelace\nParticipant 8,김민수\nParticipant 9,김민수\n"


def test_a_groups_number_is_not_a_participants():
    folders = ["Team B_7", "3조_8", "김민수_9", "Participant_8", "Team B-Ada Lovelace_7"]
    files = {f"{name}_assignsubmission_file/answers.csv": answers(name) for name in folders}
    found = drop(lab(WORKSHEET), files)
    assert [found[name][1] for name in files] == ["", "", "Participant 9", "Participant 8", "Participant 7"]


def test_names_with_vowel_signs_are_read_whole():
    people = (
        'Student,ID,SIS Login ID,Section\n"शर्मा, राम",101,a,A\n"शर्मा, रमा",102,b,A\n"ใจดี, สมศักดิ์",103,c,A\n'
    )
    files = ["शर्माराम_101_88213_answers.csv", "ใจดีสมศักดิ์_LATE_103_88214_answers.csv", "रमा शर्मा.csv"]
    found = drop(lab(people), {name: answers(name) for name in files})
    assert [found[name] for name in files] == [("taken", "101"), ("taken", "103"), ("taken", "102")]
    assert {one.file_name for one in submissions.listing(INSTRUCTOR)} == set(files)
