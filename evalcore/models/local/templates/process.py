"""A chat template that came with an adapter, rendered in a process of its own.

Jinja's sandbox keeps a template from files and from Python, but not from taking all the time or memory.
The process is this file as a script. In: [turns, settings] a line. Out: the text, or null where it fails.
"""

import json
import subprocess
import sys
import threading
import weakref
from contextlib import suppress
from typing import Any

SECONDS = 10.0
_SECONDS_TO_START = 120.0
_MOST_BYTES = 1 << 30
_MOST_ADDED = 200_000
"""Characters that a template may write beyond what it was given."""


class TemplateProcess:
    def __init__(self, owner: str) -> None:
        self._owner = owner
        self._process: subprocess.Popen[str] | None = None

    def render(self, turns: list[Any], settings: dict[str, Any]) -> str:
        from jinja2 import TemplateError

        from evalcore.core.text.messages import say

        if self._process is None:
            self._process = subprocess.Popen(
                [sys.executable, "-I", __file__],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                text=True,
            )
            weakref.finalize(self, _end, self._process)
            self._ask(sys.path, _SECONDS_TO_START)
        text = self._ask([turns, settings], SECONDS)
        if text is None:
            # Its own words are left out: they could quote a question or reference that is kept secret.
            raise TemplateError(say("it was saved with {owner}", owner=self._owner))
        return str(text)

    def _ask(self, request: Any, seconds: float) -> Any:
        from evalcore.core.errors import ModelError
        from evalcore.core.text.messages import say

        process, line = self._process, ""
        assert process and process.stdin and process.stdout
        timer = threading.Timer(seconds, process.kill)
        timer.start()
        try:
            with suppress(OSError):
                print(json.dumps(request), file=process.stdin, flush=True)
                line = process.stdout.readline()
        finally:
            timer.cancel()
        if not line.endswith("\n"):
            _end(process)
            self._process = None
            raise ModelError(
                say(
                    "The chat template saved with {owner} takes too much time or memory; simplify it.",
                    owner=self._owner,
                )
            )
        return json.loads(line)


def _end(process: "subprocess.Popen[str]") -> None:
    process.kill()
    with suppress(OSError), process:
        pass


def _serve() -> None:
    # The parent's path finds the libraries however they were installed.
    sys.path[:] = json.loads(sys.stdin.readline())
    import psutil
    from transformers.utils.chat_template_utils import render_jinja_template

    # Windows has no such limit, and macOS may refuse it.
    with suppress(ImportError, ValueError, OSError):
        import resource

        most = psutil.Process().memory_info().vms + _MOST_BYTES
        resource.setrlimit(resource.RLIMIT_AS, (most, most))
    print("null", flush=True)
    for line in sys.stdin:
        turns, settings = json.loads(line)
        try:
            text = render_jinja_template([turns], **settings)[0][0]
        except MemoryError:
            return
        except Exception:
            text = None
        if text and len(text) > 2 * len(line) + _MOST_ADDED:
            return
        print(json.dumps(text), flush=True)


if __name__ == "__main__":
    _serve()
