"""From "what did you train it to do?" to the rules that would show it."""

from collections import Counter
from statistics import median

import regex

from evalcore.records import Example
from evalcore.rules.language import language_of
from evalcore.rules.text import word_spans

_NUMBER = regex.compile(r"(?s)(.*####)?\s*[-+$€£₩]?\d[\d,.]*\s*%?\s*")
_SAMPLE = 300
_MOST_LABELS = 20
_SHORT_WORDS = 5


def tone_rules(tone: str, examples: list[Example]) -> list[str]:
    """A base model often answers a Korean or Japanese question in English, which should not pass."""
    language = prompt_language(examples)
    return [f"formality:{tone},{language}" if language in ("ko", "ja") else f"formality:{tone}"]


def prompt_language(examples: list[Example]) -> str | None:
    """The language of nearly all the prompts, if there is one."""
    found = Counter(language_of(example.prompt) for example in examples[:30] if example.prompt)
    language, count = found.most_common(1)[0] if found else (None, 0)
    return language if count >= 0.9 * found.total() else None


def accuracy_rules(examples: list[Example]) -> list[str]:
    """The rules that suit the kind of reference. None if there are no references."""
    references = [example.references[0].strip() for example in examples if example.references][:_SAMPLE]
    if not references:
        return []
    short = median(len(word_spans(text)) for text in references) <= _SHORT_WORDS
    labels = len({text.casefold() for text in references})
    if short and 2 <= labels <= min(_MOST_LABELS, len(references) / 3):
        return ["label"]
    if sum(bool(_NUMBER.fullmatch(text)) for text in references) >= 0.9 * len(references):
        return ["number"]
    return ["exact_match:loose", "token_f1"] if short else ["rouge_l", "chrf"]
