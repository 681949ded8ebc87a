"""Whether an answer is stuck in a loop."""

import re
from collections import Counter
from collections.abc import Sequence

_SAMPLE = 4_000
_MIN_TIMES = 3
_NUMBERING = re.compile(r"(?<!\S)\d{1,3}[.)](?=\s)")
_RULED = re.compile(r"[-=_*|:~#+─━\s]+")


def looped(text: str) -> str | None:
    """A piece that the text keeps saying, or None. A model that starts to loop does so to the end."""
    # Records repeat their keys, and a loop never gets to the closing bracket.
    if text.lstrip().startswith(("[", "{", "```")) and text.rstrip().endswith(("]", "}", "```")):
        return None
    text = text[-_SAMPLE:]
    words = text.split()
    # Ordinary prose leaves here, after one pass over its words.
    if len(words) >= 8 and (2 * len(set(words)) < len(words) or len(set(words[-60:])) < 30 <= len(words) / 2):
        said = [word for word in _NUMBERING.sub("", text).split() if not _RULED.fullmatch(word)]
        if piece := _loop(said, 4, 0.5) or _loop(said[-80:], 4, 0.65):
            return " ".join(piece)
    # Chinese, Japanese and "hahaha…" loop without spaces.
    if len(text) >= 40 and (len(text) > 12 * len(words) or len(words[-1]) >= 40):
        characters = _RULED.sub("", text)
        if len(characters) >= 40 and (piece := _loop(characters[-200:], 8, 0.6)):
            return "".join(piece)
    return None


def _loop(units: Sequence[str], size: int, share: float) -> tuple[str, ...] | None:
    """The commonest run of `size` units, if more than `share` of all such runs were said before."""
    runs = list(zip(*(units[start:] for start in range(size)), strict=False))
    if len(set(runs)) >= (1 - share) * len(runs):
        return None
    run, times = Counter(runs).most_common(1)[0]
    return run if times >= _MIN_TIMES else None
