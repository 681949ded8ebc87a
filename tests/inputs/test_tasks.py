"""The usual data sets for code, SQL, labels and maths, in their own layouts. The rows are model-written."""

import json

import pandas as pd
import pytest

from evalcore.core.errors import InputError
from evalcore.core.spec import Spec
from evalcore.inputs.answer_sets import read_answers
from evalcore.inputs.examples import read_held_out
from evalcore.models.system import Chat
from tests.inputs.reading import read_twice, texts

TABLE = "CREATE TABLE pet (name TEXT, age INT)"
QUERY = "SELECT name FROM pet WHERE age > 3"
CHECK = "def check(candidate):\n    assert candidate(2) == 4\n"
ASSERTS = ['assert twice("a") == "aa"', "assert twice('b') == 'bb'"]
TWICE = "def twice(x):\n    return x * 2"
WORKED = "Half of it is $\\boxed{\\frac{1}{2}}$."
ASK = "Which pets are older than 3?"

# Each layout's row, then its prompt, references, context and extra.
LAYOUTS = {
    "humaneval": (
        {"task_id": "HumanEval/0", "prompt": "def twice(x):\n", "canonical_solution": "    return x * 2\n"}
        | {"test": CHECK, "entry_point": "twice"},
        ("def twice(x):\n", ["    return x * 2\n"], [], {"tests": CHECK, "entry_point": "twice"}),
    ),
    "mbpp": (
        {"task_id": 11, "text": "Write twice(x).", "code": TWICE, "test_list": ASSERTS}
        | {"test_setup_code": "import os", "challenge_test_list": ["assert twice('') == ''"]},
        ("Write twice(x).", [TWICE], [], {"tests": "\n".join(["import os", *ASSERTS])}),
    ),
    "mbpp sanitized": (
        {"source_file": "a.ipynb", "task_id": 2, "prompt": "Write twice(x).", "code": TWICE}
        | {"test_imports": ["import os", "import re"], "test_list": ASSERTS},
        ("Write twice(x).", [TWICE], [], {"tests": "\n".join(["import os", "import re", *ASSERTS])}),
    ),
    "tests alone": (
        {"prompt": "Write twice(x).", "tests": ASSERTS[0]},
        ("Write twice(x).", [], [], {"tests": ASSERTS[0]}),
    ),
    "a test that is no code": (
        {"prompt": "Q", "reference": "A", "test": "assert your rights at the midterm"},
        ("Q", ["A"], [], {}),
    ),
    "sql-create-context": ({"answer": QUERY, "question": ASK, "context": TABLE}, (ASK, [QUERY], [TABLE], {})),
    "gretel": (
        {"id": 5, "domain": "pets", "domain_description": "Animals at home.", "sql_complexity": "basic SQL"}
        | {"sql_task_type": "analytics", "sql_prompt": ASK, "sql_context": TABLE, "sql": QUERY}
        | {"sql_explanation": "It filters by age."},
        (ASK, [QUERY], [TABLE], {}),
    ),
    "spider": (
        {"db_id": "pets", "query": QUERY, "question": ASK, "query_toks": QUERY.split()},
        (ASK, [QUERY], [], {"db_id": "pets"}),
    ),
    "bird": (
        {"question_id": 0, "db_id": "pets", "question": ASK, "evidence": "Age is in years", "SQL": QUERY},
        (ASK, [QUERY], ["Age is in years"], {"db_id": "pets"}),
    ),
    "schema": ({"query": ASK, "schema": TABLE, "sql": QUERY}, (ASK, [QUERY], [TABLE], {})),
    "korean sql": ({"질문": ASK, "스키마": TABLE, "정답 SQL": QUERY}, (ASK, [QUERY], [TABLE], {})),
    "table info": ({"질문": ASK, "테이블 정보": TABLE, "정답 쿼리": QUERY}, (ASK, [QUERY], [TABLE], {})),
    "korean maths": ({"문제": "Halve 1.", "풀이": WORKED}, ("Halve 1.", [WORKED], [], {})),
    "a query to explain": ({"query": QUERY, "target": "Old pets."}, (QUERY, ["Old pets."], [], {})),
    "sst2": ({"idx": 0, "sentence": "Dull.", "label": 0}, ("Dull.", ["0"], [], {})),
    "nsmc": ({"id": 81, "document": "지루해요", "label": 0}, ("지루해요", ["0"], [], {})),
    "setfit": (
        {"text": "Dull.", "label": 0, "label_text": "negative"},
        ("Dull.", ["negative"], [], {"labels": ["negative"]}),
    ),
    "gsm8k": ({"question": "2+2?", "answer": "Add.\n#### 4"}, ("2+2?", ["Add.\n#### 4"], [], {})),
    "math": (
        {"problem": "Halve 1.", "level": "Level 1", "type": "Algebra", "solution": WORKED},
        ("Halve 1.", [WORKED], [], {}),
    ),
    "math-500": (
        {"problem": "Halve 1.", "solution": WORKED, "answer": "\\frac{1}{2}", "level": 1, "unique_id": "a/1"},
        ("Halve 1.", [WORKED, "\\frac{1}{2}"], [], {}),
    ),
}


def saved(rows, path):
    if path.suffix == ".jsonl":
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    elif path.suffix == ".csv":
        pd.DataFrame(rows).to_csv(path, index=False)
    else:
        pd.DataFrame(rows).to_parquet(path)
    return str(path)


def parts(example):
    return example.prompt, example.references, example.context, example.extra


@pytest.mark.parametrize("suffix", ["jsonl", "csv", "parquet"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_usual_layouts_need_no_map(tmp_path, layout, suffix):
    row, expected = LAYOUTS[layout]
    path = tmp_path / f"a.{suffix}"
    assert parts(*read_held_out(Spec(data=saved([row], path))).examples) == expected
    for systems in (["base", "tuned"], ["tuned"], ["prediction"]):
        if layout == "a test that is no code" and systems == ["tuned"]:
            continue
        found = read_twice(Spec(answers=[saved([row | dict.fromkeys(systems, "    return x")], path)]))
        assert parts(*found.examples) == expected
        assert texts(found) == {system: ["    return x"] for system in systems}


@pytest.mark.parametrize(
    "layout", ["humaneval", "mbpp", "sql-create-context", "gretel", "spider", "math-500"]
)
def test_a_data_set_alone_holds_no_answers(spec, layout):
    with pytest.raises(InputError, match="has no answers from a model"):
        read_answers(spec([LAYOUTS[layout][0]]))


@pytest.mark.parametrize("column", ["sql", "query", "answer", "base_query"])
def test_in_a_file_of_answers_the_query_is_the_models(tmp_path, column):
    data = saved([LAYOUTS["spider"][0]], tmp_path / "dev.jsonl")
    answers = saved([{"db_id": "pets", "question": ASK, column: "SELECT 1 FROM pet"}], tmp_path / "a.csv")
    found = read_answers(Spec(answers=[answers], data=data))
    assert (found.examples[0].references, found.answers[0].text) == ([QUERY], "SELECT 1 FROM pet")


def test_a_model_is_told_the_name_and_answers_still_find_their_questions(tmp_path):
    rows = [
        {"text": "Say a text twice.", "test_list": ASSERTS},
        {"text": "Sum a list.", "test_list": ["assert set(total([1])) == {1}"]},
    ]
    data = saved(rows, tmp_path / "mbpp.jsonl")
    assert [Chat.of(example).prompt for example in read_held_out(Spec(data=data)).examples] == [
        'Say a text twice.\n\nYour code should pass this test:\nassert twice("a") == "aa"',
        "Sum a list.\n\nName it `total`.",
    ]
    answers = [{"prompt": row["text"], "tuned": row["text"][:3]} for row in reversed(rows)]
    found = read_answers(Spec(answers=[saved(answers, tmp_path / "a.csv")], data=data))
    assert (texts(found), found.findings) == ({"tuned": ["Say", "Sum"]}, [])


def test_a_task_id_that_names_a_group_is_no_id(tmp_path):
    rows = [{"task_id": "maths", "prompt": prompt} for prompt in "QR"]
    assert [e.id for e in read_held_out(Spec(data=saved(rows, tmp_path / "a.csv"))).examples] == ["1", "2"]


def test_class_labels_are_named_in_their_order(tmp_path):
    datasets = pytest.importorskip("datasets")
    data = datasets.Dataset.from_dict({"text": ["Fine.", "Dull.", "Secret."], "label": [0, 2, -1]})
    data.cast_column("label", datasets.ClassLabel(names=["pos", "mid", "neg"])).to_parquet(
        tmp_path / "a.parquet"
    )
    examples = read_held_out(Spec(data=str(tmp_path / "a.parquet"))).examples
    assert [example.references for example in examples] == [["pos"], ["neg"], []]
    assert examples[0].extra == {"labels": ["pos", "mid", "neg"]}


def test_answers_that_are_a_labels_number_are_set_against_its_number(read):
    found = read("text,label,label_text,base,tuned\nDull.,0,bad,1,0\nFine.,1,good,1,1")
    assert [example.references for example in found.examples] == [["0"], ["1"]]
