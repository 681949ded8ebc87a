"""Blocks as Markdown: a section to paste into a model card. It has no charts, so it needs no other file."""

import re

from evalcore.analysis.wording import VERDICT_LABEL, Card
from evalcore.core.records import Run
from evalcore.core.text.messages import tr
from evalcore.report.blocks import traces
from evalcore.report.blocks.examples import WITHHELD
from evalcore.report.blocks.kinds import (
    Block,
    Cards,
    Cell,
    Comparison,
    Facts,
    Heading,
    Table,
    Text,
    printable,
)
from evalcore.report.export.worded import worded
from evalcore.report.options import Options
from evalcore.report.sections.document import report
from evalcore.report.sections.overview import subtitle
from evalcore.views.registry import view_named

_ENTITIES = {"<": "&lt;", ">": "&gt;", "&": "&amp;"}
# Beyond CommonMark, hubs act on $maths$, ~strikes~, :emoji:, @names and bare addresses.
_ACTIVE = re.compile(
    r"[\\`*\[\]|~$#@{}]|(?<![^\W_])_|_(?![^\W_])|:(?=//|[\w+-]+:)|(?<=www)\.|^[-=]|^\+(?= |$)"
)


def document(run: Run, options: Options) -> bytes:
    byline = " · ".join(filter(None, [options.author.strip(), subtitle(run)]))
    parts = [f"## {_line(options.title_of(run))}", _line(byline)]
    for section in worded(report(run, options, brief=True)):
        parts += [f"### {_line(section.title)}", *map(_block, section.blocks)]
    return printable("\n\n".join(filter(None, parts)) + "\n").encode()


def _block(block: Block) -> str:
    match block:
        case Heading(text):
            return f"#### {_line(text)}"
        case Text(text, "code"):
            return _fenced(text)
        case Text(text, "notice" | "error"):
            return f"> {_line(text)}"
        case Text(text):
            paragraphs = re.split(r"\n\s*\n", text.strip())
            return "\n\n".join("  \n".join(map(_line, part.splitlines())) for part in paragraphs)
        case Facts(items):
            return "\n".join(f"- {_bold(label)}: {_line(text)}" for label, text in items)
        case Cards(cards):
            return _table(
                Table([tr("View"), tr("Verdict"), tr("Figures")], worded(list(map(_card, cards))), prose=True)
            )
        case Table():
            return _table(block)
        case Comparison():
            return _comparison(block)
    return ""


def _card(card: Card) -> list[Cell]:
    verdict = Cell(VERDICT_LABEL[card.verdict] if card.verdict else "–", card.sentence, card.verdict)
    figures = "\n".join(f"{line.title}: {line.figures} ({line.detail})" for line in card.lines)
    return [Cell(view_named(card.view).title), verdict, Cell(figures)]


def _table(table: Table) -> str:
    def cell(one: Cell) -> str:
        lines = [(_bold if one.verdict else _line)(line) for line in one.text.splitlines()]
        return "<br>".join([*lines, *map(_line, one.under.splitlines())])

    rule = [":--", *[":--" if table.prose else "--:"] * (len(table.columns) - 1)]
    rows = [list(map(_line, table.columns)), rule, *(list(map(cell, row)) for row in table.rows)]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _comparison(block: Comparison) -> str:
    asked = [*(f"{turn.role}: {turn.content}" for turn in block.history), block.prompt, *block.choices]
    parts = ["#### " + tr("Example {example}", example=_line(block.example)), _fenced("\n".join(asked))]
    for place, reference in enumerate(block.references):
        parts += [tr("Chosen:") if block.rejected and not place else tr("Reference:"), _fenced(reference)]
    if block.rejected:
        parts += [tr("Rejected:"), _fenced(block.rejected)]
    if block.harmful:
        return "\n\n".join([*parts, str(WITHHELD)])
    for side in block.sides:
        marks = "; ".join(f"{mark.title} {mark.value}" for mark in side.marks)
        parts.append(f"{_bold(side.system)}: {_line(f'{side.note} {marks}')}".rstrip())
        if side.parts:
            parts.append(_fenced("".join(text for text, _ in side.parts)))
        if side.trace:
            parts.append(_fenced(traces.as_text(side.trace)))
    return "\n\n".join(parts)


def _line(text: str) -> str:
    escaped = _ACTIVE.sub(r"\\\g<0>", " ".join(text.split()))
    escaped = re.sub(r"^(\d+)([.)])(?= |$)", r"\1\\\2", escaped)
    return re.sub("[<>&]", lambda match: _ENTITIES[match[0]], escaped)


def _bold(text: str) -> str:
    return f"**{_line(text)}**" if text.strip() else ""


def _fenced(text: str) -> str:
    fence = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`+", text))])
    return f"{fence}text\n{text.rstrip()}\n{fence}"
