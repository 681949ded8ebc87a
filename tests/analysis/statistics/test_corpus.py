from itertools import product

import numpy as np
import pytest

from benchmarks.corpus_calibration import corpus_rates, population
from evalcore.analysis.statistics import corpus
from evalcore.analysis.statistics.summary import summarise, tag_slices
from evalcore.core.records import Example, Metric, Score

SYSTEMS = ["base", "tuned"]


def scores_of(name, *systems):
    return [
        Score(value=0.5, weight=weight, counts=list(counts)).at(f"{index:03}", system, name)
        for system, whole in zip(SYSTEMS, systems, strict=True)
        for index, (counts, weight) in enumerate(zip(whole.counts, whole.weights, strict=True))
    ]


@pytest.mark.parametrize("name", corpus.FIGURES)
def test_the_p_value_equals_a_plain_loop_over_every_swap(name):
    before, _, after = population(name, 8)

    def gap(swapped):
        mask = np.array(swapped)[:, None]
        old, new = np.where(mask, after.counts, before.counts), np.where(mask, before.counts, after.counts)
        return abs(corpus.FIGURES[name](new.sum(axis=0)) - corpus.FIGURES[name](old.sum(axis=0)))

    gaps = np.array([gap(swapped) for swapped in product([False, True], repeat=8)])
    low, high, p = corpus.permutation(before, after, 13)
    assert p == pytest.approx(np.mean(gaps >= gaps[0] - 1e-12))
    assert (p < 0.05) == (low > 0 or high < 0)


@pytest.mark.parametrize("name", corpus.FIGURES)
def test_summaries_and_slices_use_the_corpus_figure(name):
    before, _, after = population(name, 900 if name == "macro_f1" else 60)
    metrics = [Metric(name=name, view="rules", direction="higher", corpus=name)]
    scores = scores_of(name, before, after)
    base, tuned = summarise(metrics, SYSTEMS, scores)
    assert (base.mean, tuned.before, tuned.after) == (before.figure, before.figure, after.figure)
    assert base.mean_low < base.mean < base.mean_high
    assert 0 < tuned.low < tuned.delta < tuned.high and tuned.verdict == "better"
    (part,) = tag_slices(metrics, SYSTEMS, scores, [Example(id=f"{i:03}", tags=["t"]) for i in range(9)])
    assert part.summary[1].after == corpus.FIGURES[name](after.counts[:9].sum(axis=0))
    same = summarise(metrics, SYSTEMS, scores_of(name, before, before))[1]
    assert (same.delta, same.p, same.verdict) == (0, 1, "unclear")


def test_a_system_with_no_counts_is_unscored():
    metrics = [Metric(name="bleu", view="rules", direction="higher", corpus="bleu")]
    scores = [Score(value=1, counts=[1, 1, 0, 0, 0, 1, 0, 0, 0]).at("0", "base", "bleu")]
    base, tuned = summarise(metrics, SYSTEMS, [*scores, Score(value=None).at("0", "tuned", "bleu")])
    assert base.mean == 1 and base.mean_low < 0.5
    assert (tuned.mean, tuned.unscored, tuned.n_paired) == (None, 1, 0)


def test_equal_systems_seldom_differ_and_intervals_hold_the_truth():
    false, *covered = corpus_rates(population("bleu", 500), 20, trials=200)
    assert false < 0.09 and min(covered) > 0.9
