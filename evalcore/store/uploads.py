"""Uploaded files, kept so that a job can read them after the tab has closed."""

import hashlib
import re
from pathlib import Path

from evalcore import settings


def keep(name: str, content: bytes) -> Path:
    """Store an upload under its own name, in a folder named for its content."""
    plain = re.sub(r"[^\w. -]", "_", re.split(r"[/\\]", name)[-1]).strip(". ")[-60:] or "upload"
    path = settings.home() / "uploads" / hashlib.sha256(content).hexdigest()[:16] / plain
    if not path.exists() or path.stat().st_size != len(content):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    return path
