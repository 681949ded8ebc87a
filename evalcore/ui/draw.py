"""Blocks onto the page. Streamlit reads most strings as Markdown, so users' text goes through here."""

import copy
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count, groupby

import streamlit as st

from evalcore.core.errors import EvalcoreError, shortage
from evalcore.report.blocks.kinds import Block, Figure, Heading, Text
from evalcore.report.export import fonts, images
from evalcore.report.export.formats import file_name
from evalcore.report.export.html import STYLE, fragment

_PAGE_STYLE = """
[data-testid="stMainBlockContainer"] { padding: 2.6rem 2.2rem 4rem; max-width: 84rem; }
[data-testid="stMainBlockContainer"] h1 { font-size: 1.9rem; padding: .3rem 0; }
[data-testid="stHeader"] { background: transparent; }
[data-testid="stSidebarHeader"] { height: 2rem; margin: 0; }
.st-key-menu [data-testid="stCaptionContainer"] { margin: .5rem 0 0; }
.st-key-menu [data-testid="stCaptionContainer"] p { margin: 0; }
.st-key-menu [data-testid="stElementContainer"] { margin: 0; }
"""
_serial = count()
# A chart of several hundred points would be as many elements of the page.
_MOST_SVG_CHARACTERS = 40_000


def add_style() -> None:
    st.html(f"<style>{STYLE}{_PAGE_STYLE}</style>")


def draw(*blocks: Block) -> None:
    for figures, group in groupby(blocks, key=lambda block: isinstance(block, Figure)):
        if not figures:
            st.html(fragment(list(group)))
            continue
        for figure in group:
            assert isinstance(figure, Figure)
            _chart(figure)


def _chart(figure: Figure) -> None:
    """The image files are made when they are asked for."""
    lack = images.lack()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        draw(Heading(figure.title))
        for kind, mime, make in (
            ("PNG", "image/png", lambda: images.png(figure)),
            ("SVG", "image/svg+xml", lambda: images.svg(figure, titled=True).encode()),
        ):
            st.download_button(
                kind,
                make,
                file_name(figure.title, f".{kind.lower()}"),
                mime,
                # The buttons keep no state, and a page may draw one chart twice.
                key=f"chart_{next(_serial)}",
                on_click="ignore",
                disabled=bool(lack),
                help=lack or None,
                type="tertiary",
                icon=":material/download:",
            )
    spec = copy.deepcopy(figure.spec)
    if len(json.dumps(spec)) > _MOST_SVG_CHARACTERS:
        spec["usermeta"] = {"embedOptions": {"renderer": "canvas"}}
    st.vega_lite_chart(spec=spec, width="stretch", alt=figure.title)
    lacks = [f"In the PNG: {warning}" for warning in fonts.warnings(images.labels(figure))]
    draw(Text(" ".join([figure.caption, *lacks]), "small"))


def literal(text: str) -> str:
    """For a widget's label. The invisible joiners stop the links and emoji that escaping alone does not."""
    return re.sub(r"[!-/:-@\[-`{-~]", "\u2060\\\\\\g<0>\u2060", " ".join(text.split()))


@contextmanager
def showing_errors() -> Iterator[None]:
    try:
        yield
    except EvalcoreError as error:
        draw(Text(str(error), "error"))
    except (OSError, MemoryError) as error:
        if not (short := shortage(error)):
            raise
        draw(Text(short, "error"))
