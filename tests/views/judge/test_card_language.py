import json
import re

import pytest

from evalcore.api.assertions import assert_case
from evalcore.core.records import Answer, Example, digest, no_progress
from evalcore.core.spec import Spec
from evalcore.models.remote.meter import Meter
from evalcore.views.judge.card import Rows, make_card
from evalcore.views.judge.criteria import criterion_names, load_criterion
from evalcore.views.judge.panel import Panel
from evalcore.views.judge.planted import LANGUAGES, main_language, planted_answers, planted_pairs
from tests.views.judge.endpoint_server import completion, serving
from tests.views.judge.oracle import oracle
from tests.views.judge.scripted import knowing

CORRECTNESS = load_criterion("correctness")
KOREAN = Example(id="ko", prompt="프랑스의 수도는 어디인가요?", references=["Paris"])
ENGLISH = Example(id="en", prompt="Which is the capital of France?", references=["Paris"])


@pytest.fixture
def server(monkeypatch):
    with serving(monkeypatch) as server:
        server.reply = oracle
        yield server


def prompts(server):
    return {json.loads(request["messages"][-1]["content"])["prompt"] for request in server.requests}


def is_korean(text):
    return bool(re.search("[가-힣]", text))


@pytest.mark.parametrize("language", LANGUAGES)
def test_each_language_has_a_full_card_for_every_criterion(language):
    for criterion in map(load_criterion, criterion_names()):
        card = make_card(knowing(criterion, language), criterion, language=language)
        assert (card.language, card.doubt, card.limited, card.mistakes) == (language, "", False, [])
    assert {main_language([case.example]) for case in planted_answers(CORRECTNESS, language)} == {language}


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_loop_repeats_part_of_a_sentence_with_or_without_spaces(language):
    cases = planted_answers(load_criterion("naturalness"), language)
    loops = [case for case in cases if case.kind == "looping"]
    for case in loops:
        part = re.fullmatch(r"(.+?)( ?\1){5}", case.answer)[1]
        assert case.example.references[0].startswith(part) and part != case.example.references[0]
    assert len(loops) == 6


def test_the_english_cases_are_those_whose_verdicts_are_stored():
    graded = [load_criterion(name) for name in ("correctness", "relevancy", "naturalness", "tone", "refusal")]
    texts = [
        (c.example.prompt, c.example.context, c.answer) for each in graded for c in planted_answers(each)
    ]
    assert digest(texts, [(pair.first, pair.second) for pair in planted_pairs()])[:12] == "24721d6330ae"


@pytest.mark.parametrize(
    ("rows", "language"),
    [
        ([("프랑스의 수도는?", "Paris"), ("7 * 6", "42"), ("Romeo and Juliet", "William Shakespeare")], "ko"),
        ([("日本の首都はどこですか。", "東京")], "ja"),
        ([("Seoul", "서울은 한국의 수도입니다.")], "ko"),
        ([("What is the word for water in Korean?", "물")], "en"),
        ([("Quelle est la capitale de la France ?", "Paris")], "fr"),
        ([("7 * 6", "42"), ("García Márquez", "Bogotá")], "en"),
        ([], "en"),
    ],
)
def test_the_main_language_is_that_of_the_prose(rows, language):
    assert main_language([Example(id=p, prompt=p, references=[r]) for p, r in rows]) == language


def test_the_early_call_sits_the_card_in_the_language_of_the_examples(server):
    Panel.of(Spec(judge="openai:m")).call_early(no_progress, [KOREAN])
    assert len(prompts(server)) == 8 and all(map(is_korean, prompts(server)))


def test_an_assertion_checks_the_judge_in_the_language_of_its_case(server):
    assert_case(KOREAN.prompt, "right", ["correctness"], reference="파리", judge="openai:m")
    assert len(prompts(server)) == 9 and all(map(is_korean, prompts(server)))


def test_probes_that_share_a_criterion_share_a_language_and_a_count(server):
    probes = [(CORRECTNESS, [ENGLISH]), (CORRECTNESS, [KOREAN] * 3)]
    panel = Panel.for_probes(Spec(judge="openai:m"), probes, Meter())
    panel.call_early(no_progress)
    for example in (ENGLISH, KOREAN):
        panel.score([example], [Answer(example=example.id, system="s", text="right")], no_progress)
    card = panel.seats[0].cards["correctness"]
    assert (card.language, card.rows) == ("ko", Rows(given=2, scored=2))


def test_only_rows_that_reached_the_judge_are_counted(server):
    server.reply = lambda request: completion("?") if "odd one" in str(request) else oracle(request)
    texts = {"a": "right", "b": "odd one", "c": " ", "d": None, "bare": "right"}
    examples = [Example(id=key, prompt="Why?", references=[] if key == "bare" else ["So."]) for key in texts]
    panel = Panel.of(Spec(judge="openai:m"))
    panel.score(examples, [Answer(example=key, system="s", text=t) for key, t in texts.items()], no_progress)
    assert panel.describe()["cards"]["correctness"]["rows"] == {"given": 2, "scored": 1}
