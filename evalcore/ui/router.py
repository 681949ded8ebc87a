"""What every page passes through: the menu, the choice of run and the state of the worker."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import streamlit as st

from evalcore import jobs
from evalcore.errors import EvalcoreError
from evalcore.report.blocks import Text
from evalcore.ui import selection, work
from evalcore.ui.draw import add_style, draw

_MENU = {
    "Results": [
        ("overview", "Overview", "dashboard"),
        ("loss", "Loss", "show_chart"),
        ("rules", "Rules", "rule"),
        ("judge", "Judge", "gavel"),
        ("side_effects", "Side effects", "healing"),
        ("answers", "Answers", "compare"),
    ],
    "Evaluate": [
        ("upload_answers", "Upload answers", "upload_file"),
        ("new_evaluation", "New evaluation", "play_circle"),
        ("runs", "Runs", "folder_open"),
        ("settings", "Settings", "settings"),
    ],
}


def main() -> None:
    st.set_page_config(page_icon="⚖️", layout="wide", initial_sidebar_state=240)
    menu = {
        group: [
            st.Page(selection.page(name), title=title, icon=f":material/{icon}:")
            for name, title, icon in pages
        ]
        for group, pages in _MENU.items()
    }
    # Streamlit's own menu drops the run from the address, and putting it back would break the Back button.
    page = st.navigation(menu, position="hidden")
    add_style()
    selection.choose_run()
    with st.sidebar:
        if page.url_path != "new_evaluation":
            work.show_briefly()
        with st.container(gap=None, key="menu"):
            for group, pages in menu.items():
                st.caption(group)
                for entry in pages:
                    st.page_link(entry, query_params=selection.address(), width="stretch")
    page.run()


@asynccontextmanager
async def lifespan(app: object) -> AsyncIterator[None]:
    # Work that was waiting when the server stopped goes on. The pages report a store that will not open.
    with suppress(EvalcoreError):
        jobs.tend()
    yield


def show_error(error: Exception) -> bool:
    """A sentence in place of a traceback, which Streamlit still writes to the terminal."""
    unexpected = "This page could not be drawn; the terminal that started the app has the details."
    draw(Text(str(error) if isinstance(error, EvalcoreError) else unexpected, "error"))
    return True
