import json
import socket
from unicodedata import normalize

import pytest

from evalcore.core.errors import InputError
from evalcore.views.rules.catalogue import parse_rule
from evalcore.views.rules.form import schemas

PERSON = {
    "type": "object",
    "required": ["이름"],
    "properties": {"이름": {"enum": ["민수"]}, "ages": {"items": {"$ref": "#/$defs/age"}}},
    "$defs": {"age": {"type": "integer"}},
}


def rule(schema):
    return f"json_schema:{json.dumps(schema)}"


def test_an_answer_must_be_json_that_fits_and_the_wrong_value_is_highlighted(score_all):
    wrong = ' {"x": {"ages": []}, "ages": [1, "two" ], "이름": "민수"}'
    texts = ["prose", '{"이름": "민수"}', wrong, "{}", normalize("NFD", '{"이름": "민수"}')]
    scores = score_all(rule(PERSON), texts)
    assert [s.value for s in scores] == [0, 1, 0, 0, 1]
    assert scores[2].reason == "ages[1]: 'two' is not of type 'integer'"
    assert [wrong[a:b] for a, b in scores[2].evidence["spans"]] == ['"two"']


def test_a_schema_file_is_read_afresh_in_any_unicode_encoding(score, tmp_path):
    path = tmp_path / "사람.json"
    path.write_text(json.dumps(PERSON, ensure_ascii=False), encoding="utf-8-sig")
    assert score(f"json_schema:{path}", "{}").value == 0
    path.write_text("{}", encoding="utf-16")
    assert score(f"json_schema:{path}", "{}").value == 1


def test_a_slow_pattern_leaves_only_that_answer_unscored(score_all):
    slow, pattern = "a" * 80 + "b", "^(a|aa)+$"
    schema = {"pattern": pattern, "patternProperties": {pattern: {}}, "additionalProperties": False}
    scores = score_all(rule(schema), [json.dumps(value) for value in (slow, {slow: 1}, "aa", "b")])
    assert [s.value for s in scores] == [None, None, 1, 0]


def test_a_schema_that_refers_to_itself_without_end_is_unscored(score):
    assert score(rule({"$ref": "#"}), "1").value is None


def test_a_reference_never_opens_a_file_or_a_connection(tmp_path):
    (path := tmp_path / "other.json").write_text("{}", encoding="utf-8")
    with socket.create_server(("127.0.0.1", 0)) as server:
        for target in (path.as_uri(), f"http://127.0.0.1:{server.getsockname()[1]}/s.json"):
            with pytest.raises(InputError, match="must point inside the schema"):
                parse_rule(rule({"properties": {"a": {"$ref": target}}}))
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.parametrize(
    ("argument", "says"),
    [
        ("", "needs a schema"),
        ("{type: 1}", "not valid JSON"),
        ('{"type": "text"}', "cannot be used"),
        ('{"pattern": "("}', "cannot be used"),
        ("missing.json", "no such file"),
        ("{" + " " * schemas.MAX_SCHEMA_BYTES + "}", "over 1 MB"),
    ],
    ids=lambda value: value[:16],
)
def test_a_bad_schema_is_refused_with_the_cause(argument, says):
    with pytest.raises(InputError, match=says):
        parse_rule(f"json_schema:{argument}")
