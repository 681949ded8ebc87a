import pytest

from evalcore.classroom.marks import marking
from evalcore.classroom.people import roster
from evalcore.classroom.people.roles import INSTRUCTOR, Actor
from evalcore.classroom.submissions import bulk, submissions
from evalcore.classroom.submissions.triage import table
from tests.classroom.handed_in import answers, lab, unzipped, zipped
from tests.ui.conftest import patiently


def pick(visit, label, text):
    """`Visit.choose` ends with Escape, which clears a box that may be empty."""

    def steps():
        visit.page.get_by_role("combobox", name=label).click()
        visit.page.get_by_role("option", name=text).click(timeout=5000)

    patiently(steps)
    return visit.settled()


def test_a_zip_is_dropped_mapped_marked_exported_deleted_and_restored(course, tmp_path):
    assignment = lab(marking={"Method": 6, "Honesty": 4})
    files = {
        "Ada Lovelace_11_assignsubmission_file_/answers.csv": answers(worse=True),
        "Ada Lovelace_11_assignsubmission_file_/why.md": "It got **worse**, at $5 a run.",
        "김민수_12_assignsubmission_file_/answers.csv": answers("b", "alpha,beta,gamma,delta"),
        "이서연_14_assignsubmission_file_/answers.pdf": "%PDF",
    }
    (file := tmp_path / "moodle.zip").write_bytes(zipped(files))
    visit = course.instructor().open("marking").upload("A zip, or loose files", file).click("Take them in")
    visit.shows("4 files: 1 cannot be read, 1 student unknown, 1 taken, 1 commentary")
    visit.click("Triage").shows("1 needs mapping")
    visit.page.get_by_role("radio", name="Mark", exact=True).click()
    visit.shows("Whose is 김민수").settled()
    pick(visit, "likeliest first", "20233").click("It is theirs").shows("Method")
    for column, role in [
        ("alpha", "conversation"),
        ("beta", "Right"),
        ("gamma", "model's"),
        ("delta", "model's"),
    ]:
        visit.choose(column, role)
    visit.click("Use for every file").shows("Mapped.")
    visit.click("Previous").shows("It got **worse**, at $5 a run.")
    for _ in range(600):
        if all(row.glance for row in table(INSTRUCTOR, assignment) if row.submission):
            break
        visit.page.wait_for_timeout(200)
    visit.click("Next").click("Previous")
    visit.shows("Worse").type("Method, out of 6", "7").type("Honesty, out of 4", "4")
    visit.type("Comment", "An honest account.").click("Save and go on").shows("give from 0 to 6")
    visit.type("Method, out of 6", "6").click("Save and go on").shows("Saved for Ada Lovelace.")
    assert {key: mark.total for key, mark in marking.marks(INSTRUCTOR, assignment).items()} == {"20231": 10}

    ada = course.student("20231").open("submit").shows("Lab")
    assert "honest account" not in ada.main.inner_text()
    visit.page.get_by_text("Students see their marks").click()
    visit.settled()
    ada.menu("Submit").shows("10 of 10").shows("An honest account.").page.close()

    assert b"20231,Ada Lovelace,ada@example.edu,10," in visit.menu("Course").download("also for Moodle")
    (saved := tmp_path / "course.zip").write_bytes(visit.download("Download a backup"))
    assert "evalcore.db" in unzipped(saved.read_bytes())
    pick(visit, "Student", "Ada").click("Delete their data").click("Delete for good").shows("is deleted")
    assert roster.find("20231") is None
    visit.page.get_by_text("Restore a backup", exact=True).click()
    visit.upload("It replaces this course", saved).click("Replace the course").shows("Restored 4 students")
    assert marking.marks(INSTRUCTOR, assignment)["20231"].total == 10


@pytest.mark.slow
def test_a_zero_a_renamed_criterion_and_a_file_that_is_made_to_count(course):
    assignment = lab(title="Lab 2", marking={"Method": 6}, attempts=2)
    submissions.submit(Actor("student", "20231"), assignment, "own.csv", answers())
    [added] = bulk.drop(INSTRUCTOR, assignment, [("20231.csv", answers(worse=True))])
    visit = course.instructor().open(f"marking?assignment={assignment}&part=mark")
    visit.click("Next").shows("They have handed in nothing")
    visit.type("Method, out of 6", "0").click("Save and go on").shows("Saved for 김민수 (20232).")
    visit.menu("Assignments").choose("Assignment", "Lab 2")
    visit.type("Your own marking criteria, one to a line", "방법: 6").click("Save")
    assert marking.marks(INSTRUCTOR, assignment)["20232"].points == {"방법": 0}

    ada = course.student("20231").open("submit").shows("1 of 2 used").shows("Added by your instructor")
    ada.shows("own.csv. Scored, and this is the one that counts").shows("20231.csv. Scored.")
    visit.open(f"marking?assignment={assignment}&part=mark&receipt={added.receipt}")
    visit.click("Count this one instead")
    ada.open("submit").shows("20231.csv. Scored, and this is the one that counts")
    visit.page.get_by_text("It is somebody else's").click()
    visit.click("Remove it").click("for good").shows("Better")
    assert [one.file_name for one in submissions.listing(INSTRUCTOR, assignment)] == ["own.csv"]
