from datetime import date

import streamlit as st

from evalcore.classroom import backup
from evalcore.classroom.assignments import assignments
from evalcore.classroom.marks import feedback, gradebook, marking
from evalcore.classroom.people import erasure
from evalcore.report.blocks.kinds import Heading, Text
from evalcore.report.export.formats import file_name
from evalcore.ui.draw import draw, showing_errors
from evalcore.ui.server import access

actor = access.instructor()


def done(news: str) -> None:
    st.cache_resource.clear()
    st.cache_data.clear()
    st.session_state["course_news"] = news
    st.rerun()


@st.dialog("Delete this student's data?")
def delete(student: str, name: str) -> None:
    what = "roster row, sessions, submissions, runs, uploads, marks and votes"
    draw(Text(f"The {what} of {name} cannot be brought back. Backups made earlier still hold them."))
    if st.button("Delete for good", type="primary"):
        with showing_errors():
            erasure.erase(actor, student)
            kept = " So do the copies under “Replaced courses” below." if backup.replaced(actor) else ""
            done(f"The data of {name} is deleted. Earlier backups still hold it.{kept}")


st.title("Course", anchor=False)
if news := st.session_state.pop("course_news", ""):
    draw(Text(news, "notice"))

draw(Heading("Gradebook"), Text("A row per student. What is missing is blank, never 0.", "small"))
with st.container(horizontal=True):
    st.download_button("Excel", lambda: gradebook.xlsx(actor), "gradebook.xlsx", on_click="ignore")
    st.download_button(
        "CSV, also for Moodle", lambda: gradebook.csv(actor), "gradebook.csv", on_click="ignore"
    )
    st.download_button("CSV for Canvas", lambda: gradebook.canvas_csv(actor), "canvas.csv", on_click="ignore")

if known := {one.id: one.title for one in reversed(assignments.listing(actor))}:
    draw(Heading("Feedback reports"), Text("Each student's mark, and the report that they may see.", "small"))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        chosen = st.selectbox("Assignment", known, format_func=lambda key: f"{key}. {known[key]}", width=360)
        if st.button("Write the reports"):
            bar = st.progress(0.0)

            def watch(count: int, of: int) -> None:
                bar.progress(count / of, f"{count} of {of}")

            with showing_errors():
                reports, name = feedback.reports(actor, chosen, watch), f"{known[chosen]} feedback"
                st.download_button(
                    "Download the zip", reports, file_name(name, ".zip"), type="primary", on_click="ignore"
                )
            bar.empty()

draw(Heading("Back up and restore"), Text("A backup holds names, work and hidden references.", "small"))
st.download_button(
    "Download a backup", lambda: backup.as_bytes(actor), f"course-{date.today()}.zip", on_click="ignore"
)
with st.expander("Restore a backup"), st.form("restore", clear_on_submit=True, border=False):
    file = st.file_uploader("It replaces this course, a copy of which is kept", type="zip")
    if st.form_submit_button("Replace the course") and file:
        with showing_errors():
            contents, kept = backup.restore(actor, file, file.name)
            done(f"Restored {contents}." + (" What it replaced is under “Replaced courses”." if kept else ""))
if replaced := backup.replaced(actor):
    with st.expander("Replaced courses"):
        for path in replaced:
            with st.container(horizontal=True, vertical_alignment="center"):
                draw(Text(path.name))
                if path.is_file():
                    st.download_button(
                        "Download", path.read_bytes, path.name, key=path.name, on_click="ignore"
                    )
                if st.popover("Delete", key=f"ask {path.name}").button("For good", key=f"delete {path.name}"):
                    backup.discard(actor, path.name)
                    st.rerun()

draw(Heading("Delete a student's data"))
names = {s.id: f"{s.name} ({s.id})" if s.name not in ("", s.id) else s.id for s in marking.people(actor)}
with st.container(horizontal=True, vertical_alignment="bottom"):
    student = st.selectbox("Student", names, None, names.__getitem__, width=360)
    if st.button("Delete their data", disabled=student is None) and student:
        delete(student, names[student])
