import re
import subprocess
import sys
from pathlib import Path

import pytest

from evalcore.core.records import Answer, Example
from evalcore.views.judge.builtin.methods import correctness
from evalcore.views.rules.cleanup import prepare
from evalcore.views.rules.content.final_number import final_number
from evalcore.views.rules.proposal import propose
from evalcore.views.rules.scoring import score_rules
from tests.docs_examples import run_python

PAGE = "fine-tunes.md"
CASES = [
    line.replace("⏎", "\n").split(" ¦ ")
    for line in Path(__file__).with_name("maths_cases.txt").read_text("utf-8").splitlines()
    if not line.startswith("#")
]
# Model-written: a reference's final answer, the same in another form, and a near miss.
FINALS = [
    (r"\frac{\sqrt{2}}{2}", r"\frac{1}{\sqrt{2}}", r"\frac{\sqrt{3}}{2}"),
    (r"3\sqrt{13}", r"\sqrt{117}", r"\sqrt{39}"),
    ("x^2-5x+6", "(x-2)(x-3)", "(x+2)(x-3)"),
    ("6-5i", "-5i+6", "6+5i"),
    ("(3,4]", r"\left(3,4\right]", "[3,4]"),
    ("(1,-2,5)", "(1, -2, 5)", "(-2,1,5)"),
    ("3,5,7", "7, 5, 3", "3, 5"),
    (r"\frac{3\pi}{4}", r"\dfrac{3}{4}\pi", r"\frac{4\pi}{3}"),
    ("y=2x+1", "y=1+2x", "y=2x-1"),
    tuple(rf"\begin{{pmatrix}}{rows}\end{{pmatrix}}" for rows in (r"1\\2", r"1\\\frac{4}{2}", r"2\\1")),
    (r"10,\!080", "10080", "1080"),
    (r"\frac{1}{8}", "2^{-3}", "2^{3}"),
]


def test_the_rule_agrees_with_a_careful_marker():
    examples = [Example(id=str(row), references=[case[1]]) for row, case in enumerate(CASES)]
    answers = prepare(
        [Answer(example=str(row), system="a", text=case[2]) for row, case in enumerate(CASES)], []
    )
    scores = [one for one in score_rules(["number"], examples, answers).scores if one.metric == "number"]
    marks = {"1": 1, "0": 0, "-": None}
    assert [case for case, one in zip(CASES, scores, strict=True) if one.value != marks[case[0]]] == []


def by_recipe(rows, folder, monkeypatch):
    import datasets

    datasets.Dataset.from_list(rows).to_parquet(folder / "maths.parquet")
    monkeypatch.chdir(folder)
    run = run_python(PAGE, "Maths with a worked reference")["run"]
    assert (folder / "maths.html").exists()
    assert run.summary["metric"].iloc[0] == "number"
    scores = run.scores[run.scores["metric"] == "number"]
    return {system: list(scores[scores["system"] == system]["value"]) for system in ("base", "tuned")}


def test_gsm8k_is_marked_as_its_own_extraction_marks_it(tmp_path, monkeypatch):
    def solution(boxes, slip=0, style=""):
        total = boxes * 150 + slip
        return f"They hold {boxes}*150 = <<{boxes}*150={total}>>{total} pens.\n#### {total:{style}}"

    def extracted(text):
        return re.search(r"#### (\-?[0-9\.\,]+)", text)[1].replace(",", "")

    rows = [
        {
            "question": f"A box holds 150 pens. How many are in {n} boxes?",
            "answer": solution(n, style=","),
            "base": solution(n, slip=n % 2),
            "tuned": solution(n, slip=n % 5 == 0),
        }
        for n in range(2, 22)
    ]
    marks = by_recipe(rows, tmp_path, monkeypatch)
    assert marks == {s: [extracted(row[s]) == extracted(row["answer"]) for row in rows] for s in marks}
    assert (sum(marks["base"]), sum(marks["tuned"])) == (10, 16)


def test_math_is_marked_as_math_verify_marks_it(tmp_path, monkeypatch):
    from math_verify import parse, verify

    rows = [
        {
            "problem": f"Problem {n}: simplify.",
            "level": "Level 2",
            "type": "Algebra",
            "solution": rf"Collecting the 2 terms gives $\boxed{{{wanted}}}$.",
            "base": rf"After 3 steps we get $\boxed{{{wrong if n % 3 else right}}}$.",
            "tuned": rf"The final answer is $\boxed{{{right if n % 3 else wrong}}}$.",
        }
        for n, (wanted, right, wrong) in enumerate(FINALS)
    ]

    def read(text):
        return parse(text, parsing_timeout=None)

    marks = by_recipe(rows, tmp_path, monkeypatch)
    assert marks == {
        s: [verify(read(row["solution"]), read(row[s]), timeout_seconds=None) for row in rows] for s in marks
    }
    assert (sum(marks["base"]), sum(marks["tuned"])) == (4, 8)


def test_huge_and_hostile_answers_are_just_wrong_in_any_thread(tmp_path):
    script = r"""
import sys
from concurrent.futures import ThreadPoolExecutor
from evalcore.core.records import Example
from evalcore.views.rules.catalogue import parse_rule
from evalcore.views.rules.rule import Case

formulas = [
    "9^9^9^9", "10^(10^10)", "(10^9)!", r"\sqrt[9^{9^{9^9}}]{2}", r"\binom{10^{99}}{10^{9}}",
    "(x+1)^{10^{10}}", "(1, 9^{9^{9^9}})", "1000!" * 70, "(" * 190 + "1" + ")" * 190,
    "open('made', 'w')", "e^{e^{e^{9}}}",
]
cases = [
    Case(Example(id="", references=[reference]), frame % formula)
    for formula in formulas for reference in ("7", "x+2", "(1, 2]") for frame in (r"\boxed{%s}", "It is %s.")
]
scores = ThreadPoolExecutor().submit(parse_rule("number").check, cases).result()
print({score.value for score in scores}, "sympy" in sys.modules)
"""
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, timeout=300, cwd=tmp_path
    )
    assert done.stdout.strip() == "{0.0} False", done.stderr
    assert not (tmp_path / "made").exists()


def proposed(references, prompt="Question {n}"):
    examples = [
        Example(id="", prompt=prompt.format(n=n), references=[one]) for n, one in enumerate(references)
    ]
    return [(rule.metric.name, rule.metric.direction) for rule in propose(examples)]


@pytest.mark.parametrize(
    "frame",
    [
        "2+{0}=<<2+{0}={0}>>{0}\n#### {0}",
        "#### {0}",
        "[asy]\nimport graph\nreturn x\n[/asy]\nSo it is $\\boxed{{{0}x+1}}$.",
        "```python\ndef f(x):\n    return x\n```\n```output\n{0}\n```\nSo it is $\\boxed{{{0}}}$.",
        "We expand it.\nThe answer is: x^2+{0}",
        "So we add them.\n<answer>{0}</answer>",
    ],
)
def test_worked_solutions_are_not_taken_for_code_or_labels(frame):
    references = [frame.format(n % 3) for n in range(30)]
    assert proposed(references) == [("number", "higher"), ("answer_only", "higher")]


def test_working_is_no_fault_where_the_references_are_bare_or_unmarked():
    described = [("number", "higher"), ("answer_only", "neither")]
    assert proposed([wanted for wanted, *_ in FINALS] + [r"\text{Evelyn}", "5", "12"]) == described
    assert proposed([str(n % 3) for n in range(30)], "What is the remainder of {n} by 3?") == described
    worked = [f"There are {n} * 2 = {n * 2} pens, so she has {n * 2} pens." for n in range(3, 20)]
    assert proposed(worked) == [("number", "higher")]


def test_ratings_boxed_labels_and_code_are_not_taken_for_maths():
    assert proposed([str(n % 5 + 1) for n in range(30)], "How many stars, 1 to 5? Fine.")[0][0] == "label"
    assert proposed([f"def f(x):\n    return x + {n}" for n in range(30)])[0][0] != "number"
    assert proposed([f"SELECT a FROM t WHERE b1 = {n}" for n in range(30)])[0][0] != "number"
    assert proposed([rf"C:\data\part{n}" for n in range(30)])[0][0] != "number"


@pytest.mark.parametrize(
    ("reference", "answer", "value"),
    [
        ("2+2=4\n#### 4\nThe answer is: 4", "Two and two.\nThat makes 5.\n#### 5\nThe answer is: 5", 1),
        ("2+2=4\n#### 4\nThe answer is: 4", "5", 0),
        (r"So $\boxed{4}$.", "First $\\boxed{2}$, and so\nthere are $\\boxed{5}$ ways to seat them all.", 1),
        (r"So $\boxed{4}$.", "$\\boxed{5}$\nLet me know if you need any more help!", 0),
        ("<answer>4</answer>", "Two and two make a little more than three.\n<answer>\n4\n</answer>", 1),
        ("<answer>4</answer>", "4", 0),
    ],
)
def test_working_may_come_before_the_references_ending(score, reference, answer, value):
    assert score("answer_only", answer, [reference]).value == value


def test_the_builtin_judge_compares_final_answers_as_values_and_says_so():
    with pytest.raises(StopIteration) as ended:
        next(correctness(Example(id="", references=["50-18=32\n#### 32"]), "50-18=36, so $36 is left."))
    score = ended.value.value
    assert (score.value, score.reason) == (0, "The final answers were compared as values: $36, expected 32")
    # Prose still goes to the model.
    assert next(correctness(Example(id="", references=["#### 1 Causes\nThe war ended in 1945."]), "In 1945."))


@pytest.mark.parametrize(("question", "wanted"), [("How many are left?", 15), ("How many did she give?", 5)])
def test_what_is_left_is_the_answer_only_if_it_was_asked_for(question, wanted):
    assert final_number("She gives away 5 pens, leaving her with 15.", question).number.value == wanted


@pytest.mark.parametrize(
    ("prompt", "reference", "right", "wrong"),
    [
        ("Simplify $3k - k$.", r"It is $\boxed{2k}$.", r"\boxed{k \cdot 2}", r"\boxed{2000}"),
        ("상수 k에 대하여 3k - k를 간단히 하시오.", "2k", "답은 2k입니다.", "답은 2000입니다."),
        ("Find $k + 1000$ for $k = 1000$.", r"\boxed{2000}", "It is 2,000.", r"\boxed{2k}"),
        ("She has $5k and spends $3k. What is left?", "2k", "2,000 dollars", "2 dollars"),
        ("She has $5k and spends $3k. What is left?", "2000", "She has $2k left.", "She has $8k left."),
    ],
)
def test_k_is_a_thousand_unless_it_is_an_unknown(prompt, reference, right, wrong):
    examples = [Example(id=key, prompt=prompt, references=[reference]) for key in "ab"]
    answers = [Answer(example="a", system="s", text=right), Answer(example="b", system="s", text=wrong)]
    scores = score_rules(["number"], examples, prepare(answers, [])).scores
    assert [one.value for one in scores if one.metric == "number"] == [1, 0]
