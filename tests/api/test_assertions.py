import os
import subprocess
import sys

import pytest

from evalcore import EvalcoreError, assert_case, assert_no_worse, evaluate, metric
from evalcore.api import assertion_log
from evalcore.api.session import summary
from evalcore.report.export.formats import render
from evalcore.store import runs
from tests import docs_examples
from tests.views.judge.endpoint_server import failure, serving
from tests.views.judge.oracle import oracle

PROMPT, ANSWER = "What is the capital of France?", "The capital of France is Paris."


@metric(range=(0, 100), direction="lower", pass_mark=6)
def words(answer):
    return len(answer.split()), "counted"


def test_a_case_passes_at_its_thresholds():
    @metric
    def grounded(answer, context):
        return context == ["Paris is in France."]

    assert_case(
        PROMPT, ANSWER, {"contains:Paris": None, words: 6, grounded: 1}, context="Paris is in France."
    )
    assert_case(PROMPT, "Paris", [words, "exact_match"], reference=["Lutetia", "Paris"])


def test_the_documented_failure_is_the_real_one():
    with pytest.raises(AssertionError) as error:
        assert_case(PROMPT, ANSWER, ["max_words:3", "contains:Paris"])
    assert [f"AssertionError: {error.value}\n"] == docs_examples.blocks("python.md", "text", "pytest")


@pytest.mark.parametrize(
    ("answer", "metrics", "said"),
    [
        (ANSWER, {words: 5}, "words at most 5: not met. Score 6: counted."),
        (ANSWER, [words], "words at most 6: not met."),
        (ANSWER, ["exact_match"], "not shown. Nothing was scored (no reference to compare with)."),
        (
            ANSWER,
            [lambda answer: 1 / 0],
            "not shown. Nothing was scored (the metric raised ZeroDivisionError",
        ),
        (ANSWER, ["json", "faithfulness"], "not shown. It was not measured. The judge needs a context"),
        ("", ["max_words:3"], "not met. Score 0: empty answer."),
    ],
)
def test_a_case_fails_with_score_threshold_and_reason(answer, metrics, said):
    with pytest.raises(AssertionError) as error:
        assert_case(PROMPT, answer, metrics)
    assert said in str(error.value)


@pytest.mark.parametrize(
    ("answer", "metrics", "said"),
    [(ANSWER, [], "no metric"), (ANSWER, ["rouge_l"], "needs a threshold"), (None, ["json"], "must be text")],
)
def test_a_case_that_cannot_be_checked_is_an_error(answer, metrics, said):
    with pytest.raises(EvalcoreError, match=said):
        assert_case(PROMPT, answer, metrics)


def test_no_worse_needs_enough_examples_and_a_baseline():
    def run(count, **systems):
        return evaluate([f"q{n}" for n in range(count)], systems, ["contains:q"])

    assert_no_worse(enough := run(30, base=str, tuned=str, broken=len), 0.1, system="tuned")
    assert_no_worse(enough, {"contains:q": 0.1}, system="tuned")
    for failing, said in [
        (enough, "Not shown for broken.* Nothing was scored"),
        (run(5, base=str, tuned=str), "Not shown for tuned.* 10 points.* Use more examples"),
        (run(30, base=str, tuned=lambda prompt: "no"), "Not met for tuned.* 100% → 0% on 30 examples"),
        (run(30, base=str), "no baseline"),
    ]:
        with pytest.raises(AssertionError, match=said):
            assert_no_worse(failing, 0.1)
    with pytest.raises(EvalcoreError, match="runs from 0 to 1"):
        assert_no_worse(enough, 5)


def test_a_run_is_paid_for_once_however_often_it_is_asserted():
    usage = {"calls": 4, "cached": 1, "prompt_tokens": 100, "answer_tokens": 10, "cost": 0.25}
    entries = [{"run": run, "status": "met", "usage": usage} for run in "aab"]
    assert summary(entries, "")[1].endswith("Tokens: 200 sent and 20 received. Cost: about $0.50.")


def test_judged_cases_add_up_their_cost(monkeypatch):
    monkeypatch.setattr(assertion_log, "entries", [])
    case = {"metrics": {"correctness": 0.7}, "reference": "Paris", "judge": "openai:gpt-4o-mini"}
    with serving(monkeypatch) as server:
        server.reply = oracle
        assert_case(PROMPT, "right: Paris", **case)
        with pytest.raises(
            AssertionError, match=r"correctness at least 0.7: not met. Score 0: .*as scripted"
        ):
            assert_case(PROMPT, "Lyon", **case)
        calls, server.reply = len(server.requests), lambda request: failure(401)
        with pytest.raises(EvalcoreError):
            assert_case(PROMPT, "right again", **case)
    counts, spent, _ = summary([entry | {"test": "t"} for entry in assertion_log.entries], "project")
    assert counts == "Cases: 3; 1 passed, 1 failed, 1 not shown. Pass rate 33%."
    assert f"Calls made: {calls}." in spent and "$0.01" in spent
    stored = runs.load(runs.listings()[0].id)
    assert list(stored.example) == ["t", "t (2)"] and b"as scripted" in render(stored, ".csv")


def run_pytest(folder, code):
    """With the plugin that the installed package declares, and no other."""
    (folder / "test_assistant.py").write_text(code, "utf-8")
    env = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTEST_ADDOPTS": "", "PYTHONUTF8": "1"}
    command = [sys.executable, "-m", "pytest", "-q", "-p", "evalcore", "-p", "no:cacheprovider"]
    return subprocess.run(command, cwd=folder, env=env, capture_output=True, encoding="utf-8").stdout


def test_the_plugin_costs_other_projects_nothing(tmp_path):
    code = (
        "import sys\n"
        "def test_light():\n"
        "    loaded = {m.split('.')[-1] for m in sys.modules if m.startswith(('evalcore', 'pydantic'))}\n"
        "    assert loaded == {'evalcore', 'api', 'assertion_log', 'pytest_plugin'}\n"
    )
    out = run_pytest(tmp_path, code)
    assert "1 passed" in out and "evalcore" not in out


def test_the_documented_tests_against_a_real_server(real_endpoint, tmp_path):
    [code] = docs_examples.blocks("python.md", under="pytest")
    code += (
        "\ndef test_too_long(): evalcore.assert_case('Hi', 'a b', ['max_words:1'])"
        "\ndef test_unscored(): evalcore.assert_case('Hi', 'a b', ['faithfulness'])\n"
    )
    out = run_pytest(tmp_path, code)
    assert "2 failed, 2 passed" in out
    assert "Cases: 3; 1 passed, 1 failed, 1 not shown. Pass rate 33%.\nComparisons: 1; 1 passed" in out
    cases = runs.load(runs.listings()[0].id)
    assert f"stored as run {cases.id}" in out
    assert "Paris" in cases.answer["test_assistant.py::test_it_knows_the_capital", "output"].text
    assert "Requirements: 2 met, 1 not met" in render(cases, ".md").decode()
