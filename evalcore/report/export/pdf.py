"""Blocks as a PDF. Typst gets one fixed template, and everything else as JSON, so no text becomes markup."""

import json
from collections.abc import Callable
from dataclasses import asdict, replace
from importlib.resources import files
from typing import Any

from evalcore.analysis.wording import VERDICT_LABEL, Card
from evalcore.core.records import Run
from evalcore.core.text.catalogues import reader_language
from evalcore.core.text.messages import say, tr
from evalcore.report.blocks.examples import WITHHELD
from evalcore.report.blocks.kinds import (
    Block,
    Cards,
    Comparison,
    Figure,
    Folded,
    Heatmap,
    Section,
    Side,
    Text,
    printable,
)
from evalcore.report.export import fonts, images
from evalcore.report.export.worded import worded
from evalcore.report.options import Options
from evalcore.report.sections.document import report
from evalcore.report.sections.method import settings_of
from evalcore.report.sections.overview import subtitle
from evalcore.views.registry import view_named

LONGEST_TEXT = 900
LONGEST_PINNED = 4000
MOST_TOKENS = 250
_MOST_TURNS = 4
_CUT = " … " + say("[cut short here]")
_ON_PAPER = 0.8
"""Charts are as tall as a projector needs, and paper needs less."""


def document(run: Run, options: Options, warn: Callable[[str], object]) -> bytes:
    import typst

    sections = worded(report(run, options))
    front = _blocks(sections.pop(0)) if sections and sections[0].name == "overview" else []
    document = {
        "title": options.title_of(run),
        "author": " ".join(options.author.split()),
        "subtitle": subtitle(run),
        "front": front,
        "sections": [{"title": section.title, "blocks": _blocks(section)} for section in sections],
        "spec": settings_of(run) if options.shows("method") else "",
        "language": reader_language(),
        "words": {
            "reference": tr("reference"),
            "chosen": tr("chosen"),
            "rejected": tr("rejected"),
            "page": tr("{page} of {pages}", page="{page}", pages="{pages}"),
        },
        "fonts": {"latin": fonts.LATIN, "hindi": fonts.DEVANAGARI, **fonts.EAST_ASIAN},
    }
    data = json.dumps(printable(worded(document)), ensure_ascii=False)
    for warning in fonts.warnings(data):
        warn(warning)
    template = files(__package__).joinpath("templates/report.typ").read_bytes()
    return typst.compile(template, font_paths=fonts.installed(), sys_inputs={"report": data})


def _blocks(section: Section) -> list[dict[str, Any]]:
    """Paper cannot fold, so folded detail is only named."""
    shown = [block for block in images.drawable(section.blocks) if not isinstance(block, Folded)]
    if folded := [block.topic or block.title for block in section.blocks if isinstance(block, Folded)]:
        shown.append(
            Text(tr("The HTML report has more: {topics}.", topics="; ".join(dict.fromkeys(folded))), "small")
        )
    longest = LONGEST_PINNED if section.name == "pinned" else LONGEST_TEXT
    return [{"kind": type(block).__name__, **_fields(block, longest)} for block in shown]


def _fields(block: Block, longest: int) -> dict[str, Any]:
    match block:
        case Figure(title, caption, spec):
            if "height" in spec:
                height = max(spec["height"] * _ON_PAPER, min(spec["height"], 200))
                block = replace(block, spec=spec | {"height": height})
            return {"title": title, "caption": caption, "svg": images.svg(block, outlined=True)}
        case Cards(cards):
            return {"cards": list(map(_card, cards))}
        case Comparison():
            earlier = len(block.history) - _MOST_TURNS
            turns = [("…", tr("{count} earlier turns are left out", count=earlier))] if earlier > 0 else []
            turns += [(turn.role, turn.content) for turn in block.history[-_MOST_TURNS:]]
            turns += [(tr("context"), "\n".join(block.context))] if block.context else []
            return {
                "caption": f"{block.why} · " + tr("example {example}", example=block.example)
                if block.why
                else tr("Example {example}", example=block.example),
                "before": [(role, _cut(text, longest // 3)) for role, text in turns],
                "prompt": _cut(block.prompt, longest),
                "choices": [_cut(choice, longest // 3) for choice in block.choices],
                "references": [_cut(reference, longest) for reference in block.references[:3]],
                "rejected": _cut(block.rejected, longest),
                "sides": [] if block.harmful else [_side(side, longest) for side in block.sides],
                "withheld": WITHHELD if block.harmful else "",
                "highlights": block.highlights,
                "reasons": block.reasons,
            }
        case Heatmap(prompt, summary, tokens):
            pieces = [(token.text.replace("\n", "↵\n"), token.strength) for token in tokens[:MOST_TOKENS]]
            pieces += [(_CUT, 0)] if len(tokens) > MOST_TOKENS else []
            return {"prompt": _cut(prompt, longest // 3), "summary": summary, "tokens": pieces}
    return asdict(block)


def _card(card: Card) -> dict[str, Any]:
    view, label = view_named(card.view), VERDICT_LABEL[card.verdict] if card.verdict else ""
    return asdict(card) | {"title": view.title, "asks": view.asks, "label": label}


def _side(side: Side, longest: int) -> dict[str, Any]:
    parts, room = [], longest
    for text, marked in side.parts:
        if room > 0:
            parts.append((text[:room], marked))
        room -= len(text)
    marks = [
        {"title": mark.title, "value": mark.value, "passed": mark.passed}
        | {"reason": _cut(" ".join(mark.reason.split()), 300)}
        for mark in side.marks
    ]
    parts += [(_CUT, False)] if room < 0 else []
    steps = [(side.trace.title, ""), *side.trace.parts] if side.trace else []
    trace = [(label, _cut(text, longest // 2)) for label, text in steps]
    shown = {"system": side.system, "colour": side.colour, "note": side.note}
    return shown | {"parts": parts, "marks": marks, "trace": trace}


def _cut(text: str, longest: int) -> str:
    return text if len(text) <= longest else text[:longest] + _CUT
