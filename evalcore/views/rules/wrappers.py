"""Marks that enclose a whole answer without being part of it."""

import re

_PAIRS = (
    ("$$", "$$"),
    ("$", "$"),
    (r"\(", r"\)"),
    (r"\[", r"\]"),
    ("**", "**"),
    ("`", "`"),
    ('"', '"'),
    ("'", "'"),
    ("“", "”"),
    ("‘", "’"),
    ("「", "」"),
    ("«", "»"),
)
_FENCE = re.compile(r"(```|~~~)(?:[\w+#-]*[ \t]*\r?\n)?(.*)\1", re.DOTALL)
_COMMAND = re.compile(r"\\(?:boxed|fbox|text)\{(.*)\}", re.DOTALL)
_APOSTROPHE = re.compile(r"(?<=\w)['’](?=\w)")
_FIRST = frozenset("~" + "".join(opening[0] for opening, _ in _PAIRS))
_MAX_DEPTH = 8


def unwrap(text: str) -> str:
    """The text without the wrappers around all of it, or just as it is if it has none."""
    for _ in range(_MAX_DEPTH):
        outer = text.strip()
        if outer[:1] not in _FIRST:
            break
        # In "$x$." the full stop belongs to the wrapping and not to the answer.
        inner = _inside(outer.removesuffix(".")).strip()
        if not inner:
            break
        text = inner
    return text


def _inside(text: str) -> str:
    if fence := _FENCE.fullmatch(text):
        return "" if fence[1] in fence[2] else fence[2]
    if command := _COMMAND.fullmatch(text):
        return command[1] if _balanced(command[1]) else ""
    for opening, closing in _PAIRS:
        if text.startswith(opening) and text.endswith(closing):
            inner = text[len(opening) : -len(closing)]
            # "$a$ and $b$" begins and ends with a mark, but no one pair encloses it.
            return "" if closing in _APOSTROPHE.sub("", inner.replace(r"\$", "")) else inner
    return ""


def _balanced(text: str) -> bool:
    depth = 0
    for brace in re.findall(r"(?<!\\)[{}]", text):
        depth += 1 if brace == "{" else -1
        if depth < 0:
            return False
    return depth == 0
