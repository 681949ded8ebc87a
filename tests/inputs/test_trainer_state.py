import json
import os
from pathlib import Path

import pytest

from evalcore.core.errors import InputError
from evalcore.core.spec import Spec
from evalcore.inputs.files.trainer_state import parse_state, read_curves


def state(folder, step):
    folder.mkdir(parents=True, exist_ok=True)
    history = [{"step": at, "loss": 1 / at} for at in range(1, step + 1)]
    (folder / "trainer_state.json").write_text(json.dumps({"global_step": step, "log_history": history}))
    return str(folder)


def test_a_published_state_is_read():
    data = os.environ.get("EVALCORE_TEST_DATA") or pytest.skip("needs EVALCORE_TEST_DATA")
    curve = parse_state(Path(data, "formats/trainer_state.json").read_bytes(), "a.json")
    assert (curve.training[0], curve.training[-1], curve.step) == ((10, 1.6887), (60, 0.0385), 60)
    assert curve.evaluation == []


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_history_alone_is_read_and_what_is_not_a_number_is_counted(encoding):
    history = [
        {"step": 2, "loss": "0.5", "eval_train_loss": 9, "eval_news_loss": 1},
        {"step": 1, "loss": 2},
        {"step": 3, "loss": float("nan"), "eval_news_loss": None},
        {"step": 3, "train_loss": 7},
    ]
    curve = parse_state(json.dumps(history).encode(encoding), "a.json")
    assert (curve.training, curve.evaluation) == ([(1, 2), (2, 0.5)], [(2, 1)])
    assert (curve.evaluated_on, curve.not_numbers, curve.step) == ("eval_news_loss", 2, None)


@pytest.mark.parametrize(
    ("content", "why"),
    [
        ('{\n"log_history": [', "line 2, is not valid JSON"),
        ('{"r": 8}', "has no log_history"),
        ('{"log_history": [{"step": 9, "train_loss": 1}]}', "logs no loss"),
        ('[{"loss": 1}]', "entry 1 has no whole-number step"),
        ('[{"step": 1, "loss": [1]}]', "entry 1: loss is not a number"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(content, why):
    with pytest.raises(InputError, match=why):
        parse_state(content.encode(), "a.json")


def test_a_state_is_found_in_under_and_around_an_adapter(tmp_path):
    for step in (9, 10):
        state(tmp_path / "a" / f"checkpoint-{step}", step)
    state(tmp_path / "b", 3)
    (tmp_path / "b/final").mkdir()
    adapters = [str(tmp_path / name) for name in ("a/checkpoint-9", "a", "b/final")]
    found = read_curves(Spec(adapters=[*adapters, "owner/name"]), 5, [])
    assert {place: (len(c.training), c.step) for place, c in found.items()} == {
        1: (9, 9),
        2: (10, None),
        3: (3, None),
    }
    (tmp_path / "b/other").mkdir()
    (tmp_path / "b/other/adapter_config.json").touch()
    assert read_curves(Spec(adapters=adapters[2:]), 2, []) == {}


def test_a_broken_state_stops_the_run_only_if_it_was_asked_for(tmp_path):
    (file := tmp_path / "trainer_state.json").write_text("{")
    notes = []
    assert read_curves(Spec(adapters=[str(tmp_path)]), 2, notes) == {}
    assert "not valid JSON" in notes[0]
    with pytest.raises(InputError, match="not valid JSON"):
        read_curves(Spec(trainer_states=[str(file)]), 2, [])


def test_given_states_go_to_the_tuned_systems_in_order(tmp_path):
    files = [state(tmp_path / "a", 1), state(tmp_path / "b", 2)]
    assert {k: c.step for k, c in read_curves(Spec(trainer_states=files), 3, []).items()} == {1: 1, 2: 2}
    assert list(read_curves(Spec(trainer_states=files[:1]), 3, [])) == [None]
    with pytest.raises(InputError, match="one for each tuned system"):
        read_curves(Spec(trainer_states=files), 2, [])
