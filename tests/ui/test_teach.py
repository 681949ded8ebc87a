import json

import pytest
from streamlit.testing.v1 import AppTest

from evalcore.classroom.people.roles import INSTRUCTOR
from evalcore.core import settings
from evalcore.engine.presets import lesson
from evalcore.models.local import warm_models
from evalcore.store import queue, runs
from evalcore.ui import work
from evalcore.ui.server import access
from evalcore.views.probes.own import saved


@pytest.fixture
def page(monkeypatch):
    monkeypatch.setattr(access, "_actor", lambda *_: INSTRUCTOR)
    monkeypatch.setattr("streamlit.switch_page", lambda *_, **__: None)
    yield lambda name: AppTest.from_file(settings.BUNDLE / "pages" / f"{name}.py", default_timeout=120).run()
    warm_models.release()


def labelled(widgets, label):
    return next(widget for widget in widgets if widget.label.startswith(label))


def shown(app):
    assert not app.exception
    return " ".join(element.proto.body for element in app.get("html"))


def test_a_prompt_is_answered_scored_and_kept(page, tiny_adapter, monkeypatch, on_cpu):
    monkeypatch.setattr(lesson, "adapters", lambda: [str(tiny_adapter)])
    app = page("try_a_prompt")
    labelled(app.toggle, "Show as text").set_value(True).run()
    labelled(app.text_area, "Rules").set_value("max_words:9").run()
    labelled(app.number_input, "Longest").set_value(3)
    labelled(app.text_input, "Question").set_value("<b>Name</b> a colour.")
    app.slider[0].set_value(0.5)
    text = shown(labelled(app.button, "Ask").click().run())
    assert "&lt;b&gt;Name" in text and "tuned × 0.5" in text
    # Beside each answer, and in the list of rules.
    assert text.count("At most 9 words") == 3
    assert "Kept" in shown(labelled(app.button, "Keep").click().run())
    kept = json.loads(saved()["class"].read_text("utf-8"))
    assert kept == {"prompt": "<b>Name</b> a colour.", "rules": ["max_words:9"]}
    assert 'role="alert"' in shown(labelled(app.text_area, "Rules").set_value("no_such_rule").run())


def test_a_merged_model_answers_a_prompt_once_its_base_is_named(page, tiny_base, monkeypatch, on_cpu):
    monkeypatch.setattr(lesson, "adapters", lambda: [str(tiny_base)])
    app = page("try_a_prompt")
    labelled(app.number_input, "Longest").set_value(2)
    labelled(app.text_input, "Question").set_value("Name a colour.")
    assert "is a whole model, and does not name its base" in shown(labelled(app.button, "Ask").click().run())
    text = shown(labelled(app.text_input, "Base").set_value(str(tiny_base)).run())
    assert f"{tiny_base.name} × 1" in text and 'role="alert"' not in text
    assert "is not a plain LoRA" in shown(app.slider[0].set_value(0.5).run())


def test_whole_models_that_are_typed_among_the_adapters(page, tmp_path, monkeypatch):
    started = []
    monkeypatch.setattr(work, "start", lambda spec, *_, **__: started.append(spec))
    (tmp_path / "config.json").write_text("{}", "utf-8")
    app, adapter, wholes = page("new_evaluation"), lesson.adapters()[0], [str(tmp_path), "my.Q4_K_M.gguf"]
    app.session_state["spec_adapters"] = [*wholes, adapter]
    shown(labelled(app.run().button, "Start").click().run())
    assert [(spec.adapters, spec.tuned) for spec in started] == [([adapter], wholes)]


def test_the_quantisation_page_starts_what_prepare_computes(page, monkeypatch):
    pytest.importorskip("torch")
    monkeypatch.setattr(work.jobs, "tend", lambda: None)
    shown(labelled(page("quantisation").button, "Compare").click().run())
    [job] = queue.unfinished()
    assert job.spec == lesson.quantisation_spec(lesson.adapters()[0])
    assert [system.quant for system in job.spec.systems] == ["none", "8bit", "4bit"]


def test_two_of_the_demos_systems_are_set_against_each_other(page):
    shown(labelled(page("any_two").button, "Compare").click().run())
    [listing] = runs.listings()
    assert runs.load(listing.id).systems == ["sensible", "overtrained"]
