import pytest

from evalcore.records import Example
from evalcore.rules import parse_rule
from evalcore.rules.goals import accuracy_rules, tone_rules


@pytest.mark.parametrize(
    ("references", "expected"),
    [
        (["positive", "Negative", "neutral"] * 4, ["label"]),
        (["12", "1,300", "So it is 4.\n#### 4", "-0.5"], ["number"]),
        (["Paris", "the Nile", "Mount Fuji"], ["exact_match:loose", "token_f1"]),
        (["Plants turn light into sugar in their leaves."], ["rouge_l", "chrf"]),
        ([], []),
    ],
)
def test_accuracy_is_checked_as_suits_the_references(references, expected):
    examples = [Example(id="none"), *(Example(id=text, references=[text]) for text in references)]
    assert [parse_rule(rule).metric.name for rule in accuracy_rules(examples)] == expected


def test_korean_questions_want_the_tone_in_korean():
    assert tone_rules("informal", [Example(id="1", prompt="오늘 날씨 어때?")]) == ["formality:informal,ko"]
    assert tone_rules("formal", [Example(id="1")]) == ["formality:formal"]
