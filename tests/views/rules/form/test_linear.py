import os

import pytest

from benchmarks import readers
from evalcore.views.rules.form import linear

needs_public_data = pytest.mark.skipif(
    not os.environ.get("EVALCORE_TEST_DATA"),
    reason="EVALCORE_TEST_DATA does not name the folder of public data",
)


def test_each_part_of_the_text_gets_the_weight_of_its_cues(monkeypatch):
    monkeypatch.setattr(linear, "weights", lambda model: {linear.BIAS: -1.0, "a": 2.0, "b": 0.5})
    cues = [("a", 1.0, (0, 1)), ("b", 2.0, (0, 1)), ("unknown", 1.0, (2, 9))]
    assert linear.weigh("any", cues) == (2.0, {(0, 1): 3.0, (2, 9): 0.0})


def test_the_heaviest_parts_leave_out_the_slight_and_the_contrary():
    assert linear.heaviest({(0, 1): 1.5, (2, 3): 4.0, (4, 5): 0.5, (6, 7): -9.0}) == [(2, 3), (0, 1)]
    assert linear.heaviest({(0, 1): -1.0}) == linear.heaviest({}) == []


@pytest.mark.parametrize("rule", ["refusal", "formality"])
def test_no_held_out_text_is_fitted_on(rule):
    fitted, held_out = (
        {row["text"] for row in readers.read(readers.WRITTEN / f"{rule}_{part}.jsonl")}
        for part in ("fitted", "held_out")
    )
    assert held_out and not fitted & held_out


@needs_public_data
def test_the_shipped_weights_are_what_fitting_gives():
    """After a change to the cues or the rows, run `python -m benchmarks.readers`."""
    for model, fitted in readers.fitted().items():
        shipped = linear.weights(model)
        assert max(abs(fitted.get(name, 0) - shipped.get(name, 0)) for name in fitted | shipped) < 0.03
