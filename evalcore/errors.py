"""Errors whose message is one sentence for the user: the cause, the place and the fix."""


class EvalcoreError(Exception):
    """Something the user can put right. The front doors show the message and no traceback."""


class InputError(EvalcoreError):
    """A file, option or name that cannot be used as given."""


class TooLarge(InputError):
    """More than a request may hold."""


class ModelError(EvalcoreError):
    """A model or endpoint that cannot be reached, loaded or run."""


class Forbidden(EvalcoreError):
    """Something that this person's role does not allow."""


def first_line(error: BaseException) -> str:
    """The gist of a library's error, short enough to quote inside a sentence."""
    lines = str(error).strip().splitlines()
    return lines[0][:200].rstrip(".: ") if lines else type(error).__name__
