"""How far a judge agrees with people's labels, or with another judge."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Literal

from evalcore.analysis import changes, checks
from evalcore.core.rates import SAME
from evalcore.core.records import Metric, Run
from evalcore.inputs.columns import names, reported

Key = tuple[str, str]
"""(example, system)."""

_PEOPLE = {"human", "humans", "manual", "annotator", "rater", "reviewer", "teacher", "instructor", "expert"}


@dataclass(frozen=True)
class Agreement:
    on: Literal["passes", "sides", "ranks"]
    """What was matched: pass or fail, which of two answers is better, or only the order of the scores."""
    n: int
    left_out: int
    """What only one of the two gave a verdict on."""
    agreed: int | None
    kappa: float | None
    correlation: float | None
    """Spearman's, on the answers' scores; on the leads where either is a preference."""
    disagreements: list[Key]
    """The widest first."""


def kappa(first: Sequence[Hashable], second: Sequence[Hashable]) -> float | None:
    """Cohen's. None when both always say the one same thing, so that chance explains all agreement."""
    n, theirs = len(first), Counter(second)
    chance = sum(count * theirs[label] for label, count in Counter(first).items())
    agreed = sum(a == b for a, b in zip(first, second, strict=True))
    return None if chance == n * n else (agreed * n - chance) / (n * n - chance)


def rank_correlation(first: Sequence[float], second: Sequence[float]) -> float | None:
    """Spearman's. Two points always line up, and a constant has no order."""
    from scipy.stats import spearmanr

    if len(first) < 3 or len(set(first)) < 2 or len(set(second)) < 2:
        return None
    return float(spearmanr(first, second).statistic)


def is_label(metric: Metric) -> bool:
    """Whether it holds people's opinion of how good the answers are."""
    if not metric.self_reported:
        return metric.view == "judge" and metric.name.partition(":")[0] == "human"
    said = set(names.words(metric.name.removeprefix("reported:")))
    if metric.name == reported.PREFERENCE.name or said in ({"rating"}, {"grade"}):
        return True
    # A person's rating of formality, say, does not tell a good answer from a bad one.
    return bool(said & _PEOPLE) and (metric.direction != "neither" or said <= _PEOPLE | {"label", "eval"})


def leads(run: Run, metric: Metric) -> dict[Key, float]:
    """How far each answer is ahead of the baseline's. A judge's near-equal scores are a tie."""
    slack = 0 if is_label(metric) or metric.kind == "preference" else SAME
    return {
        (example, system): _sign(metric) * (new - old) if round(abs(new - old), 9) > slack else 0.0
        for system in run.systems[1:]
        for example, (old, new) in changes.pairs(run, metric.name, system).items()
    }


def agreement(run: Run, first: Metric, second: Metric) -> Agreement | None:
    """Over all systems. None when the two have no verdict in common."""
    both = (first, second)
    relative = any(metric.kind == "preference" for metric in both)
    scores = [leads(run, metric) if relative else _values(run, metric) for metric in both]
    shared = [key for key in scores[0] if key in scores[1]]
    if not shared:
        return None
    correlation = rank_correlation(*([side[key] for key in shared] for side in scores))
    passes = [] if relative else [_passes(m, side) for m, side in zip(both, scores, strict=True)]
    if passes and all(passes):
        return _matched("passes", passes, _rank_gaps(scores), correlation)
    ahead = scores if relative else [leads(run, metric) for metric in both]
    if gaps := _rank_gaps(ahead):
        sides = [{key: (lead > 0) - (lead < 0) for key, lead in side.items()} for side in ahead]
        return _matched("sides", sides, gaps, correlation)
    gaps = _rank_gaps(scores)
    far = sorted((key for key in shared if gaps[key] >= 0.5), key=lambda key: -gaps[key])
    left_out = len(scores[0].keys() ^ scores[1].keys())
    return Agreement("ranks", len(shared), left_out, None, None, correlation, far)


def spot_checked(run: Run, metric: Metric) -> Agreement | None:
    """Readers' checks of single verdicts. Kappa needs checks of both passes and fails."""
    ratings = [
        (rating, metric.passed(score.value))
        for system in run.systems
        for rating in checks.checked(run, metric, system)
        if (score := run.column(metric.name, system).get(rating.example)) and score.value is not None
    ]
    if not ratings:
        return None
    said = [passed for _, passed in ratings]
    read = [passed if rating.value == 1 else not passed for rating, passed in ratings]
    wrong = [(rating.example, rating.system) for rating, _ in ratings if rating.value != 1]
    beyond = kappa(said, read) if metric.kind != "preference" and len(set(said)) > 1 else None
    n = len(ratings)
    return Agreement("passes", n, 0, n - len(wrong), beyond, None, list(dict.fromkeys(wrong)))


def length_differences(run: Run, keys: list[Key]) -> list[int]:
    """How many more characters each answer has than the baseline's."""

    def length(example: str, system: str) -> int:
        answer = run.answer.get((example, system))
        return len((answer and answer.text) or "")

    return [length(example, system) - length(example, run.baseline) for example, system in keys]


def longer_won(run: Run, metric: Metric) -> tuple[int, int]:
    """Of the pairs that differ in length and have a winner: (those that the longer answer won, all)."""
    ahead = leads(run, metric)
    signs = [a * b for a, b in zip(ahead.values(), length_differences(run, list(ahead)), strict=True)]
    return sum(sign > 0 for sign in signs), sum(sign != 0 for sign in signs)


def _sign(metric: Metric) -> int:
    return -1 if metric.direction == "lower" else 1


def _values(run: Run, metric: Metric) -> dict[Key, float]:
    return {
        (example, system): _sign(metric) * value
        for system in run.systems
        for example, value in changes.values(run, metric.name, system).items()
    }


def _passes(metric: Metric, values: dict[Key, float]) -> dict[Key, int]:
    """Empty for a scale without a pass mark: where its passes begin is not ours to guess."""
    sign = _sign(metric)
    if metric.passed(0) is not None:
        return {key: bool(metric.passed(sign * value)) for key, value in values.items()}
    if {sign * value for value in values.values()} <= {0, 1}:
        return {key: value == max(sign, 0) for key, value in values.items()}
    return {}


def _rank_gaps(scores: list[dict[Key, float]]) -> dict[Key, float]:
    """How far apart the two put each shared item, as a share of the list."""
    from scipy.stats import rankdata

    shared = [key for key in scores[0] if key in scores[1]]
    first, second = (rankdata([side[key] for key in shared]) for side in scores)
    return dict(zip(shared, (abs(first - second) / max(len(shared), 1)).tolist(), strict=True))


def _matched(
    on: Literal["passes", "sides"],
    verdicts: list[dict[Key, int]],
    gaps: dict[Key, float],
    correlation: float | None,
) -> Agreement:
    first, second = verdicts
    wrong = [key for key in gaps if first[key] != second[key]]
    wrong.sort(key=lambda key: (-abs(first[key] - second[key]), -gaps[key]))
    beyond = kappa([first[key] for key in gaps], [second[key] for key in gaps])
    left_out = len(first.keys() ^ second.keys())
    return Agreement(on, len(gaps), left_out, len(gaps) - len(wrong), beyond, correlation, wrong)
