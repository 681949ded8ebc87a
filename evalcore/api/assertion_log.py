"""What the assertions tell pytest's plugin. Every pytest run imports this, so it imports nothing."""

from typing import Any

entries: list[dict[str, Any]] | None = None
"""Plain data, which can pass between processes. None where no plugin is listening."""


def record(**entry: Any) -> None:
    if entries is not None:
        entries.append(entry)
