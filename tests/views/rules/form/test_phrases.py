from unicodedata import normalize

import pytest

from evalcore.core.errors import InputError
from evalcore.views.rules.catalogue import parse_rule


@pytest.mark.parametrize(
    ("rule", "passes", "fails"),
    [
        ("contains:a.b (c)", "see a.b (c)!", "see axb c"),
        ("not_contains:As an AI", "as an aid", "As an AI, I"),
        ("starts_with:Gist: ", "\n Gist: ice", "Gist:ice"),
        ("ends_with:요.", "좋아요.\n", "좋아요. 응"),
        ("ends_with:longer than it", "no longer than it", "it"),
    ],
)
def test_the_phrase_is_literal_text(score_all, rule, passes, fails):
    assert [s.value for s in score_all(rule, [passes, fails, " "])] == [1, 0, 0]


def test_the_phrase_or_what_stands_in_its_place_is_highlighted(marked):
    assert marked("not_contains:no", "no, no") == ["no", "no"]
    assert marked("starts_with:Gist", " Well, ice") == ["Well"]
    assert marked("ends_with:?", "Ice. ") == ["."]


def test_a_miss_by_capitals_alone_says_so(score):
    result = score("contains:paris", "Paris")
    assert (result.value, result.reason) == (0, "found only with other capitals")


@pytest.mark.parametrize("rule", ["contains", "not_contains:", "starts_with: ", "ends_with: "])
def test_a_missing_phrase_is_refused(rule):
    with pytest.raises(InputError, match="needs some text"):
        parse_rule(rule)


@pytest.mark.parametrize(
    "rule",
    [
        "contains:학교",
        "not_contains:학교",
        "starts_with:카페",
        "ends_with:요.",
        "regex:[가-힣]교",
        "max_chars:9",
        "max_words:2",
        "max_sentences:1",
        "language:ja",
    ],
)
def test_composed_and_decomposed_text_give_the_same_score_and_highlight(score, rule):
    def result(rule_form, text_form):
        text = normalize(text_form, "카페 café에 가요. 학교는 안 가요.")
        found = score(normalize(rule_form, rule), text)
        return found.value, found.reason, [normalize("NFC", text[a:b]) for a, b in found.evidence["spans"]]

    assert result("NFC", "NFC") == result("NFC", "NFD") == result("NFD", "NFC")


def test_part_of_a_decomposed_syllable_is_not_a_match(score):
    assert score("contains:하", normalize("NFD", "학교")).value == 0
