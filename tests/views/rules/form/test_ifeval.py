import json
import os
from pathlib import Path

import pytest

from evalcore.core.records import Answer, Example
from evalcore.views.rules.catalogue import parse_rule
from evalcore.views.rules.form.ifeval.checks import KINDS
from evalcore.views.rules.scoring import score_rules

PUBLISHED = {
    "ifeval": 76.89,
    "ifeval_loose": 79.30,
    "ifeval_instructions": 83.57,
    "ifeval_instructions_loose": 85.37,
}
# By the second half of the kind's name: kwargs, an answer that follows it, and one that does not.
CASES = {
    "existence": ({"keywords": ["cat", "dog"]}, "Cats and a dog", "a cat"),
    "frequency": ({"keyword": "c++", "relation": "at least", "frequency": 2}, "C++ c++", "c++ cc"),
    "forbidden_words": ({"forbidden_words": ["rock", "학교"]}, "a rocket", "학교에 가요"),
    "letter_frequency": ({"letter": "#", "let_relation": "less than", "let_frequency": 2}, "#a", "#a #b"),
    "response_language": ({"language": "ko"}, "비가 와요.", "It is raining."),
    "number_sentences": ({"relation": "less than", "num_sentences": 2}, "Dr. Kim left.", "Go. Now."),
    "number_words": ({"relation": "at least", "num_words": 3.0, "keyword": None}, "a b c", "a b"),
    "number_paragraphs": ({"num_paragraphs": 2}, "a\n***\nb", "a\n\nb"),
    "nth_paragraph_first_word": (
        {"num_paragraphs": 2, "nth_paragraph": 2, "first_word": "elm"},
        'Oak.\n\n"Elm, yes."',
        "Elm.\n\nElms.",
    ),
    "number_placeholders": ({"num_placeholders": 2}, "[name] at [place]", "[name] at []"),
    "postscript": ({"postscript_marker": "P.S."}, "Bye\np.s. hi", "Bye, top.s."),
    "number_bullet_lists": ({"num_bullets": 2}, "* a\n- b", "* a\n* b\n* c"),
    "constrained_response": ({}, "My answer is maybe.", "Maybe."),
    "number_highlighted_sections": ({"num_highlights": 2}, "*a* and **b**", "**a** and * *"),
    "multiple_sections": ({"section_spliter": "Day", "num_sections": 2}, "Day 1 a Day 2 b", "Day 1 a Day"),
    "json_format": ({}, '```json\n{"a": 1}\n```', "{a: 1}"),
    "title": ({}, "<<Rain>>\nIt fell.", "<< >>"),
    "two_responses": ({}, "a\n******\nb", "a\n******\na"),
    "repeat_prompt": ({"prompt_to_repeat": "Say hi."}, "Say hi.\nHi", "Sure. Say hi."),
    "end_checker": ({"end_phrase": "Any questions?"}, '"Done. Any questions?"', "Any questions? Bye"),
    "quotation": ({}, '"Hi"', '"'),
    "capital_word_frequency": ({"capital_relation": "at least", "capital_frequency": 2}, "GO NOW", "GO 42"),
    "english_capital": ({}, "THE RAIN", "THE Rain"),
    "english_lowercase": ({}, "the rain", "il va pleuvoir demain, alors prenez votre parapluie"),
    "no_comma": ({}, "yes please", "好，谢谢"),
}
COMMA, TITLE = "punctuation:no_comma", "detectable_format:title"


def figures(kinds, kwargs, text):
    example = Example(id="1", extra={"instruction_id_list": kinds, "kwargs": kwargs})
    scores = score_rules(["ifeval"], [example], [Answer(example="1", system="a", text=text)]).scores
    by_metric = {score.metric: score for score in scores}
    return [by_metric[name] for name in PUBLISHED]


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_tells_following_from_not(kind):
    kwargs, good, bad = CASES[kind.partition(":")[2]]
    assert [figures([kind], [kwargs], text)[0].value for text in (good, bad)] == [1, 0]


def test_only_the_strict_prompt_level_figure_decides():
    rule = parse_rule("ifeval")
    assert [part.metric.primary for part in (rule, *rule.companions)] == [True, False, False, False]


def test_loose_figures_overlook_a_first_line_and_instruction_figures_are_weighted():
    scores = figures([COMMA, TITLE], [{}, None], "Sure, here:\n<<Rain>>")
    assert [(s.value, s.weight) for s in scores] == [(0, 1), (1, 1), (0.5, 2), (1, 2)]
    assert scores[0].reason == "followed 1 of 2 instructions; failed punctuation:no_comma (1 comma)"
    assert scores[0].evidence == {"spans": [[4, 5]]}


@pytest.mark.parametrize("text", ["", "One line, and nothing is left without it"])
def test_saying_nothing_follows_no_instruction(text):
    assert [s.value for s in figures([COMMA], [{}], text)] == [0, 0, 0, 0]


def test_a_spreadsheet_may_hold_the_lists_as_json_text():
    assert figures(json.dumps([COMMA]), "[{}]", "yes")[0].value == 1


@pytest.mark.parametrize("text", ["", "An answer"])
@pytest.mark.parametrize(
    ("kinds", "kwargs", "says"),
    [
        (None, None, "no instructions"),
        (COMMA, None, "not a JSON list"),
        ([COMMA, "tone:rhyme"], [{}, {}], "unknown kind of instruction: tone:rhyme"),
        ([COMMA, TITLE], [{}], "one object for each"),
        (["length_constraints:number_words"], [{"relation": "about", "num_words": 3}], "needs relation"),
        (["length_constraints:number_paragraphs"], [{"num_paragraphs": 2.5}], "whole number"),
        (["length_constraints:number_paragraphs"], [{"num_paragraphs": float("nan")}], "whole number"),
        (["keywords:existence"], [{"keywords": "cat"}], "list of words"),
        (
            ["length_constraints:nth_paragraph_first_word"],
            [{"num_paragraphs": 1, "nth_paragraph": 2, "first_word": "a"}],
            "from 1 to num_paragraphs",
        ),
    ],
)
def test_a_row_with_unusable_instructions_is_unscored_whatever_the_answer(kinds, kwargs, says, text):
    assert all(s.value is None and says in s.reason for s in figures(kinds, kwargs, text))


def test_the_public_responses_score_within_a_point_of_the_published_figures():
    if not (folder := os.environ.get("EVALCORE_TEST_DATA")):
        pytest.skip("EVALCORE_TEST_DATA does not name the folder of public data")
    rows, responses = (
        [json.loads(line) for line in Path(folder, "ifeval", name).read_bytes().splitlines()]
        for name in ("input_data.jsonl", "gpt4_responses.jsonl")
    )
    examples = [Example(id=str(row["key"]), prompt=row["prompt"], extra=row) for row in rows]
    answers = [
        Answer(example=example.id, system="gpt4", text=response["response"])
        for example, response in zip(examples, responses, strict=True)
    ]
    scores = score_rules(["ifeval"], examples, answers).scores
    measured = {}
    for name in PUBLISHED:
        column = [score for score in scores if score.metric == name]
        measured[name] = 100 * sum(s.value * s.weight for s in column) / sum(s.weight for s in column)
    print(measured)
    assert measured == pytest.approx(PUBLISHED, abs=1)
