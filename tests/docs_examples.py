"""The code blocks of a page in docs/, so that a test runs exactly what a reader would copy."""

import re
from pathlib import Path

DOCS = Path(__file__).parents[1] / "docs"
_PART = re.compile(r"^```(\w*)\n(.*?)^```$|^#+ ([^\n]+)", re.MULTILINE | re.DOTALL)


def blocks(page, language="python", under=None):
    """A page's blocks in one language, in order; with `under`, only those directly under that heading."""
    found, heading = [], ""
    for kind, code, title in _PART.findall((DOCS / page).read_text("utf-8")):
        heading = title or heading
        if not title and kind == language and under in (None, heading):
            found.append(code)
    assert found, f"docs/{page} has no {language} block under {under!r}"
    return found


def run_python(page, under=None, **given):
    """Runs the blocks one after another, as a notebook's cells, and returns the names that they define."""
    names = {"__name__": "docs_example", **given}
    for code in blocks(page, "python", under):
        exec(compile(code, f"docs/{page}", "exec"), names)
    return names
