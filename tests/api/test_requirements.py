import json
import time
from dataclasses import replace
from itertools import count

import numpy as np
import pytest

from evalcore import EvalcoreError, evaluate, metric
from evalcore.analysis.requirements import outcomes
from evalcore.analysis.statistics.summary import summarise
from evalcore.core.records import Answer, Example, Metric, Run, Score
from evalcore.core.spec import Requirement, Spec
from evalcore.report.export.formats import render
from evalcore.report.export.html import fragment
from evalcore.report.sections.overview import overview
from evalcore.store import runs
from tests import docs_examples
from tests.cli.conftest import evalcore  # noqa: F401
from tests.report import reading

RATE = Metric(name="m", view="rules", direction="higher", kind="pass_fail", bounds=(0, 1))
GRADE = replace(RATE, kind="number")
LOSS = replace(GRADE, direction="lower", bounds=(0, None))


def made(before, after, kind=RATE, **answers):
    ids, systems = list(map(str, range(len(after)))), ["base", "tuned"]
    scores = [
        Score(value=value, reason="timed out").at(key, system, "m")
        for system, values in zip(systems, (before, after), strict=True)
        for key, value in zip(ids, values, strict=True)
    ]
    return Run(
        id="r",
        systems=systems,
        metrics=[kind],
        examples=[Example(id=key) for key in ids],
        answers=[
            Answer(example=key, system="tuned", text="", **{name: of[n] for name, of in answers.items()})
            for n, key in enumerate(ids)
        ],
        scores=scores,
        summary=summarise([kind], systems, scores),
    )


def status(run, metric="m", **asked):
    [outcome] = outcomes(run, [Requirement(metric=metric, **asked)])
    return outcome.status


@pytest.mark.parametrize(
    ("values", "asked", "expected"),
    [
        ([1] * 9 + [0], {"at_least": 0.9}, "met"),
        ([1] * 8 + [0] * 2, {"at_least": 0.9}, "not met"),
        ([1] * 9 + [None], {"at_least": 0.9}, "met"),
        ([1] * 2 + [None] * 8, {"at_least": 0.9}, "not shown"),
        ([0] * 2 + [None] * 8, {"at_least": 0.9}, "not met"),
        ([None] * 3, {"at_most": 1}, "not shown"),
        ([1, 0], {"at_least": 0.2, "at_most": 0.4}, "not met"),
    ],
)
def test_a_limit_holds_whatever_the_unscored_would_have_been(values, asked, expected):
    assert status(made(values, values), **asked) == expected


@pytest.mark.parametrize(
    ("before", "after", "kind", "expected"),
    [
        ([1] * 5, [1] * 5, RATE, "not shown"),
        ([1] * 40, [1] * 40, RATE, "met"),
        ([1] * 40, [0] * 20 + [1] * 20, RATE, "not met"),
        ([1] * 40, [0] * 3 + [1] * 37, RATE, "not shown"),
        ([1] * 80, [1] * 40 + [None] * 40, RATE, "not shown"),
        ([1] * 40, [1] * 40, replace(RATE, doubt="It failed its card."), "not shown"),
        ([1] * 40, [1] * 40, replace(RATE, direction="neither"), "not shown"),
        ([0.5] * 10, [0.5] * 10, GRADE, "not shown"),
        ([0.5] * 10, [0.5] * 9 + [1], GRADE, "not shown"),
        ([0.5] * 40, [0.5] * 40, GRADE, "met"),
        ([2, 3] * 5, [1, 2.5] * 5, LOSS, "met"),
        ([1, 2.5] * 5, [2, 3] * 5, LOSS, "not met"),
        ([2, 3], [1, 2.5], LOSS, "not shown"),
        ([2] * 10, [2] * 10, LOSS, "not shown"),
    ],
)
def test_a_margin_does_not_pass_for_want_of_data(before, after, kind, expected):
    assert status(made(before, after, kind), margin=0.1) == expected


@pytest.mark.parametrize("kind", [RATE, GRADE])
def test_a_system_just_beyond_the_margin_seldom_meets_it(kind):
    """Rare, total failures are the hard case: a sample often holds none."""
    chance = np.random.default_rng(0)
    for n in (12, 30):
        samples = [(chance.random(n) > 0.11).astype(float).tolist() for _ in range(100)]
        assert sum(status(made([1] * n, after, kind), margin=0.1) == "met" for after in samples) <= 7


def test_the_documented_sizes_are_the_smallest_that_meet_a_margin():
    page = (docs_examples.DOCS / "results.md").read_text("utf-8").splitlines()
    margins, sizes = (next(x for x in page if x.startswith(f"| {h} |")) for h in ("Margin", "Examples"))
    for margin, size in zip(margins.split("|")[2:-1], sizes.split("|")[2:-1], strict=True):
        met = (n for n in count(int(size) - 2) if status(made([1] * n, [1] * n), margin=margin) == "met")
        assert next(met) == int(size)


@pytest.mark.parametrize(
    ("name", "values", "expected"),
    [
        ("latency_p95", [1] * 19 + [9], "met"),
        ("latency_p95", [1] * 18 + [9] * 2, "not met"),
        ("latency_p95", [1] * 18 + [None] * 2, "not shown"),
        ("latency_p95", [1] * 19, "not shown"),
        ("latency_p95", [1, 9], "not met"),
        ("latency_p95", [None] * 20, "not shown"),
        ("cost_per_answer", [1, 3], "met"),
        ("cost_per_answer", [2, 3], "not met"),
        ("cost_per_answer", [1, None], "not shown"),
        ("cost_per_answer", [5, None], "not met"),
    ],
)
def test_latency_and_cost(name, values, expected):
    ones = [1] * len(values)
    assert status(made(ones, ones, seconds=values, cost=values), name, at_most=2) == expected


@pytest.mark.parametrize(
    ("asked", "said"),
    [
        ("json >= 1", "requirement 1, needs a metric"),
        ({"metric": "json"}, "needs limits"),
        ({"metric": "json", "at_least": 1, "margin": 0}, "give one of the two"),
        ({"metric": "json", "min": 1}, "unknown setting 'min'"),
        ({"metric": "json", "margin": -1}, "cannot use -1 for margin"),
        ({"metric": "json", "at_least": 90}, "runs from 0 to 1"),
        ({"metric": "json", "margin": 5}, "runs from 0 to 1"),
        ({"metric": "latency_p95", "margin": 1}, "takes only at_most"),
        ({"metric": "jsn", "at_least": 1}, "did you mean json"),
        ({"metric": "json", "at_least": 1, "system": "other"}, "choose from: only"),
    ],
)
def test_a_bad_requirement_is_refused_before_any_answer(asked, said):
    with pytest.raises(EvalcoreError, match=said):
        evaluate(["a"], {"only": pytest.fail}, ["json"], requirements=[asked])


def test_the_overview_and_every_report_show_each_requirement():
    @metric
    def shouts(answer):
        return answer.isupper()

    required = [
        {"metric": "shouts", "at_least": 1},
        {"metric": "shouts", "at_least": 0.5, "system": "old"},
        {"metric": "cost_per_answer", "at_most": 0.001},
    ]
    result = evaluate(["a", "b"], {"old": str, "new": str.upper}, [shouts], requirements=required)
    assert result.requirements.status.tolist() == ["met", "not met", "not shown"] and not result.passed
    run = runs.load(result.id)
    texts = [fragment(overview(run, "new")), result._repr_html_()]
    texts += [reading.text(render(run, kind), kind) for kind in (".html", ".pdf", ".md", ".xlsx", ".csv")]
    for text in texts:
        text = " ".join(text.lower().split())
        assert all(said in text for said in ("shouts: at least 50%", "not met", "not shown", "$0.001"))


def test_a_page_folds_many_met_requirements_and_no_other():
    required = [{"metric": "contains:a", "at_least": n / 20} for n in range(1, 15)]
    run = evaluate(
        ["a"], str, ["contains:a"], requirements=[*required, {"metric": "contains:a", "at_most": 0}]
    )
    above, folded = fragment(overview(runs.load(run.id), "str")).split("Those that are met")
    assert (above.count("✗ Not met"), above.count("✓ Met"), folded.count("✓ Met")) == (1, 0, 14)


def test_the_exit_code_follows_and_a_child_run_decides_afresh(evalcore, tmp_path):  # noqa: F811
    (tmp_path / "a.csv").write_text('prompt,answer\nq,"`yes`"\n', "utf-8")
    spec = Spec.of({"answers": ["a.csv"], "rules": ["regex:^yes"]}).model_dump()
    spec = Spec.of(spec | {"requirements": [{"metric": "regex:^yes", "at_least": 1}]})
    (tmp_path / "s.yaml").write_text(spec.to_yaml(), "utf-8")
    code, out, err = evalcore("run", tmp_path / "s.yaml")
    assert (
        code == 1 and "✗ Not met" in out and "Not met for answer." in err and "100%. 0% on 1 example" in err
    )
    code, out, _ = evalcore("compare", runs.listings()[0].id, "--clean", "unwrap", "--json")
    assert (code, [one["status"] for one in json.loads(out)["requirements"]]) == (0, ["met"])


def test_the_documented_spec_against_a_real_server(evalcore, real_endpoint, tmp_path):  # noqa: F811
    [spec] = docs_examples.blocks("results.md", "yaml")
    (tmp_path / "accept.yaml").write_text(spec, "utf-8")
    (tmp_path / "questions.csv").write_text("prompt\nWhat is the capital of France?\n", "utf-8")
    code, out, _ = evalcore("run", tmp_path / "accept.yaml", "--json")
    limit, margin, latency, cost = json.loads(out)["requirements"]
    assert (code, limit["status"], margin["status"]) == (1, "met", "not shown")
    assert "0 of 1 answers were too slow" in latency["detail"] and "at least 20" in latency["detail"]
    assert cost["status"] == "not shown" and "prices" in cost["detail"]


def test_a_function_is_timed_for_latency():
    required = [{"metric": "latency_p95", "at_most": limit} for limit in (60, 0.0005)]
    run = evaluate(list(map(str, range(20))), lambda p: time.sleep(0.001) or p, requirements=required)
    assert run.requirements.status.tolist() == ["met", "not met"]
