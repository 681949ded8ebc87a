import re
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from evalcore.core.errors import InputError
from evalcore.core.records import Answer, Example
from evalcore.views.rules.catalogue import CATALOGUE, parse_rule
from evalcore.views.rules.health.checks import CHECKS
from evalcore.views.rules.scoring import score_rules

ROOT = Path(__file__).parents[3]


def names(typed, references=()):
    examples = [Example(id="1"), Example(id="2", references=list(references))]
    return [metric.name for metric in score_rules(typed, examples, []).metrics if metric.name not in CHECKS]


def test_defaults_include_a_content_rule_only_when_some_example_has_a_reference():
    assert names(None) == names(None, [" "]) == ["length"]
    assert names(None, ["Paris"]) == ["answer", "answer_only", "length"]


def test_naming_rules_replaces_the_defaults_and_length_still_runs_once():
    assert names(["json", "json"], ["Paris"]) == ["json", "length"]
    assert names(["length"]) == names([]) == ["length"]


def test_length_describes_and_never_decides():
    metric = parse_rule("length").metric
    assert (metric.primary, metric.direction) == (False, "neither")


def test_each_score_is_filed_under_its_own_answer_and_a_missing_answer_is_unscored():
    answers = [
        Answer(example="1", system="base", text=None, error="the endpoint timed out"),
        Answer(example="1", system="tuned", text="{}"),
        Answer(example="2", system="base", text=""),
        Answer(example="2", system="tuned", text="two words"),
    ]
    scores = score_rules(["json"], [Example(id="2"), Example(id="1")], answers).scores
    assert [(s.metric, s.example, s.system, s.value) for s in scores if s.metric not in CHECKS] == [
        ("json", "1", "base", None),
        ("json", "1", "tuned", 1),
        ("json", "2", "base", 0),
        ("json", "2", "tuned", 0),
        ("length", "1", "base", None),
        ("length", "1", "tuned", 0),
        ("length", "2", "base", 0),
        ("length", "2", "tuned", 2),
    ]
    assert {s.reason for s in scores[:8] if s.value is None} == {"the endpoint timed out"}


@pytest.mark.parametrize("rule", ["formality:formal", "regex:.*", "json", "max_words:5", "exact_match:loose"])
def test_an_empty_answer_fails_every_rule_with_a_direction(score, rule):
    result = score(rule, " \n", ["?"])
    assert (result.value, result.reason) == (0, "empty answer")


def test_an_empty_answer_is_neither_formal_nor_informal(score):
    assert score("formality", "").value is None


@pytest.mark.parametrize(
    ("typed", "says"),
    [
        ("formalty", "did you mean formality"),
        ("JSON", "did you mean json"),
        ("", "choose one of formality, "),
        ("formality:", "formal or informal"),
        ("formality:casual", "formal or informal"),
        ("formality:formal,fr", "en, ko or ja"),
        ("max_words", "whole number"),
        ("max_words:-1", "whole number"),
        ("min_words:2.5", "whole number"),
        ("min_words:²", "whole number"),
        ("json:strict", "takes nothing"),
        ("exact_match:fuzzy", "'loose'"),
        ("regex:", "needs a pattern"),
        ("regex:(a\n", r"missing \)"),
        ("regex:(?aL)a", "not a valid regular expression"),
    ],
)
def test_a_bad_rule_gets_one_line_with_the_fix(typed, says):
    with pytest.raises(InputError, match=says) as caught:
        parse_rule(typed)
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize("entry", CATALOGUE, ids=lambda entry: entry.name)
def test_every_catalogue_example_is_a_documented_rule_named_as_typed(entry):
    metric = parse_rule(entry.example).metric
    assert (metric.name, metric.view) == (entry.example, "rules")
    assert metric.label and metric.about
    assert re.search(f"`{entry.name}[`:]", (ROOT / "docs" / "rules.md").read_text("utf-8"))


@settings(deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow])
@given(st.text() | st.text("가요다니까 ですます。a'\"`!{[\n😀"))
@example("좋아\ud83d요. 그래요.")
@example("\x00그래\x00")
def test_any_text_is_scored_with_a_reason_and_spans_inside_it(score, text):
    for rule in ["formality", "json", "max_words:1", "exact_match:loose"]:
        result = score(rule, text, ["a"])
        assert result.reason
        assert all(0 <= start < end <= len(text) for start, end in (result.evidence or {}).get("spans", []))


def test_scoring_plain_english_loads_no_heavy_library():
    code = (
        "import sys; from evalcore.core.records import *;"
        "from evalcore.views.rules.scoring import score_rules;"
        "score_rules(None, [Example(id='1')], [Answer(example='1', system='a', text='The sky is blue.')]);"
        "print(sorted({'torch', 'kiwipiepy', 'py3langid', 'sacrebleu'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True).strip() == "[]"
