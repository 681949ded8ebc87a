"""Figures that belong to a whole set of answers, with their intervals and paired test.

Each figure takes summed counts (..., k) and gives values from 0 to 1 (...), so that thousands of swaps
are recomputed at once.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from evalcore.analysis.statistics import stats
from evalcore.analysis.statistics.stats import Difference, Floats, Interval
from evalcore.core.rates import wilson

_ROUNDING = 1e-12


def bleu(sums: Floats) -> Floats:
    """Counts: the reference's length, then matched and given n-grams for n from 1 to 4."""
    wanted, matches, given = sums[..., 0], sums[..., 1:5], sums[..., 5:9]
    # An order without a match gets half of one, the next a quarter, and so on, as in sacreBLEU.
    smoothed = np.where(matches > 0, matches, 0.5 ** np.cumsum(matches == 0, axis=-1))
    logs = np.where(given > 0, np.log(smoothed / np.maximum(given, 1)), 0)
    brevity = np.minimum(1 - _ratio(wanted, given[..., 0]), 0)
    mean_log = _ratio(logs.sum(axis=-1), (given > 0).sum(axis=-1))
    return np.where(matches[..., 0] > 0, np.exp(brevity + mean_log), 0.0)


def chrf(sums: Floats) -> Floats:
    """Counts: matched, given and wanted character n-grams, each for n from 1 to 6."""
    matches, given, wanted = sums[..., :6], sums[..., 6:12], sums[..., 12:]
    orders = ((given > 0) & (wanted > 0)).sum(axis=-1)
    precision, recall = (_ratio(_ratio(matches, sizes).sum(axis=-1), orders) for sizes in (given, wanted))
    return _ratio(5 * precision * recall, 4 * precision + recall)


def macro_f1(sums: Floats) -> Floats:
    """Counts: each label's hits, then how often each was given or expected. Unseen labels take no part."""
    hits, seen = np.split(sums, 2, axis=-1)
    return _ratio(_ratio(2 * hits, seen).sum(axis=-1), (seen > 0).sum(axis=-1))


FIGURES: dict[str, Callable[[Floats], Floats]] = {"bleu": bleu, "chrf": chrf, "macro_f1": macro_f1}
"""By `Metric.corpus`."""


class Corpus(NamedTuple):
    """One system's counts (examples, k), and how much of the set each example makes up."""

    name: str
    counts: Floats
    weights: Floats

    @property
    def figure(self) -> float:
        return float(FIGURES[self.name](self.counts.sum(axis=0)))


def interval(corpus: Corpus) -> Interval:
    """Wilson's 95% interval, for the number of passes and fails that has the jackknife's standard error."""
    n, figure = len(corpus.counts), corpus.figure
    without_each = FIGURES[corpus.name](corpus.counts.sum(axis=0) - corpus.counts)
    error = math.sqrt((n - 1) * without_each.var())
    if error < _ROUNDING or not 0 < figure < 1:
        return stats.unseen_interval(figure, n, (0.0, 1.0))
    widened = error * stats.student(n) / stats.Z
    worth = figure * (1 - figure) / widened**2
    # A label is only right or wrong, so n of them never tell more than n passes and fails.
    return wilson(figure, min(worth, n) if corpus.name == "macro_f1" else worth)


def permutation(before: Corpus, after: Corpus, exact_up_to: int) -> Difference:
    """Swap the systems' counts within examples and recompute both figures.

    If `after` were better by some shift throughout, a swap of a share of the set would take twice that
    share of the shift off the difference. So each swap points to one shift, as in `stats.permutation`.
    """
    figure, change = FIGURES[before.name], after.counts - before.counts
    sizes = before.weights + after.weights
    terms = np.column_stack([change, sizes / sizes.sum()])
    changed = change.any(axis=1)
    sums = stats.swapped_sums(terms[np.argsort(~changed, kind="stable")], exact_up_to)[1:]
    moved, share = sums[:, :-1], sums[:, -1]
    swapped = figure(after.counts.sum(axis=0) - moved) - figure(before.counts.sum(axis=0) + moved)
    delta = after.figure - before.figure
    lost = delta - swapped
    low, high, p = stats.from_shifts(np.where(np.abs(lost) > _ROUNDING, lost, 0) / (2 * share))
    if p >= stats.ALPHA and stats.smallest_p(int(changed.sum())) >= stats.ALPHA:
        # So few changes say little about the changes that other examples would show.
        floor, ceiling = stats.unseen_interval(delta, len(change), (-1.0, 1.0))
        low, high = min(low, floor), max(high, ceiling)
    return Difference(low, high, p)


def _ratio(top: Floats, bottom: Floats) -> Floats:
    return np.divide(top, bottom, out=np.zeros(np.shape(top)), where=bottom > 0)
