"""Held-out examples that were also trained on: the matching pairs, and every result without them."""

from evalcore.analysis import wording
from evalcore.core.records import Metric, Run, Summary
from evalcore.report.blocks.kinds import Block, Cell, Folded, Heading, Table, Text

PAIRS_SHOWN = 5
MOST_PAIRS = 500
_LONGEST = 400


def leaks(run: Run, system: str | None) -> list[Block]:
    """For one system, or for all that are set against the baseline. Nothing where nothing leaked."""
    if not any(finding.code == "leak" for finding in run.findings):
        return []
    blocks: list[Block] = []
    for name in [system] if system else run.systems[1:] or run.systems:
        blocks += [Heading(f"{name} without the leaked examples"), *_without(run, name)]
    columns = ["Example", "Held-out question", "Training row", "Training question", "Alike"]
    rows = _pairs(run)
    blocks += [Heading("The leaked examples"), Table(columns, rows[:PAIRS_SHOWN], prose=True)]
    if rest := rows[PAIRS_SHOWN:MOST_PAIRS]:
        blocks.append(Folded(f"{len(rest):,} more pairs", [Table(columns, rest, prose=True)]))
    if len(rows) > MOST_PAIRS:
        blocks.append(Text(f"The JSON export has all {len(rows):,} pairs.", "small"))
    return blocks


def _without(run: Run, system: str) -> list[Block]:
    clean = [r for part in run.slices if part.kind == "leaks" for r in part.summary if r.system == system]
    if not clean:
        return [Text("Every scored example leaked, so no result is left. Hold out new ones.", "notice")]
    every = {row.metric: row for row in run.rows(system)}
    rows = [(run.metric[row.metric], every[row.metric], row) for row in clean]
    said = [Text(sentence) for row in rows if row[0].primary and (sentence := _flattery(*row))]
    main, others = (
        [[Cell(wording.title(m)), _cell(m, a), _cell(m, b)] for m, a, b in rows if m.primary is primary]
        for primary in (True, False)
    )
    columns = ["Measure", "All examples", "Without the leaked ones"]
    blocks: list[Block] = [*said, *([Table(columns, main)] if main else [])]
    return blocks + ([Folded("Other measures without them", [Table(columns, others)])] if others else [])


def _flattery(metric: Metric, whole: Summary, clean: Summary) -> str:
    if whole.delta is not None and clean.delta is not None:
        gap, what = whole.delta - clean.delta, "the change"
        first, second = (wording.difference(metric, row.delta) for row in (whole, clean))
    elif whole.mean is not None and clean.mean is not None:
        gap, what = whole.mean - clean.mean, "the result"
        first, second = (wording.figure(metric, row.mean) for row in (whole, clean))
    else:
        return ""
    name = wording.title(metric)
    if first == second:
        return f"{name}: {what} is {first} with or without the leaked examples."
    sentence = f"{name}: {what} is {first} with the leaked examples and {second} without."
    if metric.direction != "neither":
        size = wording.difference(metric, abs(gap)).lstrip("+")
        flattered = (gap > 0) == (metric.direction == "higher")
        sentence += f" They make it look {size} better." if flattered else " They do not flatter it."
    if whole.verdict in ("better", "higher", "lower") and (clean.p is None or clean.p >= 0.05):
        sentence += " What is left could be chance."
    return sentence


def _cell(metric: Metric, row: Summary) -> Cell:
    line = wording.line(metric, row)
    return Cell(line.figures, line.detail)


def _pairs(run: Run) -> list[list[Cell]]:
    found = [(f.evidence or {}).get("pairs", []) for f in run.findings if f.code == "leak"]
    try:
        return [
            [
                Cell(pair["example"]),
                Cell(_cut(run.example[pair["example"]].prompt)),
                Cell(str(pair["training_id"])),
                Cell(_cut(pair["training_prompt"])),
                Cell("same" if pair["similarity"] == 1 else f"{pair['similarity']:.0%}"),
            ]
            for pairs in found
            for pair in pairs
        ]
    except (LookupError, TypeError, ValueError):
        # An imported run's evidence may have any shape.
        return []


def _cut(text: str) -> str:
    """A template comes first, so the end of a long prompt is kept too."""
    return text if len(text) <= _LONGEST else f"{text[: _LONGEST // 2]} … {text[-_LONGEST // 2 :]}"
