"""The sentences in this file are model-written."""

import pytest

from evalcore.core.errors import InputError
from evalcore.core.records import Answer, Example
from evalcore.views.rules.catalogue import parse_rule
from evalcore.views.rules.language import NAMES, identifier
from evalcore.views.rules.scoring import score_rules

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


@pytest.mark.parametrize(
    ("code", "texts"),
    [
        ("es", "Es Madrid.|Sí.|No.|Son las tres.|Fue Cervantes.|Es The Lord of the Rings."),
        ("es", "Usa print(x).|Tengo hambre|Usa el software de Microsoft.|Es New York.|Respuesta: Washington"),
        ("fr", "Oui.|C'est Paris.|C’est le week-end."),
        ("de", "Ja.|Es ist Berlin.|Das ist ein Download."),
        ("it", "È Roma.|Sì, certo."),
        ("pt", "É Lisboa.|Não."),
        ("sv", "Det är Stockholm."),
        ("ru", "Да.|Это Москва."),
        ("ja", "東京|Pythonです。"),
        ("ko", "네|Amazon Web Services Elastic Compute Cloud입니다.|machine learning model 입니다"),
        ("ko", "pip install numpy 하세요|The Lord of the Rings야."),
        ("en", "Yes.|No.|It is Madrid.|It's Rio de Janeiro.|It is 서울.|Sounds great"),
    ],
)  # fmt: skip
def test_short_replies_pass_whatever_names_loanwords_or_code_they_hold(score, code, texts):
    assert [text for text in texts.split("|") if score(f"language:{code}", text).value != 1] == []


@pytest.mark.parametrize(
    ("code", "texts"),
    [
        ("es", "It is Madrid.|Yes.|It's Buenos Aires.|Probably Madrid.|Cervantes wrote it."),
        ("es", "C'est Paris.|È Roma."),
        ("de", "Es Madrid.|No.|Good morning"),
        ("en", "Es Madrid.|Oui.|Hola|서울"),
        ("ko", "Yes|positive|It is 서울.|The answer is 김치.|東京"),
        ("ja", "是北京。|东京"),
    ],
)  # fmt: skip
def test_short_replies_that_are_plainly_in_another_language_fail(score, code, texts):
    assert [text for text in texts.split("|") if score(f"language:{code}", text).value != 0] == []


@pytest.mark.parametrize("code", ["es", "en", "ko"])
@pytest.mark.parametrize(
    "text",
    ["Madrid.", "Los Angeles", "Van Gogh", "H2O", "B", "print(x)", "SELECT name FROM users;", "x = y + z"],
)
def test_a_name_or_code_alone_is_unscored(score, code, text):
    result = score(f"language:{code}", text)
    assert (result.value, result.reason) == (None, "the answer has too few words to tell its language by")


def test_a_name_fails_where_the_reference_spells_it_in_the_wanted_script(score):
    assert score("language:ko", "Seoul", ["서울입니다."]).value == 0
    assert score("language:ko", "Python", ["Python입니다."]).value is None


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
    assert set(NAMES) <= set(identifier().nb_classes)
    with pytest.raises(InputError, match="code or English name"):
        parse_rule("language:Klingon")
