"""The routes that set and clear the session's cookie, which a Streamlit page cannot do."""

import asyncio
import re

from markupsafe import Markup
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from evalcore.classroom.people import access
from evalcore.core.errors import Forbidden
from evalcore.ui.server import shell
from evalcore.ui.server.access import cookie_name

_PAUSE = 0.5
_SIGN_IN = Markup("""{problem}<form method="post">
<label for="secret">Your personal code, or the instructor's passphrase</label>
<input id="secret" name="secret" type="password" autocomplete="current-password" required autofocus>
<button>Sign in</button></form>
<p class="small">A code has twelve letters and digits. If you have none, ask your instructor.</p>""")
_SIGN_OUT = Markup(
    '<form method="post"><button>Sign out</button></form><p><a href="/">Stay signed in</a></p>'
)


async def sign_in(request: Request) -> Response:
    wanted = request.query_params.get("next", "")
    # Only a path on this server: a browser reads //host and /\host as another one.
    onward = RedirectResponse(wanted if re.fullmatch(r"/(?![/\\])[!-~]*", wanted) else "/", 303)
    if not await run_in_threadpool(access.has_passphrase):
        return onward
    if request.method != "POST":
        return shell.page("Sign in to evalcore", _SIGN_IN.format(problem=""))
    async with request.form(max_files=0, max_fields=4, max_part_size=4096) as form:
        secret = str(form.get("secret", ""))
    try:
        token = await run_in_threadpool(access.sign_in, secret, request.client.host if request.client else "")
    except Forbidden as error:
        await asyncio.sleep(_PAUSE)
        return shell.page("Sign in to evalcore", _SIGN_IN.format(problem=shell.error(str(error))), 403)
    await run_in_threadpool(access.sign_out, request.cookies.get(cookie_name(), ""))
    secure = "https" in (request.url.scheme, request.headers.get("x-forwarded-proto"))
    onward.set_cookie(cookie_name(), token, access.SESSION_SECONDS, secure=secure, httponly=True)
    return onward


def sign_out(request: Request) -> Response:
    if request.method != "POST":
        return shell.page("Sign out of evalcore?", _SIGN_OUT)
    access.sign_out(request.cookies.get(cookie_name(), ""))
    response = RedirectResponse("/sign-in", 303)
    response.delete_cookie(cookie_name())
    return response
