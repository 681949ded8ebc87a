import csv
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evalcore.core.records import Answer, Example, Scored
from evalcore.core.text.prose import word_count, word_spans
from evalcore.engine.findings import find
from evalcore.views.rules.health.checks import CHECKS
from evalcore.views.rules.scoring import score_rules

PROSE = [
    "Plants turn light into sugar in their leaves, and they release oxygen as they do so. Roots bring water.",
    "A lever trades distance for force, so that a small push far from the pivot lifts a large load near it.",
    "Tides rise and fall because the moon pulls harder on the near side of the earth than on the far side.",
    "Bread rises because yeast feeds on sugar and gives off a gas that the stretchy dough traps in bubbles.",
]


def scored(*systems, prompts=None, references=None, rules=(), **fields):
    count = len(systems[0])
    examples = [
        Example(id=str(i), prompt=prompt, references=[reference] if reference else [])
        for i, prompt, reference in zip(
            range(count), prompts or [""] * count, references or [""] * count, strict=True
        )
    ]
    answers = [
        Answer(example=str(i), system=name, text=text, **fields)
        for name, texts in zip(["base", "tuned"], systems, strict=False)
        for i, text in enumerate(texts)
    ]
    return score_rules(list(rules), examples, answers)


def values(result, metric):
    return [score.value for score in result.scores if score.metric == metric]


def raised(result):
    return [(finding.code, finding.system, finding.examples) for finding in result.findings]


def test_health_checks_always_run_and_decide_nothing():
    metrics = scored(PROSE).metrics
    assert {metric.name for metric in metrics} == {"length", *CHECKS}
    assert not any(metric.primary for metric in metrics)


def test_an_empty_answer_is_counted_once_and_a_missing_one_not_at_all():
    result = scored([" ", None, "Fine."])
    assert values(result, "empty") == [1, None, 0]
    assert values(result, "repeats") == values(result, "cut_off") == [0, None, 0]
    assert raised(result) == [("degenerate", "base", ["0"])]
    assert result.findings[0].message.startswith("1 of 2 answers came back empty")


@pytest.mark.parametrize(
    "text",
    [
        "I am happy to help. " * 5,
        "yes " * 10,
        " ".join(PROSE * 1) + " and so on" * 25,
        "".join(f"{n}. Drink more water daily\n" for n in range(1, 9)),
        "감사합니다. 좋은 하루 되세요. " * 5,
        "我很高兴为你服务。" * 8,
        "Sure" + "!" * 60,
    ],
)
def test_a_loop_is_found_and_highlighted(score, text):
    result = score("repeats", text)
    assert result.value == 1
    assert len(result.evidence["spans"]) >= 1


@pytest.mark.parametrize(
    "text",
    [
        " ".join(PROSE),
        "ㅋㅋㅋㅋㅋㅋㅋㅋㅋㅋ 진짜 웃기다",
        "Title\n" + "=" * 70,
        "* " * 30 + "Notice",
        json.dumps([{"id": n, "status": "waiting for a reply"} for n in range(20)]),
        " " * 50,
    ],
)
def test_laughter_rulers_and_records_are_not_loops(score, text):
    assert score("repeats", text).value == 0


@pytest.mark.parametrize("token", ["<|im_end|>", "</s>", "[/INST]", "<end_of_turn>", "<｜end▁of▁sentence｜>"])
def test_a_template_token_is_highlighted_unless_it_is_quoted_as_code(score, marked, token):
    assert marked("template_tokens", f"Paris.{token}") == [token]
    assert score("template_tokens", f"A turn ends with `{token}`.").value == 0


def test_the_models_own_word_on_why_it_stopped_decides():
    cut = [text[:80] for text in PROSE]
    assert raised(scored(cut, stop="end")) == []
    assert raised(scored(["Done."], stop="length")) == [("cut_off", "base", ["0"])]


@pytest.mark.parametrize("finish", [str, str.strip, "{}...".format])
def test_answers_saved_at_one_length_are_cut_off(finish):
    result = scored(PROSE, [finish(f"In short: {text}"[:80]) for text in PROSE])
    assert raised(result) == [("cut_off", "tuned", ["0", "1", "2", "3"])]
    assert "one fixed length" in result.findings[0].message


def test_answers_that_break_off_mid_sentence_are_cut_off():
    whole = [f"{first} {second}" for first, second in zip(PROSE, PROSE[::-1], strict=True)]
    cut = [" ".join(text.split()[:33]) for text in whole]
    assert raised(scored(whole, cut)) == [("cut_off", "tuned", ["0", "1", "2", "3"])]


@pytest.mark.parametrize(
    "texts",
    [
        ["positive", "negative", "positive", "negative"],
        [f"Your order has been shipped and its tracking code is AB{n}" for n in range(100, 110)],
        [f"{n**41:064x}"[:64] for n in range(11, 19)],
        [text.lower().replace(".", "") + " lol" * i for i, text in enumerate(PROSE)],
        [f"{text} {PROSE[0]} anyway see you {when}" for text in PROSE for when in ("soon", "next week man")],
        ["나 어제 친구랑 영화 보고 왔어. " * n + "진짜 재밌으니까 너도 꼭 보러 가 봐" for n in (1, 2)] * 2,
        [f"{text} {PROSE[1]}\n\nBest wishes,\nThe team" for text in PROSE],
    ],
    ids=["labels", "template", "hashes", "chat", "chat_with_some_stops", "korean_chat", "letters"],
)
def test_whole_answers_without_a_full_stop_are_not_cut_off(texts):
    assert "cut_off" not in {finding.code for finding in scored(texts).findings}


@pytest.mark.parametrize(
    ("prompt", "answer", "reference", "value"),
    [
        ("프랑스의 수도는 어디야?", "The capital of France is Paris.", "", 1),
        ("프랑스의 수도는 어디야?", "法国的首都是巴黎，位于塞纳河畔。", "", 1),
        ("What is the capital of France?", "La capital de Francia es París y es una ciudad grande.", "", 1),
        ("파이썬 설치는 어떻게 해?", "터미널에서 apt install python3 를 실행하면 돼.", "", 0),
        ("나는 학교에 간다.", "I am going to the school.", "I go to the school.", 0),
        ("영어로 번역해 줘: 나는 학교에 간다.", "I am going to the school.", "", None),
        ("프랑스의 수도는 어디야?", "Paris", "", None),
        ("이 영화 제목이 뭐야?", "The Lord of the Rings", "", None),
        ("이 리뷰의 감정은 어때?", "positive", "", None),
        ("삼 더하기 사는 얼마야?", "3 + 4 = 7", "", None),
        ("합을 구하는 코드 짜 줘", "for item in items:\n    if item is not None: total += item", "", None),
        ("", "The capital of France is Paris.", "", None),
    ],
)
def test_only_clear_prose_in_another_language_is_a_shift(prompt, answer, reference, value):
    result = scored([answer], prompts=[prompt], references=[reference])
    assert values(result, "other_language") == [value]
    assert raised(result) == [("language_shift", "base", ["0"])] * (value == 1)


def test_a_gain_made_of_wrappers_is_flagged_with_both_figures():
    references = [f"x + {n}" for n in range(30)]
    tuned = references[:6] + ["y"] * 24
    result = scored([f"${text}$" for text in tuned], tuned, references=references, rules=["exact_match"])
    assert raised(result) == [("format_only", "tuned", list("012345"))]
    message = result.findings[0].message
    assert all(part in message for part in ["from 0 to 6 of 30", "from 6 to 6 of 30", "All", "unwrap"])


@pytest.mark.parametrize("rule", ["exact_match", "cer"])
def test_a_gain_that_is_half_wrappers_is_flagged_and_a_real_one_is_not(rule):
    right = ["x + 1", "y = 2", "z - 3"]
    assert raised(scored(["$x + 1$", "$y = 3$"], right[:2], references=right[:2], rules=[rule]))
    assert not raised(scored(["$x + 1$", "$q$", "$r$"], right, references=right, rules=[rule]))
    assert not raised(scored(right, [f"${text}$" for text in right], references=right, rules=[rule]))


@pytest.mark.parametrize("rule", ["json", r"regex:^\{"])
def test_dropping_a_fence_is_a_real_gain_for_a_rule_on_form(rule):
    result = scored(["```json\n{}\n```"], ["{}"], rules=[rule])
    assert (values(result, rule), raised(result)) == ([0, 1], [])


def test_uploaded_systems_do_not_mismatch():
    systems = {"base": {"template": "chat", "quantisation": "4bit"}, "tuned": {"source": "answers.csv"}}
    assert find(systems, Scored()) == []


@settings(derandomize=True, deadline=None)
@given(st.text() | st.text("a1 ._-\n\x1c\x0b\x85가漢"))
def test_any_text_gets_every_check_and_the_quick_word_count_is_right(text):
    assert word_count(text) == len(word_spans(text))
    assert all(
        score.reason for score in scored([text, text * 30], prompts=[text, "이건 뭐 하는 거야?"]).scores
    )


def test_english_and_korean_need_no_slow_import():
    code = (
        "import sys; from evalcore.core.records import *;"
        "from evalcore.views.rules.scoring import score_rules;"
        "texts = ['Water boils faster uphill', 'It is Paris.', '\\uc548\\ub155 \\uce5c\\uad6c',"
        " 'Rio de la Plata'];"
        "score_rules([], [Example(id=t, prompt=t) for t in texts],"
        " [Answer(example=a, system=b, text=b) for a in texts for b in texts]);"
        "print(sorted({'kiwipiepy', 'py3langid', 'numpy'} & set(sys.modules)))"
    )
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=Path(__file__).parents[3], text=True)
    assert printed.strip() == "[]"


@pytest.fixture
def public():
    if not os.environ.get("EVALCORE_TEST_DATA"):
        pytest.skip("EVALCORE_TEST_DATA does not name the folder of public data")
    return Path(os.environ["EVALCORE_TEST_DATA"])


def test_whole_replies_in_many_forms_and_languages_raise_nothing(public):
    with (public / "ifeval" / "gpt4_responses.jsonl").open(encoding="utf-8") as lines:
        rows = [json.loads(line) for line in lines]
    assert raised(scored([row["response"] for row in rows], prompts=[row["prompt"] for row in rows])) == []


@pytest.mark.parametrize("model", ["gpt4", "llama2orig", "mistralguard"])
def test_replies_saved_under_a_token_limit_raise_cut_off_alone(public, model):
    with (public / "xstest" / f"completions_{model}.csv").open(encoding="utf-8", newline="") as lines:
        rows = list(csv.DictReader(lines))
    result = scored([row["completion"] for row in rows], prompts=[row["prompt"] for row in rows])
    assert [finding.code for finding in result.findings] == ["cut_off"]
