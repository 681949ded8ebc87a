import csv
import json
import shlex
from collections import Counter

import pytest

import evalcore
from evalcore.cli.main import main
from evalcore.core import settings
from evalcore.engine.presets import experiments
from evalcore.engine.sources import find_run, names_a_run
from evalcore.inputs.examples import read_held_out
from evalcore.store import deletion, runs
from tests.docs_examples import blocks, run_python

ROWS = [{"prompt": f"Say {word}", "reference": word} for word in ("yes", "no", "maybe")]


def last_word(prompt):
    return prompt.split()[-1]


def experiment(name, prompt, rows=ROWS):
    return evalcore.evaluate(rows, {"v": evalcore.System(last_word, prompt=prompt)}, "exact_match", name=name)


@pytest.mark.slow
def test_the_documented_examples_on_the_real_model(tmp_path, monkeypatch):
    pytest.importorskip("torch")
    (tmp_path / "data").symlink_to(settings.DATA)
    monkeypatch.chdir(tmp_path)
    for line in blocks("recipes.md", "sh", "Prompt experiments")[0].splitlines():
        with pytest.raises(SystemExit, match=r"^0$"):
            main(shlex.split(line)[1:])
    with (tmp_path / "sentiment.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [(row["system"], row["reference"]) for row in rows] == [
        (system, label) for label in ("positive", "negative") for system in ("question", "one word")
    ]
    assert rows[0]["prompt"].startswith("The kettle") and rows[0]["answer"] != rows[1]["answer"]
    assert all(row["answer"] and row["score: label:positive,negative"] in ("0.0", "1.0") for row in rows)

    comparison = run_python("recipes.md", "Prompt experiments")["comparison"]
    assert comparison.systems == ["one word", "quoted"]
    assert (
        comparison.summary.set_index(["metric", "system"]).n_paired["label:positive,negative", "quoted"] == 2
    )


def test_the_reviews_are_balanced_and_marked_as_model_written():
    read = read_held_out(experiments.example())
    assert Counter(example.references[0] for example in read.examples) == {"positive": 20, "negative": 20}
    assert any("40 of its 40" in note and "model-written" in note for note in read.notes)


def test_a_prompt_is_put_inside_the_chat_template(tiny_base):
    def measured(rows, **settings):
        system = evalcore.System(tiny_base, **settings)
        run = evalcore.evaluate(rows, {"v": system}, quant="none", max_new_tokens=3)
        return list(run.scores.query("metric == 'loss'").value), list(run.answers.text)

    by_hand = [row | {"prompt": f"Answer {{briefly}}: {row['prompt']}!"} for row in ROWS]
    worded = measured(ROWS, prompt="Answer {briefly}: {prompt}!")
    assert worded == measured(by_hand) and worded[0] != measured(by_hand, template="none")[0]


def test_a_name_finds_the_instructors_newest_run_and_never_hides_an_id_or_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    old, new = (experiment("말투 1", prompt) for prompt in ("{prompt}", "{prompt} please"))
    runs.save(find_run(old.id).model_copy(update={"id": "theirs"}), "student:ana")
    (tmp_path / "말투 1").mkdir()
    assert names_a_run("말투 1") and evalcore.load("말투 1").id == new.id
    for name in (old.id, "demo", "saved.json"):
        experiment(name, "{prompt}")
    old.save("saved.json")
    assert [evalcore.load(name).id for name in (old.id, "demo", "saved.json")] == [old.id, "demo", old.id]
    assert not names_a_run("caf\udce9")
    with pytest.raises(evalcore.EvalcoreError, match="no run or file named 'absent'"):
        evalcore.load("absent")


def test_experiments_are_compared_by_name_on_the_command_line_and_from_python(tmp_path, capsys):
    first = experiment("first try", "{prompt} please")
    experiment("second try", "Please: {prompt}", ROWS[:2])
    with pytest.raises(SystemExit, match=r"^0$"):
        main(["compare", "first try", "second try", "--json"])
    [row] = [r for r in json.loads(capsys.readouterr().out)["summary"] if r["verdict"]]
    assert (row["metric"], row["n_paired"], row["delta"]) == ("exact_match", 2, 1)

    def polite(answer):
        return answer == "please"

    file = first.save(tmp_path / "first.json")
    deletion.delete_run(first.id)
    summary = evalcore.compare("second try", evalcore.load(file), [polite]).summary.dropna(subset="verdict")
    assert summary[["metric", "n_paired", "delta"]].values.tolist() == [["polite", 2, 1]]


def test_a_copy_asks_the_same_questions_even_where_they_came_from_memory():
    turns = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "007"}]
    rows = [{"id": "x", "messages": turns, "reference": ["a", "b"], "context": ["c"], "tag": "t"}]
    run = find_run(experiment("mine", "Say: {prompt}", rows).id)
    sequel = experiments.sequel(run)
    assert read_held_out(sequel).examples == run.examples
    assert (sequel.systems[0].prompt, sequel.rules) == ("Say: {prompt}", ["exact_match"])
