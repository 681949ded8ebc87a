"""How any view is drawn. A view with more to show overrides a part."""

from itertools import chain, zip_longest

from evalcore.analysis import wording
from evalcore.analysis.changes import failing, ranked, values
from evalcore.core.records import TASK, Metric, Run
from evalcore.core.text.messages import say, tr, tr_n
from evalcore.report.blocks import charts, curves, tables
from evalcore.report.blocks.confusion import confusion
from evalcore.report.blocks.examples import comparison
from evalcore.report.blocks.kinds import Block, Cards, Figure, Heading, Text
from evalcore.report.views.verdict import view_card

MOVED_SHOWN = 2
FAILURES_SHOWN = 3
SMALL_GROUPS = Text(
    say("Small groups swing by chance, so these figures describe and decide nothing."), "small"
)


class Drawing:
    def __init__(self, view: str) -> None:
        self.view = view

    def is_empty(self, run: Run) -> bool:
        return not metrics_of(run, self.view)

    def card(self, run: Run, system: str) -> wording.Card:
        return view_card(run, system, self.view)

    def about(self, run: Run) -> list[Block]:
        """How it was computed in this run."""
        return []

    def over_steps(self, run: Run) -> list[Block]:
        return curves.by_step(run, self.view)

    def figure(self, run: Run, system: str, primary: list[Metric]) -> Figure | None:
        return charts.rates(run, system, primary)

    def listed(self, run: Run) -> list[Metric]:
        return metrics_of(run, self.view)

    def around(self, run: Run, system: str, figures: list[Block]) -> list[Block]:
        """The card, chart and table, with whatever must stand beside them."""
        return figures

    def results(self, run: Run, system: str) -> list[Block]:
        metrics = self.listed(run)
        primary = [metric for metric in metrics if metric.primary]
        quiet = [metric for metric in metrics if _found_nothing(run, system, metric)]
        table = tables.results(run, system, [metric for metric in metrics if metric not in quiet])
        figures = [Cards([self.card(run, system)]), *some(self.figure(run, system, primary)), table]
        blocks = self.around(run, system, figures)
        if quiet:
            names = ", ".join(str(metric.title).lower() for metric in quiet)
            blocks.append(Text(tr("Checks that no answer failed: {names}.", names=names), "small"))
        return blocks + [block for metric in primary for block in confusion(run, system, metric)]

    def examples(self, run: Run, system: str) -> list[Block]:
        """Failures first: they are what there is to learn from."""
        failed = failures(run, system, metrics_of(run, self.view))
        shown = list(failed)[:FAILURES_SHOWN]
        blocks: list[Block] = [_failure(run, system, key, failed[key]) for key in shown]
        if shown:
            blocks.insert(
                0,
                Heading(
                    tr("{failures} in this view", failures=_how_many(run, system, len(shown), len(failed)))
                ),
            )
        if system == run.baseline:
            return blocks
        moved = [block for sign in (-1, 1) for block in _moved(run, system, self.view, sign, shown)]
        return [*blocks, Heading(tr("Examples that changed")), *moved] if moved else blocks

    def in_a_report(self, run: Run, system: str) -> list[Block]:
        return self.results(run, system) + self.details(run, system) + self.examples(run, system)

    def details(self, run: Run, system: str) -> list[Block]:
        return []

    def trust(self, run: Run) -> list[Block]:
        """How far its judge can be relied on, if it has one."""
        return []


def metrics_of(run: Run, view: str) -> list[Metric]:
    return [metric for metric in run.metrics if metric.view == view]


def tags(run: Run, system: str, view: str) -> list[Block]:
    table = tables.by_tag(run, system, [metric for metric in metrics_of(run, view) if metric.primary])
    return [Heading(tr("By tag")), table, SMALL_GROUPS] if table else []


def _found_nothing(run: Run, system: str, metric: Metric) -> bool:
    """Whether this is a check for a fault, and neither system has it."""
    rows = [row for name in (run.baseline, system) for row in run.rows(name) if row.metric == metric.name]
    is_check = not metric.primary and (metric.kind, metric.direction) == ("pass_fail", "lower")
    return is_check and all(row.mean == 0 for row in rows)


def failures(run: Run, system: str, metrics: list[Metric]) -> dict[str, Metric]:
    """The task's examples that fail a main measure, each with one that says so. The measures take turns."""
    queues = [
        [(key, metric) for key in failing(run, metric, system) if run.example[key].set == TASK]
        for metric in metrics
        if metric.primary and not metric.doubt
    ]
    found: dict[str, Metric] = {}
    for key, metric in filter(None, chain.from_iterable(zip_longest(*queues))):
        found.setdefault(key, metric)
    return found


def first_failure(run: Run, system: str) -> list[Block]:
    """Without the baseline's answer, to fit on a first page."""
    failed = failures(run, system, run.metrics)
    if not failed:
        return []
    key, metric = next(iter(failed.items()))
    return [Heading(_how_many(run, system, 1, len(failed))), _failure(run, system, key, metric, alone=True)]


def _how_many(run: Run, system: str, shown: int, failed: int) -> str:
    # A student's copy holds only the totals of hidden examples.
    hidden = any(
        row.n > len(run.column(row.metric, system)) for row in run.rows(system) if row.view != "probes"
    )
    examples = wording.examples(failed)
    if hidden:
        examples = tr_n("{count:,} visible example", "{count:,} visible examples", failed)
    if shown == failed:
        return tr("The {examples} that {system} fails", examples=examples, system=system)
    return tr("{shown} of the {examples} that {system} fails", shown=shown, examples=examples, system=system)


def _failure(run: Run, system: str, key: str, metric: Metric, alone: bool = False) -> Block:
    before = (
        None if system == run.baseline else metric.passed(values(run, metric.name, run.baseline).get(key))
    )
    why = {None: tr("Fails"), True: tr("Newly fails"), False: tr("Still fails")}[before]
    return comparison(run, system, key, f"{why}: {metric.title}", metric, alone=alone)


def _moved(run: Run, system: str, view: str, sign: int, shown: list[str]) -> list[Block]:
    """A different large gain (1) or loss (-1) for each of the first measures that have one."""
    found: dict[str, Metric] = {}
    for metric in metrics_of(run, view):
        if metric.primary and metric.direction != "neither" and len(found) < MOVED_SHOWN:
            others = [e for e in ranked(run, metric, system, sign) if e not in found and e not in shown]
            found |= dict.fromkeys(others[:1], metric)
    why = tr("Gained") if sign > 0 else tr("Lost")
    return [comparison(run, system, key, f"{why}: {metric.title}", metric) for key, metric in found.items()]


def some(block: Block | None) -> list[Block]:
    return [block] if block else []
