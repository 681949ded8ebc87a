"""Which language a text is in: by script where that settles it, otherwise by py3langid."""

from functools import cache
from typing import Any

import regex

from evalcore.rules.text import BLANK

NAMES = {"en": "English", "ko": "Korean", "ja": "Japanese"}

_HANGUL_WORD = regex.compile(r"\p{Hangul}+")
_KANA = regex.compile(r"[\p{Hiragana}\p{Katakana}]")
_HAN = regex.compile(r"\p{Han}")
_LATIN_WORD = regex.compile(r"\p{Latin}+")
_OTHER_WORD = regex.compile(
    r"[\p{L}--[\p{Latin}\p{Hangul}\p{Han}\p{Hiragana}\p{Katakana}\p{Common}]][\p{L}\p{M}]*", regex.V1
)
# Frequent in English and rare in other languages, which rules out "a", "in", "is", "was" and "to".
_ENGLISH_WORD = regex.compile(
    r"the|and|that|with|you|your|this|it|its|are|from|they|their|which|what|not|she|his|were|would|about"
    r"|been|there|when|if|just|how|why|yes|yeah|okay|hey|hello|thanks|sure|got|get|lol|gonna"
)
_SAMPLE = 1_000
# py3langid often takes a name or a few English words for another language, so that has to be clear.
_MIN_ODDS_OVER_ENGLISH = 8
_MIN_CHANCE_IF_ASCII = 0.2


def language_of(text: str) -> str | None:
    """The text's ISO 639 code, or None if it has no letters."""
    text = " ".join(text.replace(BLANK, " ").split())[:_SAMPLE]
    latin = _LATIN_WORD.findall(text.lower())
    other = 0
    if not text.isascii():
        # Korean and Japanese borrow Latin terms freely, so their own script weighs more than its share.
        korean = 3 * len(_HANGUL_WORD.findall(text))
        kana, han = len(_KANA.findall(text)), len(_HAN.findall(text))
        other = len(_OTHER_WORD.findall(text))
        if korean + kana + han > len(latin) + other:
            return "ko" if korean > kana + han / 2 else "ja" if 10 * kana > han else "zh"
    if not latin and not other:
        return None
    if other > len(latin):
        return str(_identifier().classify(text)[0])
    if 10 * sum(bool(_ENGLISH_WORD.fullmatch(word)) for word in latin) > len(latin) + other:
        return "en"
    chances: dict[str, float] = dict(_identifier().rank(text))
    best = max(chances, key=chances.__getitem__)
    needed = max(_MIN_ODDS_OVER_ENGLISH * chances["en"], _MIN_CHANCE_IF_ASCII if text.isascii() else 0)
    # "zxx" is py3langid's label for text that is no language, such as a formula.
    return best if best != "zxx" and chances[best] > needed else "en"


def language_name(code: str) -> str:
    return NAMES.get(code, f"another language ({code})")


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
