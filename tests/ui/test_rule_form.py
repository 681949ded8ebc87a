"""Building rules without typing their text form."""

from playwright.sync_api import expect

from evalcore.classroom.assignments import assignments
from evalcore.classroom.people.roles import INSTRUCTOR
from evalcore.core.spec import Spec
from evalcore.engine.run import evaluate
from evalcore.store import runs
from evalcore.ui.forms.rule_fields import KINDS
from evalcore.views.rules.catalogue import CATALOGUE
from evalcore.views.rules.scoring import ALWAYS

ROWS = "".join(
    f"What comes after {n}?,{n + 1},The sum that you ask about comes to {n + 1} in all.,"
    f'"Gist: {n + 1}\nTip: count on"\n'
    for n in range(12)
)


def homework(folder):
    (file := folder / "homework.csv").write_text(f"Question,Gold,Before,After\n{ROWS}")
    return file


def pick(visit, label, option):
    box = visit.page.get_by_role("dialog").get_by_role("combobox", name=label)
    box.click()
    box.fill(option)
    visit.page.get_by_role("option", name=option).first.click()
    return visit.settled()


def press(visit, index, action):
    visit.page.locator(f'[class*="-{index}-{action}"] button:visible').click()
    return visit.settled()


def save(visit):
    visit.click("Save the rule")
    expect(visit.page.get_by_role("dialog")).to_have_count(0)
    return visit.settled()


def labels(run):
    return {metric.name: metric.label for metric in run.metrics if metric.primary}


def test_every_rule_that_can_be_chosen_has_a_form():
    assert set(KINDS) == {entry.name for entry in CATALOGUE} - set(ALWAYS)


def test_untouched_fields_give_back_the_argument_that_they_were_given():
    for entry in CATALOGUE:
        if entry.name in KINDS:
            argument = entry.example.partition(":")[2]
            assert KINDS[entry.name][2](argument) == argument


def test_a_pattern_and_a_word_limit_are_built_tried_renamed_and_removed(visit, tmp_path):
    visit.open("upload_answers").upload("Your answers", homework(tmp_path))
    visit.shows("Rules proposed for your rows").shows("Each reference comes to one number.")
    pick(visit.click("Add a rule"), "Rule", "Pattern").click("Save the rule").says("not complete")
    visit.type("Layout, with ... for any text on a line", "Gist: ...\nTip: ...")
    visit.type("Name on pages and charts", "Two lines").says("Tried on 24 answers: 12 pass, 12 fail.")
    visit.says("✓ Passes").says("✗ Fails").says(r"Two lines = regex:^Gist: .+\nTip: .+$")
    expect(visit.page.get_by_role("dialog").locator("tbody tr")).to_have_count(3)
    save(visit).click("Add a rule")
    pick(visit, "Rule", "Word limit").type("Most words", "6").says("11 words, 5 too many")
    save(visit).click("Compare").shows("Better")
    pattern = r"regex:^Gist: .+\nTip: .+$"
    assert labels(runs.load(runs.listings()[0].id)) == {
        "number": "Right number",
        "answer_only": "Only the answer, in the asked form",
        pattern: "Two lines",
        "max_words:6": "At most 6 words",
    }

    visit.menu("Rules").page.get_by_text("Add or edit rules").click()
    press(visit, 2, "edit").type("Name on pages and charts", "Abandoned").close_dialog()
    press(visit, 2, "edit").says("Two lines = ")
    expect(visit.page.get_by_label("Layout, with")).to_have_value("Gist: ...\nTip: ...")
    save(visit.type("Name on pages and charts", "Gist and Tip"))
    press(visit, 1, "remove").shows("not stored yet")
    expect(visit.main).not_to_contain_text("regex:")
    visit.click("Keep as a new run")
    assert labels(runs.load(runs.listings()[0].id)) == {
        "number": "Right number",
        pattern: "Gist and Tip",
        "max_words:6": "At most 6 words",
    }


def test_renaming_keeps_a_rules_spelling_and_removing_all_brings_back_the_proposed(visit, tmp_path):
    run = evaluate(Spec(answers=[str(homework(tmp_path))], rules=["language:English"]))
    visit.open(f"rules?run={run.id}").page.get_by_text("Add or edit rules").click()
    press(visit, 0, "edit").type("Name on pages and charts", "Ours").says("Ours = language:English")
    press(save(visit), 0, "remove").shows("Rules proposed for your rows").click("Keep as a new run")
    assert list(labels(runs.load(runs.listings()[0].id))) == ["number", "answer_only"]


def test_an_experiment_on_an_uploaded_file_leaves_the_samples_rule_behind(visit, tmp_path):
    (file := tmp_path / "sums.csv").write_text(
        "prompt,reference\n" + "".join(f"{n} + 1?,{n + 1}\n" for n in range(12))
    )
    visit.open("experiments").shows("Right label").upload("Or upload a file", file).shows("Right number")
    expect(visit.main).not_to_contain_text("Right label")
    expect(visit.page.get_by_label("Name of the experiment")).to_have_value("Prompts on sums.csv")
    assert visit.page.get_by_label("Most tokens", exact=True).input_value() != "12"
    visit.click("Add a judge").shows("Right number")


def test_a_student_cannot_have_a_rule_read_a_file_on_the_server(course, tmp_path):
    (schema := tmp_path / "schema.json").write_text("{}")
    student = course.student("s1").open("upload_answers").upload("Your answers", homework(tmp_path))
    student.page.get_by_text("Show as text").click()
    student.type("Rules, one to a line", f"Mine = json_schema:{schema}").shows("cannot name a file")


def test_an_assignments_rule_is_tried_on_its_references_and_keeps_its_name(course, tmp_path):
    (file := tmp_path / "quiz.csv").write_text(
        "prompt,reference\nCapital of Peru?,Lima\nOf Cuba?,It is Havana\n"
    )
    teacher = course.instructor().open("assignments").type("Title", "Quiz").upload("Questions, with", file)
    pick(teacher.click("Add a rule"), "Rule", "Word limit").type("Most words", "2").says("1 pass, 1 fail")
    save(teacher.type("Name on pages and charts", "Brief")).click("Set the assignment").shows("0 scored")
    assert assignments.listing(INSTRUCTOR)[0].spec.rules == ["answer", "answer_only", "Brief = max_words:2"]
    course.student("s2").open("submit").shows("Right answer · Only the answer, in the asked form · Brief")
