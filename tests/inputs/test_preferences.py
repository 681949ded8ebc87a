"""Pairs of a chosen and a rejected answer, in the layouts that trainers read. The rows are model-written."""

import pytest

from evalcore.core.errors import InputError
from evalcore.core.spec import Spec
from evalcore.inputs.answer_sets import read_answers
from evalcore.inputs.examples import read_held_out, read_training
from tests.inputs.reading import read_twice, texts
from tests.inputs.test_tasks import saved


def talk(*turns, first="user"):
    roles = ("user", "assistant") if first == "user" else ("assistant", "user")
    return [{"role": roles[place % 2], "content": turn} for place, turn in enumerate(turns)]


def both(wrap):
    return {"chosen": wrap("Blue."), "rejected": wrap("Black.")}


PLAIN, LATER = ([], "Sky?", "Blue.", "Black."), (["Hi", "Hello"], "Sky?", "Blue.", "Black.")
# Each layout's row, then its earlier turns, prompt, chosen answer and rejected answer.
LAYOUTS = {
    "standard": ({"prompt": "Sky?"} | both(str), PLAIN),
    "standard, implicit": (both("The sky is {}".format), ([], "The sky is", " Blue.", " Black.")),
    "without spaces": ({"chosen": "天是蓝的", "rejected": "天是黑的"}, ([], "天是", "蓝的", "黑的")),
    "conversational": (
        {"prompt": talk("Hi", "Hello", "Sky?")} | both(lambda text: talk(text, first="assistant")),
        LATER,
    ),
    "conversational, implicit": (both(lambda text: talk("Hi", "Hello", "Sky?", text)), LATER),
    "later turns in the answers": (
        {"prompt": talk("Hi")} | both(lambda text: talk("Hello", "Sky?", text, first="assistant")),
        LATER,
    ),
    "a string beside whole conversations": (
        {"prompt": "Hi"} | both(lambda text: talk("Hi", "Hello", "Sky?", text)),
        LATER,
    ),
    "hh-rlhf": (both("\n\nHuman: Hi\n\nAssistant: Hello\n\nHuman: Sky?\n\nAssistant: {}".format), LATER),
    "ultrafeedback": (
        {"prompt": "Sky?", "prompt_id": "a1", "messages": talk("Sky?", "Blue.")}
        | both(lambda text: talk("Sky?", text))
        | {"score_chosen": 8.5, "score_rejected": 3.0},
        PLAIN,
    ),
    "orca": ({"system": "Be brief.", "question": "Sky?"} | both(str), (["Be brief."], *PLAIN[1:])),
    "with a response": ({"prompt": "Sky?", "response": "Grey."} | both(str), PLAIN),
    "answers that are JSON": (
        {"prompt": "Sky?", "chosen": '["a", "b"]', "rejected": '["c"]'},
        ([], "Sky?", '["a", "b"]', '["c"]'),
    ),
}


def parts(example):
    earlier = [message.content for message in example.history]
    return earlier, example.prompt, *example.references, example.extra.get("rejected")


@pytest.mark.parametrize("suffix", ["jsonl", "csv", "parquet"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_pairs_need_no_map(tmp_path, layout, suffix):
    row, expected = LAYOUTS[layout]
    path = saved([row, row], tmp_path / f"a.{suffix}")
    assert list(map(parts, read_held_out(Spec(data=path)).examples)) == [expected] * 2
    assert parts(read_training(path, None)[0]) == expected
    found = read_twice(
        Spec(answers=[saved([row | {"base": "Eh.", "tuned": "Ah."}], tmp_path / f"b.{suffix}")])
    )
    assert (parts(*found.examples), texts(found)) == (expected, {"base": ["Eh."], "tuned": ["Ah."]})


def test_conversations_that_part_early_are_no_pair(tmp_path):
    row = {"chosen": talk("Hi", "Hello", "Sky?", "Blue."), "rejected": talk("Hi", "Go away", "Why?", "So.")}
    [example] = read_held_out(Spec(data=saved([row], tmp_path / "a.jsonl"))).examples
    assert parts(example) == (["Hi", "Hello"], "Sky?", "Blue.", None)


def test_a_flag_called_rejected_is_no_answer(tmp_path):
    path = saved([{"prompt": "Sky?", "reference": "Blue.", "rejected": False}], tmp_path / "a.csv")
    assert read_held_out(Spec(data=path)).examples[0].extra == {}


def test_pairs_are_compared_as_two_systems_only_on_request(spec, read):
    rows = [LAYOUTS["standard"][0]]
    with pytest.raises(InputError, match=r"only pairs .* add --map answer=rejected --map answer=chosen"):
        read_answers(spec(rows))
    found = read(rows, map=["answer=rejected", "answer=chosen"])
    assert texts(found) == {"rejected": ["Black."], "chosen": ["Blue."]}


def test_a_transcript_with_no_last_question_is_listed_and_left_out(tmp_path):
    rows = [LAYOUTS["hh-rlhf"][0], both("\n\nHuman: Sky?\n\nAssistant: Well.\n\nAssistant: {}".format)]
    found = read_held_out(Spec(data=saved(rows, tmp_path / "a.jsonl")))
    assert len(found.examples) == 1 and "1 of 2 conversations were left out" in found.notes[0]


def test_answers_that_share_only_a_letter_have_no_prompt(tmp_path):
    with pytest.raises(InputError, match="row 1 has no prompt"):
        read_held_out(
            Spec(data=saved([{"chosen": "Sure thing.", "rejected": "Sorry."}], tmp_path / "a.jsonl"))
        )
