"""Calling a user's own function, which may be `async` and may raise anything."""

import asyncio
import inspect
import threading
from collections.abc import Awaitable, Callable
from functools import cache
from typing import Any

from evalcore.core.errors import first_line


def call(function: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    result = function(*args, **kwargs)
    if not inspect.isawaitable(result):
        return result
    future = asyncio.run_coroutine_threadsafe(_awaited(result), _loop())
    try:
        return future.result()
    finally:
        future.cancel()


def name_of(function: object) -> str:
    return str(getattr(getattr(function, "func", function), "__name__", type(function).__name__))


def raised(error: BaseException) -> str:
    """An exception as the reason that a row has no score."""
    kind, gist = type(error).__name__, first_line(error).encode(errors="replace").decode()
    return f"raised {kind}" if gist == kind else f"raised {kind}: {gist}"


async def _awaited(result: Awaitable[Any]) -> Any:
    return await result


@cache
def _loop() -> asyncio.AbstractEventLoop:
    """A notebook's own loop is busy running the caller. One serves all calls, since clients bind to it."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="evalcore-async", daemon=True).start()
    return loop
