"""The app: streamlit run app.py"""

import streamlit as st

from evalcore.ui.router import lifespan, main, show_error

# The callable form makes every link, however deep, pass through `main`.
app = st.App(main, lifespan=lifespan, on_script_error=show_error)
