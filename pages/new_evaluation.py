import streamlit as st

from evalcore.errors import EvalcoreError
from evalcore.report.blocks import Text
from evalcore.spec import Spec
from evalcore.ui import work
from evalcore.ui.access import instructor
from evalcore.ui.draw import draw
from evalcore.ui.spec_form import spec_from_form

instructor()


@st.dialog("These settings as a spec file")
def save(spec: Spec) -> None:
    draw(Text(spec.to_yaml(), "code"))
    st.download_button("Download spec.yaml", spec.to_yaml(), "spec.yaml", on_click="ignore", type="primary")


@st.dialog("This cannot be run yet")
def refuse(error: EvalcoreError) -> None:
    draw(Text(str(error), "error"))


st.title("New evaluation", anchor=False)
# The form is put away while a job runs, so that its progress is in view from wherever Start was pressed.
if work.show_in_full() and not st.toggle("Queue another", key="another"):
    st.stop()
spec = spec_from_form()
with st.container(horizontal=True):
    start = st.button("Start", type="primary", icon=":material/play_arrow:")
    keep = st.button("Save these settings")
try:
    if start:
        work.start(spec())
    if keep:
        save(spec())
except EvalcoreError as error:
    refuse(error)
