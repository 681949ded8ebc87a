"""The kinds of file that a run can be written as, chosen by suffix."""

import re
from collections.abc import Callable
from pathlib import Path

from evalcore.errors import InputError
from evalcore.records import Run


def _html(run: Run) -> bytes:
    # Altair takes a second to import, which a command that writes no report should not pay.
    from evalcore.report.html import document

    return document(run)


_WRITERS: dict[str, Callable[[Run], bytes]] = {
    ".html": _html,
    ".htm": _html,
    ".json": lambda run: run.model_dump_json().encode(),
}


def check_suffix(path: Path) -> None:
    if path.suffix.lower() not in _WRITERS:
        raise InputError(f"{path.name} names no report format; end it in one of: {', '.join(_WRITERS)}.")


def render(run: Run, suffix: str) -> bytes:
    return _WRITERS[suffix.lower()](run)


def file_name(name: str, suffix: str) -> str:
    """A download's name that every system accepts."""
    return ("-".join(re.findall(r"\w+", name))[:60] or "evalcore") + suffix
