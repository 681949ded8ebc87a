"""Which language a text is in: by script where that settles it, otherwise by py3langid."""

from functools import cache
from typing import Any

import regex

from evalcore.rules.composed import nfc
from evalcore.rules.text import BLANK

NAMES = {
    "af": "Afrikaans", "am": "Amharic", "ar": "Arabic", "as": "Assamese", "az": "Azerbaijani",
    "be": "Belarusian", "bg": "Bulgarian", "bn": "Bengali", "bs": "Bosnian", "ca": "Catalan", "cs": "Czech",
    "cy": "Welsh", "da": "Danish", "de": "German", "el": "Greek", "en": "English", "eo": "Esperanto",
    "es": "Spanish", "et": "Estonian", "eu": "Basque", "fa": "Persian", "fi": "Finnish", "fr": "French",
    "ga": "Irish", "gl": "Galician", "gu": "Gujarati", "ha": "Hausa", "he": "Hebrew", "hi": "Hindi",
    "hr": "Croatian", "hu": "Hungarian", "hy": "Armenian", "id": "Indonesian", "ig": "Igbo",
    "is": "Icelandic", "it": "Italian", "ja": "Japanese", "jv": "Javanese", "ka": "Georgian",
    "kk": "Kazakh", "km": "Khmer", "kn": "Kannada", "ko": "Korean", "ku": "Kurdish", "ky": "Kyrgyz",
    "la": "Latin", "lo": "Lao", "lt": "Lithuanian", "lv": "Latvian", "mk": "Macedonian", "ml": "Malayalam",
    "mn": "Mongolian", "mr": "Marathi", "ms": "Malay", "mt": "Maltese", "my": "Burmese", "ne": "Nepali",
    "nl": "Dutch", "no": "Norwegian", "or": "Odia", "pa": "Punjabi", "pl": "Polish", "ps": "Pashto",
    "pt": "Portuguese", "ro": "Romanian", "ru": "Russian", "sa": "Sanskrit", "si": "Sinhala",
    "sk": "Slovak", "sl": "Slovenian", "so": "Somali", "sq": "Albanian", "sr": "Serbian", "sv": "Swedish",
    "sw": "Swahili", "ta": "Tamil", "te": "Telugu", "tg": "Tajik", "th": "Thai", "tl": "Tagalog",
    "tr": "Turkish", "ug": "Uyghur", "uk": "Ukrainian", "ur": "Urdu", "uz": "Uzbek", "vi": "Vietnamese",
    "xh": "Xhosa", "yo": "Yoruba", "zh": "Chinese", "zu": "Zulu",
}  # fmt: skip
_CODES = {key: code for code, name in NAMES.items() for key in (code, name.lower())}
# Varieties and near twins that py3langid cannot tell apart in a short answer, each with its stand-in.
_TWINS = {
    "ms": "id", "bs": "hr", "sr": "hr", "nn": "no", "ary": "ar", "arz": "ar", "hbo": "he", "grc": "el",
    "pcm": "en", "wuu": "zh", "yue": "zh", "uzs": "uz",
}  # fmt: skip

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
    text = " ".join(nfc(text).replace(BLANK, " ").split())[:_SAMPLE]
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


def language_code(typed: str) -> str | None:
    """The code for a code or English name in any case, or None if it is not one of `NAMES`."""
    return _CODES.get(typed.strip().lower())


def same_language(first: str, second: str) -> bool:
    return _TWINS.get(first, first) == _TWINS.get(second, second)


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
