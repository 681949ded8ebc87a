"""Wrong answers laid to retrieval or to the model."""

from dataclasses import replace

from evalcore.analysis import wording
from evalcore.core.errors import InputError
from evalcore.core.records import Metric, Run
from evalcore.core.text.messages import say, tr
from evalcore.report.blocks.examples import comparison
from evalcore.report.blocks.kinds import Block, Cell, Heading, Table, Text
from evalcore.report.views.judge_card import criteria
from evalcore.views.rules.catalogue import names_a_file, parse_rule
from evalcore.views.rules.retrieval import RETRIEVED

TITLE = say("Retrieval or the model?")
_CAUSES: dict[float | None, str] = {
    0.0: say("Laid to retrieval"),
    1.0: say("Laid to the model"),
    None: say("Cannot tell"),
}
_KEY = say(
    "A wrong answer is laid to retrieval if the passages lacked the answer, and to the model if they held "
    "it. That is decided by matching words, so read a few traces."
)


def blame(run: Run, system: str | None = None) -> list[Block]:
    """A row for each system that had passages and each measure of rightness."""
    if RETRIEVED.name not in run.metric:
        return []
    table = Table([tr("System"), tr("Passages held the answer"), tr("Wrong answers"), *_CAUSES.values()], [])
    for name in _systems(run, system):
        known = [s.value for s in run.column(RETRIEVED.name, name).values() if s.value is not None]
        held = Cell(tr("{part:,} of {whole:,}", part=round(sum(known)), whole=len(known)))
        for metric in _measures(run):
            causes = _wrong(run, name, metric)
            scored = sum(score.value is not None for score in run.column(metric.name, name).values())
            wrong = Cell(
                tr("{part:,} of {whole:,}", part=len(causes), whole=scored),
                tr("by {measure}", measure=str(wording.title(metric)).lower()),
            )
            counts = [Cell(f"{list(causes.values()).count(cause):,}") for cause in _CAUSES]
            table.rows.append([Cell(name), held, wrong, *counts])
        if not _measures(run):
            table.rows.append([Cell(name), held, Cell("–", tr("nothing checked them")), *[Cell("–")] * 3])
    return [Heading(TITLE), table, Text(_KEY, "small")] if table.rows else []


def report(run: Run) -> list[Block]:
    """The table, and the last system's first wrong answer of each kind with its trace."""
    if not (blocks := blame(run)[1:]):
        return []
    system = _systems(run, None)[-1]
    for metric in _measures(run)[-1:]:
        causes = _wrong(run, system, metric)
        for cause in (0.0, 1.0):
            for key in [key for key in causes if causes[key] == cause][:1]:
                shown = comparison(run, system, key, _CAUSES[cause], metric, alone=True)
                blocks.append(replace(shown, traced=True))
    return blocks


def _systems(run: Run, system: str | None) -> list[str]:
    had = {answer.system for answer in run.answers if answer.passages is not None}
    wanted = run.systems if system is None else (run.baseline, system)
    return [name for name in run.systems if name in had and name in wanted]


def _wrong(run: Run, system: str, metric: Metric) -> dict[str, float | None]:
    """Whether the passages held the answer, for each example that fails."""
    held, scores = run.column(RETRIEVED.name, system), run.column(metric.name, system)
    return {
        key: held[key].value for key, s in scores.items() if metric.passed(s.value) is False and key in held
    }


def _measures(run: Run) -> list[Metric]:
    """Those that pass or fail an answer on its reference. Tone and length say nothing about retrieval."""
    blind = {each.get("name") for each in criteria(run) if "reference" not in str(each.get("sees"))}
    return [
        metric
        for metric in run.metrics
        if metric.primary and metric.kind != "preference" and metric.passed(0) is not None
        if (metric.view == "judge" and metric.name not in blind)
        or (metric.view == "rules" and _reads(metric))
    ]


def _reads(metric: Metric) -> bool:
    # A rule that names a file would open it, and an imported run may name any.
    if "json_schema" in metric.name:
        return False
    if names_a_file(metric.name):
        return True
    try:
        return parse_rule(metric.name).needs_reference
    except InputError:
        # The user's own function, which is shown under its name.
        return True
