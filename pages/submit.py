import streamlit as st

from evalcore.classroom.assignments import assignments
from evalcore.classroom.marks import marking
from evalcore.report.blocks.kinds import Heading, Text
from evalcore.ui.classroom import submitting
from evalcore.ui.draw import draw
from evalcore.ui.server import access

actor = access.signed_in()
st.title("Submit", anchor=False)
known = {each.id: each for each in reversed(assignments.listing(actor))}
if not known:
    draw(Text("No assignment is set yet.", "notice"))
    st.stop()
chosen = next(iter(known))
if len(known) > 1:
    names = {key: f"{key}. {each.title}" for key, each in known.items()}
    chosen = st.selectbox("Assignment", names, format_func=names.__getitem__, width=420, key="submit_to")
assignment = known[chosen]
mine = submitting.own(actor, assignment)
used = sum(each.uses_attempt for each in mine)

draw(Heading(assignment.title))
if receipt := st.session_state.pop("submit_receipt", ""):
    draw(Text(f"Received. Your receipt is {receipt}.", "notice"))
if mark := marking.mark_of(actor, assignment.id, actor.student):
    draw(Heading("Your mark"), *marking.blocks(mark))
submitting.terms(actor, assignment, used)
if actor.teaches:
    draw(Text("This is the students' page. A file that you submit here is under nobody's name.", "small"))
if assignment.closed and not actor.teaches:
    draw(Text("The deadline has passed.", "notice"))
elif assignment.attempts and used >= assignment.attempts and not actor.teaches:
    draw(Text("You have used all your attempts.", "notice"))
else:
    submitting.upload(actor, assignment, len(mine))
submitting.receipts(actor, assignment, mine)
