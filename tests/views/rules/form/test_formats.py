import pytest


@pytest.mark.parametrize(
    "text", [' {"a": [1, null]}\n', "[]", '"안녕"', "9" * 5000], ids=lambda t: ascii(t[:9])
)
def test_valid_json_passes(score, text):
    assert score("json", text).value == 1


@pytest.mark.parametrize("text", ["{'a': 1}", '{"a": NaN}', '{"a": 1', 'Here: {"a": 1}', "{} {}", "[1,]"])
def test_what_a_strict_parser_refuses_fails(score, text):
    assert score("json", text).value == 0


def test_a_code_fence_is_named_as_the_cause(score):
    result = score("json", "```json\n{}\n```")
    assert result.value == 0 and "code fence" in result.reason


def test_the_first_bad_character_is_highlighted(marked):
    assert marked("json", '{"a": yes}') == ["y"]


def test_absurd_nesting_is_unscored(score):
    assert score("json", "[" * 500_000 + "]" * 500_000).value is None
