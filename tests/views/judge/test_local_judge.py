import pytest

from evalcore.core.errors import InputError
from evalcore.core.records import Example, no_progress
from evalcore.models.system import Likelihood
from evalcore.views.judge.criteria import load_criterion
from evalcore.views.judge.llm.judge import open_llm_judge
from evalcore.views.judge.protocol import Case, Pair

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.usefixtures("on_cpu")

FRANCE = Example(id="1", prompt="Capital of France?", references=["Paris"], context=["Paris governs."])


def short(name, **changes):
    """The tiny model spends a token on nearly every letter."""
    return load_criterion(name).model_copy(update={"steps": []} | changes)


@pytest.fixture
def judge(tiny_base):
    return open_llm_judge(str(tiny_base))


def plain_odds(folder, evidence, ending=""):
    """Each option's probability, from one whole forward pass each."""
    from transformers import AutoModelForCausalLM, AutoTokenizer

    model, words = AutoModelForCausalLM.from_pretrained(folder), AutoTokenizer.from_pretrained(folder)
    head = words.apply_chat_template(evidence["messages"], tokenize=False, add_generation_prompt=True)
    start, totals = len(words.encode(head)), []
    for option in evidence["parameters"]["options"]:
        ids = torch.tensor([words.encode(head + option + ending)])
        logprobs = model(ids).logits[0, start - 1 : -1].log_softmax(-1)
        totals.append(logprobs.gather(1, ids[0, start:, None]).sum().item())
    return torch.tensor(totals).softmax(0).tolist()


@pytest.mark.parametrize(("top", "ending"), [(5, ""), (10, "<|im_end|>")])
def test_the_score_is_the_probability_weighted_level(judge, tiny_base, top, ending):
    criterion = short("correctness", levels={1: "Bad", 2: "Fair", top: "Good"})
    (score,) = judge.grade(criterion, [Case(FRANCE, "Paris")], no_progress)
    odds = plain_odds(tiny_base, score.evidence, ending)
    assert score.value == pytest.approx(odds[1] / (top - 1) + odds[2], abs=1e-4)
    assert list(score.evidence["probabilities"].values()) == pytest.approx(odds, abs=2e-4)
    assert score.evidence["weighted"]
    assert criterion.levels[score.evidence["level"]] in score.reason


def test_a_verdict_is_the_likeliest_option(judge, tiny_base):
    (marked,) = judge.grade(short("qa"), [Case(FRANCE, "Lyon")], no_progress)
    (preferred,) = judge.prefer(short("pairwise"), [Pair(FRANCE, "Paris", "Lyon")], no_progress)
    for score, values in ((marked, [1, 0]), (preferred, [1, 0, 0.5])):
        odds = plain_odds(tiny_base, score.evidence)
        assert score.value == values[odds.index(max(odds))]


def test_each_statement_gets_its_own_verdict(judge, monkeypatch):
    def likelihood(requests, _):
        cheesy = ['"statement": "I like cheese."' in r.after.prompt for r in requests]
        likely = [r.text.endswith("no") == bad for r, bad in zip(requests, cheesy, strict=True)]
        return [Likelihood(logprobs=[-1 if yes else -3]) for yes in likely]

    monkeypatch.setattr(judge.backend.system, "likelihood", likelihood)
    cases = [Case(FRANCE, "It is Paris. I like cheese."), Case(FRANCE, "Paris.")]
    scores = judge.grade(short("relevancy"), cases, no_progress)
    assert [(s.value, s.evidence["spans"]) for s in scores] == [(0.5, [[13, 27]]), (1, [])]


def test_equal_probabilities_are_no_verdict(judge, monkeypatch):
    monkeypatch.setattr(
        judge.backend.system, "likelihood", lambda rs, _: [Likelihood(logprobs=[-1])] * len(rs)
    )
    assert judge.grade(short("qa"), [Case(FRANCE, "Paris")], no_progress)[0].value is None


def test_too_long_an_answer_is_unscored_and_a_repeat_loads_nothing(judge, tiny_base):
    cases = [Case(FRANCE, "z" * 2000), Case(FRANCE, "Paris.")]
    scores = judge.grade(short("faithfulness"), cases, no_progress)
    judge.close()
    assert "the limit is 1024" in scores[0].reason
    assert [score.value is None for score in scores] == [True, False]
    again = open_llm_judge(str(tiny_base))
    assert again.grade(short("faithfulness"), cases, no_progress) == scores
    assert again.describe().items() >= {"judge": "local", "model": "tiny-base"}.items()
    assert "host" not in vars(again.backend.system.shared)


def test_opening_looks_for_nothing(tmp_path):
    judge = open_llm_judge(str(tmp_path / "absent"))
    judge.close()
    with pytest.raises(InputError, match="no model folder"):
        judge.grade(short("qa"), [Case(FRANCE, "Paris")], no_progress)
