import streamlit as st

from evalcore.ui import report_form
from evalcore.ui.access import signed_in
from evalcore.ui.selection import selected_run

signed_in()
run = selected_run()
st.title("Report", anchor=False)
options = report_form.ask(run)
report_form.offer(run, options)
report_form.show_pinned(run, options)
