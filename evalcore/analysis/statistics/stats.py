"""Intervals and paired tests that stay honest on ten examples: arrays in, figures out.

An interval end that the data cannot bound is infinite here; the caller knows the metric's range.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

# scipy.stats takes longer to import than a class's whole comparison takes to run.
from scipy.special import bdtr, ndtri, stdtrit

from evalcore.core.rates import wilson

Floats = NDArray[np.float64]
Interval = tuple[float, float]

ALPHA = 0.05
EXACT_UP_TO = 13
"""The permutation test tries every swap of this many examples, so 8,192 swaps at most."""

Z = float(ndtri(1 - ALPHA / 2))
_SEED = 0
_ROUNDING = 1e-12
_BITS = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1).astype(np.float64)  # (256, 8)


class Sample(NamedTuple):
    """One system's values with their positive weights, one of each per example."""

    values: Floats
    weights: Floats

    @property
    def mean(self) -> float:
        mean = (self.weights * self.values).sum() / self.weights.sum()
        # Rounding must not carry the mean of equal values past that value.
        return float(min(max(mean, self.values.min()), self.values.max()))

    @property
    def is_binary(self) -> bool:
        return bool(((self.values == 0) | (self.values == 1)).all())

    @property
    def effective_size(self) -> float:
        """How many equally weighted examples would be as informative (Kish)."""
        return float(self.weights.sum() ** 2 / (self.weights**2).sum())


class Difference(NamedTuple):
    """A 95% interval for after minus before, and the two-sided p-value for no difference."""

    low: float
    high: float
    p: float


def mean_interval(sample: Sample, bounds: Interval) -> Interval:
    """Student's 95% interval for a weighted mean, with the jackknife's standard error."""
    values, weights = sample
    n, mean = len(values), sample.mean
    if values.min() == values.max():
        return unseen_interval(mean, n, bounds)
    others = np.maximum(weights.sum() - weights, weights.min())
    moves = weights * (values - mean) / others  # how far the mean moves without each example
    error = math.sqrt((n - 1) * moves.var())
    margin = student(sample.effective_size) * error
    return mean - margin, mean + margin


def unseen_interval(mean: float, n: int, bounds: Interval) -> Interval:
    """No spread seen is not certainty: a share of unseen examples may lie anywhere in the range."""
    unseen = wilson(0.0, n)[1]
    return mean - unseen * (mean - bounds[0]), mean + unseen * (bounds[1] - mean)


def count_changes(before: Sample, after: Sample) -> tuple[int, int]:
    """How many values rose and how many fell, by more than rounding."""
    change, noise = after.values - before.values, _noise(before, after)
    return int((change > noise).sum()), int((change < -noise).sum())


def mcnemar(up: int, down: int, n: int) -> Difference:
    """McNemar's exact test, with Bonett and Price's interval, for `n` pairs of passes and fails."""
    p = 1.0 if abs(up - down) <= 1 else 2 * float(bdtr(min(up, down), up + down, 0.5))
    rose, fell = (up + 1) / (n + 2), (down + 1) / (n + 2)
    # With the published normal quantile, coverage dips to 89% at ten pairs; Student's holds 94%.
    margin = student(n) * math.sqrt((rose + fell - (rose - fell) ** 2) / (n + 2))
    return Difference(max(rose - fell - margin, -1.0), min(rose - fell + margin, 1.0), p)


def preference(sample: Sample, exact_up_to: int = EXACT_UP_TO) -> Difference:
    """How far the mean of preferences from 0 to 1 lies above a half.

    The interval is Bonett and Price's, which adds one win and one loss and so keeps its width when
    every pair is won.
    """
    values, weights = sample
    if np.isin(values, (0, 0.5, 1)).all() and weights.min() == weights.max():
        low, high, p = mcnemar(int((values == 1).sum()), int((values == 0).sum()), len(values))
        return Difference(low / 2, high / 2, p)
    p = permutation(Sample(1 - values, weights), sample, exact_up_to).p
    padded = Sample(np.append(values - 0.5, [-0.5, 0.5]), np.append(weights, [weights.mean()] * 2))
    spread = float(np.average((padded.values - padded.mean) ** 2, weights=padded.weights))
    margin = student(sample.effective_size) * math.sqrt(spread / padded.effective_size)
    low, high = padded.mean - margin, padded.mean + margin
    if p < ALPHA:
        # The exact test has ruled out the other side of zero.
        low, high = (max(low, 0.0), high) if sample.mean > 0.5 else (low, min(high, 0.0))
    return Difference(low, high, p)


def permutation(before: Sample, after: Sample, exact_up_to: int = EXACT_UP_TO) -> Difference:
    """Swap the systems within examples, weights included, and recompute the weighted means.

    The interval holds every shift of `after` that the test does not reject. Each swap ties with the
    observed difference at exactly one shift, so the p-value counts those shifts on either side of zero
    and the interval ends at their quantiles: the two cannot disagree.
    """
    (a, wa), (b, wb) = before, after
    mean_a, mean_b = before.mean, after.mean
    delta, noise = mean_b - mean_a, _noise(before, after)
    terms = np.column_stack([wb * (b - mean_b) - wa * (a - mean_a), wa, wb])
    # Swapping an unchanged example does nothing, so with the changed ones first a few changes among
    # many examples still get an exact p-value.
    unchanged = (np.abs(b - a) <= noise) & (wa == wb)
    moved, moved_a, moved_b = swapped_sums(terms[np.argsort(unchanged, kind="stable")], exact_up_to)[1:].T
    total_a, total_b = wa.sum(), wb.sum()
    swapped_a = np.maximum(total_a - moved_a, 0) + moved_b
    swapped_b = np.maximum(total_b - moved_b, 0) + moved_a
    shifts = delta + moved * (total_a + total_b) / (moved_a * swapped_a + moved_b * swapped_b)
    shifts[np.abs(shifts) <= noise] = 0
    return from_shifts(shifts)


def from_shifts(shifts: Floats) -> Difference:
    """The interval and p-value, given the shift at which each swap ties with what was observed."""
    shifts = np.sort(shifts)
    # The observed arrangement ties with itself at every shift, so it counts in both tails.
    swaps = len(shifts) + 1
    tail = 1 + min(int(np.count_nonzero(shifts <= 0)), int(np.count_nonzero(shifts >= 0)))
    p = min(1.0, 2 * tail / swaps)
    rank = math.ceil(swaps * ALPHA / 2) - 1
    if rank == 0:
        return Difference(-math.inf, math.inf, p)
    return Difference(float(shifts[rank - 1]), float(shifts[-rank]), p)


def swapped_sums(terms: Floats, exact_up_to: int) -> Floats:
    """Sum additive terms (examples, k) over the examples that each swap exchanges: (swaps, k).

    The swaps run through every subset of the first `exact_up_to` examples and take the later ones at
    random. The first swap exchanges nothing. Any figure made from sums can be recomputed from the result.
    """
    sums = np.zeros((1, terms.shape[1]))
    for row in terms[:exact_up_to]:
        sums = np.concatenate([sums, sums + row])
    if len(terms) > exact_up_to:
        # NumPy keeps the raw stream the same across versions, unlike a Generator's methods.
        stream = np.random.PCG64(_SEED)
        for start in range(exact_up_to, len(terms), 8):
            # A random byte picks one of the 256 subsets of eight examples: one look-up for eight sums.
            batch = terms[start : start + 8]
            picks = stream.random_raw(len(sums) // 8).view(np.uint8)
            sums += (_BITS[:, : len(batch)] @ batch).take(picks, axis=0)
        sums[0] = 0
    return sums


def holm(ps: Sequence[float]) -> list[float]:
    """Holm's adjusted p-values, in the order given."""
    adjusted, running = [0.0] * len(ps), 0.0
    for rank, index in enumerate(sorted(range(len(ps)), key=ps.__getitem__)):
        adjusted[index] = running = max(running, min(1.0, (len(ps) - rank) * ps[index]))
    return adjusted


def smallest_p(n: int) -> float:
    """The p-value when all `n` examples move the same way."""
    return min(1.0, 0.5 ** (n - 1))


def student(n: float) -> float:
    return float(stdtrit(max(n - 1, 1), 1 - ALPHA / 2))


def _noise(before: Sample, after: Sample) -> float:
    return _ROUNDING * float(max(np.abs(before.values).max(), np.abs(after.values).max()))
