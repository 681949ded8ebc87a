import math
import random

import pytest

from evalcore.classroom.assignments import assignments
from evalcore.classroom.marks import figures, flags, leaderboard, results, score_cache
from evalcore.classroom.people import roster
from evalcore.classroom.people.roles import GUEST, INSTRUCTOR
from evalcore.classroom.submissions import submissions
from evalcore.core.errors import Forbidden, InputError
from evalcore.core.records import Metric, Score
from evalcore.views.loss.measure import LOSS
from tests.classroom.draining import drain
from tests.classroom.scored_class import assign, hand_in, student

RIGHT = [f"answer {n}" for n in range(30)]


def knowing(count, rest="wrong"):
    return RIGHT[:count] + [rest] * (30 - count)


def by_student(assignment, metric=None):
    return {e.student: e for e in leaderboard.board(INSTRUCTOR, assignment.id, metric).entries}


def test_the_board_ranks_with_intervals_and_marks_who_is_level_with_the_leader(monkeypatch):
    assignment = assign(RIGHT)
    hand_in(assignment, ann=knowing(27), bob=knowing(25), cy=knowing(25), dee=knowing(10))
    board = by_student(assignment)
    assert [(board[k].rank, board[k].with_leader) for k in ("ann", "bob", "cy", "dee")] == [
        (1, True),
        (2, True),
        (2, True),
        (4, False),
    ]
    # Wilson's interval for 27 of 30.
    assert (board["ann"].low, board["ann"].high) == pytest.approx((0.7438, 0.9654), abs=1e-4)
    assert leaderboard.scores(INSTRUCTOR, assignment.id)["dee"] == {"exact_match": pytest.approx(1 / 3)}

    monkeypatch.setattr(score_cache.runs, "load", lambda _: pytest.fail("a run was read twice"))
    seen = leaderboard.board(student("dee"), assignment.id)
    assert [entry.own for entry in seen.entries] == [False, False, False, True]
    assert {e.name for e in seen.entries} == {s.pseudonym for s in roster.students(INSTRUCTOR)}
    assert {e.student for e in seen.entries} == {""}
    assignments.update(INSTRUCTOR, assignment.model_copy(update={"show_names": True}))
    assert leaderboard.board(student("dee"), assignment.id).entries[0].name == "Name of ann"
    with pytest.raises(InputError, match="choose exact_match"):
        leaderboard.board(INSTRUCTOR, assignment.id, "blended")


def test_leaving_hard_questions_out_raises_no_figure():
    assignment = assign(RIGHT, spec={"rules": ["exact_match", "chrf"]})
    hand_in(assignment, ann=knowing(20), bob=knowing(10, None))
    board = by_student(assignment, "exact_match")
    assert (board["bob"].rank, board["bob"].value) == (2, pytest.approx(1 / 3))
    assert board["bob"].note == "20 unanswered, counted as the worst score"
    assert [entry.rank for entry in by_student(assignment, "chrf").values()] == [1, None]


def test_the_blend_is_the_weighted_mean_and_of_one_measure_is_that_measure():
    weights = {"exact_match": 3, "chrf": 1}
    assignment = assign(RIGHT, spec={"rules": list(weights)}, weights=weights)
    hand_in(assignment, ann=knowing(27), bob=knowing(26), cy=knowing(5))
    board, found = by_student(assignment), leaderboard.scores(INSTRUCTOR, assignment.id)
    for key, own in found.items():
        assert own["blended"] == pytest.approx(0.75 * own["exact_match"] + 0.25 * own["chrf"])
        assert board[key].low < own["blended"] == board[key].value < board[key].high
    assert [entry.with_leader for entry in board.values()] == [True, True, False]
    scored = tuple(score_cache.of_class(assignment.id).values())
    alone = figures.results(scored, figures.BLENDED, (("exact_match", 2),))[0].scores
    assert [alone[f"q{n}"].value for n in range(30)] == pytest.approx([1] * 27 + [0] * 3)


def test_a_weighted_rule_is_scored_although_the_assignment_names_no_rules():
    assignment = assign(RIGHT, spec={}, weights={"exact_match": 1})
    hand_in(assignment, ann=knowing(27))
    assert leaderboard.scores(INSTRUCTOR, assignment.id)["ann"]["exact_match"] == pytest.approx(0.9)


def sheet(metric, values):
    scores = {str(n): Score(value=value) for n, value in enumerate(values) if value is not None}
    return score_cache.Sheet(
        {metric.name: metric}, {metric.name: scores}, {metric.name: set(scores)}, {}, {}, set()
    )


def test_a_judges_failure_is_left_out_and_many_leave_no_figure():
    metric = Metric(name="judged", view="judge", direction="higher", bounds=(0, 1))
    scored = tuple(sheet(metric, [0.8] * n + [None] * (20 - n)) for n in (20, 19, 10))
    _, nearly, half = figures.results(scored, metric, ())
    assert nearly.value == pytest.approx(0.8) and nearly.note.startswith("1 could not be scored")
    assert (half.value, half.note) == (None, "10 of 20 could not be scored")


def test_lower_loss_ranks_and_blends_higher():
    scored = (sheet(LOSS, [2, 2, 2]), sheet(LOSS, [1, 1, 1]))
    assert [entry.rank for entry in leaderboard._ranked(scored, LOSS, ())] == [2, 1]
    blends = figures.results(scored, figures.BLENDED, (("loss", 1),))
    assert [result.value for result in blends] == pytest.approx([math.exp(-2), math.exp(-1)])


def test_self_reported_figures_never_rank_and_an_open_assignment_has_no_board():
    content = b"id,prompt,answer,accuracy\nq0,Question 0?,wrong,1\nq1,Question 1?,b,1\n"
    fixed, free = assign(["a", "b"]), assign([], spec={"rules": ["max_words:3"]})
    hand_in(fixed, ann=["a", "b"])
    receipts = [submissions.submit(student("ann"), a.id, "own.csv", content).id for a in (fixed, free)]
    drain()
    assert any(metric.self_reported for metric in results.run_for(INSTRUCTOR, receipts[0]).metrics)
    assert leaderboard.scores(INSTRUCTOR, fixed.id) == {"ann": {"exact_match": 0.5}}
    assert leaderboard.scores(INSTRUCTOR, free.id) == {"ann": {"max_words:3": 1}}
    with pytest.raises(InputError, match="no leaderboard"):
        leaderboard.board(student("ann"), free.id)


def test_the_instructor_sees_who_is_missing_and_what_was_hard():
    hand_in(assign(["a"]), dee=["a"])
    assignment = assign(["a", "b", "c"])
    hand_in(assignment, ann=["a", "x", "y"], bob=["a", "b", "y"], cy=["a", "b", None])
    assert [(s.id, why) for s, why in results.missing(INSTRUCTOR, assignment.id)] == [
        ("dee", "Nothing submitted")
    ]
    metric = leaderboard.board(INSTRUCTOR, assignment.id).metric
    failed = results.most_failed(INSTRUCTOR, assignment.id, metric)
    assert [(f.question.id, f.failed, f.of, f.unanswered, f.usual, f.times) for f in failed] == [
        ("q2", 3, 3, 1, "y", 2),
        ("q1", 1, 3, 0, "x", 1),
    ]
    for refused in (
        lambda: results.missing(student("ann"), assignment.id),
        lambda: results.most_failed(student("ann"), assignment.id, metric),
        lambda: flags.flags(student("ann"), assignment.id),
        lambda: leaderboard.scores(student("ann"), assignment.id),
        lambda: leaderboard.board(GUEST, assignment.id),
    ):
        with pytest.raises(Forbidden):
            refused()


def prose(seed):
    chance = random.Random(seed)
    return [" ".join("".join(chance.choices("abcdefghij", k=6)) for _ in range(10)) for _ in range(5)]


def test_copies_are_flagged_with_their_evidence_and_innocent_likeness_is_not():
    references, baseline = prose("references"), prose("baseline")
    assignment = assign(references, {f"q{n}": text for n, text in enumerate(baseline)})
    hand_in(
        assignment,
        ann=prose(1),
        bob=[f"So, {text.upper()}!" for text in prose(1)[:4]] + prose(2)[4:],
        cy=references,
        twice=references[:2] + prose(3)[2:],
        **dict.fromkeys(["base1", "base2"], baseline),
        **dict.fromkeys(["short1", "short2"], ("positive",) * 5),
        **dict.fromkeys(["many1", "many2", "many3", "many4"], prose("common")),
    )
    copied, pair = flags.flags(INSTRUCTOR, assignment.id)
    assert (copied.kind, copied.student, [m.other for m in copied.matches]) == (
        "references",
        "cy",
        references,
    )
    assert (pair.student, pair.other, len(pair.matches), pair.matches[0].same) == ("ann", "bob", 4, False)
    assert leaderboard.scores(INSTRUCTOR, assignment.id)["cy"]["exact_match"] == 1
