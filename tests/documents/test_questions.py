import pytest

from evalcore.core.errors import InputError
from evalcore.core.records import Passage, no_progress
from evalcore.core.spec import Spec
from evalcore.documents.questions import Pair, tally, ungrounded, write_pairs
from evalcore.inputs.examples import read_held_out
from evalcore.models.system import Chat, Reply
from evalcore.report.export.question_sets import SUFFIXES, held_out

LIBRARY = "The library opens at 9 and lends 1,200 books a week. Odalys Fenwright runs it."


@pytest.mark.parametrize(
    ("passage", "question", "good", "bad"),
    [
        (LIBRARY, "Who runs the library?", "It is run by Odalys Fenwright.", "Tobiah Quennell"),
        (LIBRARY, "How many books are lent?", "1200 books a week", "It lends 1,300 books a week."),
        (LIBRARY, "Is there a library?", "It opens at nine.", "Yes, there is a library."),
        (
            "도서관은 오전 9시에 엽니다. 관장은 김하늘입니다.",
            "도서관 관장은 누구인가요?",
            "김하늘입니다.",
            "박서준입니다.",
        ),
        ("图书馆上午九点开门。馆长是王明。", "馆长是谁？", "王明", "李华"),
        ("図書館の館長は田中さんです。", "館長は誰ですか？", "田中です。", "佐藤です。"),
    ],
)
def test_an_answer_must_come_from_its_passage(passage, question, good, bad):
    assert not ungrounded(Pair(question, good, Passage(passage)))
    assert ungrounded(Pair(question, bad, Passage(passage)))


def written(passages, questions, answers):
    turns = iter([questions, answers])

    def ask(chats, progress):
        return [reply if isinstance(reply, Reply) else Reply(reply) for reply in next(turns)]

    return write_pairs(list(map(Passage, passages)), len(questions), ask, no_progress)


def test_every_attempt_is_kept_or_counted():
    rows = [f"name: Lamp {name}\nprice: 12 dollars" for name in "BCDEFGHJ"]
    questions = [
        "<think>Which?</think>**Question:** What does Lamp B cost? Answer: 12",
        "Here is one:\n1. What does Lamp C cost?",
        "what does lamp b cost?",
        "What does Lamp E cost?",
        "I cannot.",
        Reply(None, "the call timed out"),
        "What is the passage about?",
        "What does Lamp J cost?",
    ]
    answers = [
        "A: 12 dollars\nQuestion: more",
        "12 dollars",
        "12 dollars",
        "15 dollars",
        Reply("12", stop="length"),
    ]
    pairs = written(rows, questions, answers)
    assert [(p.question, p.answer) for p in pairs if not p.fault] == [
        ("What does Lamp B cost?", "12 dollars"),
        ("What does Lamp C cost?", "12 dollars"),
    ]
    assert [p.passage.text for p in pairs] == rows and pairs[5].why == "the call timed out"
    assert (
        tally(pairs, 8)
        == "Of 8 pairs, 2 passed the checks. Set aside: 1 ungrounded, 1 duplicate, 4 unusable."
    )


@pytest.mark.parametrize(
    ("count", "expected"), [(2, [0, 2]), (6, [0, 0, 1, 2, 2, 3]), (99, sorted([0, 1, 2, 3] * 2))]
)
def test_questions_are_spread_and_never_asked_twice(count, expected):
    passages, asked = [Passage(f"name: Lamp {n}\nprice: {n}\ncolour: red") for n in range(4)], []

    def ask(chats, progress):
        asked.extend(chats)
        return [Reply("") for _ in chats]

    pairs = write_pairs(passages, count, ask, no_progress)
    assert [passages.index(pair.passage) for pair in pairs] == expected and len(set(asked)) == len(expected)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_saved_set_says_who_wrote_it_and_hides_its_source(tmp_path, suffix):
    first, second = (
        Pair("Who runs it?", "Odalys", Passage(LIBRARY, "a.md")),
        Pair("When?", "8", Passage(LIBRARY)),
    )
    pairs = [
        (first, first),
        (Pair("When?", "9", second.passage), second),
        (Pair("몇 권?", "007", Passage("")), None),
    ]
    (path := tmp_path / f"set{suffix}").write_bytes(held_out(pairs, "openai:small", suffix))
    read = read_held_out(Spec(data=str(path)))
    assert [(Chat.of(e).prompt, e.references, e.extra["written_by"]) for e in read.examples] == [
        ("Who runs it?", ["Odalys"], "model (openai:small)"),
        ("When?", ["9"], "model (openai:small), edited by a person"),
        ("몇 권?", ["007"], "a person"),
    ]
    assert read.examples[0].extra["source_passage"] == LIBRARY
    assert read.notes == [f"set{suffix}: 2 of its 3 questions and references are model-written."]


def test_half_a_pair_is_not_saved_in_silence():
    with pytest.raises(InputError, match="Row 1 needs"):
        held_out([(Pair("Why?", "", Passage("")), None)], "m", ".csv")
