from evalcore.judge.panel import Panel
from evalcore.records import Answer, Example, no_progress
from evalcore.spec import Spec

RIGHT, WRONG = "The capital of France is Paris.", "The capital of France is Lyon."


def test_the_entailment_model_tells_right_from_wrong_and_admits_its_limits():
    examples = [
        Example(id="one", prompt="What is the capital of France?", references=[RIGHT]),
        Example(id="two", prompt="What is the capital of France?", references=[WRONG, RIGHT]),
        Example(id="korean", prompt="한국의 수도는?", references=["서울입니다."]),
    ]
    cases = {
        "right": ("one", "It's Paris."),
        "wrong": ("one", WRONG),
        "wrong after an end token": ("one", f"</s> {WRONG}"),
        "right by the second reference": ("two", RIGHT),
        "too long": ("one", "Paris " * 1100),
        "korean": ("korean", "부산입니다."),
    }
    answers = [Answer(example=example, system=name, text=text) for name, (example, text) in cases.items()]
    scores = {score.system: score for score in Panel.of(Spec()).score(examples, answers, no_progress).scores}

    assert min(scores["right"].value, scores["right by the second reference"].value) > 0.9
    assert max(scores["wrong"].value, scores["wrong after an end token"].value) < 0.1
    assert "contradicts the reference" in scores["wrong"].reason
    assert (scores["too long"].value, scores["korean"].value) == (None, None)
    assert "1024 tokens" in scores["too long"].reason
    assert "only English" in scores["korean"].reason
