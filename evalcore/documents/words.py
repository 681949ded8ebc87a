"""The words of a text in any script, for searching and for telling what a text says."""

import unicodedata
from functools import lru_cache
from itertools import pairwise

import regex

from evalcore.core.text.english import key_words

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_RUN = regex.compile(
    r"(?P<number>(?:(?<![\w)\]-])-)?\d+(?:,\d{3}(?!\d))*(?:\.\d+)?)"
    rf"|(?P<hangul>\p{{Hangul}}+)|(?P<unspaced>[[{_UNSPACED}]&&[\p{{L}}\p{{M}}]]+)"
    rf"|(?P<word>[[\p{{L}}\p{{M}}]--[\p{{Hangul}}{_UNSPACED}]]+)",
    regex.V1,
)
_KOREAN_ENDING = regex.compile(
    r"(?:입니다|입니까|인가요|이에요|예요|이다|합니다|에서|에게|으로|부터|까지|[은는이가을를의에로와과도])$"
)
_COVERED = 0.8
_HIRAGANA = regex.compile(r"\p{Hiragana}")


def tokens(text: str) -> list[str]:
    """Words and numbers in order. In Korean and in scripts without spaces, each character is one."""
    return [token for kind, run in _runs(text) for token in ([run] if kind in ("number", "word") else run)]


def states(text: str, phrase: str) -> bool:
    """Whether the text holds the phrase, apart from case, punctuation and how a number is written."""
    wanted = " ".join(tokens(phrase))
    return f" {wanted} " in f" {' '.join(tokens(text))} " if wanted else phrase.strip() in text


def search_terms(text: str) -> list[str]:
    """Pairs of characters stand in for words where nothing marks a word's end, or a particle hides it."""
    terms: list[str] = []
    for kind, run in _runs(text):
        if kind in ("number", "word"):
            terms += _stems(run)
        else:
            terms += map("".join, pairwise(run))
            terms += run[0] if kind == "hangul" else run
    return terms


def key_terms(text: str) -> set[str]:
    """Rough stems of what carries the meaning, without the grammar that a rewording changes."""
    terms: set[str] = set()
    for kind, run in _runs(text):
        if kind == "hangul":
            terms.add(_KOREAN_ENDING.sub("", run)[:2])
        elif kind == "unspaced":
            terms.update(_HIRAGANA.sub("", run))
        else:
            terms.update(_stems(run))
    return terms - {""}


def is_number(term: str) -> bool:
    return term[-1].isdigit()


@lru_cache(maxsize=2**16)
def _stems(word: str) -> tuple[str, ...]:
    """An English word such as "the" has none."""
    return tuple(key_words(word)) if word.isascii() and word.isalpha() else (word,)


def _runs(text: str) -> list[tuple[str, str]]:
    plain = unicodedata.normalize("NFKC", text).casefold().replace("−", "-")
    return [
        (match.lastgroup or "", _number(match[0]) if match["number"] else match[0])
        for match in _RUN.finditer(plain)
    ]


def _number(written: str) -> str:
    whole, _, part = written.replace(",", "").partition(".")
    return f"{whole.lstrip('0') or 0}.{part.rstrip('0')}".rstrip(".")


def covers(text: str, terms: set[str]) -> bool:
    """Whether the text has all of the numbers among these terms, and most of the words."""
    lacking = terms - key_terms(text)
    return len(terms) - len(lacking) >= _COVERED * len(terms) and not any(map(is_number, lacking))
