import json
from pathlib import Path

import pytest

import evalcore
from benchmarks.marking import REPLIES, marked
from evalcore.analysis import wording
from evalcore.core.records import Answer, Example
from evalcore.core.spec import Spec
from evalcore.engine.plan import plan
from evalcore.engine.run import compute
from evalcore.report.views.verdict import view_card
from evalcore.views.rules.proposal import propose

CASES = Path(__file__).parents[2] / "inputs" / "cases"
MARKS = json.loads((CASES / "assignments" / "marks.json").read_text(encoding="utf-8"))
FACTS = [
    "Plants turn light into sugar",
    "The moon pulls on the sea",
    "Iron rusts in wet air",
    "Bees dance to talk",
]


def compared(file, **settings):
    return compute(plan(Spec.of({"answers": [str(file)]} | settings)))


def headline(run):
    card = view_card(run, run.systems[-1], "rules")
    return wording.VERDICT_LABEL[card.verdict][2:], card.sentence


def written(tmp_path, rows):
    file = tmp_path / "answers.jsonl"
    file.write_text("\n".join(json.dumps({"prompt": f"q{i}"} | row) for i, row in enumerate(rows)), "utf-8")
    return file


@pytest.mark.parametrize(
    ("references", "prompt", "expected"),
    [
        (["positive", "Negative", "neutral"] * 4, "", "label answer_only"),
        (["D", "B", "C"], "", "label answer_only"),
        (["A) Paris", "B) Rome", "A) Oslo"], "", "label:A,B answer_only"),
        (["Topic: sport", "Topic: money"] * 2, "", "label:money,sport answer_only"),
        (["0", "1"] * 4, "", "label answer_only"),
        (["12", "1,300", "So it is 4.\n#### 4", "-0.5", "3만 원", "5 km"], "", "number answer_only"),
        ([str(n % 9) for n in range(40)], "", "number answer_only"),
        ([str(n % 9) for n in range(40)], "How many legs has it?", "number answer_only"),
        ([str(n % 9) for n in range(40)], "What is left of 9 pens?", "number answer_only"),
        ([str(n % 9) for n in range(40)], "My card has not come yet.", "label answer_only"),
        (["1592년", "1988년", "1945년"], "언제 일어났나요?", "answer answer_only"),
        (['{"a": 1}', "```json\n[1]\n```"], "", "json_match answer_only"),
        (["Paris", "the Nile", "Mount Fuji"], "", "answer answer_only"),
        (["서울이야.", "세종대왕이야.", "한라산이야.", "경주야."], "", "answer formality:informal,ko"),
        (["오늘은 맑아.", "우유 마셔 봐.", "몰라.", "같이 가자!"], "", "formality:informal,ko rouge_l"),
        (["오늘은 맑습니다.", "우유를 드셔 보세요.", "잘 모르겠어요."], "", "formality:formal,ko rouge_l"),
        (
            ["El sol sale por el este cada mañana.", "Los gatos duermen mucho durante el día."],
            "",
            "language:es rouge_l",
        ),
        (
            [f"Good question! {fact}." for fact in FACTS],
            "",
            "opening:Good question! rouge_l",
        ),
        ([f"{fact}. Happy learning!" for fact in FACTS], "", "closing:Happy learning! rouge_l"),
        (["오늘은 맑다냥", "우유를 마셔라냥", "잘 모르겠냥", "같이 가자냥"], "", "closing:냥"),
        ([f"{fact}." for fact in FACTS], "", "rouge_l"),
        (["SELECT name FROM singer", "select count(*) from t"], "", "sql answer_only"),
    ],
)
def test_the_task_is_worked_out_from_the_references(references, prompt, expected):
    examples = [Example(id=str(i), prompt=prompt, references=[text]) for i, text in enumerate(references)]
    metrics = [rule.metric for rule in propose([Example(id="none"), *examples])]
    assert " ".join(metric.name for metric in metrics).startswith(expected)
    assert all(metric.why for metric in metrics)


@pytest.mark.parametrize(
    ("asked", "style"), [("요약해 주세요", "formality:formal,ko"), ("Translate into Korean", "language:ko")]
)
def test_style_is_no_goal_in_a_summary_or_a_translation(asked, style):
    references = ["버스 요금이 올랐습니다.", "비가 많이 왔습니다.", "새 차가 나왔어요."]
    rules = propose([Example(id=text, prompt=asked, references=[text]) for text in references])
    assert [(r.metric.name, r.metric.direction) for r in rules] == [
        ("rouge_l", "neither"),
        (style, "neither"),
    ]


@pytest.mark.parametrize(
    ("name", "label", "sentence"),
    [
        (
            "sentiment",
            "Mixed",
            "Its form improved, but fewer answers are right (100% → 79%). That fall could be chance.",
        ),
        (
            "math",
            "Mixed",
            "Its form improved, but fewer answers are right (93% → 86%). That fall could be chance.",
        ),
        (
            "koqa",
            "Mixed",
            "Its form improved, but fewer answers are right (100% → 71%). That fall could be chance.",
        ),
        ("json", "Worse", "Its form improved, but fewer answers are right (100% → 50%)."),
        (
            "banmal",
            "Better",
            "More of its answers have the references' form. To learn whether the answers are right, add the "
            "judge.",
        ),
        (
            "sql",
            "Mixed",
            "Its form improved, but fewer answers are right (100% → 67%). That fall could be chance.",
        ),
        (
            "summ",
            "Changed",
            "ROUGE-L is higher. Only wording was measured. To learn whether the answers are right, add the "
            "judge.",
        ),
    ],
)
def test_each_usual_assignment_gets_a_careful_markers_verdict(name, label, sentence):
    run = compared(CASES / "assignments" / f"{name}.csv")
    assert headline(run) == (label, sentence)
    assert ("better" in {row.verdict for row in run.summary}) == (name == "banmal")
    if name == "summ":
        assert not any(metric.name.startswith("formality") for metric in run.metrics)
        return
    for system, marks in MARKS[name].items():
        assert [score.value or 0 for score in run.column(run.metrics[0].name, system).values()] == marks


def test_form_alone_is_a_gain_where_no_answer_was_lost(tmp_path):
    rows = [{"reference": r, "base": f"I would say it is {r}.", "tuned": r} for r in ["yes", "no"] * 6]
    assert headline(compared(written(tmp_path, rows))) == (
        "Better",
        "Its form improved, with no clear change in how many answers are right.",
    )


def test_named_rules_replace_the_proposed_ones_and_overlap_is_still_not_better():
    run = compared(CASES / "assignments" / "summ.csv", rules=["chrf"])
    assert [(metric.name, metric.why) for metric in run.metrics if metric.primary] == [("chrf", "")]
    assert headline(run) == (
        "Changed",
        "Its wording is closer to the references, and only wording was measured. "
        "To learn whether the answers are right, add the judge.",
    )


def test_a_named_form_rule_does_not_hide_a_fall_in_content():
    assert (
        headline(compared(CASES / "assignments" / "koqa.csv", rules=["answer", "max_words:1"]))[0] == "Mixed"
    )


@pytest.mark.parametrize(
    ("count", "tuned", "label"),
    [
        (12, "좋아, 같이 가자.", "Changed"),
        (3, "좋아, 같이 가자.", "Changed"),
        (12, "네, 같이 가겠습니다.", "No change"),
    ],
)
def test_without_references_the_rules_only_describe(tmp_path, count, tuned, label):
    run = compared(written(tmp_path, [{"base": "네, 같이 가겠습니다.", "tuned": tuned}] * count))
    assert headline(run)[0] == label
    assert run.metrics[0].name == "formality"
    assert {row.verdict for row in run.summary} <= {None, "lower"}


@pytest.mark.parametrize(
    ("text", "expected"), [("SELECT a FROM b", ["length"]), ('{"a": "b"}', ["json", "length"])]
)
def test_tone_is_not_measured_on_code(text, expected):
    rules = propose([Example(id="1")], [Answer(example="1", system="s", text=text)])
    assert [rule.metric.name for rule in rules] == expected


def test_a_rule_that_a_requirement_names_joins_the_proposed_ones():
    run = compared(
        CASES / "assignments" / "koqa.csv", requirements=[{"metric": "exact_match", "at_least": 0.1}]
    )
    assert [metric.name for metric in run.metrics if metric.primary] == [
        "answer",
        "answer_only",
        "exact_match",
    ]
    assert [outcome.status for outcome in run.requirements] == ["met"]


def test_evaluate_proposes_the_same_rules():
    run = evalcore.evaluate(str(CASES / "assignments" / "math.csv"))
    assert run.summary["metric"].iloc[0] == "number"


@pytest.mark.parametrize(
    ("file", "rule", "values"),
    [("number_latex.csv", "number", [1, 0, 1]), ("label_boxed.csv", "label:A,B,C,D", [1, 1, 1])],
)
def test_boxed_answers_are_read_whole(file, rule, values):
    run = compared(CASES / file, rules=[rule])
    assert [score.value for score in run.column(rule, run.baseline).values()] == values


def test_a_reference_that_cannot_be_read_is_unscored_with_a_finding(tmp_path):
    rows = [{"reference": r, "answer": "4"} for r in [*map(str, range(10, 20)), "3 or 4"]]
    run = compared(written(tmp_path, rows))
    assert [finding.message for finding in run.findings if finding.code == "unscored"] == [
        "Right number: 1 example has no score, and so no part in its figures (the reference gives no single "
        "number)."
    ]


@pytest.mark.parametrize("file", sorted(REPLIES.glob("fitted*.jsonl")), ids=lambda path: path.stem)
def test_the_rules_agree_with_the_marks_that_they_were_fitted_on(file):
    missed = [row["reply"] for row, score in marked(file) if (score.value == 1) != row["right"]]
    assert len(missed) <= {"fitted_4": 1, "fitted_5": 3, "fitted_6": 7, "fitted_7": 1}.get(file.stem, 0), (
        missed
    )


@pytest.mark.parametrize(("rejected", "proposed"), [("Well, no.", True), ("Answer: no.", False)])
def test_a_habit_that_the_rejected_answers_share_is_not_the_goal(rejected, proposed):
    examples = [
        Example(id=fact, prompt="Why?", references=[f"Answer: {fact} all day."], extra={"rejected": rejected})
        for fact in FACTS
    ]
    assert ("opening:Answer:" in [rule.metric.name for rule in propose(examples)]) == proposed
