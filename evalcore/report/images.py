"""A chart as an image file. Nothing is fetched, and labels stay text."""

import html
import json
import re
from typing import Any

from evalcore.report import fonts
from evalcore.report.blocks import Figure, printable

WIDTH = 900
_LABEL = re.compile(r"<text\b([^>]*)>([^<]+)</text>")
_ATTRIBUTE = re.compile(r'([\w-]+)="([^"]*)"')
_QUESTION = re.compile(r'"question": "(?:[^"\\]|\\.)*"')
_JOINED = re.compile("[\u0900-\u0eff]")
"""Hindi and scripts like it, whose syllables the SVG library measures too narrow and draws overlapping."""
_TYPESET = b"""#let (said, font, size, bold, fill) = json(bytes(sys.inputs.label))
#set page(width: auto, height: auto, margin: 0pt, fill: none)
#set text(size * 1pt, font: font, fill: rgb(fill), top-edge: "baseline", bottom-edge: "baseline")
#text(weight: if bold { "bold" } else { "regular" }, said)"""


def svg(figure: Figure, titled: bool = False, outlined: bool = False) -> str:
    """`outlined` is for a reader other than a browser: it turns labels in joined scripts into shapes."""
    import vl_convert

    spec = printable(figure.spec) | ({} if "facet" in figure.spec else {"width": WIDTH})
    room = 16 if titled else 6
    spec["padding"] = {"left": room, "right": room, "top": room, "bottom": room}
    if _JOINED.search(labels(figure)):
        spec["padding"]["left"] += 50
        spec.setdefault("config", {}).setdefault("legend", {})["columnPadding"] = 50
    if titled:
        title: dict[str, Any] = {"anchor": "start", "fontSize": 18, "limit": WIDTH - 100, "offset": 12}
        spec["title"] = title | {"text": printable(figure.title)}
        spec |= {"height": spec["height"] + 56} if "height" in spec else {}
    drawn = vl_convert.vegalite_to_svg(spec, allowed_base_urls=[])
    return _LABEL.sub(
        lambda label: _shapes(label) if outlined and _JOINED.search(label[2]) else _set(label), drawn
    )


def png(figure: Figure) -> bytes:
    """Twice the size, to stay sharp on a slide."""
    import vl_convert

    return vl_convert.svg_to_png(svg(figure, titled=True, outlined=True), scale=2)


def labels(figure: Figure) -> str:
    """Every character that an image of the chart can show. Questions appear only under a pointer."""
    return figure.title + _QUESTION.sub("", json.dumps(figure.spec, ensure_ascii=False))


def _set(label: re.Match[str]) -> str:
    family = ", ".join([*fonts.for_label(label[2]), "sans-serif"])
    attributes = label[1].replace('font-family="sans-serif"', f'font-family="{family}"')
    return f"<text{attributes}>{label[2]}</text>"


def _shapes(label: re.Match[str]) -> str:
    import typst

    given = dict(_ATTRIBUTE.findall(label[1]))
    wanted = {
        "said": html.unescape(label[2]),
        "font": [*fonts.MEASURED, *fonts.DEVANAGARI],
        "size": float(given.get("font-size", "14").removesuffix("px")),
        "bold": given.get("font-weight") in ("bold", "600", "700"),
        "fill": given["fill"] if given.get("fill", "").startswith("#") else "#000",
    }
    inputs = {"label": json.dumps(wanted)}
    drawn = typst.compile(_TYPESET, font_paths=fonts.installed(), sys_inputs=inputs, format="svg").decode()
    root, _, inside = drawn.strip().removesuffix("</svg>").partition(">")
    width = float(dict(_ATTRIBUTE.findall(root))["width"].removesuffix("pt"))
    shift = -width * {"middle": 0.5, "end": 1}.get(given.get("text-anchor", ""), 0)
    place = f"{given.get('transform', '')} translate({shift} 0)"
    return f'<g transform="{place}" opacity="{given.get("opacity", 1)}">{inside}</g>'
