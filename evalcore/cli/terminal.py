"""Writing any text to any terminal, file or pipe."""

import codecs
import io
import os
import re
import sys

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_STAND_INS = {"→": "->", "−": "-", "–": "-", "…": "...", "▲": "+", "▼": "-", "●": "o", "↑": "+", "↓": "-"}
_STAND_INS |= {"✓": "+", "✗": "x"}
_warned: list[str] = []


def survive_any_encoding() -> None:
    """Spell out what the locale cannot encode, as on Windows when output goes to a file."""
    _warned.clear()
    codecs.register_error("evalcore", _stand_in)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="evalcore")


def _stand_in(error: UnicodeError) -> tuple[str, int]:
    if not isinstance(error, UnicodeEncodeError):
        raise error
    characters = error.object[error.start : error.end]
    return "".join(_STAND_INS.get(c) or c.encode("unicode_escape").decode() for c in characters), error.end


def drop_unwritable() -> None:
    """Python would try what is left once more as it ends, and complain with an exit code of its own."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def printable(text: str) -> str:
    """One line with no control characters, which a terminal would obey."""
    return _CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def warn(text: str) -> None:
    """Say a thing the first time only."""
    if text and not was_warned(text):
        _warned.append(text)
        note(text)


def was_warned(text: str) -> bool:
    return any(text in warning for warning in _warned)


def note(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)
