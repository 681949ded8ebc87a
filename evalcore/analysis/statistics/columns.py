"""The long table of scores as arrays, one set for each metric and system."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evalcore.analysis.statistics.corpus import Corpus
from evalcore.analysis.statistics.stats import Floats, Sample
from evalcore.core.records import Example, Metric, Score, columns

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
    units: NDArray[np.intp]
    """A conversation's turns share a number, as do one prompt's pairs: they are not separate evidence."""

    def subset(self, places: NDArray[np.intp]) -> "Column":
        return Column._make(array[places] for array in self)

    def sample(self, mask: Mask) -> Sample:
        return Sample(self.values[mask], self.weights[mask])

    def by_unit(self, mask: Mask) -> Sample:
        """What tests and intervals rest on."""
        values, weights = self.sample(mask)
        totals = self._summed(weights, mask)
        if len(totals) == len(weights):
            return Sample(values, weights)
        return Sample(self._summed(values * weights, mask) / totals, totals)

    def corpus(self, metric: Metric, mask: Mask) -> Corpus:
        counts, weights = self._summed(self.counts[mask], mask), self._summed(self.weights[mask], mask)
        return Corpus(metric.corpus, counts, weights)

    def _summed(self, rows: Floats, mask: Mask) -> Floats:
        units, places = np.unique(self.units[mask], return_inverse=True)
        if len(units) == len(rows):
            return rows
        sums = np.zeros((len(units), *rows.shape[1:]))
        np.add.at(sums, places, rows)
        return sums


def tabulate(
    metrics: list[Metric], systems: list[str], scores: list[Score], examples: Sequence[Example]
) -> tuple[dict[str, int], dict[str, dict[str, Column]]]:
    """Each example's place, and the columns by metric and system."""
    cells = columns(scores)
    # Sorted, so that the seeded swaps meet the same examples whatever the order of the scores.
    place = {example: index for index, example in enumerate(sorted(set().union(*cells.values())))}
    units, first = np.arange(len(place), dtype=np.intp), dict[str, int]()
    shared = {example.id: unit for example in examples if example.id in place and (unit := _unit(example))}
    for key, unit in sorted(shared.items()):
        units[place[key]] = first.setdefault(unit, place[key])
    return place, {
        metric.name: {
            name: _column(metric, cells.get((metric.name, name), {}), place, units) for name in systems
        }
        for metric in metrics
    }


def _unit(example: Example) -> str:
    if "conversation" in example.extra:
        return repr(str(example.extra["conversation"]))
    return repr((example.history, example.context, example.prompt)) if "rejected" in example.extra else ""


def _column(
    metric: Metric, cells: dict[str, Score], place: dict[str, int], units: NDArray[np.intp]
) -> Column:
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
    return Column(values, weights, counts, present, scored, units)
