import streamlit as st

from evalcore.models.remote.connections import connections
from evalcore.report.blocks.kinds import Text
from evalcore.ui.draw import draw, showing_errors
from evalcore.ui.forms.settings_form import add_endpoint, show_endpoint
from evalcore.ui.server.access import instructor

instructor()
st.title("Settings", anchor=False)
draw(
    Text(
        "An endpoint is a server that runs a language model for you, such as OpenAI, or Ollama on your own "
        "computer. Its models can judge answers or be evaluated, and it receives the questions and answers."
    ),
    Text("A key typed here is never saved: it lasts until you close or reload this tab.", "small"),
)
with showing_errors():
    known = connections()
    if st.button("Add an endpoint", icon=":material/add:"):
        add_endpoint()
    for name, connection in known.items():
        with st.container(border=True, key=f"endpoint_{name}"):
            show_endpoint(name, connection)
