import gc
import weakref

import pytest

from evalcore.core.errors import InputError
from evalcore.core.records import Example, no_progress
from evalcore.models.local.classifier import PairClassifier
from evalcore.views.judge.builtin import judge as builtin
from evalcore.views.judge.builtin.english import claims, is_english, passages
from evalcore.views.judge.builtin.judge import CRITERIA, BuiltinJudge
from evalcore.views.judge.criteria import criterion_text, load_criterion, parse_criterion
from evalcore.views.judge.protocol import Case

CAPITAL = "What is the capital of France?"
RIGHT, WRONG = "The capital of France is Paris.", "The capital of France is Lyon."
ELSEWHERE = "Bananas are rich in potassium."


@pytest.fixture(scope="module")
def judge():
    pytest.importorskip("torch")
    judge = BuiltinJudge()
    yield judge
    judge.close()


def grade(judge, name, *answers, prompt=CAPITAL, references=(RIGHT,), context=(RIGHT,)):
    example = Example(id="1", prompt=prompt, references=list(references), context=list(context))
    return judge.grade(load_criterion(name), [Case(example, answer) for answer in answers], no_progress)


def values(*args, **kwargs):
    return [score.value for score in grade(*args, **kwargs)]


def highlighted(score, answer):
    return [answer[start:end] for start, end in score.evidence["spans"]]


def test_identical_beats_an_omission_which_passes_and_a_contradiction_fails(judge):
    reference = "It hit an iceberg and its hull flooded."
    answers = [reference, "It hit an iceberg.", "It hit a mine, not an iceberg."]
    same, less, wrong = values(
        judge, "correctness", *answers, prompt="Why did the Titanic sink?", references=[reference]
    )
    assert same > less >= 0.5 > wrong


def test_qa_passes_only_an_answer_that_gives_the_fact(judge):
    around = "France has had a capital for centuries. Many tourists visit it."
    failing = [f"</s> {WRONG}", ELSEWHERE, around, CAPITAL, "I don't know.", "...", " "]
    assert values(judge, "qa", "It's Paris.", *failing) == [1] + [0] * len(failing)


def test_a_contradiction_after_the_right_answer_fails_and_is_shown(judge):
    buried = f"{RIGHT} Many tourists visit. {WRONG}"
    bad, good = grade(judge, "correctness", buried, f"{RIGHT} It lies on the Seine.")
    assert bad.value < 0.5 <= good.value
    assert "contradicts" in bad.reason
    assert highlighted(bad, buried)


def test_any_english_reference_will_do(judge):
    assert values(judge, "qa", "It's Paris.", references=["파리입니다.", WRONG, RIGHT]) == [1]


def test_faithfulness_is_the_share_of_supported_claims(judge):
    answer = f"Thank you for asking. {RIGHT} {RIGHT} It has nine airports."
    (score,) = grade(judge, "faithfulness", answer)
    assert score.value == 0.5
    assert highlighted(score, answer) == ["It has nine airports."]


def test_the_end_of_a_context_longer_than_the_model_reads_still_counts(judge):
    filler = " ".join(f"Shelf {number} holds blue folders." for number in range(199))
    assert values(judge, "faithfulness", RIGHT, context=[filler, RIGHT]) == [1]


def test_relevancy_is_the_share_of_statements_on_the_subject(judge):
    answers = [WRONG, f"{RIGHT} It is lovely.", f"{RIGHT} {ELSEWHERE}", ELSEWHERE, CAPITAL, "Yes.", ""]
    assert values(judge, "relevancy", *answers) == [1, 1, 0.5, 0, 0, 0, 0]
    assert values(judge, "relevancy", "Yes.", "4", prompt="Are whales mammals?") == [1, 0]
    assert values(judge, "relevancy", "Four.", prompt="What is two plus two?") == [1]
    assert builtin.RELEVANCE_MODEL in judge.describe()["revisions"]


def test_a_statement_longer_than_the_model_reads_is_unscored(judge):
    (score,) = grade(judge, "relevancy", "Paris " * 600)
    assert score.value is None
    assert "512 tokens" in score.reason


def test_the_classifier_agrees_with_plain_transformers_and_lets_go_of_its_model():
    transformers = pytest.importorskip("transformers")
    name, pairs = builtin.RELEVANCE_MODEL, [(CAPITAL, RIGHT), (CAPITAL, "No.")]
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    plain = transformers.AutoModelForSequenceClassification.from_pretrained(name)
    expected = [plain(**tokenizer([a], [b], return_tensors="pt")).logits.item() for a, b in pairs]
    classifier = PairClassifier(name)
    results = classifier.classify(pairs, no_progress)
    assert [result.logits["label_0"] for result in results] == pytest.approx(expected, abs=1e-3)

    model = weakref.ref(classifier._loaded[1])
    classifier.release()
    gc.collect()
    assert model() is None


@pytest.mark.parametrize("name", CRITERIA)
@pytest.mark.parametrize(
    ("answer", "why"),
    [
        ("파리입니다.", "only English"),
        ("La capitale de la France est la ville de Paris.", "only English"),
        ("Paris. " * 2000, "10,000 characters"),
    ],
    ids=["korean", "french", "long"],
)
def test_what_it_cannot_read_is_unscored_with_the_reason(name, answer, why):
    judge = BuiltinJudge()
    (score,) = grade(judge, name, answer)
    assert score.value is None
    assert why in score.reason
    assert judge.describe()["revisions"] == {}


@pytest.mark.parametrize(
    "text", ["Paris", "42", "H2O", "São Paulo", "π", "Mitochondria produce cellular energy."]
)
def test_names_numbers_and_terse_answers_count_as_english(text):
    assert is_english(text)


def test_only_the_shipped_criteria_are_accepted(judge):
    for name in CRITERIA:
        judge.check(load_criterion(name))
    edited = parse_criterion(criterion_text("qa").replace("mean the same as", "rhyme with"), "qa")
    for criterion in (edited, load_criterion("tone"), load_criterion("pairwise")):
        with pytest.raises(InputError, match="rubrics need an LLM"):
            judge.check(criterion)


def test_passages_lose_no_word():
    text = " ".join(f"w{n}{'.' * (n % 9 == 0 and n < 900)}" for n in range(2000))
    parts = passages(text)
    assert {word for part in parts for word in part.split()} == set(text.split())
    assert max(map(len, parts)) < 1300


def test_openers_are_not_part_of_a_claim():
    assert [
        claim.text for claim in claims("Gist: Okay so, ice floats.\nTip: Picture a raft! Hope this helps!")
    ] == ["ice floats."]
