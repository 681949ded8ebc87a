"""Who is at the other end of a page or a route."""

from collections.abc import Callable, Mapping
from urllib.parse import urlsplit

import streamlit as st
from starlette.requests import HTTPConnection

from evalcore.classroom.people import access
from evalcore.classroom.people.roles import GUEST, INSTRUCTOR, Actor
from evalcore.core import settings
from evalcore.core.errors import Forbidden
from evalcore.core.records import digest
from evalcore.report.blocks.kinds import Text
from evalcore.ui.draw import draw

_PROXIES = ("forwarded", "via", "x-forwarded-", "x-real-ip", "x-original-", "cf-", "tailscale-")


def cookie_name() -> str:
    """A browser shares cookies between ports, so each course on a machine has its own."""
    return f"evalcore_{digest(str(settings.home()))[:8]}"


def actor() -> Actor:
    """For pages. It is looked up each time, so that an ended session ends at once."""
    return _actor(st.context.cookies, _plainly_local(st.context.headers))


def actor_of_request(request: HTTPConnection) -> Actor:
    """For routes. It reads the database, so an `async` route calls it in a thread."""
    # The settings do not say where another ASGI server listens, and nginx by default adds no header but
    # speaks HTTP/1.0, which no browser does.
    direct = bool(request.client and request.client.host in (*access.LOOPBACK, "::ffff:127.0.0.1"))
    direct = direct and request.scope.get("http_version") != "1.0"
    return _actor(request.cookies, direct and _plainly_local(request.headers))


def instructor() -> Actor:
    """A page's first line: it explains and stops, unless the instructor is asking."""
    return _admitted(Actor.must_teach)


def signed_in() -> Actor:
    """A page's first line: it explains and stops, unless a student or the instructor is asking."""
    return _admitted(Actor.must_be_signed_in)


def _admitted(check: Callable[[Actor], None]) -> Actor:
    who = actor()
    try:
        check(who)
    except Forbidden as error:
        draw(Text(str(error), "notice"))
        st.stop()
    return who


def _actor(cookies: Mapping[str, str], local: bool) -> Actor:
    if access.has_passphrase():
        return access.actor_of(cookies.get(cookie_name()))
    return INSTRUCTOR if local else GUEST


def _plainly_local(headers: Mapping[str, str]) -> bool:
    sent = {name.lower(): value for name, value in headers.items()}
    host = f"//{sent.get('host', '')}"
    try:
        names = [urlsplit(host).hostname, urlsplit(sent.get("origin", host)).hostname]
    except ValueError:
        return False
    forwarded = any(name.startswith(_PROXIES) for name in sent)
    local = all(name in access.LOOPBACK for name in [st.get_option("server.address"), *names])
    return local and not forwarded
