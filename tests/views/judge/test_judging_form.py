from streamlit.testing.v1 import AppTest

from evalcore.classroom.people.roles import INSTRUCTOR
from evalcore.core.spec import Spec
from evalcore.engine.run import evaluate
from tests.views.judge.oracle import write_answers


def form(run):
    from evalcore.ui.results.judging import judge_again

    judge_again(run)


def test_a_criterion_that_the_builtin_judge_cannot_apply_is_refused_before_the_button(monkeypatch, tmp_path):
    monkeypatch.setattr("evalcore.ui.results.judging.actor", lambda: INSTRUCTOR)
    monkeypatch.setattr("evalcore.ui.results.selection.is_copy", lambda: False)
    run = evaluate(Spec(answers=[str(write_answers(tmp_path / "answers.csv"))]))
    page = AppTest.from_function(form, args=(run,), default_timeout=60).run()

    def said():
        return "".join(each.proto.body for each in page.get("html"))

    assert not said() and not page.button[0].disabled
    page.pills("criteria").set_value(["correctness", "tone"]).run()
    assert "tone" in said() and "LLM" in said() and page.button[0].disabled
    page.text_input("judge").set_value("openai:m").run()
    assert not said() and not page.button[0].disabled
