import pytest

from evalcore.analysis.leaks import find_leaks, leak_finding
from evalcore.core.records import Example, Message

QUESTION = "Why do the leaves of some trees turn red in autumn?"
INSTRUCTION = "You are a patient tutor. Read the question below and answer it in one short sentence.\n\n"
OTHERS = ["How does a lever work?", "What makes bread rise?", "Name a moon of Mars.", "Who painted Guernica?"]


def examples(*rows, **fields):
    rows = [(row,) if isinstance(row, str) else row for row in rows]
    return [Example(id=str(n), prompt=p, references=refs, **fields) for n, (p, *refs) in enumerate(rows)]


def leaked(held_out, training):
    return [leak.example for leak in find_leaks(examples(*held_out), examples(*training))]


@pytest.mark.parametrize(
    ("original", "copy"),
    [
        (QUESTION, "WHY do the leaves  of some trees turn red in autumn"),
        (QUESTION, "Why do the laeves of some trees turn red in autum?"),
        (QUESTION, "Why do the leaves of trees turn red in autumn?"),
        (QUESTION, f"Please tell me: {QUESTION}"),
        ("What is 1,200 + 35?", "what is 1200 35"),
        ("가을에 나뭇잎이 붉게 변하는 이유는 무엇인가요?", "가을에 나뭇잎이 붉게변하는 이유가 무엇인가요"),
        ("为什么有些树的叶子在秋天会变红？", "为什么有些树叶子在秋天会变红"),
        ("पतझड़ में कुछ पेड़ों की पत्तियाँ लाल क्यों हो जाती हैं?", "पतझड़ में पेड़ों की पत्तियाँ लाल क्यों हो जाती हैं"),
        ("2+2?", "２ + ２"),
    ],
)
def test_a_lightly_edited_copy_is_found(original, copy):
    assert leaked(["How far away is the sun?", original], [*OTHERS, copy]) == ["1"]


def test_a_copy_is_found_inside_the_training_template():
    assert leaked([QUESTION], [INSTRUCTION + text for text in [*OTHERS, QUESTION]]) == ["0"]


def test_a_question_with_many_copies_is_not_taken_for_a_template():
    answer = "Their green pigment breaks down."
    copies = [(f"{word}, {QUESTION}", answer) for word in ("Hello", "Tell me", "So", "Teacher", "Now")]
    assert leaked([(QUESTION, answer)], copies) == ["0"]


def test_a_shared_instruction_or_label_is_no_leak():
    training = [(INSTRUCTION + text, "yes") for text in OTHERS]
    assert not leaked([(INSTRUCTION + "Is ice cold?", "yes")], training)


def test_a_shared_system_prompt_is_no_leak():
    history = [Message("system", INSTRUCTION * 5)]
    assert not find_leaks(examples("Hi there", history=history), examples("Bye now", history=history))


def test_the_same_turn_in_another_conversation_is_no_leak():
    held_out, training = (examples("Tell me more.", history=[Message("user", q)]) for q in OTHERS[:2])
    assert not find_leaks(held_out, training)


@pytest.mark.parametrize(
    ("asked", "trained"),
    [
        (
            "Tom has 12 apples and eats 5. How many are left?",
            "Tom has 13 apples and eats 5. How many are left?",
        ),
        ("Work out the value of 128 + 64.", "Work out the value of 128 - 64."),
        ("Work out the value of 128 - 64.", "Work out the value of 64 - 128."),
        (("What is the capital of Iran?", "Tehran"), ("What is the capital of Iraq?", "Baghdad")),
        (("Which of these is a gas?", "Neon"), ("Which of these is not a gas?", "Iron")),
        (
            QUESTION * 9 + "Who first explained this, and when?",
            QUESTION * 9 + "Does frost make it more vivid?",
        ),
    ],
)
def test_a_question_with_other_substance_is_no_leak(asked, trained):
    assert not leaked([asked], [trained])


def test_questions_from_one_template_are_no_leak():
    countries = ["Peru", "Chad", "Iraq", "Cuba", "Mali", "Iran", "Fiji"]
    questions = [f"What is the capital city of {country}?" for country in countries]
    assert leaked(questions[4:], questions[:5]) == ["0"]


def test_rows_with_one_prompt_are_told_apart_by_their_references():
    rows = [("Write a question.", text) for text in [*OTHERS, QUESTION, "How far away is the sun from us?"]]
    assert leaked(rows[4:], rows[:5]) == ["0"]


def test_nothing_leaks_from_or_into_nothing():
    assert leaked([], OTHERS) == leaked(OTHERS, []) == leaked([("", "yes")], [("", "yes")]) == []
    assert leak_finding([], 5) is None


def test_the_finding_shows_the_closest_copy():
    finding = leak_finding(find_leaks(examples(QUESTION), examples("So " + QUESTION, QUESTION.upper())), 9)
    assert (finding.code, finding.examples) == ("leak", ["0"])
    assert finding.message.startswith("1 of 9 held-out examples is also in the training data")
    assert finding.evidence == {
        "pairs": [{"example": "0", "training_id": "1", "training_prompt": QUESTION.upper(), "similarity": 1}]
    }
