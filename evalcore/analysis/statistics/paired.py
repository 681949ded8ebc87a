"""The figure that is shown for a system: beside the baseline's, it covers the examples that both have."""

import math
from dataclasses import replace

from evalcore.analysis.changes import values
from evalcore.analysis.statistics.summary import summarise
from evalcore.core.rates import wilson
from evalcore.core.records import Metric, Run, Summary


def figures(run: Run, metric: Metric, systems: list[str] | None = None) -> dict[str, Summary]:
    """By system, its row with `n`, `mean`, the interval and `pass_rate` as the comparison has them.

    The baseline keeps its own row only where no one figure of it stands beside all of `systems`.
    """
    wanted = [run.baseline, *(systems or run.systems)]
    rows = {row.system: row for row in run.summary if row.metric == metric.name and row.system in wanted}
    compared = [row for row in rows.values() if row.before is not None]
    shown = rows | {row.system: _on_pairs(run, metric, row, row, row.after) for row in compared}
    if len({(row.before, row.n_paired) for row in compared}) == 1:
        shown[run.baseline] = _on_pairs(run, metric, rows[run.baseline], compared[0], compared[0].before)
    return shown


def share_a_baseline(run: Run, metric: Metric, systems: list[str]) -> bool:
    """Whether the baseline has the same figure beside each of them."""
    rows = [row for row in run.summary if row.metric == metric.name and row.system in systems]
    return len({(row.before, row.n_paired) for row in rows if row.before is not None}) <= 1


def _on_pairs(run: Run, metric: Metric, row: Summary, pair: Summary, mean: float | None) -> Summary:
    if row.n == pair.n_paired or mean is None or not pair.n_paired:
        return row
    both = values(run, metric.name, pair.system if row.system == run.baseline else run.baseline)
    scores = [score for key, score in run.column(metric.name, row.system).items() if key in both]
    [own] = summarise([metric], [row.system], scores, examples=run.examples)
    low, high, passing = own.mean_low, own.mean_high, own.pass_rate
    if own.n != pair.n_paired or own.mean is None or not math.isclose(own.mean, mean):
        # A student's copy has the totals without every score behind them.
        counted = metric.kind == "pass_fail" and not metric.corpus
        low, high = wilson(mean, pair.n_paired) if counted else (None, None)
        passing = None
    return replace(row, n=pair.n_paired, mean=mean, mean_low=low, mean_high=high, pass_rate=passing)
