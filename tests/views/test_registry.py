import json
from dataclasses import FrozenInstanceError

import pytest

from evalcore.core.errors import InputError
from evalcore.core.spec import Spec
from evalcore.engine.plan import plan
from evalcore.engine.run import compute, evaluate
from evalcore.report.blocks.kinds import Cards
from evalcore.report.export.formats import render
from evalcore.report.sections.overview import overview
from evalcore.store import runs
from evalcore.views.registry import VIEWS
from tests.views.judge.endpoint_server import completion, serving
from tests.views.toy import ToyView


@pytest.fixture
def toy():
    VIEWS.append(ToyView())
    yield
    VIEWS.pop()


@pytest.fixture
def answers(tmp_path):
    rows = "".join(f"Question {n}?,It is {n},It is {n}.\n" for n in range(12))
    (file := tmp_path / "answers.csv").write_text(f"prompt,base,tuned\n{rows}", "utf-8")
    return str(file)


def test_a_fifth_views_scores_reach_the_json_the_overview_and_the_report(toy, answers):
    run = runs.load(evaluate(Spec(answers=[answers], views=["rules", "toy"])).id)
    row = json.loads(render(run, ".json"))["summary"][-1]
    assert (row["view"], row["metric"], row["delta"], row["verdict"]) == ("toy", "stops", 1, "better")
    cards = next(block for block in overview(run, "tuned") if isinstance(block, Cards)).cards
    assert (cards[-1].sentence, cards[-1].lines[0].figures) == ("It finishes its sentences.", "0% → 100%")
    for suffix in (".html", ".md"):
        report = render(run, suffix).decode()
        assert report.count("Punctuation") > 1 and "Ends in a full stop" in report
    assert render(run, ".pdf").startswith(b"%PDF")
    child = evaluate(Spec(parent=run.id, rules=["max_words:2"]))
    assert child.rows("tuned", "toy") == run.rows("tuned", "toy")


def test_a_fifth_view_has_the_models_answer_and_runs_by_default(toy, heldout, monkeypatch):
    with serving(monkeypatch) as server:
        server.reply = lambda request: completion("Yes." if request["model"] == "b" else "Yes")
        spec = Spec(data=str(heldout), base="openai:a", tuned=["openai:b"], views=["toy"])
        assert [row.mean for row in evaluate(spec).summary] == [0, 1]
        assert "toy" not in plan(Spec(data=str(heldout), base="openai:a")).missing


def test_a_view_that_is_not_registered_is_refused(answers):
    with pytest.raises(InputError, match="There is no view 'toy'; for views, use some of: loss, rules"):
        plan(Spec(answers=[answers], views=["toy"]))


def test_a_plan_is_frozen_and_computing_leaves_it_as_it_was(answers):
    planned = plan(Spec(answers=[answers]))
    with pytest.raises(FrozenInstanceError):
        planned.notes = []
    before = repr(planned.inputs.source)
    first, second = compute(planned), compute(planned)
    assert repr(planned.inputs.source) == before and first.scores == second.scores
