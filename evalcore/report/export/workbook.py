"""A run's figures and answers as rows, for XLSX and CSV. Numbers are not rounded."""

from collections.abc import Iterator
from dataclasses import asdict, fields
from typing import Any

from evalcore.analysis import wording
from evalcore.core.records import Run, Summary
from evalcore.core.text.csv_text import Value, csv_bytes
from evalcore.core.text.messages import say, tr
from evalcore.report.blocks import traces
from evalcore.report.blocks.advice import for_readers, without_flags
from evalcore.report.blocks.kinds import Facts
from evalcore.report.export.spreadsheets import xlsx_bytes
from evalcore.report.export.worded import worded
from evalcore.report.options import Options
from evalcore.report.sections.method import method, settings_of
from evalcore.report.sections.overview import subtitle

Row = dict[str, Value]

_SUMMARY = ["view", "metric", "measure", "primary", "direction", "system", "verdict"]
_SUMMARY += [field.name for field in fields(Summary) if field.name not in _SUMMARY]
_KEY = say(
    "n and mean cover a system's scored examples, and mean_low to mean_high is the 95% interval. The columns "
    "from n_paired on compare it with the baseline: delta is after minus before, low to high is its 95% "
    "interval, and p_adjusted decides the verdict. Rates run from 0 to 1. An empty score is not a zero: its "
    "reason says why there is none. Where a metric has weights, its mean is weighted."
)


def xlsx(run: Run, options: Options) -> bytes:
    groups = [{"group": part.name, **row} for part in run.slices for row in _summary(run, part.summary)]
    findings: list[Row] = [
        {"code": f.code, "system": f.system, "message": f.message, "examples": ", ".join(f.examples)}
        for f in run.findings
    ]
    sheets = {
        tr("Summary"): _summary(run, run.summary),
        tr("Requirements"): list(map(asdict, run.requirements)),
        tr("Answers"): list(_answers(run)) if options.shows("answers") else [],
        tr("By group"): groups,
        tr("Findings"): findings,
        tr("About"): _about(run, options),
    }
    return xlsx_bytes({name: _table(rows) for name, rows in sheets.items() if rows})


def csv(run: Run, options: Options) -> bytes:
    """Each kind of row has its own columns, so no column mixes means with single scores."""
    if set(options.sections or ()) == {"answers"}:
        return csv_bytes(*_table(list(_answers(run))))
    rows: list[Row] = [{"row": "summary", **row} for row in _summary(run, run.summary)]
    rows += [{"row": "requirement", **asdict(outcome)} for outcome in run.requirements]
    if options.shows("answers"):
        rows += [{"row": "answer", **row} for row in _answers(run)]
    return csv_bytes(*_table(rows))


def _table(rows: list[Row]) -> tuple[list[str], Iterator[list[Value]]]:
    columns = list(dict.fromkeys(name for row in rows for name in row))
    return columns, ([worded(row.get(name)) for name in columns] for row in rows)


def _summary(run: Run, summary: list[Summary]) -> list[Row]:
    rows = []
    for row in summary:
        metric = run.metric[row.metric]
        own = {"measure": wording.title(metric), "primary": metric.primary, "direction": metric.direction}
        values: dict[str, Any] = asdict(row) | own
        rows.append({name: values[name] for name in _SUMMARY})
    return rows


def _answers(run: Run) -> Iterator[Row]:
    """A row for each example and system that has an answer or a score."""
    weighted = {score.metric for score in run.scores if score.weight != 1}
    explained = {score.metric for score in run.scores if score.reason}
    for example in run.examples:
        for system in run.systems:
            answer = run.answer.get((example.id, system))
            scores = {m.name: run.column(m.name, system).get(example.id) for m in run.metrics}
            if not (answer or any(scores.values())):
                continue
            row: Row = {
                "example": example.id,
                "set": example.set,
                "system": system,
                "prompt": example.prompt,
                "reference": "\n".join(example.references),
                "answer": answer.text if answer else None,
                "error": answer.error if answer else None,
                "tags": ", ".join(example.tags),
            }
            if rejected := example.extra.get("rejected"):
                row["rejected"] = str(rejected)
            if trace := traces.walk(run, answer):
                row["trace"] = traces.as_text(trace)
            row |= {f"score: {name}": s.value if s else None for name, s in scores.items()}
            row |= {
                f"weight: {name}": s.weight if s else None for name, s in scores.items() if name in weighted
            }
            row |= {
                f"reason: {name}": s.reason if s else None for name, s in scores.items() if name in explained
            }
            yield row


def _about(run: Run, options: Options) -> list[Row]:
    facts = [
        (tr("Title"), options.title_of(run)),
        (tr("Author"), options.author),
        (tr("Compared"), subtitle(run)),
        (tr("Commentary"), options.commentary),
        (tr("Pinned examples"), ", ".join(options.pinned)),
        (tr("Columns"), _KEY),
        *((tr("Note"), without_flags(note)) for note in dict.fromkeys(run.notes)),
        *(fact for block in for_readers(method(run)) if isinstance(block, Facts) for fact in block.items),
        (tr("spec.yaml, for: evalcore run spec.yaml"), settings_of(run)),
    ]
    return [{tr("about"): label, tr("this report"): text} for label, text in facts if text]
