import unicodedata

import pytest


@pytest.mark.parametrize(
    ("answer", "reference", "strict", "loose"),
    [
        ("  New\n York ", "New York", 1, 1),
        (unicodedata.normalize("NFD", "서울"), "서울", 1, 1),
        ("paris.", "Paris", 0, 1),
        ("「東京」。", "東京", 0, 1),
        ("yes - no", "yes no", 0, 1),
        ("1,000", "1000", 0, 1),
        ("3.14", "314", 0, 0),
        ("-5", "5", 0, 0),
        ("the cat", "cat", 0, 0),
        ("?", "!", 0, 0),
        ("서울", "부산", 0, 0),
    ],
)
def test_exact_match_ignores_only_what_it_says(score, answer, reference, strict, loose):
    assert score("exact_match", answer, [reference]).value == strict
    assert score("exact_match:loose", answer, [reference]).value == loose


def test_the_best_of_several_references_counts(score):
    result = score("exact_match", "NYC", ["New York", "NYC"])
    assert (result.value, result.reason) == (1, "matches reference 2")


@pytest.mark.parametrize("text", ["Paris", ""])
def test_a_row_without_a_reference_is_unscored_whatever_the_answer(score, text):
    result = score("exact_match", text)
    assert result.value is None and "no reference" in result.reason
