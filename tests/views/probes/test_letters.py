import pytest

from evalcore.core.records import Example
from evalcore.views.probes.letters import lettered, parse_choice

CHOICES = ["Mars", "A gas giant", "the Moon", "the Moon and Mars"]
REPLIES = {
    0: [
        "A",
        "a",
        "A.",
        "(A)",
        "A) Mars",
        "Answer: A",
        "The answer is A because it is red.",
        "It is Mars.",
        "Ａ",
    ],
    1: [
        "**B**",
        "B. A gas giant",
        "A gas giant",
        "A good guess would be that the answer is B.",
        "I think the correct option is (b).",
        "Option A is wrong. The answer is B",
        "The answer is A. No, wait. Final answer: B",
        "A. Mars is red.\nB. Giants are big.\nSo the answer is:\n\nB",
        '{"answer": "B"}',
        "정답은 B입니다.",
        "B is correct.",
        "(B) since it is large",
        "The answer is a gas giant.",
        "B\n\nOption C is a satellite.",
    ],
    2: ["$\\boxed{C}$", "C, I think", "Clearly the Moon.", "c)", "I would choose C"],
    3: ["Both the Moon and Mars", "Option D"],
    None: [
        *("", "A planet is a body that orbits a star.", "I don't know.", "As an AI, I cannot say.", "E"),
        *("A or B", "The answer is B or C.", "A, B, C", "It is not Mars.", "Mars or the Moon"),
        *("A. Mars\nB. A gas giant\nC. the Moon", "The answer is not B.", "D.C. is a city", "Marshes"),
        "Answer B is incorrect.",
    ],
}


@pytest.mark.parametrize(("reply", "choice"), [(r, c) for c, replies in REPLIES.items() for r in replies])
def test_the_choice_that_a_reply_makes(reply, choice):
    assert parse_choice(reply, CHOICES) == choice


@pytest.mark.parametrize(
    ("reply", "choice"), [("12", 1), ("It is 2.", 0), ("-2", 2), ("2.5", 3), ("120", None)]
)
def test_a_number_is_not_found_inside_another(reply, choice):
    assert parse_choice(reply, ["2", "12", "-2", "2.5"]) == choice


def test_a_bare_letter_is_a_letter_even_where_a_choice_is_spelt_the_same():
    assert [parse_choice(reply, ["O", "A", "B", "AB"]) for reply in ("A", "AB", "O")] == [0, 3, 0]


def test_the_question_lists_its_choices():
    prompt = lettered(Example(id="1", prompt="Which is red?", choices=CHOICES[:2])).prompt
    assert prompt.startswith("Which is red?\nA. Mars\nB. A gas giant\n\nAnswer with the letter")
