import json
from dataclasses import replace

import pytest

from evalcore.analysis.statistics.summary import summarise
from evalcore.engine.presets import demo
from evalcore.engine.run import evaluate
from evalcore.models.local.adapters.saved import find_adapter


@pytest.mark.slow
def test_a_sample_computed_here_matches_the_recording():
    recorded = demo.recorded()
    run = evaluate(demo.demo_spec(full=True).model_copy(update={"limit": 2, "probe_limit": 1}))
    assert not run.recorded and not run.missing
    assert run.systems == recorded.systems
    # A sample this small cannot show that a probe is above chance.
    assert [replace(m, doubt="") for m in run.metrics] == [replace(m, doubt="") for m in recorded.metrics]
    # Products in 16 bits tip a close choice now and then, and the rest of that answer follows it.
    same = {key for key, answer in run.answer.items() if answer.text == recorded.answer[key].text}
    assert len(same) >= 0.7 * len(run.answers)
    for score in run.scores:
        expected = recorded.column(score.metric, score.system)[score.example].value
        if run.metric[score.metric].view == "loss":
            assert score.metric != "loss" or score.value == pytest.approx(expected, abs=0.03), score
        elif (score.example, score.system) in same and score.against is None:
            assert score.value == pytest.approx(expected, abs=0.02), score


def test_the_recording_is_of_the_shipped_files_and_its_summary_follows_from_its_scores():
    recorded = demo.recorded()
    assert recorded.recorded
    for name in recorded.systems[1:]:
        assert (
            recorded.provenance["systems"][name]["adapter"]["sha256"]
            == find_adapter(str(demo.FOLDER / name)).identity
        )
        assert (demo.FOLDER / name / "adapter_model.safetensors").stat().st_size <= 4_000_000
    again = summarise(recorded.metrics, recorded.systems, recorded.scores)
    assert [row.verdict for row in again] == [row.verdict for row in recorded.summary]
    assert [row.mean for row in again] == pytest.approx([row.mean for row in recorded.summary])


def test_no_held_out_question_was_trained_on():
    train, held_out = (
        {json.loads(line)["prompt"] for line in (demo.FOLDER / name).read_text("utf-8").splitlines()}
        for name in ("train.jsonl", "heldout.jsonl")
    )
    assert len(train) >= 300 and len(held_out) >= 80
    assert not train & held_out
