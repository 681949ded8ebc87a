"""Progress on stderr, and a finished run as cards and a table on stdout."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from io import StringIO

from rich import box
from rich.console import Console
from rich.panel import Panel
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn
from rich.table import Column, Table
from rich.text import Text

from evalcore.analysis import wording
from evalcore.cli.terminal import note, printable, warn
from evalcore.core.progress import Status, Watcher, time_left
from evalcore.core.records import Run
from evalcore.report.blocks import kinds
from evalcore.report.sections import fairness, quantisation, requirements, retrieval
from evalcore.report.views.judge import card_lines
from evalcore.report.views.verdict import finding_lines, view_card
from evalcore.views.registry import view_named, view_names

_COLOURS: dict[str | None, str] = {"better": "green", "held": "green", "worse": "red"}
_SECONDS_BETWEEN_LINES = 20
_WIDTH_OF_A_FILE = 100
_MOST_FOLDED = 25


@contextmanager
def watching() -> Iterator[Watcher]:
    """A bar on a terminal, and occasional lines in a log."""
    console = Console(stderr=True, force_jupyter=False)
    if not console.is_terminal or console.is_dumb_terminal:
        yield _Log()
        return
    step, left = (TextColumn(field, markup=False) for field in ("{task.description}", "{task.fields[left]}"))
    with Progress(step, BarColumn(20), TaskProgressColumn(), left, console=console, transient=True) as bar:
        task = bar.add_task("Reading the data", total=1, left="")

        def watcher(status: Status) -> None:
            warn(status.warning)
            left = time_left(status.seconds_left)
            bar.update(task, description=printable(status.step), completed=status.fraction, left=left)

        yield watcher


class _Log:
    def __init__(self) -> None:
        self._when = 0.0

    def __call__(self, status: Status) -> None:
        warn(status.warning)
        if status.counting and time.monotonic() - self._when < _SECONDS_BETWEEN_LINES:
            return
        self._when = time.monotonic()
        left = f", {time_left(status.seconds_left)}"
        if status.seconds_left is None or status.fraction >= 1:
            left = ""
        note(f"[{status.fraction:4.0%}] {status.step}{left}")


def show(run: Run) -> None:
    console = Console(width=None if sys.stdout.isatty() else _WIDTH_OF_A_FILE)
    console.print(_text(run.name, "bold"))
    for system in run.systems[1:] or run.systems:
        heading = system if system == run.baseline else f"{system} against {run.baseline}"
        console.print(Text("\n") + _text(heading, "bold"))
        for view in view_names():
            if view in run.spec.get("views", view_names()):
                console.print(_card(view_card(run, system, view)))
        console.print(_table(run, system))
        _list(console, "Unclear, although the interval excludes zero", _unclear(run, system))
    proposed = [f"{metric.name}: {metric.why}" for metric in run.metrics if metric.why]
    offer = (
        "" if run.only_labels or "judge" in run.spec.get("views", ()) else "; --judge builtin adds a judge"
    )
    _list(console, f"Why these rules (--rule replaces them{offer})", proposed)
    _print(console, quantisation.side_by_side(run) + retrieval.blame(run))
    _list(console, "The judge's report card", card_lines(run))
    _list(console, "Findings", finding_lines(run))
    _print(console, fairness.leaks(run, None) + requirements.blocks(run))


def as_text(shown: list[kinds.Block]) -> str:
    out = StringIO()
    console = Console(width=_WIDTH_OF_A_FILE, color_system=None, force_jupyter=False, file=out)
    _print(console, shown)
    return "\n".join(line.rstrip() for line in out.getvalue().strip().splitlines())


def _list(console: Console, title: str, lines: list[str]) -> None:
    if lines:
        console.print(_text(title, "bold"), *(_text(f"- {line}") for line in lines), sep="\n")


def _print(console: Console, shown: list[kinds.Block]) -> None:
    for block in shown:
        if isinstance(block, kinds.Heading):
            console.print(Text("\n") + _text(block.text, "bold"))
        elif isinstance(block, kinds.Text):
            console.print(_text(block.text))
        elif isinstance(block, kinds.Table):
            table = _empty_table(block.columns)
            for row in block.rows:
                table.add_row(*(_text(f"{c.text} ({c.under})" if c.under else c.text) for c in row))
            console.print(table)
        elif isinstance(block, kinds.Folded):
            short = all(len(b.rows) <= _MOST_FOLDED for b in block.blocks if isinstance(b, kinds.Table))
            console.print(_text(f"{block.title}:" if short else f"{block.title}: see --report or --json."))
            _print(console, block.blocks if short else [])


def _empty_table(headers: list[str]) -> Table:
    columns = (Column(_text(header), overflow="fold") for header in headers)
    return Table(*columns, box=box.SIMPLE_HEAD, padding=(0, 1, 0, 0))


def _text(text: str, style: str = "") -> Text:
    """Rich reads markup in a plain string, and metric and system names are the user's."""
    return Text(printable(text), style)


def _card(card: wording.Card) -> Panel:
    title = view_named(card.view).title
    if card.verdict:
        title += f": {wording.VERDICT_LABEL[card.verdict]}"
    lines = [_text(card.sentence, "bold")]
    lines += [_text(f"{line.title}: {line.figures} ({line.detail})") for line in card.lines]
    colour = _COLOURS.get(card.verdict, "none")
    return Panel(Text("\n").join(lines), title=_text(title), title_align="left", border_style=colour)


def _unclear(run: Run, system: str) -> list[str]:
    reasons = {row.metric: wording.why_unclear(run.metric[row.metric], row) for row in run.rows(system)}
    return [f"{metric}: {why}" for metric, why in reasons.items() if why]


def _table(run: Run, system: str) -> Table:
    alone = system == run.baseline
    figures = ["Mean", "95% interval"] if alone else ["Before", "After", "Change", "95% interval", "Verdict"]
    table = _empty_table(["Metric", "n", "Left out", *figures])
    table.caption = None if alone else "Before and after are means over the n examples scored for both."
    for row in run.rows(system):
        metric = run.metric[row.metric]
        if alone:
            cells = [wording.figure(metric, row.mean), wording.span(metric, row.mean_low, row.mean_high)]
        else:
            cells = [
                wording.figure(metric, row.before),
                wording.figure(metric, row.after if row.n_paired else row.mean),
                wording.difference(metric, row.delta),
                wording.interval(metric, row),
                wording.VERDICT_LABEL[word] if (word := wording.headline(row)) else "",
            ]
        count = row.n if row.n_paired is None else row.n_paired
        table.add_row(*map(_text, [metric.name, str(count), str(wording.left_out(row)), *cells]))
    return table
