"""Both rules from a file to a result, with no flag."""

import json
import subprocess
import sys

import pytest

import evalcore
from evalcore.classroom import ungraded
from evalcore.classroom.assignments import assignments, questions
from evalcore.classroom.assignments.student_copy import student_copy
from evalcore.classroom.people.roles import INSTRUCTOR, Actor
from evalcore.classroom.records import Assignment
from evalcore.classroom.submissions import submissions
from evalcore.core.errors import Forbidden, InputError
from evalcore.core.records import Answer, Example
from evalcore.core.spec import Spec
from evalcore.store import runs
from evalcore.views.judge.builtin.judge import BuiltinJudge
from evalcore.views.judge.panel import Seat, _misread
from evalcore.views.rules.scoring import score_rules
from tests.classroom.draining import drain
from tests.docs_examples import run_python
from tests.views.rules.programs.needs import sandboxed

PAGE = "fine-tunes.md"
# Model-written, in HumanEval's layout: a signature, its body, its cases, and a change to the body.
PROBLEMS = [
    ("mean(xs)", "return sum(xs) / len(xs)", {"[1, 2]": 1.5}, ("/", "//")),
    ("largest(xs)", "xs = sorted(xs)\n    return xs[-1]", {"[2, 9, 4]": 9}, ("sorted(xs)", "[max(xs)]")),
    ("vowels(s)", "return sum(c in 'aeiou' for c in s.lower())", {"'Area'": 3}, (".lower()", "")),
    ("fib(n)", "return n if n < 2 else fib(n - 1) + fib(n - 2)", {"0": 0, "9": 34}, ("n < 2", "n <= 1")),
    ("flip(s)", "words = s.split()\n    return ' '.join(words[::-1])", {"'a b'": "b a"}, ("words[", "word[")),
    ("gcd(a, b)", "while b:\n        a, b = b, a % b\n    return a", {"12, 18": 6}, ("while b:", "while b")),
    ("unique(xs)", "return list(dict.fromkeys(xs))", {"[3, 1, 3]": [3, 1]}, ("dict.fromkeys", "set")),
    ("prime(n)", "return n > 1 and all(n % d for d in range(2, n))", {"1": False}, ("2, n", "2, n - 1")),
]


def values(run, metric):
    return run.scores.query("metric == @metric").groupby("system", sort=False).value.agg(list).to_dict()


def test_the_sql_recipe():
    assert values(run_python(PAGE, "Text-to-SQL")["run"], "sql") == {"base": [0], "tuned": [1]}


@sandboxed
def test_the_code_recipe(tmp_path):
    run = run_python(PAGE, "Code")["run"]
    assert values(run, "code") == {"base": [0], "tuned": [1]}
    run.save(tmp_path / "report.html")
    assert "assert largest([-2, -1]) == -1" in (tmp_path / "report.html").read_text("utf-8")


@sandboxed
def test_pass_at_1_agrees_with_a_plain_loop(tmp_path):
    rows, expected = [], {"base": [], "tuned": []}
    for signature, body, cases, change in PROBLEMS:
        name = signature.partition("(")[0]
        checks = [f"    assert candidate({given}) == {wanted!r}\n" for given, wanted in cases.items()]
        row = {
            "task_id": name,
            "prompt": f'def {signature}:\n    """Give the {name}."""\n',
            "canonical_solution": f"    {body}\n",
            "test": "def check(candidate):\n" + "".join(checks),
            "entry_point": name,
            "base": f"    {body.replace(*change)}\n",
            "tuned": f"    {body}\n",
        }
        rows.append(row)
        for system, results in expected.items():
            script = f"{row['prompt']}{row[system]}\n{row['test']}\ncheck({name})"
            results.append(
                subprocess.run([sys.executable, "-Sc", script], capture_output=True).returncode == 0
            )
    (file := tmp_path / "answers.jsonl").write_text("\n".join(map(json.dumps, rows)), "utf-8")
    assert values(evalcore.evaluate(file), "code") == expected
    assert sum(expected["base"]) == 3


@pytest.mark.parametrize("rule", ["sql", pytest.param("code", marks=sandboxed)])
def test_a_class_is_marked_and_shown_nothing_hidden(rule):
    query = {"context": ["CREATE TABLE t (a INT)"], "references": ["SELECT a FROM t WHERE a > 271828"]}
    tests = {"extra": {"tests": "assert f(271828) == 543656, 271828"}}
    asked = [
        Example(id=key, prompt=f"Write f({key}).", **(query if rule == "sql" else tests)) for key in "ab"
    ]
    made = assignments.create(
        INSTRUCTOR, Assignment(title="Lab", questions=asked, hidden=["a", "b"][: 1 + (rule == "sql")])
    )
    right = "SELECT a FROM t WHERE a >= 271829" if rule == "sql" else "f = lambda n: 2 * n"
    wrong = "SELECT a FROM t" if rule == "sql" else "f = lambda n: {}[n]"
    student = Actor("student", "ana")
    given = submissions.submit(student, made.id, "a.csv", f"id,answer\na,{right}\nb,{wrong}".encode())
    drain()
    run = runs.load(submissions.get(INSTRUCTOR, given.id).run)
    assert [score.value for score in run.column(rule, "submission").values()] == [1, 0]
    assert (
        "271828"
        not in student_copy(run, made).model_dump_json() + questions.download(student, made.id).decode()
    )


def test_neither_a_student_nor_an_assignment_may_name_a_database(tmp_path):
    spec = Spec(rules=[f"Mine = sql:{tmp_path}"])
    with pytest.raises(Forbidden, match="cannot name a file"):
        ungraded.check(Actor("student", "ana"), spec)
    with pytest.raises(InputError, match="cannot name a file"):
        assignments.create(
            INSTRUCTOR, Assignment(title="Lab", questions=[Example(id="1", prompt="?")], spec=spec)
        )


def test_a_program_is_not_read_as_english_prose():
    example = Example(id="1", prompt="나이가 서른이 넘는 가수는 누구인가요?", references=["SELECT a FROM b"])
    query = "select name from singer a where age is not null and id in (select id from old) order by a"
    answers = [Answer(example="1", system="s", text=query)]
    scores = {score.metric: score.value for score in score_rules([], [example], answers).scores}
    assert (scores["other_language"], scores["cut_off"]) == (None, 0)


@pytest.mark.parametrize(("reference", "doubted"), [("SELECT a FROM b", True), ("Paris", False)])
def test_the_builtin_judge_decides_nothing_about_programs(reference, doubted):
    assert bool(_misread(Seat(BuiltinJudge(), False), [Example(id="1", references=[reference])])) == doubted
