import pytest

from evalcore.classroom.marks import leaderboard, results
from evalcore.classroom.people.roles import INSTRUCTOR
from evalcore.classroom.submissions import triage
from evalcore.core.records import Example
from evalcore.report.views.verdict import view_card
from tests.classroom.scored_class import assign, hand_in, student

RIGHT = [f"answer {n}" for n in range(10)]
HALF = [*RIGHT[:4], "wrong", *[None] * 5]


def everywhere(assignment, receipt, metric):
    """On the instructor's pages, on the student's, and in the gradebook."""
    runs = [results.run_for(who, receipt) for who in (INSTRUCTOR, student("ann"))]
    shown = [row.mean for run in runs for row in run.rows("submission") if row.metric == metric]
    return [*shown, leaderboard.scores(INSTRUCTOR, assignment.id)["ann"][metric]]


@pytest.mark.parametrize("baseline", ["no idea", {}])
def test_a_half_answered_file_has_one_figure(baseline):
    assignment = assign(RIGHT, baseline, {"rules": ["exact_match", "chrf"]}, hidden=["q9"])
    receipt = hand_in(assignment, ann=HALF)["ann"]
    assert everywhere(assignment, receipt, "exact_match") == pytest.approx([0.4] * 3)
    assert everywhere(assignment, receipt, "chrf") == [None] * 3
    run = results.run_for(INSTRUCTOR, receipt)
    assert view_card(run, "submission", "rules").lines[0].figures.endswith("40%")
    said = [finding.message for finding in run.findings if finding.code in ("unanswered", "unscored")]
    assert len(said) == 1 and said[0].startswith("Unanswered questions: 5. Each counts as the worst score.")


def test_triage_does_not_call_work_better_for_the_questions_that_it_left_out():
    assignment = assign(RIGHT * 2, {f"q{n}": RIGHT[n % 10] if n > 7 else "no" for n in range(20)})
    hand_in(assignment, ann=[*RIGHT[:8], *[None] * 12])
    assert triage.table(INSTRUCTOR, assignment.id)[0].glance.verdicts["rules"] == "unclear"


@pytest.mark.parametrize("baseline", [{"q0": "x", "q1": "x", "q2": "x"}, {}])
def test_a_question_that_a_rule_does_not_cover_costs_nothing(baseline):
    references = [["a"], ["b"], []]
    questions = [Example(id=f"q{n}", prompt=f"Question {n}?", references=r) for n, r in enumerate(references)]
    assignment = assign([], baseline, questions=questions)
    receipt = hand_in(assignment, ann=["a", None, None])["ann"]
    assert everywhere(assignment, receipt, "exact_match") == [0.5] * 3
