from functools import partial

import streamlit as st

from evalcore.classroom.people import access, roster
from evalcore.classroom.people.roster_file import MOST_MB
from evalcore.report.blocks.kinds import Cell, Heading, Table, Text
from evalcore.ui.classroom.widgets import confirm, download
from evalcore.ui.draw import draw, showing_errors
from evalcore.ui.server.access import instructor

who = instructor()
# Only their hashes are stored, so the codes last as long as this visit.
codes: dict[str, str] = st.session_state.setdefault("new_codes", {})


def reissue(*ids: str) -> None:
    codes.update({key: roster.reissue(who, key) for key in ids})


st.title("Roster", anchor=False)
if not access.has_passphrase():
    how = "run “evalcore passphrase” in a terminal, then start the app with “evalcore app --host 0.0.0.0”"
    draw(Text(f"Students cannot sign in yet: {how}.", "notice"))
with st.form("enrol", clear_on_submit=True, border=False):
    file = st.file_uploader(
        "Your class list from Moodle or Canvas, or a CSV or Excel file with id, name and email",
        max_upload_size=MOST_MB,
    )
    if st.form_submit_button("Enrol these students", type="primary") and file:
        with showing_errors():
            codes.update(new := roster.enrol(who, file.getvalue(), file.name))
            draw(Text(f"Newly enrolled: {len(new):,}. Anyone already on the roster keeps their code."))

students = {student.id: student for student in roster.students(who)}
if not students:
    st.stop()
with st.container(horizontal=True, vertical_alignment="bottom"):
    chosen = st.selectbox("Student", students, None, lambda key: f"{students[key].name} ({key})", width=320)
    if st.button("New code", disabled=not chosen) and chosen:
        reissue(chosen)
    if st.button("Remove", disabled=not chosen) and chosen:
        name = students[chosen].name or chosen
        lost = Text(f"{name} is signed out, and their ungraded runs and files are deleted.")
        kept = Text("Their submissions, marks and votes stay. The Course page deletes those too.", "small")
        confirm("Remove this student?", "Remove for good", partial(roster.remove, who, chosen), lost, kept)
    if st.button("New codes for everyone"):
        warning = Text("Every student is signed out, and the codes that they have stop working.")
        confirm("New codes for everyone?", "Replace all codes", partial(reissue, *students), warning)

if fresh := [student for student in students.values() if student.id in codes]:
    with st.container(border=True):
        draw(Text("Download these codes now and give each student their own: they are not stored.", "notice"))
        with st.container(horizontal=True):
            download("Download the codes", roster.codes_file(who, codes), "codes.csv", "text/csv")
            st.button("Hide them for good", on_click=codes.clear)
        rows = [[Cell(student.id), Cell(student.name), Cell(codes[student.id])] for student in fresh]
        draw(Table(["Id", "Name", "Code"], rows, prose=True))

rows = [[Cell(student.id), Cell(student.name), Cell(student.email)] for student in students.values()]
draw(Heading(f"Enrolled: {len(rows):,}"), Table(["Id", "Name", "Email"], rows, prose=True))
