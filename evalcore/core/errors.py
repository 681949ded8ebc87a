"""Errors whose message is one sentence for the user: the cause, the place and the fix."""

import errno

_SHORTAGES = {
    errno.ENOSPC: "The disk is full; free some space, and try again.",
    errno.EDQUOT: "Your disk quota is used up; free some space, and try again.",
    errno.EFBIG: "A file has reached the largest size allowed; raise the limit (ulimit -f), and try again.",
    errno.EROFS: "The disk is read-only; use a folder that can be written, for EVALCORE_HOME too.",
    errno.ENOMEM: "Memory ran out; close other programs or raise the limit (ulimit -v), and try again.",
}


class EvalcoreError(Exception):
    """Something the user can put right. The front doors show the message and no traceback."""


class InputError(EvalcoreError):
    """A file, option or name that cannot be used as given."""


class TooLarge(InputError):
    """More than a request may hold."""


class ModelError(EvalcoreError):
    """A model or endpoint that cannot be reached, loaded or run."""


class Misfit(ModelError):
    """An adapter that was trained on another model."""


class Forbidden(EvalcoreError):
    """Something that this person's role does not allow."""


def shortage(error: BaseException) -> str:
    """What the machine has run out of and the fix, if that is what the error means."""
    if isinstance(error, MemoryError):
        return _SHORTAGES[errno.ENOMEM]
    return _SHORTAGES.get(error.errno or 0, "") if isinstance(error, OSError) else ""


def first_line(error: BaseException) -> str:
    """The gist of a library's error, short enough to quote inside a sentence."""
    lines = str(error).strip().splitlines()
    return lines[0][:200].rstrip(".: ") if lines else type(error).__name__
