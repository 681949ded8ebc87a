import streamlit as st

from evalcore.classroom.assignments import assignments
from evalcore.classroom.marks import marking
from evalcore.classroom.submissions import triage
from evalcore.report.blocks.kinds import Text
from evalcore.ui.classroom import bulk_drop
from evalcore.ui.classroom.marking import screen
from evalcore.ui.classroom.widgets import addressed
from evalcore.ui.draw import draw
from evalcore.ui.server import access

PARTS = {"drop": "Drop in files", "triage": "Triage", "mark": "Mark"}
UNLABELLED = {"label_visibility": "collapsed"}

actor = access.instructor()
st.title("Marking", anchor=False)
known = {str(one.id): one for one in assignments.listing(actor)}
if not known:
    draw(Text("Create an assignment first. An open one needs only a title.", "notice"))
    st.stop()

address, state = st.query_params, st.session_state
state["marking_of"] = address["assignment"] if address.get("assignment") in known else max(known, key=int)
assignment = known[state["marking_of"]]
rows = triage.table(actor, assignment.id)
part = address.get("part", "")
if part not in PARTS:
    part = "triage" if any(row.submission for row in rows) else "drop"
state["marking_part"] = address["part"] = part
state["marking_released"] = marking.released(actor, assignment.id)
with st.container(horizontal=True, vertical_alignment="center"):
    titles = {key: f"{key}. {each.title}" for key, each in known.items()}
    addressed(st.selectbox, "Assignment", titles, "marking_of", "assignment", **UNLABELLED)
    addressed(st.segmented_control, "Step", PARTS, "marking_part", "part", required=True, **UNLABELLED)
    st.toggle(
        "Students see their marks",
        key="marking_released",
        on_change=lambda: marking.release(actor, assignment.id, state["marking_released"]),
    )
if news := state.pop("marking_news", ""):
    draw(Text(news, "notice"))


def go(place: int) -> None:
    address.update(part="mark", receipt=rows[place].key)


if part == "drop":
    bulk_drop.drop(actor, assignment.id)
elif not rows:
    draw(Text("Nothing has been handed in yet.", "notice"))
elif part == "triage":
    if (clicked := bulk_drop.overview(rows)) is not None:
        go(clicked)
        st.rerun()
else:
    places = {
        key: place
        for place, row in enumerate(rows)
        for key in [row.key, row.student_key, *(one.id for one in row.earlier)]
    }
    here, last = places.get(address.get("receipt", ""), 0), len(rows) - 1
    names = {row.key: f"{place} of {len(rows)}: {row.name}" for place, row in enumerate(rows, 1)}
    state["marking_whom"] = rows[here].key
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button("Previous", on_click=go, args=(here - 1,), disabled=here == 0)
        addressed(st.selectbox, "Submission", names, "marking_whom", "receipt", **UNLABELLED)
        st.button("Next", on_click=go, args=(here + 1,), disabled=here == last)

    def onward() -> None:
        state["marking_news"] = f"Saved for {rows[here].name}."
        if here == last:
            state["marking_news"] += " That was the last."
        go(min(here + 1, last))

    screen(actor, assignment, rows[here], onward)
