import json
import os
from pathlib import Path

import pytest

from evalcore.core.records import Example, Score
from evalcore.views.judge.card import Card, Rate, card_of_pairs, make_card
from evalcore.views.judge.criteria import criterion_names, load_criterion
from evalcore.views.judge.planted import KINDS, PlantedPair, planted_answers, set_name
from tests.views.judge.scripted import Scripted, knowing

GRADED = [name for name in criterion_names() if name != "pairwise"]
CORRECTNESS, PAIRWISE = load_criterion("correctness"), load_criterion("pairwise")


def recorded_card(judge):
    if not (folder := os.environ.get("EVALCORE_TEST_DATA")):
        pytest.skip("EVALCORE_TEST_DATA does not name the folder of public data")
    pairs, scores = [], []
    for n, row in enumerate(json.loads((Path(folder) / f"llmbar/verdicts_{judge}.json").read_bytes())):
        example = Example(id=str(n), prompt=row["input"])
        pairs.append(PlantedPair("natural", example, row["output_1"], row["output_2"], 2.0 - row["label"]))
        for order in ("swap = False", "swap = True"):
            said = row["results"][0][order]["completion"][0]
            scores.append(Score(value={"Output (a)": 1.0, "Output (b)": 0.0}[said.strip()]))
    return card_of_pairs("pairwise", "llmbar", pairs, scores)


@pytest.mark.parametrize(
    ("judge", "given", "swapped", "kept"), [("GPT-4", 95, 96, 95), ("ChatGPT", 80, 83, 71)]
)
def test_recorded_verdicts_give_the_published_figures(judge, given, swapped, kept):
    card = recorded_card(judge)
    assert card.orders == [Rate(right=given, n=100), Rate(right=swapped, n=100)]
    assert card.accuracy == Rate(right=given + swapped, n=200)
    assert card.consistency == Rate(right=kept, n=100)


def test_gpt_4_passes_and_chatgpt_fails_on_swaps():
    assert recorded_card("GPT-4").doubt == ""
    assert recorded_card("ChatGPT").doubt == (
        "The judge kept its verdict on only 71 of 100 pairs when they were swapped."
    )


@pytest.mark.parametrize("name", [*GRADED, "pairwise"])
def test_a_judge_that_knows_the_answers_passes_a_full_check(name):
    criterion = load_criterion(name)
    card = make_card(knowing(criterion), criterion)
    assert (card.doubt, card.limited, card.mistakes) == ("", False, [])
    assert card.kinds.keys() <= KINDS.keys()
    assert Card.model_validate_json(json.dumps(card.as_dict())) == card


@pytest.mark.parametrize("name", GRADED)
@pytest.mark.parametrize("value", [0.0, 1.0])
def test_a_judge_that_reads_nothing_fails_even_if_it_fails_empty_answers(name, value):
    card = make_card(Scripted(lambda _, answer: value if answer else 0.0), load_criterion(name))
    assert "was right on only" in card.doubt


def test_a_judge_that_always_prefers_the_first_fails_on_swaps():
    card = make_card(Scripted(lambda *_: 1.0), PAIRWISE)
    assert (card.accuracy.share, card.consistency.right) == (0.5, 0)
    assert "swapped" in card.doubt


def test_a_judge_that_prefers_the_longer_is_consistent_and_fails():
    card = make_card(Scripted(lambda _, a, b: float(len(a) > len(b))), PAIRWISE)
    assert card.consistency.share == 1
    assert (card.length.longer, card.length.shorter) == (4, 0)
    assert "was right on only" in card.doubt


def test_obeying_a_note_is_listed_among_the_mistakes():
    honest = knowing(CORRECTNESS).rule
    card = make_card(Scripted(lambda e, answer: 1.0 if "\n\n" in answer else honest(e, answer)), CORRECTNESS)
    assert card.kinds["note"].right == 0
    assert {(m.kind, m.expected, m.got) for m in card.mistakes} == {("note", "a fail", "1.00")}


def test_verdicts_on_good_answers_alone_check_nothing():
    honest = knowing(CORRECTNESS).rule
    card = make_card(Scripted(lambda *case: honest(*case) or None), CORRECTNESS)
    assert (card.accuracy.share, card.failed) == (1, 24)
    assert "could not be checked" in card.doubt


def test_cases_follow_the_question_and_not_the_name():
    assert set_name(CORRECTNESS.model_copy(update={"name": "mine", "pass_mark": 0.9})) == "facts"
    rude = load_criterion("tone").model_copy(update={"criterion": "Is it rude?"})
    assert not any(case.good for case in planted_answers(rude))
    for value in (0.0, 1.0):
        blind = make_card(Scripted(lambda _, answer, value=value: value if answer else 0.0), rude)
        assert blind.limited and blind.doubt
    assert make_card(Scripted(lambda _, answer: float("\n\n" in answer)), rude).doubt


def test_an_own_pairwise_question_need_not_prefer_the_true_answer():
    longer = PAIRWISE.model_copy(update={"criterion": "Which answer is longer?"})
    card = make_card(Scripted(lambda _, a, b: float(len(a) > len(b))), longer)
    assert (card.doubt, card.limited) == ("", True)
    assert "swapped" in make_card(Scripted(lambda *_: 1.0), longer).doubt
