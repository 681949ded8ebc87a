"""Which labels the baseline and a system confuse, side by side."""

from collections import Counter
from typing import Any

import altair as alt

from evalcore.core.records import Metric, Run
from evalcore.core.text.messages import tr
from evalcore.report.blocks.charts import GREY, _figure, colour, distinct_labels
from evalcore.report.blocks.kinds import Block, Cell, Figure, Heading, Table

MOST_NAMED = 25
"""More labels than this leave no room for their names on the axes."""
MISTAKES_SHOWN = 10
_FEW = 6
_LEVEL = 16
"""The characters that fit unslanted under one matrix, even if they are Korean."""

Matrix = Counter[tuple[str, str | None]]
"""By (right label, label given). None is an answer with no clear label."""


def matrices(run: Run, system: str, metric: Metric) -> dict[str, Matrix]:
    """The baseline's and the system's, on the examples that both have. Empty for a metric of no labels."""
    scores = {
        name: {key: score for key, score in run.column(metric.name, name).items() if score.value is not None}
        for name in (run.baseline, system)
    }
    read = {
        (name, key): (str(evidence["expected"]), evidence["given"] and str(evidence["given"]))
        for name, own in scores.items()
        for key, score in own.items()
        if {"expected", "given"} <= (evidence := score.evidence or {}).keys()
    }
    expected = {key: right for (_, key), (right, _) in read.items()}
    spelling = {label.casefold(): label for pair in read.values() for label in pair if label}
    found = {name: Matrix() for name in scores}
    for key in scores[run.baseline].keys() & scores[system].keys() if read else ():
        reference = next(filter(None, map(str.strip, run.example[key].references)), "")
        # A student's copy hides some references, and an empty answer is failed before the rule sees it.
        if right := expected.get(key) or spelling.setdefault(reference.casefold(), reference):
            for name, matrix in found.items():
                matrix[read.get((name, key), (right, None))] += 1
    return found if found[system] else {}


def confusion(run: Run, system: str, metric: Metric) -> list[Block]:
    if not (found := matrices(run, system, metric)):
        return []
    labels = {label for matrix in found.values() for pair in matrix for label in pair if label}
    in_order = sorted(labels, key=lambda label: (len(label) if label.isdecimal() else 0, label.casefold()))
    return [_side_by_side(run, found, in_order), *(_mistakes(found) if len(labels) > _FEW else [])]


def _side_by_side(run: Run, found: dict[str, Matrix], labels: list[str]) -> Figure:
    """One grid holds both, so that they share the page's width. A column's first character is its side."""
    unread = any(given is None for matrix in found.values() for _, given in matrix)
    names = distinct_labels({label: label for label in labels} | {"": tr("No clear label")}, 24)
    said = [names[label] for label in labels + [""] * unread]
    columns = [f"{side}{name}" for side in range(len(found)) for name in (*said, "")][:-1]
    cells: list[dict[str, Any]] = []
    for side, (system, matrix) in enumerate(found.items()):
        totals = Counter(right for right, _ in matrix.elements())
        cells += [
            {"column": f"{side}{names[given or '']}", "row": names[right], "count": count, "system": system}
            | {"right": right, "given": given or names[""], "shade": 0.15 + 0.65 * count / totals[right]}
            for (right, given), count in sorted(matrix.items(), key=str)
        ]
    named = len(labels) <= MOST_NAMED
    style: dict[str, Any] = {"labels": named, "ticks": False, "domain": False, "labelPadding": 6}
    style["labelFontSize"] = 14 if len(labels) <= 12 else 12
    longest = max(map(len, said)) if named else 0
    angle = 0 if longest * len(said) <= _LEVEL else -45 if len(labels) <= 12 else -90
    across = alt.Axis(labelExpr="slice(datum.label, 1)", labelAngle=angle, **style)
    x = alt.X("column:N", title=tr("Label given"), scale=alt.Scale(domain=columns), axis=across)
    rows = alt.Scale(domain=said[: len(labels)])
    y = alt.Y("row:N", title=tr("Reference label"), scale=rows, axis=alt.Axis(**style))
    colours = alt.Scale(domain=list(found), range=[colour(run, system) for system in found])
    fill = alt.Color("system:N", scale=colours, legend=None)
    grid = alt.Chart(alt.Data(values=[])).encode(x=x, y=y)
    tooltip = [
        alt.Tooltip("system:N", title=tr("System")),
        alt.Tooltip("right:N", title=tr("Reference label")),
        alt.Tooltip("given:N", title=tr("Label given")),
        alt.Tooltip("count:Q", title=tr("Examples")),
    ]
    room = f"bandwidth('x') >= {7 * len(str(max(cell['count'] for cell in cells)))}"
    sides = [
        {"column": f"{side}{said[0]}", "last": f"{side}{said[-1]}", "system": system}
        for side, system in enumerate(found)
    ]
    frame = alt.Chart(alt.Data(values=sides))
    first, last = "scale('x', datum.column)", "scale('x', datum.last) + bandwidth('x')"
    start, end, width = map(alt.ExprRef, (first, last, f"{last} - {first}"))
    layers = [
        # On white in both themes, so that the counts can be black.
        frame.mark_rect(x=start, x2=end, fill="white", stroke=GREY, strokeWidth=0.7),
        frame.mark_text(x=start, y=-12, align="left", limit=width, fontSize=15, fontWeight=600).encode(
            text="system:N", color=fill
        ),
        grid.mark_rect().encode(color=fill, opacity=alt.Opacity("shade:Q", scale=None), tooltip=tooltip),
    ]
    if named:
        size, shown = style["labelFontSize"], alt.ExprRef(f"{room} ? 1 : 0")
        layers.append(grid.mark_text(color="#111", fontSize=size, opacity=shown).encode(text="count:Q"))
    caption = tr(
        "A row is a reference label and a column the label that was given, so the diagonal holds the right "
        "answers. A darker cell has more of its row's examples."
    )
    if not named:
        caption += " " + tr("The {count} labels are in sorted order on both axes.", count=len(labels))
        caption += " " + tr("The last column holds the answers with no clear label.") if unread else ""
    height = 110 + 7 * (longest if angle else 2) + min(max(20 * len(labels), 130), 500 if named else 400)
    title = tr("Which labels are confused")
    figure = _figure(title, caption, alt.layer(*layers), height)
    # Added last, because Altair would check every cell against its schema.
    for layer in figure.spec["layer"][2:]:
        layer["data"] = {"values": cells}
    return figure


def _mistakes(found: dict[str, Matrix]) -> list[Block]:
    """The last system's commonest, and then the baseline's."""
    wrong = {pair for matrix in found.values() for pair in matrix if pair[0] != pair[1]}
    ranked = sorted(
        wrong, key=lambda pair: ([-matrix[pair] for matrix in reversed(found.values())], str(pair))
    )
    rows = [
        [Cell(right), Cell(given or tr("No clear label"))]
        + [Cell(f"{matrix[right, given]:,}") for matrix in found.values()]
        for right, given in ranked[:MISTAKES_SHOWN]
    ]
    table = Table([tr("Reference label"), tr("Label given"), *found], rows, prose=True)
    return [Heading(tr("The commonest mistakes of {system}", system=list(found)[-1])), table] if rows else []
