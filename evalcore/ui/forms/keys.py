"""The keys of one visit: Streamlit's secrets, and those typed on the Settings page."""

import os
from contextlib import suppress

import streamlit as st
from streamlit.errors import StreamlitSecretNotFoundError

from evalcore.core.errors import InputError
from evalcore.models.remote.connections import Connection, connections


def visit_keys() -> dict[str, str]:
    """By the name of their variable, for `keys.using` and `jobs.submit`."""
    found = {}
    # A settings file that cannot be read is reported by whatever opens an endpoint.
    with suppress(InputError):
        for connection in connections().values():
            if key := typed_key(connection) or _secret(connection.key_variable):
                found[connection.key_variable] = key
    return found


def typed_key(connection: Connection) -> str:
    return _typed().get((connection.key_variable, connection.origin), "")


def type_key(connection: Connection, key: str) -> None:
    """Kept with its server, so that it does not follow an address that somebody changes later."""
    _typed()[connection.key_variable, connection.origin] = key.strip()


def operators_key(variable: str) -> str:
    return (_secret(variable) or os.environ.get(variable, "")).strip()


def _typed() -> dict[tuple[str, str], str]:
    typed: dict[tuple[str, str], str] = st.session_state.setdefault("typed_keys", {})
    return typed


def _secret(variable: str) -> str:
    try:
        value = st.secrets.get(variable)
    except StreamlitSecretNotFoundError:
        return ""
    return value if isinstance(value, str) else ""
