import numpy as np
import pytest

from evalcore.analysis.training import overfit_point
from evalcore.inputs.files.trainer_state import Curve


def turn(evaluation, training=None):
    series = (training or [1 / n for n in range(1, len(evaluation) + 2)], evaluation)
    point = overfit_point(Curve(*([(10 * n, loss) for n, loss in enumerate(s, 1)] for s in series)))
    return point and point[0]


@pytest.mark.parametrize(
    ("evaluation", "step"),
    [
        ([2, 1.2, 1, 1.1, 1.4], 30),
        ([1, 1.2, 1.5], 10),
        ([2, 1.8, 0.8, 1.5, 1.3, 1.1, 1, 1.1, 1.3, 1.5, 1.7, 1.9, 2.1], 70),
        ([], None),
        ([1, 2], None),
        ([2, 1.5, 1.2, 1.1, 1.05], None),
        ([2, 1.5, 1.2, 1.1, 1.9], None),
        ([2, 1.5, 1.9, 1.1, 1.0], None),
        ([2, 1.5, 0.7, 1.3, 1.3, 1.3], None),
        ([2, 1, 1.004, 1.008, 1.012], None),
    ],
)
def test_over_fitting_is_a_lasting_rise(evaluation, step):
    assert turn(evaluation) == step


def test_a_training_that_diverges_is_not_over_fitting():
    assert turn([2, 1, 3, 5], training=[2, 1, 3, 5]) is None


@pytest.mark.parametrize("points", [10, 30, 200])
def test_noise_is_seldom_taken_for_over_fitting_and_does_not_hide_it(points):
    random, x = np.random.default_rng(0), np.linspace(0, 1, points)
    level = 1 + np.exp(-12 * x) + random.normal(0, 0.03, (200, points))
    assert sum(turn(list(curve)) is not None for curve in level) <= 10
    assert sum(turn(list(curve + 0.8 * x)) is not None for curve in level) >= 190
