import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from evalcore.core.records import Rating
from evalcore.engine.presets import demo
from evalcore.store import deletion, ratings, runs

SHAPES = Path(__file__).parents[1] / "inputs" / "shapes"


@pytest.fixture
def compare(evalcore):
    def call(*arguments):
        code, out, err = evalcore("compare", *map(str, arguments), "--json")
        assert code == 0, err
        return json.loads(out)

    return call


def means(run, metric):
    return [row["mean"] for row in run["summary"] if row["metric"] == metric]


def codes(run):
    return {finding["code"] for finding in run["findings"]}


@pytest.mark.parametrize(
    ("file", "rule", "expected"),
    [
        ("answers_in_model_columns.json", "exact_match", [0, 0.5]),
        ("long_form_excel_korean.csv", "formality:informal", [0, 1]),
        ("words_that_look_missing.csv", "exact_match", [0, 1]),
        ("template_tokens_in_prompt.jsonl", "exact_match", [0.5]),
    ],
)
def test_class_files_give_their_known_rates(compare, file, rule, expected):
    assert means(compare(SHAPES / file, "--rule", rule), rule) == expected


def test_answers_cut_at_one_length_are_reported_and_decide_nothing(compare):
    run = compare(SHAPES / "cut_at_fixed_length.csv")
    assert "cut_off" in codes(run)
    assert {row["verdict"] for row in run["summary"]} == {None}


def test_a_pointer_in_place_of_the_data_is_bad_input(evalcore):
    code, out, err = evalcore("compare", str(SHAPES / "git_lfs_pointer.jsonl"))
    assert (code, out) == (2, "") and "LFS pointer" in err


def test_no_model_library_is_imported_and_no_judge_called():
    script = "import sys; from evalcore.cli.main import cli; cli(sys.argv[1:], standalone_mode=False); "
    script += "assert not {'torch', 'transformers', 'openai', 'streamlit'} & set(sys.modules)"
    command = [sys.executable, "-c", script, "compare", str(SHAPES / "words_that_look_missing.csv")]
    assert "Right answer" in subprocess.check_output(
        command, encoding="utf-8", env=os.environ | {"PYTHONUTF8": "1"}
    )


def test_a_gain_from_wrappers_goes_when_a_child_run_strips_them(compare, tmp_path):
    rows = "".join(f"q{n},{n},${n if n < 6 else 'x'}$,{n if n < 6 else 'x'}\n" for n in range(30))
    (file := tmp_path / "sums.csv").write_text(f"prompt,reference,base,tuned\n{rows}")
    first = compare(file, "--rule", "exact_match")
    assert means(first, "exact_match") == [0, 0.2] and "format_only" in codes(first)

    child = compare(first["id"], "--clean", "unwrap")
    assert means(child, "exact_match") == [0.2, 0.2] and "format_only" not in codes(child)
    assert (child["parent"], child["spec"]["clean"]) == (first["id"], ["unwrap"])
    assert (child["answers"][0]["text"], child["answers"][0]["raw"]) == ("0", "$0$")
    assert means(runs.load(first["id"]).model_dump(), "exact_match") == [0, 0.2]


def test_scoring_an_exported_run_again_keeps_its_other_views(compare, tmp_path):
    recorded = demo.recorded()
    (file := tmp_path / "run.json").write_text(recorded.model_dump_json(), "utf-16")
    child = compare(file, "--rule", "contains:Tip")
    others = [row for row in recorded.model_dump(mode="json")["summary"] if row["view"] != "rules"]
    assert [row for row in child["summary"] if row["view"] != "rules"] == list(map(pytest.approx, others))
    assert [m["name"] for m in child["metrics"] if m["view"] == "rules" and m["primary"]] == ["contains:Tip"]
    assert not child["recorded"] and not child["missing"]
    assert "changed the answers" in compare("demo", "--clean", "stop:Tip")["missing"]["judge"]


def test_training_rows_are_not_scored_and_show_a_leak(compare, tmp_path):
    asked = [
        "Why does bread rise when it is left in a warm place?",
        "How far away is the moon from the earth?",
    ]
    rows = f"train,{asked[0].upper()},a,,\ntest,{asked[0]},a,b,a\ntest,{asked[1]},c,d,d\n"
    (file := tmp_path / "all.csv").write_text(f"split,prompt,reference,base,tuned\n{rows}")
    run = compare(file, "--rule", "exact_match")
    assert means(run, "exact_match") == [0, 0.5] and "leak" in codes(run)
    assert means(next(part for part in run["slices"] if part["kind"] == "leaks"), "exact_match") == [0, 0]


def test_a_readers_checks_travel_with_an_export(compare, evalcore, tmp_path):
    run_id = compare(SHAPES / "words_that_look_missing.csv")["id"]
    check = Rating(kind="check", metric="exact_match", example="007", system="tuned", value=0)
    ratings.add(run_id, [check])
    evalcore("report", run_id, "-o", str(file := tmp_path / "run.json"))
    deletion.delete_run(run_id)
    assert runs.load(runs.import_run(file.read_bytes(), file.name).id).ratings == [check]


def test_ifeval_gives_the_published_figures_from_its_own_two_files(compare):
    if not (folder := os.environ.get("EVALCORE_TEST_DATA")):
        pytest.skip("EVALCORE_TEST_DATA does not name the folder of public data")
    data = Path(folder) / "ifeval"
    run = compare(data / "gpt4_responses.jsonl", "--data", data / "input_data.jsonl", "--rule", "ifeval")
    names = ["ifeval", "ifeval_loose", "ifeval_instructions", "ifeval_instructions_loose"]
    assert [means(run, name)[0] for name in names] == pytest.approx(
        [0.7689, 0.7930, 0.8357, 0.8537], abs=0.01
    )


def test_formulas_have_no_tone_and_their_number_columns_are_no_systems(compare):
    run = compare(SHAPES / "no_prompt_and_score_columns.csv")
    assert "formality" not in [metric["name"] for metric in run["metrics"]]
    assert means(run, "reported:cer") == [0.5, 0] and run["answers"][0]["text"] == "$x + 1$"
