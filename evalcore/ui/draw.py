"""Blocks onto the page. Streamlit reads most strings as Markdown, so users' text goes through here."""

import copy
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import groupby

import streamlit as st

from evalcore.errors import EvalcoreError
from evalcore.report.blocks import Block, Figure, Heading, Text
from evalcore.report.html import STYLE, fragment

_PAGE_STYLE = """
[data-testid="stMainBlockContainer"] { padding: 2.6rem 2.2rem 4rem; max-width: 84rem; }
[data-testid="stMainBlockContainer"] h1 { font-size: 1.9rem; padding: .3rem 0; }
[data-testid="stHeader"] { background: transparent; }
[data-testid="stSidebarHeader"] { height: 2rem; margin: 0; }
.st-key-menu [data-testid="stCaptionContainer"] { margin: .5rem 0 0; }
.st-key-menu [data-testid="stCaptionContainer"] p { margin: 0; }
.st-key-menu [data-testid="stElementContainer"] { margin: 0; }
"""


def add_style() -> None:
    st.html(f"<style>{STYLE}{_PAGE_STYLE}</style>")


def draw(*blocks: Block) -> None:
    for figures, group in groupby(blocks, key=lambda block: isinstance(block, Figure)):
        if not figures:
            st.html(fragment(list(group)))
            continue
        for figure in group:
            assert isinstance(figure, Figure)
            draw(Heading(figure.title))
            st.vega_lite_chart(spec=copy.deepcopy(figure.spec), width="stretch", alt=figure.title)
            draw(Text(figure.caption, "small"))


def literal(text: str) -> str:
    """For a widget's label. The invisible joiners stop the links and emoji that escaping alone does not."""
    return re.sub(r"[!-/:-@\[-`{-~]", "\u2060\\\\\\g<0>\u2060", " ".join(text.split()))


@contextmanager
def showing_errors() -> Iterator[None]:
    try:
        yield
    except EvalcoreError as error:
        draw(Text(str(error), "error"))
