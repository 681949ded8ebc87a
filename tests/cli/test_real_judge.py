"""The command line with SmolLM2-135M-Instruct: behind a real server, and as a local judge."""

import json

import pytest

from tests.real_server import KEY, SMOL

ANSWERS = """prompt,reference,base,tuned
What is the capital of France?,Paris,It is Lyon.,It is Paris.
What is two plus two?,Four,Five.,Four.
"""
RUBRIC = "criterion: Is the answer clear?\nlevels:\n  1: Unclear\n  2: Partly clear\n  3: Clear\n"


@pytest.fixture
def answers(tmp_path):
    (tmp_path / "answers.csv").write_text(ANSWERS, "utf-8")
    return tmp_path / "answers.csv"


def test_a_real_endpoint_judges_by_a_rubric(evalcore, real_endpoint, answers, tmp_path):
    (rubric := tmp_path / "clarity.yaml").write_text(RUBRIC, "utf-8")
    command = ("compare", answers, "--judge", real_endpoint, "--criterion", rubric, "--json")
    done = evalcore(*command, "--report", tmp_path / "report.html")
    assert done.code == 0, done.err
    run = json.loads(done.out)
    scores = [score for score in run["scores"] if score["metric"] == "clarity"]
    assert len(scores) == 4
    for score in scores:
        evidence = score["evidence"]
        assert list(json.loads(evidence["reply"])) == ["reason", "score"]
        assert evidence["usage"]["prompt_tokens"] > 50
    weighted = [score for score in scores if score["evidence"]["weighted"]]
    assert any(score["value"] not in (0, 0.5, 1) for score in weighted)
    judge = run["provenance"]["judge"]
    assert judge["cards"]["clarity"]["asked"] == 34
    assert judge["usage"]["calls"] == 16 + 24 + 4
    assert judge["usage"]["cost"] is None
    report = (tmp_path / "report.html").read_text("utf-8")
    assert "Planted cases" in report
    assert KEY not in report + done.out + done.err


def test_a_real_endpoint_answers_as_a_system(evalcore, real_endpoint, tmp_path):
    (data := tmp_path / "data.csv").write_text(
        "prompt,reference\nWhat is the capital of France?,Paris\n", "utf-8"
    )
    options = ("--views", "rules", "--rule", "contains:Paris", "--max-new-tokens", 7, "--json")
    done = evalcore("run", "--data", data, "--base", real_endpoint, *options)
    assert done.code == 0, done.err
    run = json.loads(done.out)
    (answer,) = run["answers"]
    assert "Paris" in answer["text"]
    assert (answer["stop"], answer["answer_tokens"]) == ("length", 7)
    assert next(row["mean"] for row in run["summary"] if row["metric"] == "contains:Paris") == 1


@pytest.mark.slow
def test_smollm2_135m_fails_its_report_card(evalcore, answers, on_cpu):
    done = evalcore("compare", answers, "--judge", SMOL, "--criterion", "qa", "--json")
    assert done.code == 0, done.err
    run = json.loads(done.out)
    card = run["provenance"]["judge"]["cards"]["qa"]
    assert (card["failed"], card["accuracy"]["n"]) == (0, 48)
    assert card["accuracy"]["high"] < 0.8
    assert "judge_unreliable" in [finding["code"] for finding in run["findings"]]
    row = next(row for row in run["summary"] if (row["metric"], row["system"]) == ("qa", "tuned"))
    assert (row["n"], row["verdict"]) == (2, "unclear")
    assert card["doubt"] in row["note"]
