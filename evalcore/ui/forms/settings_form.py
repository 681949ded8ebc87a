"""The parts of the Settings page: an endpoint's card, its form and its connection test."""

import hmac

import streamlit as st

from evalcore.core.errors import InputError
from evalcore.models.remote import connections, keys
from evalcore.models.remote.checkup import check_up, list_models
from evalcore.models.remote.connections import OPENAI, PRESETS, Connection
from evalcore.report.blocks.kinds import Facts, Heading, Text
from evalcore.ui.draw import draw, literal, showing_errors
from evalcore.ui.forms.keys import operators_key, type_key, typed_key, visit_keys

_OTHER = "Another server"


def show_endpoint(name: str, connection: Connection) -> None:
    limits = f"{connection.concurrency} calls at once · waits {connection.timeout:g} s"
    draw(Heading(name), Text(f"{connection.address} · {limits} · name a model as {name}:MODEL", "small"))
    left, right = st.columns(2)
    if connection.key_variable:
        with left:
            _key_box(name, connection)
    model = (right if connection.key_variable else left).text_input(
        "Model to test", key=f"model_{name}", placeholder="Leave empty to list the models"
    )
    with st.container(horizontal=True):
        testing = st.button("Test the connection", key=f"test_{name}", type="primary")
        if st.button("Edit", key=f"edit_{name}"):
            _edit(name, connection)
        if name in connections.stored_names():
            label = "Back to the defaults" if name == OPENAI else "Remove"
            st.button(label, key=f"remove_{name}", on_click=connections.remove, args=(name,))
    if testing:
        with showing_errors(), keys.using(visit_keys()), st.spinner("Calling the endpoint"):
            _test(name, connection, model.strip().removeprefix(f"{name}:"))


@st.dialog("Add an endpoint", width="medium")
def add_endpoint() -> None:
    kind = st.radio("Kind of server", [*PRESETS, _OTHER], horizontal=True)
    name, connection = PRESETS.get(kind, ("", None))
    _form(f"new_{kind}", name, connection, new=True)


@st.dialog("Edit the endpoint", width="medium")
def _edit(name: str, connection: Connection) -> None:
    _form(f"change_{name}", name, connection, new=False)


def _key_box(name: str, connection: Connection) -> None:
    def take() -> None:
        # The box is emptied, so that a projector cannot be made to show the key.
        type_key(connection, st.session_state[f"key_{name}"])
        st.session_state[f"key_{name}"] = ""

    variable = connection.key_variable
    label = f"Key for this visit ({literal(variable)})"
    st.text_input(label, type="password", key=f"key_{name}", on_change=take, autocomplete="off")
    if typed_key(connection):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption("Using the key that you typed.", width="content")
            st.button("Forget it", key=f"forget_{name}", on_click=type_key, args=(connection, ""))
    else:
        st.caption("Using the key that this app was given." if operators_key(variable) else "No key yet.")


def _test(name: str, connection: Connection, model: str) -> None:
    if not model:
        models = list_models(name, connection)
        if len(models) != 1:
            listed = f"Its models: {', '.join(models[:200])}." if models else "It gives no list of models."
            draw(
                Text("The server answers. Type a model's name to see what it supports."),
                Text(listed, "small"),
            )
            return
        model = models[0]
    draw(Facts(check_up(name, connection, model)))


def _form(form: str, name: str, start: Connection | None, new: bool) -> None:
    fixed = name == OPENAI
    shown = start or Connection.model_construct(url="")
    with st.form(form, border=False):
        left, right = st.columns([1, 2])
        name = left.text_input("Name", name, disabled=not new)
        url = right.text_input(
            "Address", shown.address if start else "", placeholder="https://example.org/v1", disabled=fixed
        )
        left, right = st.columns(2)
        variable = left.text_input(
            "Name of the key's variable", shown.key_variable, placeholder="Empty if it needs no key"
        )
        key = right.text_input("The key, for this visit only", type="password", autocomplete="off")
        concurrency = left.number_input("Calls at once", 1, 128, shown.concurrency)
        timeout = right.number_input(
            "Seconds to wait for a reply", 0.0, 3600.0, float(shown.timeout), 10.0, "%g"
        )
        prices = {
            part: column.number_input(
                f"US dollars for a million tokens {verb}",
                min_value=0.0,
                value=getattr(shown.prices, part, None),
                format="%g",
                placeholder="The list price, if known",
            )
            for column, part, verb in ((left, "input", "read"), (right, "output", "written"))
        }
        if not st.form_submit_button("Save", type="primary"):
            return
    with showing_errors():
        name = connections.checked_name(name)
        if new and name in connections.connections():
            raise InputError(f"There is an endpoint named {name} already; edit it, or choose another name.")
        if key and not variable:
            variable = f"{name}_API_KEY".upper().replace("-", "_").replace(".", "_")
        values = {"url": url, "key_variable": variable, "concurrency": concurrency, "timeout": timeout}
        priced = any(price is not None for price in prices.values())
        connection = Connection.of(values | {"prices": prices if priced else None}, "The endpoint")
        _keep_keys_at_home(name, connection, key.strip())
        connections.save(name, connection)
        if key:
            type_key(connection, key)
        st.rerun()


def _keep_keys_at_home(name: str, connection: Connection, typed: str) -> None:
    """A visitor must not be able to send somebody else's key to a server of their choice."""
    variable, known = connection.key_variable, connections.connections()
    users = {other: c.origin for other, c in known.items() if variable and c.key_variable == variable}
    if connection.origin in users.values():
        return
    if owner := next((other for other in users if other != name), None):
        raise InputError(f"{variable} is the key of the endpoint {owner}; give this one its own variable.")
    if (held := operators_key(variable)) and not hmac.compare_digest(held.encode(), typed.encode()):
        raise InputError(
            f"This app was given {variable} already. To send it to a new address, type the same key here, "
            "or edit settings.yaml."
        )
