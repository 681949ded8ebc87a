"""The examples that are most worth reading."""

from collections import defaultdict
from dataclasses import dataclass
from statistics import fmean

from evalcore.analysis.changes import pairs, scale
from evalcore.core.records import Run
from evalcore.views.registry import view_named


@dataclass(frozen=True)
class Highlight:
    example: str
    why: str


def highlights(run: Run, system: str, count: int = 5) -> list[Highlight]:
    """The largest gains and losses, and the example on which the views disagree most."""
    gains = _gains(run, system)
    if system == run.baseline or not gains:
        return [Highlight(example.id, "From the start of the set") for example in run.examples[:count]]

    def describe(example: str, sign: int) -> str:
        views = [
            view_named(view).title.lower() for view, gain in gains[example].items() if gain * sign > 0.05
        ]
        return (
            ", ".join(views)
            or view_named(max(gains[example], key=lambda v: gains[example][v] * sign)).title.lower()
        )

    best = {example: max(views.values()) for example, views in gains.items()}
    worst = {example: min(views.values()) for example, views in gains.items()}
    total = {example: sum(views.values()) for example, views in gains.items()}
    conflict = {example: min(best[example], -worst[example]) for example in gains}
    queues = [
        (
            sorted((e for e in gains if total[e] > 0), key=lambda e: -total[e]),
            lambda e: f"Large gain: better on {describe(e, 1)}",
        ),
        (
            sorted((e for e in gains if total[e] < 0), key=lambda e: total[e]),
            lambda e: f"Large loss: worse on {describe(e, -1)}",
        ),
        (
            sorted((e for e in gains if conflict[e] > 0.05), key=lambda e: -conflict[e]),
            lambda e: f"The views disagree: better on {describe(e, 1)}; worse on {describe(e, -1)}",
        ),
    ]
    chosen: dict[str, Highlight] = {}
    for _ in range(count):
        for queue, why in queues:
            if len(chosen) < count and (example := next((e for e in queue if e not in chosen), None)):
                chosen[example] = Highlight(example, why(example))
    return list(chosen.values()) or [
        Highlight(example, "No score changed") for example in list(gains)[:count]
    ]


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
