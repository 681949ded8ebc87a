"""What the overview and each view show. The pages draw these blocks, and a report is all of them in order."""

from evalcore.analysis import checks, training, wording
from evalcore.analysis.changes import flips, highlights, ranked
from evalcore.analysis.wording import VIEW_TEXT
from evalcore.core.records import TASK, VIEWS, Finding, Metric, Run, View
from evalcore.report.blocks import charts, curves, tables
from evalcore.report.blocks.examples import (
    HEATMAP_KEY,
    POINT_AT_IT,
    across_systems,
    comparison,
    heatmap,
    loss_measure,
)
from evalcore.report.blocks.kinds import Block, Cards, Facts, Figure, Folded, Heading, Section, Text
from evalcore.report.options import DEFAULT, SECTIONS, Options
from evalcore.report.sections import fairness, overall, quantisation, requirements, retrieval
from evalcore.report.sections.method import compared, glossary, method
from evalcore.report.views import judge, probes
from evalcore.report.views.habits import what_changed
from evalcore.views.loss.measure import LOSS, LOSS_WITH_PROMPT
from evalcore.views.loss.tokens import token_totals

MOST_ANSWERS = 1000
MOST_ANSWERS_IN_ALL = 3000
MOVED_SHOWN = 2
PINNED = "Chosen examples"
_MOST_GAP_NOTICES = 2
"""More notices about unscored examples would bury the other findings, so they go in small print."""


def subtitle(run: Run, system: str | None = None) -> str:
    others = [system] if system else run.systems[1:]
    named = ", ".join(others) if len(others) <= charts.MOST_SYSTEMS else f"{len(others)} systems"
    sides = f"{named} against {run.baseline}" if len(run.systems) > 1 else run.baseline
    task = sum(example.set == TASK for example in run.examples)
    probed = f" and {len(run.examples) - task:,} side-effect questions" if task < len(run.examples) else ""
    origin = "recorded" if run.recorded else "imported; computed" if run.imported else "computed"
    sizes = f"{wording.examples(task)}{probed}" if task else probed.removeprefix(" and ")
    return f"{sides}, on {sizes} · {origin} {run.created[:10]}"


def verdicts(run: Run, system: str) -> list[Block]:
    return [Cards(overall.cards(run, system))]


def overview(run: Run, system: str) -> list[Block]:
    figure = _main_chart(run, system)
    blocks = [*quantisation.side_by_side(run), *verdicts(run, system), *requirements.blocks(run, system)]
    blocks += [*_some(figure), *retrieval.blame(run, system)]
    blocks += [*findings(run, system), *what_changed(run, system)]
    blocks.append(Heading("Examples to read"))
    return blocks + [comparison(run, system, h.example, h.why) for h in highlights(run, system)]


def _main_chart(run: Run, system: str) -> Figure | None:
    primary = [metric for metric in run.metrics if metric.primary]
    return probes.main_differences(run, system) or charts.rates(run, system, primary)


def findings(run: Run, system: str | None) -> list[Block]:
    return _found(run, system) + fairness.leaks(run, system)


def _found(run: Run, system: str | None) -> list[Block]:
    shown = [f for f in run.findings if system is None or f.system in (None, run.baseline, system)]
    gaps = _sentences([f for f in shown if f.code == "unscored"])
    found = [Text(said, "notice") for said in _sentences([f for f in shown if f.code != "unscored"])]
    if len(gaps) > _MOST_GAP_NOTICES:
        found.append(Text("Some examples have no score, and are left out of the figures.", "notice"))
    found += [Text(said, "small" if len(gaps) > _MOST_GAP_NOTICES else "notice") for said in gaps]
    quiet = Text(
        "None of the checks found anything that makes this comparison unfair or surprising.", "small"
    )
    notes = [Text(note, "small") for note in run.notes]
    return [Heading("Findings"), *(found or [quiet]), *notes]


def _sentences(found: list[Finding]) -> list[str]:
    whose: dict[str, list[str]] = {}
    for finding in found:
        whose.setdefault(finding.message, []).extend(filter(None, [finding.system]))
    return [f"{', '.join(names)}: {said}" if names else said for said, names in whose.items()]


def metrics_of(run: Run, view: View) -> list[Metric]:
    return [metric for metric in run.metrics if metric.view == view]


def introduction(run: Run, view: View) -> list[Block]:
    text = VIEW_TEXT[view]
    blocks: list[Block] = [Facts([("What it measures", text.measures), ("What it misses", text.misses)])]
    if not metrics_of(run, view):
        blocks.append(Text(run.missing.get(view, "This view was not computed."), "notice"))
    elif view == "judge":
        blocks += judge.about(run)
    return blocks


def results(run: Run, system: str, view: View) -> list[Block]:
    blocks = _results(run, system, view) + curves.by_step(run, view)
    return blocks + (judge.trust(run) if view == "judge" else [])


def _results(run: Run, system: str, view: View) -> list[Block]:
    metrics = [metric for metric in metrics_of(run, view) if metric.name != LOSS_WITH_PROMPT.name]
    primary = [metric for metric in metrics if metric.primary]
    if view == "loss":
        figure = charts.before_after(run, system, primary[0]) if primary else None
    else:
        figure = charts.rates(run, system, primary)
    quiet = [metric for metric in metrics if _found_nothing(run, system, metric)]
    table = tables.results(run, system, [metric for metric in metrics if metric not in quiet])
    blocks = [Cards([wording.card(run, system, view)]), *_some(figure), table]
    if view == "judge":
        blocks = [*judge.warnings(run), *blocks, *judge.outcomes(run, system)]
    if quiet:
        names = ", ".join(metric.title.lower() for metric in quiet)
        blocks.append(Text(f"Checks that no answer failed: {names}.", "small"))
    for metric in primary:
        for name in dict.fromkeys([run.baseline, system]):
            if confused := tables.confusion(run, name, metric):
                blocks += [Heading(f"Which labels {name} confuses"), confused]
    return blocks


def _found_nothing(run: Run, system: str, metric: Metric) -> bool:
    """Whether this is a check for a fault, and neither system has it."""
    rows = [row for name in (run.baseline, system) for row in run.rows(name) if row.metric == metric.name]
    is_check = not metric.primary and (metric.kind, metric.direction) == ("pass_fail", "lower")
    return is_check and all(row.mean == 0 for row in rows)


def spot_checks(run: Run, system: str) -> list[Block]:
    checked = [(metric, checks.checked(run, metric, system)) for metric in metrics_of(run, "rules")]
    return [Text(checks.sentence(metric, ratings)) for metric, ratings in checked if ratings]


def tags(run: Run, system: str, view: View) -> list[Block]:
    table = tables.by_tag(run, system, [metric for metric in metrics_of(run, view) if metric.primary])
    caution = Text("Small groups swing by chance, so these figures describe and decide nothing.", "small")
    return [Heading("By tag"), table, caution] if table else []


def heatmaps(
    run: Run, system: str, examples: list[str], key: str = f"{HEATMAP_KEY} {POINT_AT_IT}"
) -> list[Block]:
    maps = [found for example in examples if (found := heatmap(run, system, example))]
    return [Text(key, "small"), *maps] if maps else []


def token_gains(run: Run, system: str) -> list[Block]:
    return _some(charts.token_gains(run, system, token_totals(run, system)))


def with_prompt(run: Run, system: str) -> list[Block]:
    if LOSS_WITH_PROMPT.name not in run.metric:
        return [Text("Tick “Also score the prompt” in a new evaluation, or add --score-prompt.", "notice")]
    why = (
        "The template and the question are not what the model was asked to write. Counting them mixes how "
        "well it predicts questions into a figure that is read as how well it answers."
    )
    return [
        tables.results(
            run, system, [run.metric[m.name] for m in (LOSS, LOSS_WITH_PROMPT) if m.name in run.metric]
        ),
        Text(why, "small"),
    ]


def report(run: Run, options: Options = DEFAULT, brief: bool = False) -> list[Section]:
    """The chosen sections, with the author's own after the overview. `brief` keeps verdicts and tables."""
    parts: list[tuple[str, list[Block]]] = []
    if "overview" in options.sections:
        parts.append((SECTIONS["overview"], _front(run, brief)))
    if options.commentary.strip():
        parts.append(("Commentary", [Text(options.commentary.strip())]))
    parts.append((PINNED, [across_systems(run, key) for key in dict.fromkeys(options.pinned)]))
    if "overview" in options.sections:
        parts.append(("Quantisation", quantisation.side_by_side(run)))
        parts.append((retrieval.TITLE, retrieval.blame(run)[1:] if brief else retrieval.report(run)))
        parts.append(("Leaks from the training data", fairness.leaks(run, None)))
    for view in VIEWS:
        # The method says why a view is missing.
        empty = not (metrics_of(run, view) or (view == "loss" and training.curves(run)))
        if view in options.sections and not (empty and "method" in options.sections):
            parts.append((SECTIONS[view], _tables(run, view) if brief else _whole_view(run, view)))
    if "method" in options.sections:
        parts.append((SECTIONS["method"], [*method(run), *([] if brief else glossary(run))]))
    return [Section(title, blocks) for title, blocks in parts if blocks]


def all_answers(run: Run) -> list[Section]:
    systems = run.systems[1:] or run.systems
    task = [example.id for example in run.examples if example.set == TASK]
    most = min(MOST_ANSWERS, MOST_ANSWERS_IN_ALL // len(systems))
    rest = f"The first {most:,} of {len(task):,} examples are shown; the XLSX and CSV reports have them all."
    notice: list[Block] = [Text(rest, "notice")] if len(task) > most else []
    return [
        Section(f"All answers: {system}", notice + _by_outcome(run, system, task[:most]))
        for system in (systems if task else [])
    ]


def _by_outcome(run: Run, system: str, examples: list[str]) -> list[Block]:
    primary = [metric for metric in run.metrics if metric.primary]
    failing, passing = (set(flips(run, system, primary, now_passing)) for now_passing in (False, True))
    groups: dict[str, list[Block]] = {"Newly failing": [], "Newly passing only": [], "The others": []}
    for key in examples:
        name = "Newly failing" if key in failing else "Newly passing only" if key in passing else "The others"
        groups[name].append(comparison(run, system, key, reasons=True))
    if len(groups["The others"]) == len(examples):
        return groups["The others"]
    return [Folded(f"{name} ({len(found):,})", found) for name, found in groups.items() if found]


def _front(run: Run, brief: bool) -> list[Block]:
    """What stands alone on the first page."""
    system = run.systems[-1]
    glance = Cards(overall.printed_cards(run, system)) if len(run.systems) <= 2 else overall.verdicts(run)
    blocks = [*compared(run), glance, *requirements.blocks(run)]
    if not brief:
        blocks += _some(overall.differences(run) if _crowded(run) else _main_chart(run, system))
    return blocks + _found(run, None)


def _crowded(run: Run) -> bool:
    return len(run.systems) > charts.MOST_SYSTEMS + 1


def _tables(run: Run, view: View) -> list[Block]:
    primary = [metric for metric in metrics_of(run, view) if metric.primary]
    if not primary:
        return []
    doubts = [Text(f"{metric.title}: {metric.doubt}", "notice") for metric in primary if metric.doubt]
    two = len(run.systems) <= 2
    figures = [tables.results(run, run.systems[-1], primary)] if two else overall.results(run, view)
    return [*introduction(run, view), *doubts, *figures]


def _whole_view(run: Run, view: View) -> list[Block]:
    blocks = introduction(run, view)
    blocks += overall.results(run, view) if _crowded(run) else []
    blocks += curves.by_step(run, view) + (curves.training_curves(run) if view == "loss" else [])
    systems = (run.systems[1:] or run.systems) if metrics_of(run, view) else []
    for system in systems:
        title = f"{system} against {run.baseline}"
        # A chart that holds every system is drawn once.
        own = [b for b in _view(run, system, view) if not (isinstance(b, Figure) and b in blocks)]
        if _crowded(run) and system != systems[-1]:
            # A chart for each of them would take longer than the rest of the report.
            plain: list[Block] = [block for block in own if not isinstance(block, Figure)]
            blocks.append(Folded(f"Another system in full: {title}", plain))
        else:
            blocks += [Heading(title, major=True), *own] if len(systems) > 1 else own
    trust = judge.trust(run) if view == "judge" else probes.trust(run) if view == "probes" else []
    whole: list[Block] = [Heading("Can the judge be trusted?", major=True)]
    return blocks + (whole if trust and len(systems) > 1 else []) + trust


def _view(run: Run, system: str, view: View) -> list[Block]:
    if view == "probes":
        return probes.report(run, system)
    blocks = _results(run, system, view)
    if view == "rules":
        blocks += spot_checks(run, system) + what_changed(run, system) + tags(run, system, view)
    if system == run.baseline:
        return blocks
    if view == "loss":
        order = ranked(run, loss_measure(run), system)
        if maps := heatmaps(run, system, list(dict.fromkeys(order[:2] + order[-1:])), HEATMAP_KEY):
            blocks += [Heading("Token by token: the largest gains, and the smallest"), *maps]
        return blocks + token_gains(run, system)
    examples = _moved(run, system, view, 1) + _moved(run, system, view, -1)
    return [*blocks, Heading("Examples that changed"), *examples] if examples else blocks


def _moved(run: Run, system: str, view: View, sign: int) -> list[Block]:
    """A different large gain (1) or loss (-1) for each of the first measures that have one."""
    found: dict[str, Metric] = {}
    for metric in metrics_of(run, view):
        if metric.primary and metric.direction != "neither" and len(found) < MOVED_SHOWN:
            found |= dict.fromkeys(
                [e for e in ranked(run, metric, system, sign) if e not in found][:1], metric
            )
    why = "Gained" if sign > 0 else "Lost"
    return [comparison(run, system, key, f"{why}: {metric.title}", metric) for key, metric in found.items()]


def _some(block: Block | None) -> list[Block]:
    return [block] if block else []
