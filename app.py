"""The app: streamlit run app.py"""

import streamlit as st
from starlette.middleware import Middleware

from evalcore.ui.server.gate import Gate
from evalcore.ui.server.router import lifespan, main, show_error
from evalcore.ui.server.routes import ROUTES

# The callable form makes every link, however deep, pass through `main`.
app = st.App(
    main, lifespan=lifespan, routes=ROUTES, middleware=[Middleware(Gate)], on_script_error=show_error
)
