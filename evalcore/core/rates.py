"""The interval for a rate, which a judge's report card needs as well as the analysis."""

import math
from statistics import NormalDist

_Z = NormalDist().inv_cdf(0.975)

SAME = 0.1
"""Scores this close count as equal, because probability-weighted levels never match exactly."""


def wilson(rate: float, n: float) -> tuple[float, float]:
    """Wilson's 95% interval for a rate."""
    extra = _Z**2 / n
    centre = (rate + extra / 2) / (1 + extra)
    margin = math.sqrt(extra * rate * (1 - rate) + extra**2 / 4) / (1 + extra)
    return (0.0 if rate == 0 else centre - margin), (1.0 if rate == 1 else centre + margin)
