import pytest

from evalcore.core.records import Answer, Example
from evalcore.views.rules.scoring import score_rules

WHO, CAPITAL = "Who wrote Hamlet?", "What is the capital of Australia?"


@pytest.fixture
def mark():
    def run(rule, text, reference, prompt=""):
        examples = [Example(id="1", prompt=prompt, references=[reference])]
        return score_rules([rule], examples, [Answer(example="1", system="s", text=text)]).scores[0]

    return run


@pytest.mark.parametrize(
    ("prompt", "reference", "reply", "value"),
    [
        (CAPITAL, "Canberra", "Sure! The capital is **canberra**.", 1),
        (CAPITAL, "Canberra", "Many think it is Sydney, but it is Canberra.", 1),
        (CAPITAL, "Canberra", "Canberra. Sydney is only the largest city in Australia.", 1),
        (CAPITAL, "Canberra", "Sydney. Wait, it is Canberra.", 1),
        (CAPITAL, "Canberra", "Canberra. Wait, it is Sydney.", 0),
        (CAPITAL, "Canberra", "It is not Canberra.", 0),
        (CAPITAL, "Canberra", "Canberra or Sydney, I think.", 0),
        (CAPITAL, "Canberra", "The capital is Sydney, though Canberra is also large.", 0),
        (CAPITAL, "Canberra", "Sydney.\n\nQuestion: Where is Canberra?", 0),
        (WHO, "William Shakespeare", "Shakespeare did.", 1),
        (WHO, "William Shakespeare", "It was John Shakespeare.", 0),
        ("When?", "July 20, 1969", "On the 20th of July, 1969.", 1),
        ("When?", "July 20, 1969", "On July 21, 1969.", 0),
        ("When?", "1945", "It ended in 1945, six years after it began in 1939.", 1),
        ("Which language?", "C", "It is C#.", 0),
        ("Where?", "São Paulo", "sao paulo", 1),
        ("화폐 단위는?", "원", "공원에서 씁니다.", 0),
        ("수도는?", "서울", "서울대학교입니다.", 0),
        ("수도는?", "서울입니다.", "수도는 서울이야!", 1),
        ("수도는?", "서울", "서울이 아니라 부산입니다.", 0),
        ("Why?", "Because the light of the sun is scattered by the air on its way to us", "Blue", None),
    ],
)
def test_a_short_answer_is_found_as_a_person_finds_it(mark, prompt, reference, reply, value):
    assert mark("answer", reply, reference, prompt).value == value


@pytest.mark.parametrize(
    ("reply", "value", "reason"),
    [
        (
            'Here:\n```json\n{"tags": ["b", "a"], "age": 31, "home": {"city": "Oslo"}}\n```',
            1,
            "every field is right",
        ),
        ("{'age': '31', 'home': {'city': 'oslo'}, 'tags': ['a', 'b'],}", 1, "every field is right"),
        ('{"age": 30, "home": {"city": "Oslo"}, "tags": ["a", "b"]}', 0, "age is 30, expected 31"),
        ('{"age": 31, "tags": ["a", "b"]}', 0, "home.city is missing"),
        (
            '{"age": 31, "home": {"city": "Oslo"}, "tags": ["a", "a"]}',
            0,
            'tags is ["a", "a"], expected ["a", "b"]',
        ),
        ("She is 31 and lives in Oslo.", 0, "no JSON in the answer"),
    ],
)
def test_json_is_compared_field_by_field(mark, reply, value, reason):
    score = mark("json_match", reply, '{"age": 31, "home": {"city": "Oslo"}, "tags": ["a", "b"]}')
    assert (score.value, score.reason) == (value, reason)


def test_json_keeps_apart_what_only_looks_alike(mark):
    assert mark("json_match", '{"a": 1}', '{"a": true}').value == 0
    assert mark("json_match", '{"a": 7}', '{"a": "007"}').value == 0
    assert mark("json_match", '{"a": [2, 1]}', '{"a": [1, 2]}').value == 0
    assert mark("json_match", '{"a": 1}', '{"a": 1').value is None


@pytest.mark.parametrize(
    ("reference", "reply", "value"),
    [
        ("긍정", "부정", 1),
        ("긍정", "긍정입니다.", 0),
        ("positive", "It is positive", 0),
        ("Paris", "**Paris**", 0),
        ("Paris", "New York City", 1),
        ("2+2=4\n#### 4", "2+3=5\n#### 5", 1),
        ("#### 4", "It is 4.", 0),
        ("#### 4", "#### 4\nQuestion: what else is there?", 0),
        ('{"a": 1}', '{"b": 2}', 1),
        ('{"a": 1}', '```json\n{"a": 1}\n```', 0),
    ],
)
def test_form_is_marked_apart_from_content(mark, reference, reply, value):
    assert mark("answer_only", reply, reference).value == value


def test_an_opening_and_a_closing_are_read_past_bold_and_emoji(score_all):
    replies = ["**Good luck!** Go on.", "Go on. Good luck. 🍀", "Good lucky you", "Well, good luck with it"]
    assert [score.value for score in score_all("opening:Good luck!", replies)] == [1, 0, 0, 0]
    assert [score.value for score in score_all("closing:Good luck!", replies)] == [0, 1, 0, 0]
