"""Measure false alarms, power and interval coverage on simulated systems whose truth is known.

    python -m benchmarks.statistics_calibration [--comparisons N]

Exits with 1 if a figure misses its target by more than two standard errors of the simulation.
"""

import argparse
import math
import sys
import time
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln, xlogy

from evalcore.analysis.statistics.stats import Floats, Sample, mcnemar
from evalcore.analysis.statistics.summary import summarise, tag_slices
from evalcore.core.records import Example, Metric, Score, Summary

SIZES = (10, 50, 200)
SYSTEMS = ["base", "tuned"]
METRICS_IN_VIEW = 10
MAX_FALSE_ALARMS, MIN_POWER, MIN_COVERAGE = 0.05, 0.60, 0.93

Rng = np.random.Generator
Pair = tuple[Sample, Sample]


class Scenario(NamedTuple):
    """How both systems' scores are drawn, with the baseline's true mean and the true difference."""

    draw: Callable[[Rng, int], Pair]
    mean: float
    delta: float = 0.0
    pass_fail: bool = False
    bounds: tuple[float | None, float | None] = (None, None)


def unweighted(before: Floats, after: Floats) -> Pair:
    return Sample(before, np.ones(len(before))), Sample(after, np.ones(len(after)))


def coins(rng: Rng, n: int, chance: float) -> Floats:
    return (rng.random(n) < chance).astype(float)


def passes(before: float, after: float) -> Scenario:
    def draw(rng: Rng, n: int) -> Pair:
        return unweighted(coins(rng, n, before), coins(rng, n, after))

    return Scenario(draw, before, after - before, pass_fail=True)


def normal(shift: float) -> Scenario:
    """The paired differences have a standard deviation of 1."""

    def draw(rng: Rng, n: int) -> Pair:
        before = rng.normal(size=n)
        return unweighted(before, before + shift + rng.normal(size=n))

    return Scenario(draw, 0.0, shift)


def weighted(shift: float, *, same_weights: bool, longer: float = 1.0) -> Scenario:
    """Like a loss: weights are answer lengths, and short answers are noisier."""

    def draw(rng: Rng, n: int) -> Pair:
        difficulty, length = rng.normal(2, 0.5, n), rng.lognormal(3, 0.8, n)
        lengths = [length, length] if same_weights else length * rng.lognormal(0, 0.5, (2, n))
        a, b = np.ceil(lengths[0]), np.ceil(lengths[1] * longer)
        before, after = (difficulty + rng.normal(size=n) * 2 / np.sqrt(tokens) for tokens in (a, b))
        return Sample(before, a), Sample(after + shift, b)

    return Scenario(draw, 2.0, shift)


def skewed_scores() -> Scenario:
    def draw(rng: Rng, n: int) -> Pair:
        return unweighted(rng.lognormal(size=n), rng.lognormal(size=n))

    return Scenario(draw, math.exp(0.5), bounds=(0, None))


def skewed_differences(change: Callable[[Rng, int], Floats], delta: float) -> Scenario:
    def draw(rng: Rng, n: int) -> Pair:
        before = rng.normal(size=n)
        return unweighted(before, before + change(rng, n))

    return Scenario(draw, 0.0, delta)


def ratings(before: float, after: float) -> Scenario:
    def draw(rng: Rng, n: int) -> Pair:
        return unweighted(*(1 + rng.binomial(4, chance, n).astype(float) for chance in (before, after)))

    return Scenario(draw, 1 + 4 * before, 4 * (after - before), bounds=(1, 5))


EQUAL_SYSTEMS = 2 * [
    passes(0.5, 0.5),
    normal(0),
    skewed_scores(),
    weighted(0, same_weights=False),
    ratings(0.7, 0.7),
]
ONE_SHIFTED = [normal(0.5), *(METRICS_IN_VIEW - 1) * [normal(0)]]
PROMISED = {
    "pass/fail, 50% to 70%": passes(0.5, 0.7),
    "pass/fail, 90% to 95%": passes(0.9, 0.95),
    "normal differences": normal(0.5),
    "weighted, same weights": weighted(-0.3, same_weights=True),
    "weighted, different weights": weighted(-0.3, same_weights=False),
}
REPORTED = {
    "ratings from 1 to 5": ratings(0.7, 0.85),
    "one system's weights three times larger": weighted(-0.3, same_weights=False, longer=3),
    "skewed scores, equal systems": skewed_scores(),
    "skewed differences, exponential": skewed_differences(lambda rng, n: rng.exponential(size=n), 1),
    "skewed differences, log-normal": skewed_differences(lambda rng, n: rng.lognormal(size=n), math.exp(0.5)),
    "skewed differences, 5% change": skewed_differences(lambda rng, n: coins(rng, n, 0.05), 0.05),
}


def table(scenarios: list[Scenario], n: int, rng: Rng) -> tuple[list[Metric], list[Score]]:
    """One view with a metric for each scenario."""
    metrics, scores, ids = [], [], [str(example) for example in range(n)]
    for index, scenario in enumerate(scenarios):
        name = f"m{index}"
        metrics.append(
            Metric(
                name=name,
                view="rules",
                direction="higher",
                kind="pass_fail" if scenario.pass_fail else "number",
                bounds=scenario.bounds,
            )
        )
        for system, (values, weights) in zip(SYSTEMS, scenario.draw(rng, n), strict=True):
            scores += [
                Score(example=example, system=system, metric=name, value=value, weight=weight)
                for example, value, weight in zip(ids, values.tolist(), weights.tolist(), strict=True)
            ]
    return metrics, scores


def simulate(scenarios: list[Scenario], n: int, comparisons: int) -> Iterator[list[Summary]]:
    """Each comparison's rows: baseline, then tuned, for each scenario in turn."""
    rng = np.random.default_rng(n)
    for _ in range(comparisons):
        metrics, scores = table(scenarios, n, rng)
        yield summarise(metrics, SYSTEMS, scores)


def false_alarms(n: int, comparisons: int) -> float:
    views = simulate(EQUAL_SYSTEMS, n, comparisons)
    return sum(any(row.verdict != "unclear" for row in rows[1::2]) for rows in views) / comparisons


def power(n: int, comparisons: int) -> float:
    return sum(rows[1].verdict == "better" for rows in simulate(ONE_SHIFTED, n, comparisons)) / comparisons


def coverage(scenario: Scenario, n: int, comparisons: int) -> tuple[float, float]:
    """How often the intervals hold the true difference, and the baseline's true mean."""
    deltas = means = 0
    for base, tuned in simulate([scenario], n, comparisons):
        deltas += covers(tuned.low, scenario.delta, tuned.high)
        means += covers(base.mean_low, scenario.mean, base.mean_high)
    return deltas / comparisons, means / comparisons


def covers(low: float | None, truth: float, high: float | None) -> bool:
    return (low is None or low <= truth) and (high is None or truth <= high)


def worst_pass_fail_coverage(n: int, steps: int = 50) -> float:
    """The lowest exact coverage over a grid of the chances that an example rises or falls."""
    up, down = np.array([(up, down) for up in range(n + 1) for down in range(n + 1 - up)]).T
    same = n - up - down
    low, high, _ = np.array([mcnemar(int(u), int(d), n) for u, d in zip(up, down, strict=True)]).T
    ways = gammaln(n + 1) - gammaln(up + 1) - gammaln(down + 1) - gammaln(same + 1)
    worst = 1.0
    for rise in range(steps + 1):
        for fall in range(min(rise, steps - rise) + 1):
            stay, truth = steps - rise - fall, (rise - fall) / steps
            logs = ways + xlogy(up, rise / steps) + xlogy(down, fall / steps) + xlogy(same, stay / steps)
            worst = min(worst, float(np.exp(logs[(low <= truth) & (truth <= high)]).sum()))
    return worst


def slack(share: float, comparisons: int) -> float:
    """Two standard errors of a simulated share."""
    return 2 * math.sqrt(share * (1 - share) / comparisons)


def timings() -> Iterator[str]:
    for n, tags in ((200, 10), (20_000, 500)):
        metrics, scores = table(12 * [weighted(0.1, same_weights=False)], n, np.random.default_rng(0))
        examples = [Example(id=str(index), tags=[str(index % tags)]) for index in range(n)]
        start = time.perf_counter()
        summarise(metrics, SYSTEMS, scores)
        middle = time.perf_counter()
        tag_slices(metrics, SYSTEMS, scores, examples)
        end = time.perf_counter()
        yield f"{n:,} examples, 12 metrics: {middle - start:.2f} s; {tags} tags: {end - middle:.2f} s"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--comparisons", type=int, default=2000, help="simulated for each figure")
    comparisons = parser.parse_args().comparisons
    lines = [f"{f'{comparisons:,} comparisons a figure':<56}" + "".join(f"{f'n={n}':>8}" for n in SIZES)]
    misses = []

    def record(name: str, shares: list[float], *, met: bool = True) -> None:
        print(f"measured: {name}", file=sys.stderr)
        lines.append(f"{name:<56}" + "".join(f"{share:>8.1%}" for share in shares))
        if not met:
            misses.append(name)

    shares = [false_alarms(n, comparisons) for n in SIZES]
    record("false alarms", shares, met=max(shares) <= MAX_FALSE_ALARMS + slack(MAX_FALSE_ALARMS, comparisons))
    shares = [power(n, comparisons) for n in SIZES]
    record("power", shares, met=shares[SIZES.index(50)] >= MIN_POWER - slack(MIN_POWER, comparisons))
    shares = [worst_pass_fail_coverage(n) for n in SIZES]
    record("difference: pass/fail, exact worst case", shares, met=min(shares) >= MIN_COVERAGE)
    for name, scenario in (PROMISED | REPORTED).items():
        deltas, means = zip(*(coverage(scenario, n, comparisons) for n in SIZES), strict=True)
        met = name in REPORTED or min(deltas) >= MIN_COVERAGE - slack(MIN_COVERAGE, comparisons)
        record(f"difference: {name}", list(deltas), met=met)
        record("  baseline's mean", list(means))

    print(*lines, *timings(), f"Missed: {'; '.join(misses)}" if misses else "All targets met.", sep="\n")
    return 1 if misses else 0


if __name__ == "__main__":
    sys.exit(main())
