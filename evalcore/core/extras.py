"""Libraries that only some fine-tunes need, which the first install leaves out."""

from importlib.util import find_spec

from evalcore.core.errors import InputError
from evalcore.core.text.messages import say

_MODULES = {"gguf": "gguf", "sql": "sqlglot"}


def has_extra(extra: str) -> bool:
    return find_spec(_MODULES[extra]) is not None


def extra_needed(extra: str, what: str) -> str:
    # Not `.[extra]`, which would bring torch into the lite install.
    command = f"pip install {_MODULES[extra]}"
    return say(
        "{what} needs evalcore's {extra} extra; install it with: {command}",
        what=what,
        extra=extra,
        command=command,
    )


def require_extra(extra: str, what: str) -> None:
    if not has_extra(extra):
        raise InputError(extra_needed(extra, what))
