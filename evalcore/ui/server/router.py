"""What every page passes through: the menu, the choice of run and the state of the worker."""

import gc
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from copy import copy
from functools import cache

import streamlit as st
from markupsafe import Markup
from streamlit.navigation.page import StreamlitPage

from evalcore.classroom.people import access as sessions
from evalcore.classroom.people import roster
from evalcore.classroom.people.roles import Actor
from evalcore.classroom.submissions import worker
from evalcore.core.errors import EvalcoreError, shortage
from evalcore.engine import jobs
from evalcore.engine.presets import demo
from evalcore.report.blocks.kinds import Text
from evalcore.store.db import reusing_connections
from evalcore.ui import work
from evalcore.ui.draw import add_style, draw
from evalcore.ui.results import selection
from evalcore.ui.server import access, vote_priority

ALL, INSTRUCTOR = ("instructor", "student"), ("instructor",)
# File in pages/, title, icon, and the roles whose menu lists it. Each page also has a guard of its own.
MENU: dict[str, list[tuple[str, str, str, tuple[str, ...]]]] = {
    "Results": [
        ("overview", "Overview", "dashboard", ALL),
        ("loss", "Loss", "show_chart", ALL),
        ("rules", "Rules", "rule", ALL),
        ("judge", "Judge", "gavel", ALL),
        ("side_effects", "Side effects", "healing", ALL),
        ("answers", "Answers", "compare", ALL),
        ("report", "Report", "description", ALL),
    ],
    "Evaluate": [
        ("upload_answers", "Upload answers", "upload_file", ALL),
        ("new_evaluation", "New evaluation", "play_circle", INSTRUCTOR),
        ("runs", "Runs", "folder_open", ALL),
        ("settings", "Settings", "settings", INSTRUCTOR),
    ],
    "Teach": [
        ("try_a_prompt", "Try a prompt", "chat", INSTRUCTOR),
        ("quantisation", "Quantisation", "compress", INSTRUCTOR),
        ("any_two", "Any two systems", "compare_arrows", INSTRUCTOR),
    ],
    "Class": [
        ("submit", "Submit", "send", ALL),
        ("assignments", "Assignments", "assignment", INSTRUCTOR),
        ("marking", "Marking", "grading", INSTRUCTOR),
        ("class_results", "Class results", "leaderboard", ALL),
        ("rounds", "Rating rounds", "how_to_vote", ALL),
        ("roster", "Roster", "group", INSTRUCTOR),
        ("course", "Course", "inventory_2", INSTRUCTOR),
    ],
    "Advanced": [
        ("experiments", "Prompt experiments", "science", INSTRUCTOR),
        ("documents", "Document questions", "quiz", INSTRUCTOR),
        ("tool_use", "Tool use", "build", INSTRUCTOR),
    ],
}
_ROWS = 16
"""Headings and links that fit in a window 720 px high."""
_MENU_STYLE = """<style>
.st-key-menu summary { padding: .25rem 0; min-height: 0; }
.st-key-menu [data-testid="stExpanderDetails"] { padding: 0; }
[data-testid="stSidebar"] input { text-overflow: ellipsis; }
</style>"""


def main() -> None:
    st.set_page_config(page_icon="⚖️", layout="wide", initial_sidebar_state=240)
    vote_priority.give_way()
    # Streamlit marks the page that may run, so each visit has copies.
    entries = [(group, copy(entry), roles) for group, entry, roles in _entries()]
    # Streamlit's own menu drops the run from the address, and putting it back would break the Back button.
    page = st.navigation([entry for _, entry, _ in entries], position="hidden")
    add_style()
    who = access.signed_in()
    menu: dict[str, list[StreamlitPage]] = {}
    for group, entry, roles in entries:
        if who.role in roles:
            menu.setdefault(group, []).append(entry)
    selection.choose_run()
    with st.sidebar:
        if page.url_path != work.page_of(who):
            work.show_briefly()
        _show_menu(menu, page)
        _show_who(who)
    if not any(page in pages for pages in menu.values()):
        access.instructor()
    vote_priority.give_way()
    page.run()


@cache
def _entries() -> list[tuple[str, StreamlitPage, tuple[str, ...]]]:
    return [
        (group, st.Page(selection.page(name), title=title, icon=f":material/{icon}:"), roles)
        for group, lines in MENU.items()
        for name, title, icon, roles in lines
    ]


def _show_menu(menu: dict[str, list[StreamlitPage]], page: StreamlitPage) -> None:
    """The group in use is open, and so are as many others as fit."""
    room, unfolded = _ROWS - len(menu), set[str]()
    for group in sorted(menu, key=lambda group: page not in menu[group]):
        if (len(menu[group]) <= room and group != "Advanced") or not unfolded:
            unfolded.add(group)
            room -= len(menu[group])
    st.html(_MENU_STYLE)
    address = selection.address()
    with st.container(gap=None, key="menu"):
        for group, pages in menu.items():
            with st.expander(group, group in unfolded, type="compact"), st.container(gap=None):
                for entry in pages:
                    st.page_link(entry, query_params=address, width="stretch")


def _show_who(who: Actor) -> None:
    if sessions.has_passphrase():
        student = roster.find(who.student)
        name = (student.name or student.id) if student else "Instructor"
        st.html(Markup('<small>{} · <a href="/sign-out">Sign out</a></small>').format(name))


@asynccontextmanager
async def lifespan(app: object) -> AsyncIterator[None]:
    # Work that was waiting when the server stopped goes on. The pages report a store that will not open.
    with suppress(EvalcoreError):
        jobs.tend()
    # Otherwise every page that is opened in the first seconds reads the recording for itself.
    demo.recorded()
    # The collector would go over the libraries and the recordings again and again while a class waits.
    gc.freeze()
    gc.set_threshold(100_000)
    # A vote waits for the interpreter after each query, for this long behind every page that is being drawn.
    sys.setswitchinterval(0.001)
    with reusing_connections(), worker.supervised():
        yield


def show_error(error: Exception) -> bool:
    """A sentence in place of a traceback, which Streamlit still writes to the terminal."""
    unexpected = "This page could not be drawn; the terminal that started the app has the details."
    draw(Text(str(error) if isinstance(error, EvalcoreError) else shortage(error) or unexpected, "error"))
    return True
