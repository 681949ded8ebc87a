"""The examples that are most worth reading."""

from collections import defaultdict
from statistics import fmean

from evalcore.analysis.changes import pairs, scale
from evalcore.core.records import Run
from evalcore.views.registry import view_named

_SHOWN = 5
_NOTICEABLE = 0.05


def highlights(run: Run, system: str) -> dict[str, str]:
    """The largest gains and losses, and where the views disagree most, each with why it was chosen."""
    gains = _gains(run, system)
    if system == run.baseline or not gains:
        return {example.id: "From the start of the set" for example in run.examples[:_SHOWN]}
    total = {example: sum(views.values()) for example, views in gains.items()}
    conflict = {example: min(max(views.values()), -min(views.values())) for example, views in gains.items()}
    gained = sorted((e for e in gains if total[e] > 0), key=lambda e: -total[e])
    lost = sorted((e for e in gains if total[e] < 0), key=lambda e: total[e])
    disputed = sorted((e for e in gains if conflict[e] > _NOTICEABLE), key=lambda e: -conflict[e])
    queues = [
        (gained, "Large gain: better on {better}"),
        (lost, "Large loss: worse on {worse}"),
        (disputed, "The views disagree: better on {better}; worse on {worse}"),
    ]
    chosen: dict[str, str] = {}
    for queue, why in queues * _SHOWN:
        if len(chosen) < _SHOWN and (example := next((e for e in queue if e not in chosen), None)):
            chosen[example] = why.format(better=_moved(gains[example], 1), worse=_moved(gains[example], -1))
    return chosen or dict.fromkeys(list(gains)[:_SHOWN], "No score changed")


def _moved(gains: dict[str, float], sign: int) -> str:
    """The views that moved noticeably this way, or else the one that moved most."""
    views = [view for view, gain in gains.items() if gain * sign > _NOTICEABLE]
    views = views or [max(gains, key=lambda view: gains[view] * sign)]
    return ", ".join(view_named(view).title.lower() for view in views)


def _gains(run: Run, system: str) -> dict[str, dict[str, float]]:
    """Each example's mean change by view, on a common scale on which above zero is better."""
    changes: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for row in run.rows(system):
        metric = run.metric[row.metric]
        size = scale(metric, row.before)
        if metric.primary and metric.direction != "neither" and row.delta is not None and size:
            # A win lies half the scale above a tie, and counts as much as a new pass.
            sign = (1 if metric.direction == "higher" else -1) * (2 if metric.kind == "preference" else 1)
            for example, (old, new) in pairs(run, metric.name, system).items():
                changes[example][metric.view].append(sign * (new - old) / size)
    return {e: {view: fmean(values) for view, values in views.items()} for e, views in changes.items()}
