import random
import unicodedata

import pytest
import sacrebleu
from rouge_score.rouge_scorer import RougeScorer

from evalcore.analysis.summary import summarise
from evalcore.records import Answer, Example
from evalcore.rules import score_rules
from evalcore.rules.overlap import LONGEST

WORDS = ["The", "the", "cat's", "sat,", "on", "a", "well-known", "mat.", "3.5", "(dog)", "&amp;", "“x”", "\n"]
SCRIPTS = [
    "서울은 한국의 수도입니다.",
    "北京是中国的首都。",
    "กรุงเทพเป็นเมืองหลวง",
    "दिल्ली भारत की राजधानी है",
    "네",
    "👍",
]


def sentences(count, seed, shortest=1):
    rng = random.Random(seed)
    texts = (" ".join(rng.choices(WORDS, k=rng.randint(shortest, 14))) for _ in range(count))
    return [text if text.strip() or not shortest else "a" for text in texts]


def figure(rule, texts, *references):
    examples = [
        Example(id=str(i), references=list(row)) for i, row in enumerate(zip(*references, strict=True))
    ]
    answers = [Answer(example=str(i), system="s", text=text) for i, text in enumerate(texts)]
    scored = score_rules([rule], examples, answers)
    return next(row.mean for row in summarise(scored.metrics, ["s"], scored.scores) if row.metric == rule)


@pytest.mark.parametrize("text", SCRIPTS)
@pytest.mark.parametrize("rule", ["cer", "token_f1", "rouge_l", "bleu", "chrf"])
def test_identical_text_is_perfect_in_any_script_and_normal_form(score, rule, text):
    answer, perfect = unicodedata.normalize("NFD", text), float(rule != "cer")
    assert score(rule, answer, ["something else", text]).value == perfect
    assert figure(rule, [answer], [text]) == perfect
    assert figure(rule, [""], [text]) == 1 - perfect


@pytest.mark.parametrize("rule", ["token_f1", "rouge_l", "bleu", "chrf"])
@pytest.mark.parametrize("text", SCRIPTS[1:3])
def test_scripts_without_spaces_get_part_marks(score, rule, text):
    assert 0.3 < score(rule, text[:-3], [text]).value < 1


@pytest.mark.parametrize(("count", "references"), [(3, 1), (60, 1), (60, 3)])
def test_corpus_figures_equal_sacrebleus(count, references):
    texts, wanted = sentences(count, 0, 0), [sentences(count, seed + 1) for seed in range(references)]
    assert figure("bleu", texts, *wanted) == pytest.approx(sacrebleu.corpus_bleu(texts, wanted).score / 100)
    assert figure("chrf", texts, *wanted) == pytest.approx(sacrebleu.corpus_chrf(texts, wanted).score / 100)


def test_chinese_bleu_equals_sacrebleus_with_its_chinese_tokeniser():
    texts, wanted = (
        ["北京是首都，有20个区。", "我喜欢Python！"],
        ["北京是中国的首都，有16个区。", "我很喜欢Python。"],
    )
    expected = sacrebleu.corpus_bleu(texts, [wanted], tokenize="zh").score / 100
    assert figure("bleu", texts, wanted) == pytest.approx(expected)


def test_each_answers_score_equals_the_usual_librarys(score):
    rouge = RougeScorer(["rougeL"])
    for text, wanted in zip(sentences(40, 5), sentences(40, 6), strict=True):
        found = [score(rule, text, [wanted]).value for rule in ("rouge_l", "bleu", "chrf")]
        usual = [sacrebleu.sentence_bleu(text, [wanted]), sacrebleu.sentence_chrf(text, [wanted])]
        assert found == pytest.approx(
            [rouge.score(wanted, text)["rougeL"].fmeasure, *(s.score / 100 for s in usual)]
        )


def test_cer_is_all_edits_over_all_reference_characters(score):
    assert figure("cer", ["x", "abcdefghi"], ["a", "abcdefghi"]) == pytest.approx(0.1)
    assert score("cer", "abcde", ["a"]).value == 4
    assert score("cer", "안녕하새요", ["안녕하세요"]).evidence == {"spans": [[3, 4]]}


def test_token_f1_ignores_order_case_punctuation_and_articles(score):
    assert score("token_f1", "Tower, the Eiffel!", ["eiffel tower"]).value == 1
    assert score("token_f1", "red red car", ["red bus"]).value == pytest.approx(0.4)
    assert score("token_f1", "A", ["a"]).value == 1


def test_a_text_too_long_to_align_is_unscored(score):
    result = score("cer", "a" * (LONGEST + 1), ["a"])
    assert result.value is None and "100,000" in result.reason
