"""The frame of a plain HTML page, which loads at once on a phone and needs no Streamlit session."""

import base64
import hashlib
from urllib.parse import urlencode

from markupsafe import Markup
from starlette.requests import HTTPConnection
from starlette.responses import HTMLResponse, RedirectResponse

_PAGE = Markup("""<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,"><title>{title}</title><style>{style}</style>
<main><h1>{title}</h1>{body}</main>{script}</html>""")
_STYLE = Markup("""
:root { color-scheme: light dark; font: 18px/1.45 system-ui, sans-serif; }
* { box-sizing: border-box; }
main { max-width: 36rem; margin: 0 auto; padding: .5rem .4rem 2rem; overflow-wrap: anywhere; }
h1 { font-size: 1.4rem; } h2 { font-size: 1.1rem; margin: 0 0 .3rem; }
label { display: block; margin: .6rem 0 .2rem; }
input:not([type=radio], [type=checkbox]), textarea, select, button {
  width: 100%; min-height: 48px; padding: .5rem; font: inherit; border: 1px solid #888; border-radius: 8px; }
button { margin-top: .7rem; border: 0; background: #1f5fbf; color: #fff; font-weight: 600; cursor: pointer; }
.card, .error { margin: .7rem 0; padding: .7rem; border: 1px solid #888; border-radius: 8px; }
.error { border: 2px solid #c33; }
.text { white-space: pre-wrap; }
.row { display: flex; gap: .5rem; }
.small { font-size: .85rem; opacity: .8; }
""")


def page(title: str, body: str, status: int = 200, script: str = "") -> HTMLResponse:
    """`body` is escaped unless it is `Markup`, whose `format` escapes values. Only `script` may run."""
    allowed = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = (
        f"default-src 'none'; style-src 'unsafe-inline'; img-src data:; script-src 'sha256-{allowed}'; "
        "connect-src 'self'; form-action 'self'; frame-ancestors 'none'; base-uri 'none'"
    )
    code = Markup(f"<script>{script}</script>" if script else "")
    headers = {
        "Content-Security-Policy": policy,
        "Cache-Control": "no-store",
        "Referrer-Policy": "same-origin",
    }
    return HTMLResponse(_PAGE.format(title=title, style=_STYLE, body=body, script=code), status, headers)


def error(message: str) -> Markup:
    return Markup('<p class="error" role="alert">{}</p>').format(message)


def to_sign_in(request: HTTPConnection) -> RedirectResponse:
    """Ask for a code, then come back here."""
    here = request.url.path + (f"?{request.url.query}" if request.url.query else "")
    return RedirectResponse(f"/sign-in?{urlencode({'next': here})}", 303)
