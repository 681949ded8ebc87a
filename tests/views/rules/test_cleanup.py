import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evalcore.core.errors import InputError
from evalcore.core.records import Answer
from evalcore.core.spec import Spec
from evalcore.engine.run import evaluate
from evalcore.views.rules.cleanup import STEPS, check_steps, cleaning_notes, prepare


def answers(*texts, system="base"):
    return [Answer(example=str(i), system=system, text=text) for i, text in enumerate(texts)]


def cleaned(text, *steps):
    return prepare(answers(text), list(steps))[0]


@pytest.mark.parametrize(
    ("reply", "thinking", "text"),
    [
        ("<think>\nhm\n</think>\n\nParis", "hm", "Paris"),
        (" <THINKING>hm</THINKING>Paris", "hm", "Paris"),
        ("[THINK]hm[/THINK]Paris", "hm", "Paris"),
        ("<think>a</think><think>b</think>Paris", "a\n\nb", "Paris"),
        ("<think>\n\n</think>\n\nParis", "", "Paris"),
        ("hm\n</think>\nParis", "hm", "Paris"),
        ("<|channel>thought\nhm\n<channel|>Paris", "hm", "Paris"),
        ("hm<channel|>Paris", "hm", "Paris"),
        ("<think>hm, let me", "hm, let me", None),
        ("<|channel>thought\nhm, let me", "hm, let me", None),
        ("<think>hm</think>\n", "hm", None),
    ],
)
def test_thinking_is_set_aside_and_the_reply_kept(reply, thinking, text):
    answer = cleaned(reply)
    assert (answer.thinking, answer.text, answer.raw) == (thinking, text, reply)


@pytest.mark.parametrize(
    "reply", ["Models write <think>…</think> first.", "End it with `</think>`.", " x \n"]
)
def test_an_answer_without_thinking_is_untouched(reply):
    assert cleaned(reply) == answers(reply)[0]


@pytest.mark.parametrize(
    "wrapped",
    [
        "$x + 1$",
        " $$ x + 1 $$\n",
        r"\(x + 1\).",
        r"\[\boxed{x + 1}\]",
        "```python\nx + 1\n```",
        "```x + 1```",
        '"x + 1"',
        "**“x + 1”**",
    ],
)
def test_unwrap_strips_what_encloses_the_whole_answer(wrapped):
    assert cleaned(wrapped, "unwrap").text == "x + 1"


@pytest.mark.parametrize(
    "text",
    [
        "$a$ and $b$",
        "$5",
        "$",
        "$$",
        '""',
        r"\boxed{1} or \boxed{2}",
        "**a** b **c**",
        "```\na\n```\n```\nb\n```",
    ],
)
def test_unwrap_leaves_marks_that_are_part_of_the_answer(text):
    assert cleaned(text, "unwrap").text == text


def test_stop_cuts_at_its_text_but_not_at_a_leading_line_break():
    assert cleaned("\nParis \r\nQ: and Spain?", r"stop:\n").text == "Paris"
    assert cleaned(r"1 \neq 2", r"stop:\\neq").text == "1"
    assert cleaned(" Paris ", "stop:###").raw is None


def test_extract_keeps_the_first_group_that_matched_or_the_whole_match():
    assert cleaned("so it is 42 km", r"extract:is (\d+) (km)").text == "42"
    assert cleaned("so it is 42 km", r"extract:\d+ km").text == "42 km"
    assert cleaned("정답: 나", "extract:Answer: (.)|정답: (.)").text == "나"


def test_a_pattern_that_would_hang_is_refused():
    with pytest.raises(InputError, match="simplify"):
        cleaned("a" * 60 + "!", "extract:^(a|a)+$")


def test_steps_run_in_order_and_a_stored_answer_can_be_cleaned_differently():
    given = answers("<think>hm</think>Answer: $7$\nBye", None)
    first = prepare(given, ["extract:Answer: (.+)", "unwrap"])
    assert [answer.text for answer in first] == ["7", None]
    assert prepare(first, [r"stop:\n"]) == prepare(given, [r"stop:\n"])
    assert prepare(prepare(answers("$7$"), ["unwrap"]), []) == answers("$7$")


def test_a_reply_without_tags_is_cut_thinking_where_the_others_close_theirs():
    given = answers("Let me see.</think>7", "Let me see now, if", "7")
    prepared = prepare(given + answers("Let me see now, if", system="tuned"), [])
    assert [answer.text for answer in prepared] == ["7", None, "7", "Let me see now, if"]
    assert prepared[1].error == "the reply was cut off inside its thinking, before any answer"
    assert prepare(prepared, []) == prepared


@pytest.mark.parametrize(("stop", "text"), [("length", None), ("end", "")])
def test_a_model_that_ends_its_turn_in_thinking_gave_an_empty_answer(stop, text):
    inline = Answer(example="1", system="base", text="<think>hm", stop=stop)
    apart = Answer(example="2", system="base", text="", thinking="hm", stop=stop)
    assert [answer.text for answer in prepare([inline, apart], [])] == [text, text]


def test_thinking_that_an_endpoint_sent_apart_is_kept():
    given = [Answer(example="1", system="base", text="$7$", thinking="hm")]
    assert prepare(given, ["unwrap"])[0].thinking == "hm"


def test_notes_count_changes_and_misses_by_system():
    steps = [r"extract:\d+", "stop:#"]
    given = answers("<think>a</think>It is 7", "none") + answers("7", "8", system="tuned")
    thinking, extracted, stopped = cleaning_notes(prepare(given, steps), steps)
    assert thinking.endswith("1 of 2 from base, 0 of 2 from tuned.")
    assert extracted.count("1 of 2 from base, 0 of 2 from tuned") == 2
    assert "no match" in extracted
    assert "changed no answer" in stopped
    assert cleaning_notes(answers("7"), []) == []


@pytest.mark.parametrize(
    ("typed", "says"),
    [("strip", "unwrap, stop"), ("unwrap:$", "nothing"), ("stop:", "needs"), ("extract:(", "not a valid")],
)
def test_a_bad_step_is_refused_with_the_fix(typed, says):
    with pytest.raises(InputError, match=says):
        check_steps([*(step.example for step in STEPS), typed])


@settings(derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from(["$", "x", "\n", "<think>", "</think>", "```", '"', r"\boxed{", "}"])).map(
        "".join
    )
)
def test_cleaning_twice_is_cleaning_once_and_loses_nothing(text):
    once = prepare(answers(text), ["unwrap", r"stop:\n"])
    assert prepare(once, ["unwrap", r"stop:\n"]) == once
    assert (once[0].raw or once[0].text) == text


def test_an_upload_that_was_cut_in_its_thinking_gives_no_gain(tmp_path):
    rows = "".join(f"Capital {n}?,Paris,<think>Let me see {n},Paris\n" for n in range(20))
    (file := tmp_path / "answers.csv").write_text("prompt,reference,base,tuned\n" + rows, "utf-8")
    run = evaluate(Spec(answers=[str(file)], rules=["exact_match"]))
    assert {score.value for score in run.column("exact_match", "base").values()} == {None}
    assert {(row.n_paired, row.delta) for row in run.rows("tuned")} == {(0, None)}
    assert "unscored" in {finding.code for finding in run.findings}
