from collections import Counter

import streamlit as st

from evalcore.classroom.assignments import assignments
from evalcore.classroom.records import Assignment
from evalcore.classroom.submissions import submissions, worker
from evalcore.models.remote import keys
from evalcore.report.blocks.kinds import Text
from evalcore.store import deletion
from evalcore.ui.classroom.assignment_form import assignment_from_form
from evalcore.ui.draw import draw, showing_errors
from evalcore.ui.forms.keys import visit_keys
from evalcore.ui.server import access

actor = access.instructor()


@st.dialog("Delete this assignment?")
def confirm(assignment: Assignment, count: int) -> None:
    draw(Text(f"{assignment.title} goes for good, with its submissions ({count:,}), results and marks."))
    if st.button("Delete it", type="primary"):
        with showing_errors():
            assignments.delete(actor, assignment.id)
            deletion.scrub()
            st.session_state["assignment_saved"] = (0, "Deleted.")
            st.rerun()


st.title("Assignments", anchor=False)
known = {0: Assignment(title="")} | {each.id: each for each in assignments.listing(actor)}
if "assignment_saved" in st.session_state:
    st.session_state["assignment_edited"], message = st.session_state.pop("assignment_saved")
    st.toast(message)
names = {key: f"{key}. {each.title}" if key else "A new assignment" for key, each in known.items()}
old = known[
    st.selectbox("Assignment", names, format_func=names.__getitem__, key="assignment_edited", width=420)
]
states = Counter(each.state for each in submissions.listing(actor, old.id))
if old.id:
    standing = assignments.standing(actor, old.id)
    waiting = states["queued"] + states["running"]
    paid = f" The judge has cost ${standing.spent:.2f}." if standing.spent else ""
    draw(
        Text(
            f"Submissions: {states['done']} scored, {waiting} waiting, {states['failed']} failed.{paid}",
            "small",
        )
    )
    if standing.base_error:
        draw(Text(f"{standing.base_error} Submissions wait until you save the assignment again.", "error"))
    elif standing.base_state != "done":
        draw(Text("The base model is answering the questions. Submissions are scored after that.", "notice"))

edited = assignment_from_form(old)
if states["done"]:
    draw(Text("A change to the questions, baseline or measures has every submission scored again.", "small"))
with st.container(horizontal=True):
    save = st.button("Save" if old.id else "Set the assignment", type="primary")
    if old.id and st.button("Delete"):
        confirm(old, states.total())
if save:
    with showing_errors(), keys.using(visit_keys()):
        worker.give_keys(visit_keys())
        saved = (assignments.update if old.id else assignments.create)(actor, edited())
        st.session_state["assignment_saved"] = (saved.id, "Saved. Students see it under Submit.")
        st.rerun()
