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


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("a != b", "a = b"), ("x!=1", "x=1"), ("x := 1", "x = 1"), ("x -= 1", "x = 1"), ("a -> b", "a > b"),
        ("!done", "done"), ("a && b", "a b"), ("a*b", "ab"), ("2**3", "2*3"), ("x - y", "x y"), ("x-1", "x1"),
        ("(a+b)*c", "a+b*c"), ("[0, 1)", "(0, 1)"), ("a[0]", "a(0)"), ("f'(x)", "f(x)"),
        ("-$5", "$5"), ("-€5", "€5"), ("$-5", "$5"), ("–5", "5"), ("(-5)", "5"), ("**-5**", "5"),
        ("-x", "x"), ("-.5", ".5"), (".5", "5"), ("5%", "5"), ("5'", '5"'),
        ("C#", "C"), ("F#.", "F"), ("C++", "C"), ("A*", "A"), ("A-", "A"), (".NET", "NET"),
        ("--force", "-force"), ("user_id", "userid"), ("km/h", "kmh"), ("SELECT * FROM t", "SELECT FROM t"),
        ("1,5", "15"), ("12,50", "1250"), ("1,2,300", "12300"), ("1234,567", "1234567"), ("1.000", "1,000"),
        ("10:30", "1030"), ("10-15", "1015"), ("1/2", "12"), ("5 - 3", "5 3"), ("1，5", "15"),
    ],
)  # fmt: skip
def test_a_loose_match_keeps_marks_that_change_the_meaning(score, one, other):
    assert score("exact_match:loose", one, [other]).value == 0


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("**Paris**", "Paris"), ("_Paris_.", "Paris"), ("`ls`", "ls"), ("# Paris", "Paris"),
        ("- Paris", "Paris"), ('"42"', "42"), ("“Paris!”", "Paris"), ("(B)", "B"), ("B)", "B."),
        ('**"Paris"**', "Paris"), ("**(B)**", "B"), ("Paris (France)", "Paris, France"), ("42!", "42"),
        ("c#.", "C#"), ("−$5.", "-$5"), ("$1,234,567.50", "$1234567.50"), ("1,2,3", "1, 2, 3"),
        ("U.S.A.", "USA"), ("e-mail", "email"), ("don’t", "dont"), ("1990–1995", "1990-1995"),
        ("Well... yes", "well yes"), ("**서울**입니다.", "서울입니다"), ("５０％", "50%"),
    ],
)  # fmt: skip
def test_a_loose_match_ignores_the_marks_of_prose_and_markdown(score, one, other):
    assert score("exact_match:loose", one, [other]).value == 1


def test_the_best_of_several_references_counts(score):
    result = score("exact_match", "NYC", ["New York", "NYC"])
    assert (result.value, result.reason) == (1, "matches reference 2")


@pytest.mark.parametrize("text", ["Paris", ""])
def test_a_row_without_a_reference_is_unscored_whatever_the_answer(score, text):
    result = score("exact_match", text)
    assert result.value is None and "no reference" in result.reason
