import streamlit as st

from evalcore.spec import Spec
from evalcore.ui import work
from evalcore.ui.draw import showing_errors
from evalcore.ui.spec_form import spec_values

st.title("New evaluation", anchor=False)
busy = work.show_in_full()
# Folded away while a job runs, so that its progress is in view from wherever Start was pressed.
with st.expander("Queue another") if busy else st.container():
    values = spec_values()
    with showing_errors():
        spec = Spec.of(values)
        with st.container(horizontal=True):
            start = st.button("Start", type="primary", icon=":material/play_arrow:")
            st.download_button("Save these settings", spec.to_yaml(), "spec.yaml", on_click="ignore")
        if start:
            work.start(spec)
