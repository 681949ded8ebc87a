import pytest

from evalcore.errors import InputError
from evalcore.records import Answer, Example
from evalcore.rules import parse_rule, score_rules
from evalcore.rules.language import NAMES, _identifier

TEXTS = {
    "ko": "Python의 list comprehension은 편리해요.",
    "ja": "明日は雨が降るでしょう。",
    "zh": "明天可能会下雨。",
    "hi": "कल बारिश होने की संभावना है, इसलिए छाता साथ रखें।",
    "fr": "Il va pleuvoir demain, alors prenez votre parapluie.",
    "en": 'The word "안녕하세요 여러분 반갑습니다" is a greeting.',
}


@pytest.mark.parametrize("code", TEXTS)
def test_a_language_is_named_by_code_or_in_english(score_all, code):
    for named in (code, NAMES[code], NAMES[code].lower()):
        assert [s.value for s in score_all(f"language:{named}", TEXTS.values())] == [c == code for c in TEXTS]


def test_the_reason_names_both_languages(score):
    assert score("language:ko", TEXTS["fr"]).reason == "in French, not Korean"


def test_alone_it_asks_for_the_language_of_the_prompt():
    rows = [
        ("비가 와요?", "네."),
        ("비가 와요?", "Yes, it is."),
        ("몇 살?", "42"),
        ("1+1", "two"),
        ("1+1", ""),
    ]
    examples = [Example(id=str(i), prompt=prompt) for i, (prompt, _) in enumerate(rows)]
    answers = [Answer(example=str(i), system="a", text=text) for i, (_, text) in enumerate(rows)]
    scores = score_rules(["language"], examples, answers).scores
    assert [s.value for s in scores if s.metric == "language"] == [1, 0, None, None, None]


def test_only_languages_that_can_be_recognised_are_offered():
    assert set(NAMES) <= set(_identifier().nb_classes)
    with pytest.raises(InputError, match="code or English name"):
        parse_rule("language:Klingon")
