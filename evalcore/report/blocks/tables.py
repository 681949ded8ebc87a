"""A run's figures as tables."""

from evalcore.analysis import wording
from evalcore.core.records import Metric, Run, Summary
from evalcore.core.text.messages import joined, tr
from evalcore.report.blocks.kinds import Cell, Table
from evalcore.views.loss.measure import LOSS, perplexity

MOST_TAGS = 60


def results(run: Run, system: str, metrics: list[Metric]) -> Table:
    rows = {row.metric: row for row in run.rows(system)}
    if system == run.baseline:
        columns = [tr("Measure"), system, tr("Likely range (95%)"), tr("Examples")]
        return Table(columns, [_alone(metric, rows[metric.name]) for metric in metrics])
    baseline = {row.metric: row for row in run.rows(run.baseline)}
    table = Table([tr("Measure"), run.baseline, system, tr("Change"), tr("Verdict"), tr("Examples")], [])
    for metric in metrics:
        row = rows[metric.name]
        before, after = (row.before, row.after) if row.n_paired else (baseline[metric.name].mean, row.mean)
        title = Cell(wording.mean_title(metric), joined(filter(None, [metric.about, metric.why, row.note])))
        figures = [Cell(wording.figure(metric, value)) for value in (before, after)]
        count = _count(row.n if row.n_paired is None else row.n_paired, baseline[metric.name], row)
        table.rows.append([title, *figures, _change(metric, row), _verdict(metric, row), count])
        if metric.name == LOSS.name and not run.only_labels:
            about = tr("Loss as the number of equally likely tokens that the model hesitates between.")
            figures = [Cell(wording.figure(metric, perplexity(value))) for value in (before, after)]
            table.rows.append([Cell(tr("Perplexity"), about), *figures, Cell(""), Cell(""), Cell("")])
    return table


def by_tag(run: Run, system: str, metrics: list[Metric]) -> Table | None:
    table = Table([tr("Tag"), *map(wording.mean_title, metrics)], [])
    for part in run.slices:
        rows = {row.metric: row for row in part.summary if row.system == system}
        if part.kind == "tag" and any(metric.name in rows for metric in metrics):
            table.rows.append([Cell(part.name), *(_slice(m, rows.get(m.name)) for m in metrics)])
    return table if 1 < len(table.rows) <= MOST_TAGS else None


def with_verdict(figure: str, metric: Metric, row: Summary, *more: str) -> Cell:
    """A figure above how it compares with the baseline's, if it was compared."""
    if (word := wording.headline(row)) is None or row.delta is None:
        return Cell(figure, joined(more, "; "))
    change = wording.likely_change(metric, row)
    said = [f"{wording.VERDICT_LABEL[word]}: {change}", wording.why_unclear(metric, row), *more]
    return Cell(figure, joined(filter(None, said), "; "), word)


def _alone(metric: Metric, row: Summary) -> list[Cell]:
    return [
        Cell(wording.mean_title(metric), f"{metric.about} {metric.why}".strip()),
        Cell(wording.figure(metric, row.mean)),
        Cell(wording.span(metric, row.mean_low, row.mean_high)),
        _count(row.n, row),
    ]


def _change(metric: Metric, row: Summary) -> Cell:
    if metric.kind == "distance" and row.mean_low is not None:
        return Cell(
            "–", tr("distance likely {range}", range=wording.span(metric, row.mean_low, row.mean_high))
        )
    if metric.kind == "preference" and row.n_paired:
        return Cell(wording.counts(metric, row), wording.likely_preference(metric, row))
    likely = "" if row.delta is None else wording.likely(wording.interval(metric, row))
    return Cell(wording.difference(metric, row.delta), likely)


def _verdict(metric: Metric, row: Summary) -> Cell:
    if (word := wording.headline(row)) is None:
        return Cell("", tr("describes only"))
    p = row.p_adjusted
    chance = "" if p is None else "p < 0.001" if p < 0.001 else f"p = {p:.3f}"
    chance = joined(filter(None, [chance, wording.why_unclear(metric, row)]), "; ")
    return Cell(wording.VERDICT_LABEL[word], "" if word == "held" else chance, word)


def _count(count: int, *sides: Summary) -> Cell:
    given = sides if sides[-1].n_paired is not None else sides[-1:]
    left_out = max(row.n + row.unscored for row in given) - count
    return Cell(f"{count:,}", tr("{count:,} left out", count=left_out) if left_out else "")


def _slice(metric: Metric, row: Summary | None) -> Cell:
    if row is None:
        return Cell("–")
    if not row.n_paired:
        return Cell(wording.figure(metric, row.mean), wording.examples(row.n))
    return Cell(wording.movement(metric, row), wording.examples(row.n_paired))
