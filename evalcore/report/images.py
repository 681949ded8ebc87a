"""A chart as an image file. Nothing is fetched, and labels stay text."""

import html
import json
import re

import regex

from evalcore.report.blocks import Figure, printable
from evalcore.report.fonts import DEVANAGARI

WIDTH = 900
_MEASURED_IN = "Liberation Sans, Arial, Helvetica, sans-serif"
"""Labels are given room by these fonts' widths, and a wider one would be clipped."""
_LABEL = re.compile(r"(<(?:text|tspan)\b[^>]*>)([^<]+)")
_QUESTION = re.compile(r'"question": "(?:[^"\\]|\\.)*"')
_HINDI = regex.compile(r"\p{scx=Deva}(?:[\p{scx=Deva}\u200c\u200d ]*\p{scx=Deva})?")


def svg(figure: Figure, titled: bool = False) -> str:
    import vl_convert

    spec = printable(figure.spec) | ({} if "facet" in figure.spec else {"width": WIDTH})
    if titled:
        title = {"text": printable(figure.title), "anchor": "start", "fontSize": 18, "limit": WIDTH - 40}
        spec |= {"title": title | {"offset": 12}, "padding": 16}
        spec |= {"height": spec["height"] + 56} if "height" in spec else {}
    drawn = vl_convert.vegalite_to_svg(spec, allowed_base_urls=[])
    return _LABEL.sub(_with_fonts, drawn)


def png(figure: Figure) -> bytes:
    """Twice the size, to stay sharp on a slide."""
    import vl_convert

    return vl_convert.svg_to_png(svg(figure, titled=True), scale=2)


def labels(figure: Figure) -> str:
    """Every character that an image of the chart can show. Questions appear only under a pointer."""
    return figure.title + _QUESTION.sub("", json.dumps(figure.spec, ensure_ascii=False))


def _with_fonts(label: re.Match[str]) -> str:
    # Left to a fallback font, joined letters are laid out one by one and overlap.
    family = html.escape(", ".join([*DEVANAGARI, "sans-serif"]))
    tag = label[1].replace('font-family="sans-serif"', f'font-family="{_MEASURED_IN}"')
    return tag + _HINDI.sub(lambda word: f'<tspan font-family="{family}">{word[0]}</tspan>', label[2])
