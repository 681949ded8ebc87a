"""The long table of scores as arrays, one set for each metric and system."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evalcore.analysis.corpus import Corpus
from evalcore.analysis.stats import Floats, Sample
from evalcore.records import Metric, Score, columns

Mask = NDArray[np.bool_]

# Beyond this, sums of squares overflow. Such a score counts as unscored, like NaN and infinity.
_LARGEST = 1e50


class Column(NamedTuple):
    """One system's scores on one metric. Every column lists the same examples in the same order."""

    values: Floats
    weights: Floats
    counts: Floats
    """(examples, k), where k is 0 unless it is a corpus metric."""
    present: Mask
    scored: Mask

    def subset(self, places: NDArray[np.intp]) -> "Column":
        return Column._make(array[places] for array in self)

    def sample(self, mask: Mask) -> Sample:
        return Sample(self.values[mask], self.weights[mask])

    def corpus(self, metric: Metric, mask: Mask) -> Corpus:
        return Corpus(metric.corpus, self.counts[mask], self.weights[mask])


def tabulate(
    metrics: list[Metric], systems: list[str], scores: list[Score]
) -> tuple[dict[str, int], dict[str, dict[str, Column]]]:
    """Each example's place, and the columns by metric and system."""
    cells = columns(scores)
    # Sorted, so that the seeded swaps meet the same examples whatever the order of the scores.
    place = {example: index for index, example in enumerate(sorted(set().union(*cells.values())))}
    return place, {
        metric.name: {name: _column(metric, cells.get((metric.name, name), {}), place) for name in systems}
        for metric in metrics
    }


def _column(metric: Metric, cells: dict[str, Score], place: dict[str, int]) -> Column:
    values, weights = np.full(len(place), np.nan), np.ones(len(place))
    present = np.zeros(len(place), dtype=np.bool_)
    places = np.array([place[example] for example in cells], dtype=np.intp)
    values[places] = [math.nan if score.value is None else score.value for score in cells.values()]
    weights[places] = [score.weight for score in cells.values()]
    present[places] = True
    scored = (np.abs(values) < _LARGEST) & (weights > 1 / _LARGEST) & (weights < _LARGEST)
    counts = np.zeros((len(place), 0))
    if metric.corpus:
        given = {place[example]: score.counts for example, score in cells.items() if score.counts}
        counts = np.full((len(place), max(map(len, given.values()), default=1)), np.nan)
        if given:
            counts[list(given)] = list(given.values())
        scored &= np.isfinite(counts).all(axis=1)
    return Column(values, weights, counts, present, scored)
