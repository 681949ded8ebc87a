"""What the overview and each view show. The pages draw these blocks, and a report is all of them in order."""

from evalcore.analysis import checks, wording
from evalcore.analysis.changes import highlights, ranked
from evalcore.analysis.wording import VIEW_TEXT
from evalcore.loss.measure import LOSS, LOSS_WITH_PROMPT
from evalcore.loss.tokens import token_totals
from evalcore.records import TASK, VIEWS, Metric, Run, View
from evalcore.report import charts, curves, fairness, judge, probes, tables
from evalcore.report.blocks import Block, Cards, Facts, Heading, Section, Text
from evalcore.report.examples import HEATMAP_KEY, comparison, heatmap, loss_measure
from evalcore.report.habits import what_changed
from evalcore.report.method import method

MOST_ANSWERS = 1000


def subtitle(run: Run, system: str | None = None) -> str:
    others = [system] if system else run.systems[1:]
    compared = f"{', '.join(others)} against {run.baseline}" if len(run.systems) > 1 else run.baseline
    task = sum(example.set == TASK for example in run.examples)
    probed = f" and {len(run.examples) - task:,} side-effect questions" if task < len(run.examples) else ""
    origin = "recorded" if run.recorded else "imported; computed" if run.imported else "computed"
    sizes = f"{wording.examples(task)}{probed}" if task else probed.removeprefix(" and ")
    return f"{compared}, on {sizes} · {origin} {run.created[:10]}"


def verdicts(run: Run, system: str) -> list[Block]:
    return [
        Cards([probes.card(run, system) if v == "probes" else wording.card(run, system, v) for v in VIEWS])
    ]


def overview(run: Run, system: str) -> list[Block]:
    figure = probes.main_differences(run, system) or charts.rates(
        run, system, [m for m in run.metrics if m.primary]
    )
    blocks = [*verdicts(run, system), *_some(figure), *findings(run, system), *what_changed(run, system)]
    blocks.append(Heading("Examples to read"))
    return blocks + [comparison(run, system, h.example, h.why) for h in highlights(run, system)]


def findings(run: Run, system: str | None) -> list[Block]:
    found = [
        Text(f"{finding.system}: {finding.message}" if finding.system else finding.message, "notice")
        for finding in run.findings
        if system is None or finding.system in (None, run.baseline, system)
    ]
    quiet = Text(
        "None of the checks found anything that makes this comparison unfair or surprising.", "small"
    )
    notes = [Text(note, "small") for note in run.notes]
    return [Heading("Findings"), *(found or [quiet]), *notes, *fairness.leaks(run, system)]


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


def heatmaps(run: Run, system: str, examples: list[str]) -> list[Block]:
    maps = [found for example in examples if (found := heatmap(run, system, example))]
    return [Text(HEATMAP_KEY, "small"), *maps] if maps else []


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


def report(run: Run) -> list[Section]:
    systems = run.systems[1:] or run.systems
    several = len(systems) > 1
    front: list[Block] = []
    for system in systems:
        front += [*([Heading(f"{system} against {run.baseline}")] if several else []), *verdicts(run, system)]
    for system in systems[: None if len(systems) > charts.MOST_SYSTEMS else 1]:
        front += _some(probes.main_differences(run, system))
    sections = [Section("Overview", front + findings(run, None))]
    for view in VIEWS:
        blocks = introduction(run, view) + curves.by_step(run, view)
        blocks += curves.training_curves(run) if view == "loss" else []
        for system in systems if metrics_of(run, view) else []:
            blocks += [
                *([Heading(f"{system} against {run.baseline}")] if several else []),
                *_view(run, system, view),
            ]
        blocks += judge.trust(run) if view == "judge" else probes.trust(run) if view == "probes" else []
        sections.append(Section(VIEW_TEXT[view].title, blocks))
    return [*sections, Section("Method", method(run))]


def all_answers(run: Run) -> list[Section]:
    task = [example.id for example in run.examples if example.set == TASK]
    rest = f"The first {MOST_ANSWERS:,} of {len(task):,} examples are shown; the JSON export has them all."
    return [
        Section(
            f"All answers: {system}",
            [
                *([Text(rest, "notice")] if len(task) > MOST_ANSWERS else []),
                *(comparison(run, system, example, reasons=True) for example in task[:MOST_ANSWERS]),
            ],
        )
        for system in run.systems[1:] or run.systems
    ]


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
        return (
            blocks
            + heatmaps(run, system, list(dict.fromkeys(order[:2] + order[-1:])))
            + token_gains(run, system)
        )
    for metric in metrics_of(run, view):
        if metric.primary and metric.direction != "neither":
            for sign, why in ((1, "Gained"), (-1, "Lost")):
                for example in ranked(run, metric, system, sign)[:1]:
                    blocks.append(comparison(run, system, example, f"{why}: {metric.title}", metric))
    return blocks


def _some(block: Block | None) -> list[Block]:
    return [block] if block else []
