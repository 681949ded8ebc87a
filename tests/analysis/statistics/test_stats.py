import math

import numpy as np
import pytest
from scipy import stats as scipy_stats

from evalcore.analysis.statistics import stats
from evalcore.analysis.statistics.stats import Sample
from evalcore.core.rates import wilson

ANYWHERE = (-math.inf, math.inf)


def plain(values):
    return Sample(np.array(values, dtype=float), np.ones(len(values)))


def weighted_pair(n, seed, shift=0.5):
    rng = np.random.default_rng(seed)
    before = rng.normal(size=n)
    after = before + shift + rng.normal(size=n)
    return Sample(before, rng.uniform(1, 30, n)), Sample(after, rng.uniform(1, 30, n))


def scipy_p(before, after, resamples=np.inf):
    """SciPy swaps indices into the pooled scores, so that each weight travels with its value."""
    values, weights = np.concatenate([before, after], axis=1)
    n = len(before.values)

    def difference(a, b, axis):
        a, b = (np.average(values[i], weights=weights[i], axis=axis) for i in (a.astype(int), b.astype(int)))
        return b - a

    indices = (np.arange(n), np.arange(n, 2 * n))
    return scipy_stats.permutation_test(
        indices, difference, permutation_type="samples", n_resamples=resamples, vectorized=True, rng=0
    ).pvalue


@pytest.mark.parametrize(("passes", "n"), [(0, 10), (1, 1), (7, 10), (50, 50), (81, 263)])
def test_wilson_equals_scipy(passes, n):
    expected = scipy_stats.binomtest(passes, n).proportion_ci(method="wilson")
    assert wilson(passes / n, n) == pytest.approx(tuple(expected))


@pytest.mark.parametrize(("up", "down"), [(1, 0), (5, 0), (0, 6), (4, 4), (9, 2), (30, 55), (5100, 4900)])
def test_mcnemar_equals_scipys_binomial_test(up, down):
    assert stats.mcnemar(up, down, 20_000).p == pytest.approx(scipy_stats.binomtest(up, up + down).pvalue)


def test_pass_fail_interval_holds_the_estimate_and_excludes_zero_when_the_test_does():
    for n in [*range(1, 41), 200]:
        for up in range(n + 1):
            for down in range(n + 1 - up):
                low, high, p = stats.mcnemar(up, down, n)
                assert -1 <= low <= (up - down) / n <= high <= 1
                assert p >= stats.ALPHA or low > 0 or high < 0


def test_mean_interval_with_equal_weights_is_students():
    values = [2.0, 3.5, 1.0, 4.0, 4.5, 2.5]
    expected = scipy_stats.ttest_1samp(values, 0).confidence_interval()
    assert stats.mean_interval(plain(values), ANYWHERE) == pytest.approx(tuple(expected))


def test_equal_values_do_not_give_a_certain_mean():
    few, many = (stats.mean_interval(plain([5] * n), (1, 5)) for n in (5, 200))
    assert 1 < few[0] < 4 < many[0] < 5
    assert few[1] == many[1] == 5


@pytest.mark.parametrize("n", [2, 5, 9, 13])
def test_small_permutation_test_equals_scipy(n):
    before, after = weighted_pair(n, seed=n)
    for pair in [(before, after), (plain(before.values), plain(after.values))]:
        assert stats.permutation(*pair).p == pytest.approx(scipy_p(*pair))


def test_ties_survive_rounding():
    before, after = [1, 2, 3, 7, 4, 6, 5, 9], [3, 3, 0, 8, 7, 6, 7, 8]
    tenths = [plain(np.array(values) * 0.1) for values in (before, after)]
    assert stats.permutation(*tenths).p == pytest.approx(scipy_p(plain(before), plain(after)))


def test_large_permutation_test_is_close_to_scipy():
    pair = weighted_pair(60, seed=1, shift=0.1)
    expected = scipy_p(*pair, resamples=20_000)
    assert 0.01 < expected < 0.5
    assert stats.permutation(*pair).p == pytest.approx(expected, abs=0.015)


def test_a_few_changes_among_many_examples_get_the_exact_p():
    after = np.zeros(300)
    after[-8:] = 1
    assert stats.permutation(plain(np.zeros(300)), plain(after)).p == 2 / 2**8


@pytest.mark.parametrize("n", [6, 10, 40])
def test_the_interval_ends_where_the_test_starts_to_reject(n):
    before, after = weighted_pair(n, seed=n)
    low, high, _ = stats.permutation(before, after)

    def p(shift):
        return stats.permutation(before, Sample(after.values - shift, after.weights)).p

    assert p(low - 1e-7) < stats.ALPHA <= p(low + 1e-7)
    assert p(high + 1e-7) < stats.ALPHA <= p(high - 1e-7)


def test_five_examples_cannot_bound_a_difference():
    assert stats.permutation(plain([0] * 5), plain([1, 2, 3, 4, 5])) == (*ANYWHERE, stats.smallest_p(5))


def test_exchanging_the_systems_mirrors_the_result():
    before, after = weighted_pair(30, seed=2)
    low, high, p = stats.permutation(before, after)
    assert stats.permutation(after, before) == pytest.approx((-high, -low, p))


def test_batched_sums_equal_the_plain_product():
    swaps = stats.swapped_sums(np.eye(29), exact_up_to=10)
    terms = np.random.default_rng(0).normal(size=(29, 3))
    np.testing.assert_allclose(stats.swapped_sums(terms, exact_up_to=10), swaps @ terms, atol=1e-12)
    assert set(swaps.flat) == {0, 1}
    assert not swaps[0].any()
    assert len(np.unique(swaps[:, :10], axis=0)) == len(swaps) == 1024
    np.testing.assert_allclose(np.cov(swaps.T), np.eye(29) / 4, atol=0.04)


def test_holm_steps_down_and_keeps_the_order():
    assert stats.holm([0.04, 0.01, 0.03, 0.005]) == pytest.approx([0.06, 0.03, 0.06, 0.02])
    assert stats.holm([0.7, 0.6]) == [1, 1]
