import pytest
from scipy.stats import binomtest

from evalcore.analysis.statistics.summary import summarise
from evalcore.core.records import Example, Metric, Run, Score
from evalcore.report.blocks import charts, tables
from evalcore.report.sections import overall

METRIC = Metric(name="right", view="rules", direction="higher", kind="pass_fail")
BASE, TUNED = [1, 1, *[0] * 8], [None, *[1] * 8, 0]


def run_of(**values):
    scores = [
        Score(value=v).at(str(n), name, "right") for name, own in values.items() for n, v in enumerate(own)
    ]
    examples, summary = [Example(id=str(n)) for n in range(10)], summarise([METRIC], list(values), scores)
    given = {"systems": list(values), "metrics": [METRIC], "examples": examples, "answers": []}
    return Run(id="r", scores=scores, summary=summary, **given)


def bars(run, system):
    return {row["system"]: row for row in charts.rates(run, system, [METRIC]).spec["data"]["values"]}


@pytest.mark.parametrize("withheld", [False, True])
@pytest.mark.parametrize("first", ["base", "tuned"])
def test_the_chart_has_the_tables_figures_when_a_row_is_missing(first, withheld):
    values = {"base": BASE, "tuned": TUNED}
    run = run_of(**{first: values[first]} | values)
    if withheld:
        run = run.model_copy(update={"scores": run.scores[:3]})
    drawn = bars(run, run.systems[1])
    assert {name: row["label"].split()[0] for name, row in drawn.items()} == {"base": "11%", "tuned": "89%"}
    assert {cell.text for cell in tables.results(run, run.systems[1], [METRIC]).rows[0][1:3]} == {
        "11%",
        "89%",
    }
    likely = binomtest(1, 9).proportion_ci(method="wilson")
    assert (drawn["base"]["low"], drawn["base"]["high"]) == pytest.approx(likely)


def test_systems_on_different_examples_never_share_one_baseline_figure():
    run = run_of(base=BASE, tuned=TUNED, whole=[1] * 10)
    assert [row["label"] for row in bars(run, "tuned").values()] == ["11%  base", "89%  tuned"]
    assert [row["label"] for row in bars(run, "whole").values()] == ["20%  base", "100%  whole"]
    [table] = overall.results(run, "rules")
    assert [row[1].text.split("  ")[0] for row in table.rows] == ["20%", "11% → 89%", "20% → 100%"]
    [table] = overall.results(run_of(base=BASE, tuned=TUNED, same=TUNED), "rules")
    assert [row[1].text.split("  ")[0] for row in table.rows] == ["11%", "89%", "89%"]
