import json
import shlex
from pathlib import Path

import pytest

from evalcore.store import runs
from evalcore.views.rules.catalogue import CATALOGUE
from tests.docs_examples import blocks

SHAPE = Path(__file__).parents[1] / "inputs" / "shapes" / "harpia_task.json"
ROW = {"id": "a", "input": "Two plus two?", "expected-output": ["4"], "actual-output": "4"}
METRIC = {"id": "exact_match"}


def written(folder):
    return [json.loads((folder / f"{name}.json").read_text("utf-8")) for name in ("instances", "aggregate")]


@pytest.fixture
def task(evalcore, tmp_path):
    def call(instances=(ROW,), metrics=(METRIC,)):
        (tmp_path / "task.json").write_text(json.dumps({"instances": instances, "metrics": metrics}), "utf-8")
        return evalcore("task", tmp_path / "task.json", "-o", tmp_path / "out")

    return call


def test_the_sample_task_gives_its_stated_result(evalcore, tmp_path):
    assert evalcore("task", SHAPE, "-o", tmp_path / "new" / "folder").code == 0
    instances, aggregate = written(tmp_path / "new" / "folder")
    assert [(len(i["expected-output"]), i["scores"]["exact_match"]["value"]) for i in instances] == [
        (2, 1),
        (2, 0),
    ]
    assert {name: row["mean"] for name, row in aggregate["metrics"].items()} == {"exact_match": 0.5}
    run = runs.load(aggregate["run"])
    assert "bleu" not in run.metric and run.notes == []


def test_the_example_in_the_docs(evalcore, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("task.json").write_text(blocks("recipes.md", "json")[0], "utf-8")
    assert evalcore(*shlex.split(blocks("recipes.md", "sh", "On the command line")[0])[1:]).code == 0
    assert written(Path("results"))[1]["metrics"]["exact_match:loose"]["mean"] == 0.5


def test_every_instance_is_kept_and_a_missing_answer_is_no_zero(task, tmp_path):
    odd = [{"actual-output": a} for a in (4, "", None, [])] + [{"expected-output": []}, {"input": "[1]"}]
    assert task([ROW | {"id": f"0{n}"} | change for n, change in enumerate(odd)]).code == 0
    instances, aggregate = written(tmp_path / "out")
    values = {i["id"]: i["scores"]["exact_match"]["value"] for i in instances}
    assert values == {"00": 1, "01": 0, "02": None, "03": None, "04": None, "05": 1}
    assert aggregate["metrics"]["exact_match"].items() >= {"n": 3, "unscored": 3}.items()


def test_other_keys_cannot_change_how_a_task_is_read(task, tmp_path):
    others = {"probe": "mine.csv", "probe_id": "q", "split": "train", "model": "x", "\ud800": 1}
    assert task([ROW | others], [{"id": "exact_match"}, {"id": "theirs", "enable": "false"}]).code == 0
    aggregate = written(tmp_path / "out")[1]
    assert aggregate["metrics"]["exact_match"]["mean"] == 1
    assert aggregate["notes"] == ["task.json: keys that were not used: probe, probe_id, split, model, ?."]


def test_an_argument_may_be_a_number_or_a_schema_and_companions_are_given(task, tmp_path):
    given = {"max_words": 1, "json_schema": {"type": "string"}, "label": "4,5"}
    assert task(metrics=[{"id": key, "parameters": {"argument": a}} for key, a in given.items()]).code == 0
    means = {name: row["mean"] for name, row in written(tmp_path / "out")[1]["metrics"].items()}
    assert means.items() >= {"max_words:1": 1, 'json_schema:{"type": "string"}': 0, "label:4,5": 1}.items()
    assert means["label_unparsable:4,5"] == 0


@pytest.mark.parametrize("name", ["bertscore", "exact_matc"])
def test_an_unknown_metric_is_answered_with_ours(task, name):
    refused = task(metrics=[{"id": name}])
    assert refused.code == 2 and all(entry.name in refused.err for entry in CATALOGUE)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"instances": []}, "is not a HarpIA Lab task"),
        ({"instances": [ROW, "text"]}, "instance 2 is not an object"),
        ({"instances": [ROW, ROW]}, "instance 2 has the id 'a', as instance 1 does"),
        ({"instances": [ROW | {"actual-output": ["4", "5"]}]}, "lists 2 answers"),
        ({"instances": [ROW | {"input": ["a", "b"]}]}, "input must be text"),
        ({"instances": [{"input": "a", "expected-output": ["b"]}]}, "no instance has an actual-output"),
        ({"metrics": "bleu"}, "metrics is not a list"),
        ({"metrics": ["bleu"]}, "metric 1 has no id"),
        ({"metrics": [{"id": "bleu", "enable": False}]}, "enables no metric"),
        ({"metrics": [{"id": "bleu", "enabled": False}]}, "has the key 'enabled'"),
        ({"metrics": [{"id": "bleu", "enable": "perhaps"}]}, "neither true nor false"),
        ({"metrics": [{"id": "bleu"}] * 51}, "over 50 metrics"),
        ({"metrics": [{"id": "bleu", "parameters": {"max_order": 2}}]}, "the only parameter is argument"),
        ({"metrics": [{"id": "label", "parameters": {"argument": ["a", "b"]}}]}, "must be text"),
        ({"metrics": [{"id": "label:a,b", "parameters": {"argument": "c"}}]}, "keep one"),
        ({"metrics": [{"id": "max_words"}]}, "metric 1: Rule 'max_words'"),
    ],
)
def test_a_task_that_cannot_be_used_says_why_and_leaves_nothing(task, tmp_path, given, message):
    refused = task(**given)
    assert refused.code == 2 and message in refused.err
    assert not (tmp_path / "out").exists() and not runs.listings()


def test_the_results_never_replace_the_task(evalcore, tmp_path):
    (file := tmp_path / "instances.json").write_bytes(SHAPE.read_bytes())
    assert "would replace" in evalcore("task", file, "-o", tmp_path).err
    assert "cannot be made a folder" in evalcore("task", SHAPE, "-o", file).err
    assert file.read_bytes() == SHAPE.read_bytes()
