import asyncio
import json
import math
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import evalcore
from evalcore import EvalcoreError, System, evaluate, metric
from evalcore.store import runs

ROWS = [{"prompt": "one", "reference": "ONE"}, {"prompt": "two", "reference": "2"}]


def column(run, name, system=None):
    scores = run.scores.query("metric == @name and system == @system" if system else "metric == @name")
    return [(None if pd.isna(row.value) else row.value, row.reason) for row in scores.itertuples()]


def test_importing_costs_nothing_and_a_run_of_functions_needs_no_torch():
    code = (
        "import sys, evalcore\n"
        "print(sorted(m for m in sys.modules if m.startswith(('evalcore', 'pydantic'))))\n"
        "[getattr(evalcore, name) for name in evalcore.__all__]\n"
        "evalcore.evaluate(['a'], str.upper, ['json'])\n"
        "print({'torch', 'transformers', 'streamlit'} & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert (done.stdout.split(), done.stderr) == (["['evalcore']", "set()"], "")


def test_every_form_of_examples_gives_the_same_run(tmp_path):
    (file := tmp_path / "rows.jsonl").write_text("\n".join(map(json.dumps, ROWS)), "utf-8")
    frame = pd.DataFrame(ROWS)
    for examples in (ROWS, iter(ROWS), frame, frame.to_dict("list"), file, str(file)):
        run = evaluate(examples, str.upper, ["exact_match"])
        assert [value for value, _ in column(run, "exact_match")] == [1, 0]
        assert runs.load(run.id).systems == ["upper"]


def test_a_data_frame_keeps_its_ids_and_gaps():
    frame = pd.DataFrame(
        {"Ask": ["a", "b", "c"], "reference": [np.array(["x", "A"]), np.nan, pd.NA]},
        index=pd.Index([7, 8, 9], name="id"),
    )
    run = evaluate(frame, str.upper, ["exact_match"], map={"prompt": "Ask"})
    assert run.answers[["example", "references"]].to_numpy().tolist() == [
        ["7", ["x", "A"]],
        ["8", []],
        ["9", []],
    ]


def test_ready_answers_and_training_data_come_from_memory_too():
    rows = [{"prompt": "What is the capital of Peru?", "reference": "Lima", "base": "Cusco", "tuned": "Lima"}]
    run = runs.load(evaluate(rows, metrics="exact_match", train=rows).id)
    assert [row.mean for row in run.summary if row.metric == "exact_match"] == [0, 1]
    assert "leak" in {finding.code for finding in run.findings}


def test_a_function_that_fails_leaves_its_row_unscored():
    def flaky(prompt):
        return {"a": "fine", "b": 3}[prompt]

    assert column(evaluate(["a", "b", "c"], flaky, ["max_words:1"]), "max_words:1") == [
        (1, "1 word"),
        (None, "the function returned int, and not text"),
        (None, "the function raised KeyError: 'c'"),
    ]


def test_async_functions_work_inside_a_running_loop_and_are_timed():
    async def slow(prompt):
        await asyncio.sleep(0.02)
        return prompt

    async def echoes(answer, prompt):
        return answer == prompt

    async def notebook():
        return evaluate(["a"], slow, [echoes])

    run = asyncio.run(notebook())
    assert column(run, "echoes") == [(1, "")]
    assert run.answers.seconds[0] >= 0.019


def test_named_systems_differ_by_their_wording():
    chat = [{"role": r, "content": c} for r, c in [("user", "Hi"), ("assistant", "Yes?"), ("user", "Sum")]]
    systems = {"plain": str, "worded": System(str, prompt="Q: {prompt}", system_prompt="Be brief.")}
    run = evaluate([chat], systems, name="Wording")
    assert run.answers.text.tolist() == [
        "user: Hi\n\nassistant: Yes?\n\nuser: Sum",
        "Be brief.\n\nuser: Hi\n\nassistant: Yes?\n\nuser: Q: Sum",
    ]
    stored = runs.load(run.id)
    assert stored.name == "Wording" and "mismatch" not in {finding.code for finding in stored.findings}
    assert "differs from plain in its prompt and its system prompt" in stored.notes[0]


@pytest.mark.parametrize(
    ("options", "returned", "value", "reason"),
    [
        ({}, np.True_, 1, ""),
        ({}, ("fail", "too long"), 0, "fail: too long"),
        ({}, 0.7, None, "returned 0.7, and not True, False"),
        ({}, None, None, "returned None"),
        ({"range": (1, 5)}, (np.float32(4), "good"), 4, "good"),
        ({"range": (1, 5)}, 6, None, "returned 6, and not a number from 1 to 5"),
        ({"range": (1, 5)}, "4", None, "returned '4', and not a number"),
        ({"range": (0, math.inf)}, math.inf, None, "returned inf"),
        ({"range": (0, 1)}, math.nan, None, "returned nan"),
        ({"range": (0, 1)}, ValueError("no good"), None, "raised ValueError: no good"),
        ({"values": {"good": 1, "fair": 0.5, "bad": 0}}, "fair", 0.5, "fair"),
        ({"values": {"good": 1, "bad": 0}}, "Good", None, "not one of 'good', 'bad'"),
    ],
)
def test_what_a_metric_returns(options, returned, value, reason):
    @metric(**options)
    def own(answer):
        if isinstance(returned, Exception):
            raise returned
        return returned

    run = evaluate(["a"], str, [own])
    [(found, why)] = column(run, "own")
    assert found == value and reason in why
    assert run.summary.unscored[0] == (value is None)


def test_a_metric_gets_what_it_names_once_for_each_answer():
    seen = []

    @metric(name="looks", direction="lower")
    def looks(answer, reference, context, extra):
        """Notes its arguments."""
        seen.append((answer, reference, context, extra))
        return False

    rows = [{"prompt": "a", "reference": "r", "context": "c", "level": 2}, {"prompt": "b"}]
    run = evaluate(rows, lambda prompt: '"quoted"', [looks], map={"extra": "level"})
    assert seen == [('"quoted"', "r", ["c"], {"level": 2})]
    assert column(run, "looks") == [(0, ""), (None, "no reference to compare with")]
    stored = runs.load(run.id)
    assert [(m.name, m.about) for m in stored.metrics if m.primary] == [("looks", "Notes its arguments.")]
    assert looks("", "", [], {}) is False


@pytest.mark.parametrize(
    ("call", "said"),
    [
        (lambda: evaluate([], str), "no rows"),
        (lambda: evaluate(3, str), "cannot be read from int"),
        (lambda: evaluate({"prompt": "a"}, str), "a list of one length"),
        (lambda: evaluate([{"prompt": "a"}, {"prompt": " "}], str), "row 2 has no prompt"),
        (lambda: evaluate(ROWS, []), "No system"),
        (lambda: evaluate(ROWS, 3), "3 is not a system"),
        (lambda: evaluate(ROWS, System(str, temperature=1)), "takes no temperature"),
        (lambda: evaluate(ROWS, System(str, prompt="Go")), "has no {prompt}"),
        (lambda: evaluate(ROWS, str, ["exact_mach"]), "did you mean exact_match"),
        (lambda: evaluate(ROWS, str, [{}]), "is not a metric"),
        (lambda: evaluate(ROWS, str, {"json": 1}), "is not a metric"),
        (lambda: evaluate(ROWS, pytest.fail, [lambda answer: 1, lambda answer: 0]), "named 'lambda'"),
        (lambda: evaluate(ROWS, str, max_tokens=3), "did you mean max_new_tokens"),
        (lambda: evaluate(ROWS, str, base="x"), "as its argument systems"),
        (lambda: evaluate(ROWS, str, views=["loss"]), "a function does not say"),
        (lambda: evaluate(ROWS, str).passed, "no requirements"),
        (lambda: evaluate(ROWS, str).save("run.docx"), "names no report format"),
        (lambda: metric(lambda output: True), "parameter 'output'"),
        (lambda: metric(values=["pass", "fail"]), "need a score each"),
        (lambda: metric(range=(1, 0)), "range cannot be"),
    ],
)
def test_bad_input_names_the_fix(call, said):
    with pytest.raises(EvalcoreError) as error:
        call()
    assert said in str(error.value)


def test_a_run_shows_as_a_table_with_names_as_text(tmp_path):
    run = evaluate(ROWS, {"[/b]": str, "<script>": str.upper}, ["exact_match"])
    assert isinstance(run, evalcore.Run)
    assert "<table>" in (html := run._repr_html_()) and "&lt;script&gt;" in html and "<script>" not in html
    assert "[/b]" in repr(run) and "Exact match  0%    50%" in repr(run)
    assert runs.parse(run.save(tmp_path / "run.json").read_bytes(), "run.json").id == run.id
    report = run.save(tmp_path / "report.md").read_text("utf-8")
    assert "the Python function upper" in report and "evalcore run spec.yaml" not in report
