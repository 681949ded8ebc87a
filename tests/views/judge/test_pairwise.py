from types import SimpleNamespace

import numpy as np
import pytest

from evalcore.core.records import Example, Score, no_progress
from evalcore.views.judge.criteria import load_criterion
from evalcore.views.judge.pairwise import compare_pairs, length_adjusted
from evalcore.views.judge.protocol import Pair


def compare(answers, verdicts):
    def prefer(criterion, pairs, progress):
        assert len(pairs) == len(verdicts)
        return [Score(value=v, reason="timed out" * (v is None), evidence={"reply": v}) for v in verdicts]

    pairs = [Pair(Example(id="1"), *two) for two in answers]
    return compare_pairs(SimpleNamespace(prefer=prefer), load_criterion("pairwise"), pairs, no_progress)


@pytest.mark.parametrize(
    ("verdicts", "value", "flipped"),
    [
        ([1, 0], 1, False),
        ([0, 1], 0, False),
        ([0.5, 0.5], 0.5, False),
        ([1, 1], 0.5, True),
        ([0, 0], 0.5, True),
        ([1, 0.5], 0.5, True),
    ],
)
def test_a_win_needs_both_orders(verdicts, value, flipped):
    (score,) = compare([("a", "b")], verdicts)
    assert (score.value, score.evidence["flipped"]) == (value, flipped)
    assert [order["reply"] for order in score.evidence["orders"]] == verdicts


@pytest.mark.parametrize("verdicts", [[1, None], [None, 0]])
def test_a_failure_in_either_order_is_no_score(verdicts):
    (score,) = compare([("a", "b")], verdicts)
    assert (score.value, score.reason, len(score.evidence["orders"])) == (None, "timed out", 2)


def test_identical_and_empty_answers_cost_no_call():
    answers = [("a", "a\n"), (" ", "b"), ("a", "b"), ("a", ""), ("", "")]
    assert [score.value for score in compare(answers, [0, 1])] == [0.5, 0, 0, 1, 0.5]


def simulate(rate, taste, n, trials=300):
    """A challenger that is longer three times in four, before a judge with a known rate at equal length."""
    random = np.random.default_rng(0)
    for _ in range(trials):
        gaps = random.normal(40, 60, n).round()
        values = 1.0 * (random.random(n) < 1 / (1 + (1 / rate - 1) * np.exp(-taste(gaps))))
        if adjusted := length_adjusted(values.tolist(), gaps.tolist()):
            yield values.mean(), *adjusted


@pytest.mark.parametrize("n", [30, 200])
@pytest.mark.parametrize(
    ("rate", "taste", "misled"),
    [
        (0.7, lambda gaps: 0 * gaps, False),
        (0.5, lambda gaps: gaps / 40, True),
        (0.3, lambda gaps: 2 * np.tanh(gaps / 60), True),
        (0.7, lambda gaps: -gaps / 60, True),
    ],
)
def test_the_rate_at_equal_length_is_recovered(rate, taste, misled, n):
    raw, adjusted, low, high = np.array(list(simulate(rate, taste, n))).T
    assert len(raw) > 250
    assert (abs(raw.mean() - rate) > 0.1) == misled
    assert adjusted.mean() == pytest.approx(rate, abs=0.04)
    assert np.mean((low <= rate) & (rate <= high)) >= 0.92
    assert np.mean(high - low) < 3 / n**0.5


def test_a_judge_of_length_alone_gives_no_lead():
    gaps = list(range(-10, 41))
    _, low, high = length_adjusted([(1 + np.sign(gap)) / 2 for gap in gaps], gaps)
    assert low < 0.5 < high


@pytest.mark.parametrize("gaps", [[0] * 30, list(range(-15, 15)), [*range(-15, 14), 10**6]])
def test_a_clean_sweep_stays_a_win(gaps):
    rate, low, high = length_adjusted([1] * 30, gaps)
    assert 0.5 < low < 0.9 < rate < high <= 1


@pytest.mark.parametrize("gaps", [[], list(range(-9, 10)), list(range(1, 100)), list(range(-100, 4))])
def test_too_few_pairs_or_no_overlap_gives_nothing(gaps):
    assert length_adjusted([gap % 2 for gap in gaps], gaps) is None
