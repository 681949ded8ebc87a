"""A run in one table for each challenger, for a notebook's cell."""

from dataclasses import replace

from evalcore.core.records import Run
from evalcore.core.text.messages import tr
from evalcore.report.blocks import tables
from evalcore.report.blocks.kinds import Block, Heading, Text
from evalcore.report.sections import quantisation, requirements, retrieval
from evalcore.report.views.judge import cost
from evalcore.report.views.verdict import finding_lines
from evalcore.views.registry import view_named


def blocks(run: Run) -> list[Block]:
    shown: list[Block] = [Heading(run.name)]
    metrics = [metric for metric in run.metrics if metric.primary]
    for system in run.systems[1:] or run.systems:
        table = tables.results(run, system, metrics)
        shown.append(replace(table, rows=[[replace(first, under=""), *rest] for first, *rest in table.rows]))
    shown += quantisation.side_by_side(run) + retrieval.blame(run) + requirements.blocks(run)
    asked = run.spec.get("views", [])
    notices = [f"{view_named(view).title}: {need}" for view, need in run.missing.items() if view in asked]
    notices += finding_lines(run)
    small = [*run.notes, cost(run), tr("Stored as run {run}; 'evalcore app' shows it in full.", run=run.id)]
    shown += [Text(text, "notice") for text in notices]
    return shown + [Text(text, "small") for text in small if text]
