import pytest

from evalcore.core.errors import EvalcoreError
from evalcore.core.records import Answer, Example
from evalcore.core.spec import Spec
from evalcore.views.judge.criteria import criterion_text
from evalcore.views.judge.panel import Panel
from tests.views.judge.endpoint_server import serving
from tests.views.judge.oracle import oracle


def test_what_cannot_be_judged_is_unscored_and_an_empty_answer_fails(monkeypatch):
    examples = [Example(id=key, prompt="Why?", references=["So."]) for key in "abc"]
    examples.append(Example(id="bare", prompt="Why?"))
    texts = {"a": "right", "b": " ", "c": None, "bare": "right"}
    answers = [Answer(example=key, system="s", text=text, error="timed out") for key, text in texts.items()]
    shares = []
    with serving(monkeypatch) as server:
        server.reply = oracle
        panel = Panel.of(Spec(judge="openai:m", criteria=["correctness", "helpfulness"]))
        scored = panel.score(examples, answers, lambda done, total: shares.append(done / total))
    assert [(score.value, score.reason) for score in scored.scores[:4]] == [
        (1, "as scripted"),
        (0, "the answer is empty"),
        (None, "timed out"),
        (None, "it has no reference"),
    ]
    assert shares == sorted(shares) and shares[-1] == 1


@pytest.mark.parametrize(
    ("values", "says"),
    [
        ({"judge": "nowhere:m"}, "nowhere"),
        ({"judge": "openai:m"}, "OPENAI_API_KEY"),
        ({"criteria": ["tone"]}, "need an LLM"),
        ({"criteria": ["tone", "tone.yaml"]}, "Two criteria"),
        ({"second_judge": "builtin"}, "Both judges"),
    ],
)
def test_a_panel_that_cannot_sit_is_refused_before_any_call(values, says, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("OPENAI_API_KEY", "OPENAI_BASE_URL"):
        monkeypatch.delenv(name, raising=False)
    (tmp_path / "tone.yaml").write_text(criterion_text("tone"), "utf-8")
    with pytest.raises(EvalcoreError, match=says):
        Panel.of(Spec(**values))


def test_preference_pairs_are_judged_for_helpfulness_unless_a_criterion_is_named():
    pairs = [Example(id="1", references=["Gladly."], extra={"rejected": "No."})]
    panels = Panel.of(Spec(), task=pairs), Panel.of(Spec(criteria=["qa"]), task=pairs), Panel.of(Spec())
    assert [panel.criteria[0].name for panel in panels] == ["helpfulness", "qa", "correctness"]
