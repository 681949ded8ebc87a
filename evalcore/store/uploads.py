"""Uploaded files, kept so that a job can read them after the tab has closed."""

import hashlib
import re
from pathlib import Path

from evalcore.core import settings


def plain_name(name: str) -> str:
    return re.sub(r"[^\w. -]", "_", re.split(r"[/\\]", name)[-1]).strip(". ")[-60:] or "upload"


def keep(name: str, content: bytes, folder: Path | None = None) -> Path:
    """Store an upload under its own name, in a folder named for its content."""
    path = (
        (folder or settings.home() / "uploads") / hashlib.sha256(content).hexdigest()[:16] / plain_name(name)
    )
    if not path.exists() or path.stat().st_size != len(content):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    return path
