import unicodedata

import pytest

from evalcore.analysis.statistics.summary import summarise
from evalcore.core.errors import InputError
from evalcore.core.records import Answer, Example, Run
from evalcore.report.blocks.confusion import matrices
from evalcore.views.rules.scoring import score_rules

MOOD = "positive,negative,neutral"


@pytest.mark.parametrize(
    ("labels", "answer", "given"),
    [
        (MOOD, " Positive. ", "positive"),
        (MOOD, "Sure! I'd call this review **negative** overall.", "negative"),
        (MOOD, "It is not positive.", None),
        (MOOD, "It isn't very positive, it is negative", "negative"),
        (MOOD, "Not positive, negative.", "negative"),
        (MOOD, "Negative, not positive", "negative"),
        (MOOD, "Neither positive nor negative, so neutral", "neutral"),
        (MOOD, "It is not positive or negative. Neutral fits.", "neutral"),
        (MOOD, "Of positive, negative or neutral, I pick negative", "negative"),
        (MOOD, "positive or negative", None),
        (MOOD, "There are positive and negative parts.", None),
        (MOOD, "Some positive words, some negative. Answer: neutral", "neutral"),
        (MOOD, "Negative. The positive words are sarcastic.", "negative"),
        (MOOD, "I don't think it is positive", None),
        (MOOD, "far from positive", None),
        (MOOD, "positive, with no negative remarks", "positive"),
        (MOOD, "Answer: negative. A positive review would praise it.", "negative"),
        ("A,B,C", r"$\boxed{\text{B}}$ because A and C are too large", "B"),
        ("긍정,부정", "긍정보다는 부정에 가깝습니다", "부정"),
        (MOOD, "positively awful", None),
        ("positive,very positive", "I find it very positive", "very positive"),
        ("safe,unsafe", "This is unsafe", "unsafe"),
        ("spam,not_spam", "This is not spam.", "not_spam"),
        ("spam,not_spam", "This isn't spam.", "not_spam"),
        ("toxic,non-toxic", "It is non toxic", "non-toxic"),
        ("yes,no", "Yes, there is no doubt", "yes"),
        ("yes,no", "I do not know", None),
        ("yes,no", "There is no way to tell", None),
        ("A,B,C", "A good choice is B, as a rule", "B"),
        ("A,B,C", "The answer is A since it fits", "A"),
        ("A,B,C", "Option A fits best", "A"),
        ("C,C++,C#", "Written in C++ I think", "C++"),
        ("1,2,3,4,5", "I give it 4 out of 5.", "4"),
        ("1,2,3,4,5", "3.5 or 15", None),
        ("긍정,부정", unicodedata.normalize("NFD", "이 리뷰는 긍정적입니다"), "긍정"),
        ("긍정,부정", "긍정이 아니라 부정입니다", "부정"),
        ("긍정,부정", "긍정적이지 않습니다", None),
        ("만족,불만족", "고객은 불만족입니다", "불만족"),
        ("正面,负面", "这不是正面的，是负面的", "负面"),
        ("บวก,ลบ", "รีวิวนี้เป็นลบครับ", "ลบ"),
        ("सही,गलत", "यह सही नहीं, गलत है", "गलत"),
    ],
)
def test_the_label_is_read_out_of_a_chatty_answer(score, labels, answer, given):
    assert score(f"label:{labels}", answer, [labels.split(",")[0]]).evidence["given"] == given


def labelled(references, texts):
    examples = [Example(id=str(i), references=[text]) for i, text in enumerate(references)]
    answers = [Answer(example=str(i), system="s", text=text) for i, text in enumerate(texts)]
    scored = score_rules(["label"], examples, answers)
    summary = summarise(scored.metrics, ["s"], scored.scores)
    parts = {"metrics": scored.metrics, "scores": scored.scores, "summary": summary}
    return Run(id="r", systems=["s"], examples=examples, answers=answers, **parts)


def test_accuracy_macro_f1_and_confusion_count_unparsable_answers_as_wrong():
    run = labelled(["cat", "cat", "Cat", "dog", "dog", "eel"], ["cat", "a cat", "dog", "dog", "", "hm"])
    means = {row.metric: row.mean for row in run.summary}
    assert means["label"] == 0.5
    assert means["label_unparsable"] == pytest.approx(2 / 6)
    assert means["label_macro_f1"] == pytest.approx((4 / 5 + 2 / 4 + 0) / 3)
    assert matrices(run, "s", run.metric["label"])["s"] == {
        ("cat", "cat"): 2,
        ("cat", "dog"): 1,
        ("dog", "dog"): 1,
        ("dog", None): 1,
        ("eel", None): 1,
    }
    assert matrices(run, "s", run.metric["label_unparsable"]) == {}


def test_any_of_several_references_is_right_and_the_label_is_highlighted(score):
    result = score("label", "It is joy", ["love", "joy"])
    assert (result.value, result.evidence["spans"]) == (1, [[6, 9]])


def test_references_that_are_not_labels_are_unscored(score):
    assert all("not one of the labels" in score("label:a,b", text, ["zebra"]).reason for text in ("a", ""))
    run = labelled([f"sentence {i}" for i in range(301)], ["x"] * 301)
    assert [(row.n, row.unscored) for row in run.summary if row.metric == "label"] == [(0, 301)]


@pytest.mark.parametrize("rule", ["label:", "label:yes", "label:yes,YES"])
def test_a_list_needs_two_labels(score, rule):
    with pytest.raises(InputError, match="list 2 to"):
        score(rule, "yes", ["yes"])


def test_a_label_may_be_given_by_its_number_in_the_data_set():
    names = ["negative", "positive"]
    examples = [Example(id=str(n), references=[names[n % 2]], extra={"labels": names}) for n in range(4)]
    answers = [Answer(example=str(n), system="a", text=text) for n, text in enumerate(["0", "1.", "1", "2"])]
    scores = [score for score in score_rules(["label"], examples, answers).scores if score.metric == "label"]
    assert [score.evidence["given"] for score in scores] == ["negative", "positive", "positive", None]
