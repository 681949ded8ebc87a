import json
import math
import random
from dataclasses import asdict, replace

import numpy as np
import pytest
from scipy.stats import binomtest

from benchmarks import statistics_calibration as calibration
from evalcore.analysis.statistics.summary import summarise, tag_slices, view_verdict
from evalcore.core.records import Example, Metric, Score, Summary

SYSTEMS = ["base", "tuned"]
NUMBER = Metric(name="number", view="rules", direction="higher")
PASSES = Metric(name="passes", view="rules", direction="higher", kind="pass_fail")
COMPARISON = ["n_paired", "before", "after", "n_up", "n_down", "delta", "low", "high", "p", "p_adjusted"]


def column(metric, system, values, weights=None):
    weights = weights or [1] * len(values)
    return [
        Score(value=value, weight=weight).at(str(index), system, metric.name)
        for index, (value, weight) in enumerate(zip(values, weights, strict=True))
    ]


def pair(metric, before, after, weights=None):
    return column(metric, "base", before, weights) + column(metric, "tuned", after, weights)


def compare(metric, before, after, weights=None):
    return summarise([metric], SYSTEMS, pair(metric, before, after, weights))[1]


def compares_nothing(row):
    return all(getattr(row, key) is None for key in [*COMPARISON, "verdict"])


def mixed_table(n):
    return calibration.table(calibration.EQUAL_SYSTEMS, n, np.random.default_rng(0))


def test_pass_fail_rows_hold_the_known_figures():
    before, after = [0] * 9 + [1] * 6 + [0] * 5, [1] * 9 + [0] + [1] * 5 + [0] * 5
    base, tuned = summarise([PASSES], SYSTEMS, pair(PASSES, before, after))
    assert (base.n, base.mean, base.pass_rate) == (20, 0.3, 0.3)
    assert (base.mean_low, base.mean_high) == pytest.approx(binomtest(6, 20).proportion_ci(method="wilson"))
    assert compares_nothing(base)
    assert (tuned.n_paired, tuned.n_up, tuned.n_down, tuned.before, tuned.after) == (20, 9, 1, 0.3, 0.7)
    assert tuned.p == tuned.p_adjusted == pytest.approx(binomtest(9, 10).pvalue)
    assert 0 < tuned.low < tuned.delta == pytest.approx(0.4)
    assert (tuned.verdict, tuned.note) == ("better", "")


def test_each_system_is_weighted_by_its_own_weights():
    scores = column(NUMBER, "base", [1, 3], [3, 1]) + column(NUMBER, "tuned", [1, 3], [1, 3])
    base, tuned = summarise([NUMBER], SYSTEMS, scores)
    assert (base.mean, tuned.mean, tuned.delta) == (1.5, 2.5, 1.0)


def test_weighted_passes_are_tested_by_weight_not_by_count():
    row = compare(PASSES, [0] * 12 + [1], [1] * 12 + [0], weights=[1] * 12 + [100])
    assert row.delta < 0
    assert (row.n_up, row.pass_rate, row.verdict) == (12, 12 / 13, "unclear")


def test_one_system_has_a_pass_rate_and_an_interval_within_the_bounds():
    metric = replace(NUMBER, bounds=(1, 5), pass_mark=4)
    (row,) = summarise([metric], ["base"], column(metric, "base", [5, 5, 4, 3]))
    assert (row.mean, row.pass_rate, row.mean_high) == (4.25, 0.75, 5)
    assert 1 < row.mean_low < 4
    assert compare(NUMBER, [1, 2], [3, 4]).pass_rate is None


@pytest.mark.parametrize(
    ("direction", "rise", "fall"),
    [("higher", "better", "worse"), ("lower", "worse", "better"), ("neither", "higher", "lower")],
)
@pytest.mark.parametrize("metric", [NUMBER, PASSES])
def test_the_verdict_follows_the_direction(metric, direction, rise, fall):
    metric = replace(metric, direction=direction)
    assert compare(metric, [0] * 6, [1] * 6).verdict == rise
    assert compare(metric, [1] * 6, [0] * 6).verdict == fall


@pytest.mark.parametrize("n", [1, 6, 200])
def test_a_system_never_beats_itself(n):
    metrics, scores = mixed_table(n)
    base = [score for score in scores if score.system == "base"]
    rows = summarise(metrics, SYSTEMS, base + [replace(score, system="tuned") for score in base])[1::2]
    assert {(row.verdict, row.delta, row.p) for row in rows} == {("unclear", 0, 1)}


def test_rounding_is_not_a_change():
    row = compare(NUMBER, [0.3] * 30, [0.1 + 0.2] * 30)
    assert (row.verdict, row.n_up, row.low, row.high) == ("unclear", 0, 0, 0)
    assert "other examples could still differ" in row.note


@pytest.mark.parametrize(
    ("before", "after", "verdict"),
    [(1.0, 0.92, "unclear"), (0.92, 1.0, "unclear"), (0.51, 0.49, "unclear"), (0.55, 0.45, "worse")],
)
def test_a_steady_lean_is_not_a_change_until_answers_cross_the_pass_mark(before, after, verdict):
    row = compare(replace(NUMBER, least_change=0.05, pass_mark=0.5), [before] * 30, [after] * 30)
    assert row.verdict == verdict
    assert ("wording alone can move this score" in row.note) == (verdict == "unclear")


def test_only_examples_scored_for_both_are_compared():
    row = compare(NUMBER, [None, 1, 2, 50, 60], [90, 2, 4, None])
    assert (row.n, row.unscored, row.mean) == (3, 1, 32)
    assert (row.n_paired, row.before, row.after, row.delta) == (2, 1.5, 3, 1.5)
    assert "3 of 5 examples were left out" in row.note


def test_no_scored_pair_is_unclear_and_costs_other_metrics_nothing():
    scores = pair(NUMBER, [1, None], [None, 1]) + pair(PASSES, [0] * 6, [1] * 6)
    _, empty, _, other = summarise([NUMBER, PASSES], SYSTEMS, scores)
    assert (empty.n_paired, empty.verdict, empty.delta, empty.p) == (0, "unclear", None, None)
    assert empty.note == "No example was scored for both systems."
    assert other.verdict == "better"


def test_a_metric_without_scores_still_has_its_rows():
    rows = summarise([NUMBER], SYSTEMS, [])
    assert [(row.n, row.mean, row.verdict) for row in rows] == [(0, None, None), (0, None, "unclear")]


def test_an_incomparable_row_keeps_its_mean_and_gives_the_reason():
    scores = pair(NUMBER, [0] * 8, [1] * 8) + column(NUMBER, "other", [1] * 8)
    reason = {("number", "tuned"): "The tokenizers differ."}
    _, tuned, other = summarise([NUMBER], [*SYSTEMS, "other"], scores, reason)
    assert compares_nothing(tuned)
    assert (tuned.mean, tuned.note, other.verdict) == (1, "The tokenizers differ.", "better")
    (part,) = tag_slices([NUMBER], SYSTEMS, scores, [Example(id="0", tags=["a"])], reason)
    assert compares_nothing(part.summary[1])


def test_holm_covers_one_systems_primary_metrics_in_one_view():
    metrics = [
        PASSES,
        NUMBER,
        replace(NUMBER, name="companion", primary=False),
        replace(NUMBER, name="elsewhere", view="judge"),
    ]
    scores = [s for m in metrics for s in pair(m, [0] * 8, [1] * 8) + column(m, "other", [1] * 8)]
    rows = summarise(metrics, [*SYSTEMS, "other"], scores)[1::3]
    assert [row.p for row in rows] == pytest.approx([1 / 128] * 4)
    assert [row.p_adjusted for row in rows] == pytest.approx([2 / 128, 2 / 128, None, 1 / 128])
    assert (rows[2].delta, rows[2].low, rows[2].verdict) == (1, 1, None)


def test_a_note_explains_a_verdict_lost_to_the_correction():
    scores = pair(PASSES, [0] * 20, [1] * 6 + [0] * 14) + pair(NUMBER, [1, 2] * 10, [2, 1] * 10)
    _, lost, _, flat = summarise([PASSES, NUMBER], SYSTEMS, scores)
    assert lost.low > 0
    assert (lost.verdict, flat.note) == ("unclear", "")
    assert "excludes zero, but with 2 metrics" in lost.note


def test_a_note_explains_an_interval_bolder_than_the_exact_test():
    row = compare(PASSES, [0] * 9 + [1] * 11, [1] * 9 + [0] * 2 + [1] * 9)
    assert row.low > 0
    assert row.verdict == "unclear"
    assert "exact test cannot rule out chance with 9 up and 2 down" in row.note


def test_too_few_examples_are_called_too_few():
    row = compare(NUMBER, [1] * 5, [2] * 5)
    assert (row.n_up, row.verdict, row.low, row.high) == (5, "unclear", None, None)
    assert row.note == "5 examples are too few for any verdict; use at least 6."
    bounded = compare(replace(NUMBER, bounds=(1, 5)), [1] * 5, [2] * 5)
    assert (bounded.low, bounded.high) == (-4, 4)


def test_more_metrics_need_more_examples():
    metrics = [replace(NUMBER, name=str(index)) for index in range(10)]

    def first_row(n):
        return summarise(metrics, SYSTEMS, [s for m in metrics for s in pair(m, [0] * n, [1] * n)])[1]

    assert "use at least 9 with 10 metrics" in first_row(8).note
    assert first_row(9).verdict == "better"


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("metric", [NUMBER, PASSES, replace(NUMBER, bounds=(0, None))])
def test_awkward_scores_give_plain_finite_json(metric):
    rng = random.Random(0)
    values = [None, math.nan, math.inf, 1e308, -1e40, 1e-300, 0, 0, 1, 1, 0.5, 7]
    weights = [0, -1, math.nan, math.inf, 1e-40, 1e40, 1, 1, 1, 1, 1, 30]
    for _ in range(150):
        n = rng.choice([1, 2, 3, 20, 80])
        scores = [
            score
            for system in SYSTEMS
            for score in column(metric, system, rng.choices(values, k=n), rng.choices(weights, k=n))
        ]
        rows = summarise([metric], SYSTEMS, scores)
        json.dumps([asdict(row) for row in rows], allow_nan=False)
        assert [row.n + row.unscored for row in rows] == [n, n]


def test_the_order_of_scores_does_not_matter():
    metrics, scores = mixed_table(40)
    shuffled = random.Random(0).sample(scores, len(scores))
    assert summarise(metrics, SYSTEMS, shuffled) == summarise(metrics, SYSTEMS, scores)


def test_slices_describe_each_tag_without_verdicts():
    scores = pair(NUMBER, [0] * 12, [1] * 8 + [-1] * 4) + pair(PASSES, [0], [1])
    examples = [Example(id=str(i), tags=["up", "up", "all"] if i < 8 else ["down", "all"]) for i in range(12)]
    slices = tag_slices([NUMBER, PASSES], SYSTEMS, scores, [*examples, Example(id="unscored", tags=["x"])])
    assert [(part.name, len(part.summary)) for part in slices] == [("all", 4), ("down", 2), ("up", 4)]
    rows = [part.summary[1] for part in slices]
    assert [(row.n_paired, row.delta) for row in rows] == [(12, 1 / 3), (4, -1), (8, 1)]
    assert rows[2].p == 1 / 128
    assert {(row.verdict, row.p_adjusted) for part in slices for row in part.summary} == {(None, None)}


@pytest.mark.parametrize(
    ("verdicts", "card"),
    [
        (["better", "worse", "better"], "worse"),
        (["unclear", "better", None], "better"),
        (["higher", "lower", None], "unclear"),
        ([], "unclear"),
    ],
)
def test_a_views_card_puts_harm_first(verdicts, card):
    row = Summary(view="rules", metric="m", system="tuned", n=1, unscored=0, mean=1)
    assert view_verdict([replace(row, verdict=verdict) for verdict in verdicts]) == card


@pytest.mark.parametrize(("n", "comparisons"), [(10, 300), (50, 150), (200, 100)])
def test_equal_systems_rarely_get_a_verdict(n, comparisons):
    assert calibration.false_alarms(n, comparisons) <= 0.05 + calibration.slack(0.05, comparisons)


def test_half_a_standard_deviation_in_one_metric_of_ten_is_usually_found():
    assert calibration.power(50, 120) >= 0.6


@pytest.mark.parametrize("n", calibration.SIZES)
@pytest.mark.parametrize("name", calibration.PROMISED)
def test_intervals_cover_the_truth(name, n):
    difference, mean = calibration.coverage(calibration.PROMISED[name], n, 200)
    assert min(difference, mean) >= 0.93 - calibration.slack(0.93, 200)


@pytest.mark.parametrize("n", [10, 50])
def test_pass_fail_intervals_cover_the_truth_at_any_rates(n):
    assert calibration.worst_pass_fail_coverage(n) >= 0.93


@pytest.mark.parametrize(("conversations", "verdict"), [(3, "unclear"), (12, "better")])
def test_the_turns_of_a_conversation_count_once(conversations, verdict):
    metric = Metric(name="m", view="rules", direction="higher", kind="pass_fail")
    turns = [
        Example(id=f"{n}.{t}", extra={"conversation": n}) for n in range(conversations) for t in range(8)
    ]
    scores = [Score(value=v).at(e.id, system, "m") for e in turns for v, system in enumerate("ab")]
    row = summarise([metric], ["a", "b"], scores, examples=turns)[1]
    assert (row.verdict, row.n_paired, row.delta) == (verdict, len(turns), 1)
    assert row.p == pytest.approx(0.5 ** (conversations - 1))
