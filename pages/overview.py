import streamlit as st

from evalcore import demo
from evalcore.report import sections
from evalcore.report.blocks import Text
from evalcore.report.formats import file_name, render
from evalcore.report.method import method
from evalcore.store import ratings
from evalcore.ui import work
from evalcore.ui.draw import draw, showing_errors
from evalcore.ui.selection import built
from evalcore.ui.views import open_page

run, system = open_page()
with st.container(horizontal=True, vertical_alignment="center"):
    st.download_button(
        "Download report",
        lambda: render(ratings.attached(run), ".html"),
        file_name(run.name, ".html"),
        "text/html",
        icon=":material/download:",
        on_click="ignore",
    )
    compute = run.recorded and st.button("Compute it here", icon=":material/play_arrow:")
    if run.recorded:
        draw(Text("Recorded: these are real results for the shipped adapters, computed beforehand.", "small"))
if compute:
    with showing_errors():
        work.start(demo.demo_spec(full=True))

draw(*built(sections.overview, run, system))
with st.expander("How this run was made"):
    draw(*method(run))
