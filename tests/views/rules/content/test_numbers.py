import pytest

from evalcore.core.errors import InputError


@pytest.mark.parametrize(
    ("answer", "reference", "value"),
    [
        ("3 boxes of 14 make 42.", "3 * 14 = <<3*14=42>>42\n#### 42", 1),
        ("42, or maybe 41", "42", 0),
        ("It costs $1,234.50", "1234.5", 1),
        ("1,2,3", "3", 1),
        ("It is −5 degrees", "-5", 1),
        ("a loss of -$5", "-5", 1),
        ("-5", "5", 0),
        ("pages 3-5", "5", 1),
        ("- 5", "5", 1),
        ("about .5", "1/2", 1),
        ("$\\boxed{\\frac{3}{4}}$ after 2 steps", "0.75", 1),
        ("#### 7\nQuestion 2:", "7", 1),
        ("#### 1. Add\nThat gives 9", "9", 1),
        ("12 m^2", "12", 1),
        ("답은 12,000원입니다", "12000", 1),
        ("答案是４２", "४२", 1),
        ("1e3", "1000", 1),
        ("9007199254740993", "9007199254740992", 0),
        ("1/0", "1", 0),
        ("9" * 5000, "9", 0),
        ("5 x 10^8", "3 x 10^8", 0),
        ("300,000,000 m/s", "3 x 10^8", 1),
        ("2 1/2", "1 1/2", 0),
        ("1.5", "1 1/2", 1),
        ("2 billion", "2 million", 0),
        ("2,000,000", "2 million", 1),
        ("11:30", "10:30", 0),
        ("오후 3시 반", "15:30", 1),
        ("15:4", "3:4", 0),
        (r"\boxed{2\sqrt{3}}", "2", 0),
        (r"\boxed{\sqrt{12}}", r"2\sqrt{3}", 1),
        (r"\boxed{9^{9^{9^{9}}}}", "9", 0),
        (r"\boxed{2x + 1}", "1", 0),
        ("12.5", "12,5", 1),
        ("5", "12,5", 0),
        (r"\boxed{\$70,\!000}", "70000", 1),
        ("3만 원", "30000", 1),
        ("3", "3만 원", 0),
        ("1억 2천5백만 원", "125000000", 1),
        ("The answer is 42 (6 x 7)", "42", 1),
        ("The answer is 42 (6 x 7)", "7", 0),
        ("41, or maybe 42", "42", 0),
        ("It is not 42.", "42", 0),
        ("1시간 30분", "90 minutes", 1),
        ("5 m", "5 km", 0),
        ("25%", "0.25", 1),
        ("0.25%", "25%", 0),
        ("There are four.", "4", 1),
        ("4", "3 or 4", None),
        ("4", "(3, 4)", 0),
        ("1", "x + 1", 0),
        ("no idea", "4", 0),
        ("4", "four", None),
        ("", "four", None),
    ],
    ids=lambda value: str(value)[:30],
)
def test_the_final_numbers_are_compared(score, answer, reference, value):
    assert score("number", answer, [reference]).value == value


def test_a_tolerance_is_absolute_or_a_percentage(score):
    assert [score("number:0.01", text, ["3.14"]).value for text in ("3.15", "3.16")] == [1, 0]
    assert [score("number:1%", text, ["-200"]).value for text in ("-202", "-203")] == [1, 0]


def test_the_number_is_highlighted_and_any_reference_counts(score):
    result = score("number", "So 1,000 in all", ["5", "1000"])
    assert (result.value, result.evidence) == (1, {"spans": [[3, 8]]})


@pytest.mark.parametrize("rule", ["number:", "number:-1", "number:nan"])
def test_a_bad_tolerance_is_refused(score, rule):
    with pytest.raises(InputError, match="tolerance"):
        score(rule, "1", ["1"])
