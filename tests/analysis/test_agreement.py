import pytest

from evalcore.analysis.agreement import agreement, is_label, kappa, longer_won, rank_correlation, spot_checked
from evalcore.analysis.human import Vote, concord
from evalcore.core.records import Metric, Rating
from evalcore.inputs.columns import reported
from tests.views.judge.judged import GRADED, PREFERRED, judged_run

BINARY = reported.metric("human_correct", [0, 1])
SCALE = reported.metric("human_score", [1, 5])


def test_kappa_on_a_table_worked_by_hand():
    # 35 of 50 agree, and chance gives 25.
    first, second = zip(*[(1, 1)] * 20, *[(1, 0)] * 5, *[(0, 1)] * 10, *[(0, 0)] * 15, strict=True)
    assert kappa(first, second) == pytest.approx(0.4)
    assert kappa([1, 1, 1, 1], [1, 1, 1, 0]) == 0
    assert kappa([1, 1], [1, 1]) is None


def test_rank_correlation_needs_an_order():
    assert rank_correlation([1, 2, 3, 4], [1, 30, 20, 900]) == pytest.approx(0.8)
    assert rank_correlation([1, 2, 3], [5, 5, 5]) is None
    assert rank_correlation([1, 2], [1, 2]) is None


def test_only_plain_labels_count_as_peoples():
    named = ["human_score", "human", "rating", "teacher_grade", "bleu", "gpt4_score", "human_formality"]
    assert [name for name in named if is_label(reported.metric(name, []))] == named[:4]
    assert is_label(reported.PREFERENCE)
    assert is_label(Metric(name="human:clarity", view="judge", direction="higher"))
    assert not is_label(Metric(name="humanlike", view="judge", direction="higher"))


def test_pass_fail_labels_are_matched_with_passes_and_failures_are_left_out():
    run = judged_run({GRADED: ([0.9, 0.6, 0.1], [0.2, 1.0, None]), BINARY: ([1, 0, 0], [0, 0, 1])})
    found = agreement(run, GRADED, BINARY)
    assert (found.on, found.n, found.agreed, found.left_out) == ("passes", 5, 3, 1)
    assert found.kappa == pytest.approx(2 / 7)
    assert found.disagreements == [("1", "tuned"), ("1", "base")]


def test_a_label_that_counts_errors_is_turned_round():
    errors = reported.metric("human_error", [0, 1])
    found = agreement(judged_run({GRADED: ([1, 0], [0, 1]), errors: ([0, 1], [1, 0])}), GRADED, errors)
    assert (found.agreed, found.kappa, found.correlation) == (4, 1, pytest.approx(1))


def test_a_scale_without_a_pass_mark_is_matched_on_which_answer_is_better():
    run = judged_run({GRADED: ([0.1, 0.9, 0.5], [0.9, 0.1, 0.55]), SCALE: ([1, 2, 3], [5, 4, 3])})
    found = agreement(run, GRADED, SCALE)
    assert (found.on, found.n, found.agreed, found.disagreements) == ("sides", 3, 2, [("1", "tuned")])


def test_one_system_on_a_scale_has_a_correlation_and_no_kappa():
    found = agreement(judged_run({GRADED: ([0.1, 0.5, 0.9],), SCALE: ([5, 3, 1],)}), GRADED, SCALE)
    assert (found.kappa, found.correlation) == (None, pytest.approx(-1))
    assert found.disagreements == [("0", "base"), ("2", "base")]


def test_votes_are_matched_with_wins_and_a_reversal_is_read_first():
    run = judged_run({PREFERRED: ([], [1, 0.5, 1, 0]), reported.PREFERENCE: ([], [1, 1, 0, 0])})
    found = agreement(run, PREFERRED, reported.PREFERENCE)
    assert (found.agreed, found.disagreements) == (2, [("2", "tuned"), ("1", "tuned")])


def test_spot_checks_of_passes_alone_give_no_kappa():
    def checked(*values):
        place = {"kind": "check", "metric": GRADED.name, "system": "base"}
        ratings = [Rating(example=str(n), value=value, **place) for n, value in enumerate(values)]
        return spot_checked(judged_run({GRADED: ([1, 1, 0, 0],)}, ratings=ratings), GRADED)

    assert (checked(1, 0).agreed, checked(1, 0).kappa) == (1, None)
    assert (checked(1, 0, 1, 1).kappa, checked(1, 0, 1, 1).disagreements) == (0.5, [("1", "base")])


def test_taste_for_length_skips_ties():
    # The tuned answer is the longer on even rows.
    assert longer_won(judged_run({PREFERRED: ([], [1, 0, 0, 0.5, None])}), PREFERRED) == (2, 3)


def test_alpha_on_krippendorffs_published_example():
    # "Computing Krippendorff's Alpha-Reliability" (2011): four observers by twelve units, as ordinal data.
    observers = ["123321412...", "1233224125.3", ".3332342251.", "12332441251."]
    votes = [
        Vote(str(unit), "tuned", str(observer), int(value))
        for observer, values in enumerate(observers)
        for unit, value in enumerate(values)
        if value != "."
    ]
    found = concord(votes)
    assert (found.items, round(found.alpha, 3)) == (11, 0.815)
