from dataclasses import replace

import pytest
from scipy.stats import binomtest

from evalcore.analysis import changes, wording
from evalcore.analysis.statistics.summary import summarise
from evalcore.core.records import Example, Metric, Run, Score
from evalcore.report.blocks import charts, tables
from evalcore.report.sections.highlights import highlights
from evalcore.report.views.verdict import view_card

WINS = Metric(name="wins", view="judge", direction="higher", kind="preference")
DRIFT = Metric(name="drift", view="judge", direction="lower", kind="distance", bounds=(0, None))
MIXED = [1] * 12 + [0.5] * 3 + [0] * 5


def run_of(*columns):
    metrics, systems = [metric for metric, _ in columns], ["base", "tuned"]
    scores = [
        Score(value=value, against="base").at(str(index), "tuned", metric.name)
        for metric, values in columns
        for index, value in enumerate(values)
    ]
    examples = [Example(id=key) for key in dict.fromkeys(score.example for score in scores)]
    summary = summarise(metrics, systems, scores)
    return Run(
        id="r",
        systems=systems,
        metrics=metrics,
        examples=examples,
        answers=[],
        scores=scores,
        summary=summary,
    )


def test_a_preference_is_tested_against_a_draw():
    base, tuned = run_of((WINS, [*MIXED, None])).summary
    assert (base.n, base.mean, base.delta) == (0, None, None)
    assert (tuned.n_paired, tuned.unscored, tuned.n_up, tuned.n_down) == (20, 1, 12, 5)
    assert (tuned.mean, tuned.delta, tuned.p) == pytest.approx((0.675, 0.175, binomtest(12, 17).pvalue))
    assert tuned.mean_low == pytest.approx(tuned.low + 0.5) and tuned.verdict == "unclear"


@pytest.mark.parametrize(
    ("value", "n", "verdict"),
    [
        (1, 1, "unclear"),
        (1, 5, "unclear"),
        (1, 6, "better"),
        (0, 6, "worse"),
        (0.6, 8, "better"),
        (0.5, 30, "unclear"),
    ],
)
def test_a_unanimous_preference_keeps_a_wide_interval(value, n, verdict):
    row = run_of((WINS, [value] * n)).summary[1]
    assert row.verdict == verdict and row.high - row.low > 0.08
    assert row.low <= row.delta <= row.high
    assert (row.low < 0 < row.high) == (verdict == "unclear")


def test_a_distance_has_an_interval_and_no_part_in_any_verdict():
    run = run_of((WINS, [1] * 6), (DRIFT, [1, 2, 3, 4, 5, 6]))
    wins, drift = run.rows("tuned")
    assert wins.p_adjusted == wins.p
    assert drift.mean_low < drift.mean == 3.5 < drift.mean_high
    assert (drift.delta, drift.p, drift.verdict) == (None, None, None)
    assert changes.ranked(run, DRIFT, "tuned")[0] == "5"
    assert view_card(run_of((DRIFT, [1, 2])), "tuned", "judge").verdict is None


def test_cards_tables_and_lists_count_wins_and_losses():
    run = run_of((WINS, MIXED))
    (line,) = view_card(run, "tuned", "judge").lines
    assert line.figures == "68% preferred" and line.detail.startswith("wins 12, ties 3, loses 5; likely")
    assert tables.results(run, "tuned", [WINS]).rows[0][3].text == "wins 12, ties 3, loses 5"
    assert changes.ranked(run, WINS, "tuned", -1) == ["15", "16", "17", "18", "19"]
    assert list(highlights(run, "tuned"))[:2] == ["0", "15"]
    assert changes.flips(run, "tuned", [replace(WINS, pass_mark=0.5)], now_passing=False) == []
    assert [wording.score_text(WINS, value) for value in (1, 0.5, 0.25)] == ["wins", "ties", "loses (25%)"]


def test_charts_count_the_examples_of_a_relative_metric():
    run = run_of((WINS, MIXED), (DRIFT, [0.0] * 20))

    def bars(metric):
        return [row["examples"] for row in charts.before_after(run, "tuned", metric).spec["data"]["values"]]

    assert bars(WINS) == [5, 3, 12] and sum(bars(DRIFT)) == 20
    assert "zero is a draw" in charts.differences(run, "tuned").caption
    assert "a tie counting half" in charts.rates(run, "tuned", run.metrics).caption


def test_a_card_never_passes_self_reported_figures_for_measured_ones():
    own = replace(WINS, name="own", self_reported=True)
    card = view_card(run_of((own, [1] * 9), (WINS, [0.5] * 9)), "tuned", "judge")
    assert card.verdict == "better" and "self-reported" in card.sentence and "judge" not in card.sentence
    assert [line.title for line in card.lines] == ["own (self-reported)", "wins"]
    both = view_card(run_of((own, [1] * 9), (WINS, [1] * 9)), "tuned", "judge")
    assert both.sentence.startswith("The judge") and "self-reported" in both.sentence
