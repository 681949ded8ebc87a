import psutil
import pytest

from evalcore.core.errors import InputError
from evalcore.views.rules.catalogue import parse_rule
from evalcore.views.rules.form import patterns

BACKTRACKING = "regex:^(a|aa)+$"
SLOW_ANSWER = "a" * 80 + "b"


def test_the_pattern_is_everything_after_the_first_colon(score_all):
    scores = score_all("regex:^Gist: ", ["Gist: ice", "Gist:ice", "gist: ice", "A\nGist: ice"])
    assert [s.value for s in scores] == [1, 0, 0, 0]


def test_the_match_is_found_anywhere_and_highlighted(marked):
    assert marked(r"regex:\p{Hangul}+", "😀 say\n안녕 now") == ["안녕"]


def test_a_match_of_no_width_passes_with_nothing_to_highlight(score):
    result = score("regex:^(?!Sorry)", "Yes")
    assert (result.value, result.evidence) == (1, None)


def test_a_time_out_leaves_only_that_answer_unscored(score_all):
    scores = score_all(BACKTRACKING, ["aa", SLOW_ANSWER, "b"])
    assert [s.value for s in scores] == [1, None, 0]
    assert "too long" in scores[1].reason


def test_a_pattern_slow_on_thousands_of_answers_is_stopped_and_keeps_earlier_scores(score_all, monkeypatch):
    monkeypatch.setattr(patterns, "BATCH_SECONDS", 0.5)
    before = set(psutil.Process().children())
    scores = score_all(BACKTRACKING, ["aa"] + [SLOW_ANSWER] * 2000)
    assert [s.value for s in scores] == [1] + [None] * 2000
    assert "allowed for all answers" in scores[-1].reason
    assert set(psutil.Process().children()) <= before


def test_a_pattern_that_unrolls_past_the_memory_limit_is_refused(monkeypatch):
    monkeypatch.setattr(patterns, "MAX_MEMORY", 60 * 2**20)
    with pytest.raises(InputError, match="too much time or memory"):
        parse_rule("regex:(a{999}){2999}")


def test_endless_recursion_is_unscored(score):
    assert score("regex:(?R)", "a").value is None


@pytest.mark.parametrize(
    ("pattern", "says"),
    [("a" * 2001, "shorten"), ("(" * 900 + ")" * 900, "too deeply")],
    ids=["long", "deep"],
)
def test_an_oversized_pattern_is_refused_in_a_short_sentence(pattern, says):
    with pytest.raises(InputError, match=says) as caught:
        parse_rule(f"regex:{pattern}")
    assert len(str(caught.value)) < 250
