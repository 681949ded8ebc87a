"""The questions that the builtin judge's model answers, and how its logits become probabilities."""

import json
import math
from functools import cache

from evalcore.core import settings

ADAPTER = settings.DATA / "judge"
CALIBRATION = ADAPTER / "calibration.json"
HEADS = ("correct", "supported", "relevant", "courtesy", "helpful", "natural")


def chance(head: str, logit: float, **signs: float) -> float:
    """A logistic regression on the head's logit and any other signs, fitted on rows that it did not learn."""
    weights = _weights()[head]
    odds = sum(weights[name] * value for name, value in {"bias": 1, "logit": logit, **signs}.items())
    return (1 + math.tanh(odds / 2)) / 2


@cache
def _weights() -> dict[str, dict[str, float]]:
    return dict(json.loads(CALIBRATION.read_bytes()))
