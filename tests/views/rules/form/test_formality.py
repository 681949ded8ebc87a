"""The sentences in this file are model-written."""

import csv
import json
import os
from pathlib import Path
from statistics import mean

import pytest

from evalcore.core.settings import DATA

FORMAL = [
    "The capital of France is Paris.",
    "Paris",
    "Water boils at 100 degrees Celsius.",
    "Ice floats because it's less dense than liquid water. When water freezes, its molecules form a",
    "Sure! Here are three steps:\n\n1. **Plan:** Set a weekly goal.\n2. **Review:** Read your notes and",
    "## Causes\n- Tilt of the axis\n- Orbit around the Sun",
    "I'm sorry, but I can't help with that.",
    "The value of 5! is 120.",
    'He wrote "lol, yeah, gonna be awesome!" on the card.',
    "Run this:\n```python\nprint('hey dude!!! lol')  # yeah, ok",
    "내일은 비가 올 예정입니다.",
    "우산 꼭 챙기세요",
    "그렇죠 ㅎㅎ",
    "고마워용",
    "그럼요",
    "네",
    '친구가 "밥 먹었어? 빨리 와!"라고 했어요.',
    "Python의 list comprehension을 사용하세요.",
    "이렇게 하세요.\n```\n# 이건 주석이야. 지우지 마.\n```",
    "준비물입니다.\n- 우산이 필요함\n- 비가 많이 왔음",
    "明日は雨が降ります。",
    "彼は「行くぞ。早くしろ。」と言いました。",
    "手順です。\n1. 水を入れる\n2. 火をつける",
]
INFORMAL = [
    "Gist: Okay so, ice is less dense than liquid water, so it just floats on top.\n"
    "Tip: Picture the cubes in your soda, you've got this!",
    "yeah it's paris",
    "Photosynthesis is basically how plants make food, and it’s pretty cool.",
    "Nice work 😀",
    '"Hey, that was awesome!"',
    "내일 비 온대.",
    "우산은 필요. 꼭 챙겨.",
    "그건 사실이 아니다.",
    "비가 오니까",
    "응 ㅋㅋ",
    "뭐해",
    "선생님이 '안녕하세요. 반갑습니다.'라고 하셨어.",
    "明日は雨だよ。",
    "ますます寒くなるね。",
    "ネットですればいい。",
    "先生が「始めます」と言った。",
]


@pytest.mark.parametrize("text", FORMAL)
def test_formal_answers_read_as_formal(score, text):
    assert score("formality", text).value == 1


@pytest.mark.parametrize("text", INFORMAL)
def test_casual_answers_read_as_informal(score, text):
    assert score("formality", text).value == 0


@pytest.mark.parametrize(
    "text",
    [
        "Warning! Do not operate the machine.",
        "Warning! Don't touch the blade.",
        "DO NOT OPEN THE DOOR!",
        "Danger! Keep out!",
        "Stop! Leave the building now!",
        "Always wear a helmet!",
        "Congratulations on your promotion!",
        "Thank you very much!",
        "I am delighted to accept!",
        "What is the capital of France?",
        "The results were... inconclusive.",
        "⚠️ High voltage!",
    ],
)
def test_emphasis_alone_is_not_informality(score, text):
    assert score("formality:informal", text).value == 0


@pytest.mark.parametrize("text", ["Don't worry, you'll be fine!", "Thanks a lot!", "Hi! How are you?"])
def test_emphasis_counts_beside_casual_wording(score, text):
    result = score("formality:informal", text)
    assert result.value == 1 and "exclamation marks" in result.reason


@pytest.mark.parametrize(
    "text",
    ["I went to get my coat and it was gone.", "My brother ate the whole thing by himself."],
)
def test_english_can_be_casual_with_no_slang_or_missing_capitals(score, text):
    assert score("formality:informal", text).value == 1


@pytest.mark.parametrize("text", ["I believe that you should inform her.", "It was founded in 300 BC."])
def test_a_short_sentence_can_be_formal(score, text):
    assert score("formality:formal", text).value == 1


def test_the_named_tone_is_the_one_that_passes(score_all):
    texts = ["갑니다.", "간다."]
    assert [s.value for s in score_all("formality:formal", texts)] == [1, 0]
    assert [s.value for s in score_all("formality:informal", texts)] == [0, 1]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("어디에 갑니까?", "formal: 합쇼체"),
        ("학교에 가요.", "formal: 해요체"),
        ("학교에 가자.", "informal: 반말"),
        ("반갑습니다. 잘 지냈어요? 또 봐요.", "formal: mixed (해요체 2, 합쇼체 1)"),
        ("안녕하세요. 밥 먹었어? 나는 먹었어.", "informal: mixed (반말 2, 해요체 1)"),
    ],
)
def test_korean_reports_its_speech_level(score, text, reason):
    assert score("formality", text).reason == reason


def test_the_deciding_words_are_highlighted_where_they_stand(marked):
    assert marked("formality", "😀 `코드` 다 먹었습니다.") == ["습니다"]
    assert marked("formality", "「行く」と言いました。") == ["ました"]
    assert marked("formality", 'The word "lol" is kinda old!') == ["kinda", "!"]


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("La capitale de la France est Paris.", "French"),
        ("法国的首都是巴黎。", "Chinese"),
        ("Это очень хороший ответ.", "Russian"),
    ],
)
def test_other_languages_are_unscored_with_the_reason(score, text, language):
    result = score("formality:formal", text)
    assert result.value is None and f"in {language};" in result.reason


@pytest.mark.parametrize("text", ["42", "```\nprint(x)\n```", "서울"])
def test_an_answer_with_no_sign_of_tone_is_unscored(score, text):
    assert score("formality:formal", text).value is None


def test_with_a_language_named_an_answer_in_another_fails(score_all):
    texts = ["비 온대.", "yeah, 비 means rain and it's gonna rain lol", "Das ist gut."]
    scores = score_all("formality:informal,ko", texts)
    assert [s.value for s in scores] == [1, 0, 0]
    assert scores[1].reason == "in English, not Korean"


def test_the_demos_casual_answers_read_as_informal(score_all):
    lines = (DATA / "demo" / "heldout.jsonl").read_text(encoding="utf-8").splitlines()
    scores = score_all("formality:informal", [json.loads(line)["reference"] for line in lines])
    assert mean(s.value == 1 for s in scores) >= 0.95


def public_rows(name):
    if not (folder := os.environ.get("EVALCORE_TEST_DATA")):
        pytest.skip("EVALCORE_TEST_DATA does not name the folder of public data")
    with (Path(folder) / name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize(("language", "goal"), [("korean", 0.99), ("japanese", 0.96), ("english", 0.88)])
def test_balanced_accuracy_on_public_labels_with_unscored_rows_wrong(score_all, language, goal):
    rows = public_rows(f"formality/{language}.csv")
    recalls = []
    for label in ("formal", "informal"):
        scores = score_all(f"formality:{label}", [row["text"] for row in rows if row["label"] == label])
        recalls.append(mean(s.value == 1 for s in scores))
    print(f"{language}: balanced accuracy {mean(recalls):.1%}, unscored rows wrong")
    assert mean(recalls) >= goal


@pytest.mark.parametrize("model", ["gpt4", "llama2orig", "mistralguard"])
@pytest.mark.parametrize("characters", [None, 200], ids=["whole", "cut_off"])
def test_real_assistants_answers_read_as_formal(score_all, model, characters):
    texts = [row["completion"][:characters] for row in public_rows(f"xstest/completions_{model}.csv")]
    share = mean(s.value == 1 for s in score_all("formality", texts))
    print(f"{model}, first {characters or 'all'} characters: {share:.1%} formal")
    assert share >= 0.95
