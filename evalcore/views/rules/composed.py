"""Checking text in composed form (NFC), so that how an accent or a syllable is stored changes no score."""

import unicodedata
from collections.abc import Callable

import regex

from evalcore.core.records import Score
from evalcore.views.rules.rule import Case, Check, each, highlight

_CLUSTER = regex.compile(r"\X")


def nfc(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def each_text(check: Callable[[str], Score]) -> Check:
    """Make a `Check` from a function of the composed answer."""

    def check_case(case: Case) -> Score:
        return in_original(check(nfc(case.text)), case.text)

    return each(check_case)


def in_original(score: Score, text: str) -> Score:
    """Move a score's spans from the composed form of `text` to `text` itself."""
    if score.evidence and not unicodedata.is_normalized("NFC", text):
        # For each composed character, the stretch of the original that it came from.
        origin = [match.span() for match in _CLUSTER.finditer(text) for _ in nfc(match[0])]
        spans = score.evidence["spans"]
        score.evidence = highlight((origin[start][0], origin[end - 1][1]) for start, end in spans)
    return score
