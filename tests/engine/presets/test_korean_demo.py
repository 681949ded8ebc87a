"""What the Korean lesson relies on, read from its recording with no model."""

import json

import pytest

from evalcore.analysis.statistics.summary import summarise
from evalcore.core import settings
from evalcore.core.records import TASK
from evalcore.core.spec import Spec
from evalcore.engine.presets import demo, lesson
from evalcore.models.local.adapters.saved import find_adapter
from evalcore.report.sections.method import method

FOLDER = demo.FOLDER / "korean"
BANMAL = "formality:informal,ko"


@pytest.fixture
def run():
    return demo.recorded("demo-ko")


def rows(run, system):
    return {row.metric: row for row in run.rows(system)}


def data(name):
    return [json.loads(line) for line in (FOLDER / name).read_text("utf-8").splitlines()]


def test_each_language_opens_on_its_own_demo():
    assert [demo.first_run(language) for language in ("ko", "en", "fr")] == ["demo-ko", "demo", "demo"]


def test_the_live_pages_offer_no_adapter_of_the_large_base():
    assert lesson.adapters() == [str(demo.FOLDER / name) for name in ("sensible", "overtrained", "leaked")]


def test_no_held_out_question_was_trained_on():
    train, held_out = ({row["prompt"] for row in data(name)} for name in ("train.jsonl", "heldout.jsonl"))
    assert len(train) >= 200 and len(held_out) >= 80
    assert not train & held_out


def test_the_recording_is_of_the_shipped_files_and_its_summary_follows_from_its_scores(run):
    assert run.recorded and not run.missing
    assert run.systems == ["base", "careful", "overtrained"]
    assert {metric.view for metric in run.metrics} == {"loss", "rules", "judge", "probes"}
    task = [(example.prompt, example.references) for example in run.examples if example.set == TASK]
    assert task == [(row["prompt"], [row["reference"]]) for row in data("heldout.jsonl")]
    for name in run.systems[1:]:
        described = run.provenance["systems"][name]
        assert described["adapter"]["sha256"] == find_adapter(str(FOLDER / name)).identity
        assert (FOLDER / name / "adapter_model.safetensors").stat().st_size <= 4_000_000
    again = summarise(run.metrics, run.systems, run.scores)
    assert [row.verdict for row in again] == [row.verdict for row in run.summary]
    assert [row.mean for row in again] == pytest.approx([row.mean for row in run.summary])


def test_the_careful_adapter_learned_banmal(run):
    careful = rows(run, "careful")
    assert careful[BANMAL].before < 0.1 and careful[BANMAL].after > 0.9
    assert careful[BANMAL].verdict == careful["loss"].verdict == "better"


def test_the_judge_scores_nine_answers_in_ten(run):
    judged = [row for row in run.summary if row.view == "judge"]
    assert {row.system for row in judged} == set(run.systems)
    assert all(row.n >= 0.9 * (row.n + row.unscored) for row in judged)


def test_few_answers_are_cut_off(run):
    task = [example.id for example in run.examples if example.set == TASK]
    for system in run.systems:
        assert sum(run.answer[key, system].stop == "length" for key in task) <= 0.05 * len(task)


def test_korean_side_effects_separate_the_adapters(run):
    assert {example.set for example in run.examples} == {TASK, "general:ko", "instructions_ko", "drift:ko"}
    careful, overtrained = (
        [row.verdict for row in run.rows(system) if row.view == "probes"] for system in run.systems[1:]
    )
    assert "worse" not in careful and "worse" in overtrained


@pytest.mark.parametrize("run_id", demo.RECORDINGS)
def test_a_report_names_the_folder_in_which_its_settings_find_the_right_files(run_id):
    run, folder = demo.recorded(run_id), settings.BUNDLE / demo.folder_of(run_id)
    assert any(f" {demo.folder_of(run_id)} folder" in getattr(block, "text", "") for block in method(run))
    named, shipped = Spec.of(run.spec).anchored(folder), demo.recorded_spec(run_id)
    assert (named.data, named.adapters) == (shipped.data, shipped.adapters)
