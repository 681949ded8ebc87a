"""One view as its page shows it, and as a report does."""

from evalcore.core.records import Run
from evalcore.core.text.messages import tr
from evalcore.report.blocks import charts, curves, tables
from evalcore.report.blocks.kinds import Block, Facts, Figure, Folded, Heading, Text
from evalcore.report.sections import overall
from evalcore.report.views import preference
from evalcore.report.views.drawing import metrics_of
from evalcore.report.views.registry import drawing_of
from evalcore.views.registry import view_named


def introduction(run: Run, view: str) -> list[Block]:
    measures, misses = _reach(run, view)
    facts = Facts([(tr("What it measures"), measures), (tr("What it misses"), misses)])
    if not metrics_of(run, view):
        return [facts, Text(run.missing.get(view, tr("This view was not computed.")), "notice")]
    return [facts, *drawing_of(view).about(run)]


def _reach(run: Run, view: str) -> tuple[str, str]:
    """What the view measures and what it misses, for this kind of fine-tune."""
    if view == "loss" and run.only_labels:
        return (
            tr("How much probability the model gives the right label, on examples it never saw."),
            tr("How often it is right. A few confident mistakes raise loss more than many close ones."),
        )
    if view == "rules" and run.only_labels:
        return (
            tr("How often the model gives the right label, and which labels it confuses."),
            tr("How sure it is. A near miss counts the same as a confident mistake."),
        )
    if view == "loss" and preference.decides(run):
        return (
            tr("Which answer of a pair the model favours, the chosen or the rejected, on unseen pairs."),
            tr("Whether its own answers are any good. It can favour the chosen one and still write badly."),
        )
    return view_named(view).measures, view_named(view).misses


def results(run: Run, system: str, view: str) -> list[Block]:
    drawing = drawing_of(view)
    return drawing.results(run, system) + curves.by_step(run, view) + drawing.trust(run)


def is_crowded(run: Run) -> bool:
    return len(run.systems) > charts.MOST_SYSTEMS + 1


def view_tables(run: Run, view: str) -> list[Block]:
    primary = [metric for metric in metrics_of(run, view) if metric.primary]
    if not primary:
        return []
    doubts = [Text(f"{metric.title}: {metric.doubt}", "notice") for metric in primary if metric.doubt]
    two = len(run.systems) <= 2
    figures = [tables.results(run, run.systems[-1], primary)] if two else overall.results(run, view)
    return [*introduction(run, view), *doubts, *figures]


def whole_view(run: Run, view: str) -> list[Block]:
    drawing, blocks = drawing_of(view), introduction(run, view)
    if is_crowded(run):
        blocks += overall.results(run, view)
    blocks += drawing.over_steps(run)
    systems = (run.systems[1:] or run.systems) if metrics_of(run, view) else []
    for system in systems:
        title = tr("{system} against {baseline}", system=system, baseline=run.baseline)
        # A chart that holds every system is drawn once.
        own = [b for b in drawing.in_a_report(run, system) if not (isinstance(b, Figure) and b in blocks)]
        if is_crowded(run) and system != systems[-1]:
            # A chart for each of them would take longer than the rest of the report.
            plain: list[Block] = [block for block in own if not isinstance(block, Figure)]
            blocks.append(
                Folded(
                    tr("Another system in full: {title}", title=title), plain, tr("Another system in full")
                )
            )
        else:
            blocks += [Heading(title, major=True), *own] if len(systems) > 1 else own
    trust = drawing.trust(run)
    if trust and len(systems) > 1:
        blocks.append(Heading(tr("Can the judge be trusted?"), major=True))
    return blocks + trust
