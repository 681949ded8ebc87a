"""What a run takes along to its children and its export."""

import json

import pytest

from evalcore.core.records import Rating
from evalcore.core.spec import Spec
from evalcore.engine import run as runner
from evalcore.engine.sources import scored_like
from evalcore.report.export.formats import render
from evalcore.store import ratings, runs

SCHEMA = {"type": "object", "required": ["이름"], "description": "a.json={} \u2028 b"}


@pytest.fixture
def answers(tmp_path):
    rows = [{"prompt": f"Q{n}", "base": "{}", "tuned": '{"이름": 1}'} for n in range(3)]
    (file := tmp_path / "answers.jsonl").write_text("\n".join(map(json.dumps, rows)), "utf-8")
    return [str(file)]


@pytest.mark.parametrize("by_requirement", [False, True])
def test_an_export_is_scored_again_by_the_schema_whose_file_is_gone(answers, tmp_path, by_requirement):
    (file := tmp_path / "사람.json").write_text(json.dumps(SCHEMA), "utf-16")
    rule = f"json_schema:{file}"
    required = [{"metric": rule, "at_least": 0.1}]
    made = runner.evaluate(
        Spec(answers=answers, rules=[] if by_requirement else [rule], requirements=required)
    )
    file.unlink()
    exported = render(made, ".json")
    assert tmp_path.name.encode() not in exported
    copy = runs.import_run(exported, "run.json")
    assert all(len(rule.splitlines()) == 1 for rule in copy.spec["rules"])
    child = runner.evaluate(Spec(parent=copy.id, **scored_like([copy])))
    assert [row.mean for row in child.summary if row.metric == "json_schema:사람.json"] == [0, 1]
    assert child.metric["json_schema:사람.json"].title == "Fits 사람.json"
    assert child.requirements == copy.requirements


def test_a_child_keeps_its_parents_schema_until_the_file_is_named_again(answers, tmp_path):
    (file := tmp_path / "s.json").write_text(json.dumps(SCHEMA), "utf-8")
    rule = f"json_schema:{file}"
    made = runner.evaluate(Spec(answers=answers, rules=[rule]))
    file.write_text("{}", "utf-8")
    same = runner.evaluate(Spec(parent=made.id, **scored_like([made])))
    fresh = runner.evaluate(Spec(parent=made.id, rules=[rule]))
    assert [run.column(rule, "base")["1"].value for run in (same, fresh)] == [0, 1]
    assert fresh.spec["rules"] == [f"{rule}={{}}"]


def test_a_check_outlives_a_clean_up_step_that_leaves_its_answer_alone(tmp_path):
    (file := tmp_path / "a.csv").write_text("id,prompt,base,tuned\na,Q,no,yes\nb,R,no,```yes```", "utf-8")
    made = runner.evaluate(Spec(answers=[str(file)], rules=["contains:yes", "max_words:3"]))
    checks = [
        Rating(kind="check", metric=metric, example=example, system="tuned", value=0)
        for metric in ("contains:yes", "max_words:3")
        for example in "ab"
    ]
    ratings.add(made.id, checks)
    child = runner.evaluate(Spec(parent=made.id, rules=["contains:yes", "max_words:4"], clean=["unwrap"]))
    assert runs.load(child.id).ratings == checks[:1]
