"""The examples of documents and tool use in docs/recipes.md, on the real model."""

import shlex
from pathlib import Path

import pytest

from evalcore.core.spec import Spec
from evalcore.engine.plan import plan
from evalcore.report.sections import retrieval
from evalcore.store import runs
from tests.cli.conftest import evalcore  # noqa: F401
from tests.docs_examples import blocks, run_python


@pytest.mark.slow
def test_a_small_model_writes_questions_and_answers_them_from_passages(evalcore, tmp_path, monkeypatch):  # noqa: F811
    pytest.importorskip("torch")
    monkeypatch.chdir(tmp_path)
    Path("shop.csv").write_text(blocks("recipes.md", "csv", "Documents")[0], "utf-8")
    write, answer = (
        shlex.split(line)[1:] for line in blocks("recipes.md", "sh", "Documents")[0].splitlines()
    )
    assert "2 passed the checks" in evalcore(*write).out
    assert "exists already" in evalcore(*write).err
    assert retrieval.TITLE in evalcore(*answer).out
    run = runs.load(runs.listings()[0].id)
    assert all(e.prompt.endswith("?") and e.references[0] in e.extra["source_passage"] for e in run.examples)
    assert [answer.passages[0].source for answer in run.answers] == ["shop.csv, row 2", "shop.csv, row 3"]
    assert [score.value for score in run.column("retrieval", "base").values()] == [1, 1]
    assert f"{run.answers[0].prompt_tokens} tokens in" in Path("report.html").read_text("utf-8")
    spec = Spec.from_yaml(blocks("recipes.md", "yaml", "Retrieval")[0].encode(), "spec")
    assert list(plan(spec).inputs.systems) == ["from memory", "with passages"]


def test_a_function_brings_its_own_passages():
    run = runs.load(run_python("recipes.md", "Your own retriever")["run"].id)
    [row] = retrieval.blame(run)[1].rows
    assert [cell.text for cell in row] == ["shop_assistant", "1 of 2", "2 of 2", "1", "1", "0"]


@pytest.mark.slow
def test_a_small_model_is_put_through_the_loop_with_a_users_tool():
    pytest.importorskip("torch")
    run = runs.load(run_python("recipes.md", "Your own questions and tools")["run"].id)
    assert len(run.answers) == 2 and all(score.value is not None for score in run.scores)
    for answer in run.answers:
        assert "stock" in answer.trace.sent[0].content and 1 <= len(answer.trace.steps) <= 2
        assert answer.answer_tokens == sum(step.answer_tokens for step in answer.trace.steps) > 0
    assert any("cannot show forgetting" in finding.message for finding in run.findings)
