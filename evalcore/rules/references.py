"""Rules that compare an answer with its references. The best of several counts."""

import unicodedata

import regex

from evalcore.records import Score
from evalcore.rules.rule import BadArgument, Case, Entry, Rule, each, pass_fail

# A decimal point, fraction bar or minus sign is part of a number: 3.14 is not 314, nor -5 5.
_PUNCTUATION = regex.compile(r"(?!(?<=\d)[./]\d|(?<!\w)[-.]\d)\p{P}")


def exact_match(name: str, argument: str | None) -> Rule:
    if argument not in (None, "loose"):
        raise BadArgument("only 'loose' may follow the colon")
    normalise = loose if argument else tidy

    def check(case: Case) -> Score:
        references = case.example.references
        several = len(references) > 1
        answer = normalise(case.text)
        for number, reference in enumerate(references, 1):
            if answer == normalise(reference):
                which = f"reference {number}" if several else "the reference"
                return Score(value=1.0, reason=f"matches {which}")
        if not argument and loose(case.text) in map(loose, references):
            return Score(value=0.0, reason="differs only in case or punctuation")
        return Score(value=0.0, reason=f"differs from {'every' if several else 'the'} reference")

    label = "Loose match" if argument else "Exact match"
    ignored = "spacing, case and punctuation" if argument else "spacing"
    about = f"The share of answers that equal a reference, {ignored} aside."
    return Rule(pass_fail(name, label, about), each(check), needs_reference=True)


def tidy(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).split())


def loose(text: str) -> str:
    # A text of punctuation alone keeps it, or "?" would match "!".
    return tidy(_PUNCTUATION.sub("", tidy(text).casefold())) or tidy(text)


ENTRIES = (
    Entry(
        "exact_match",
        "exact_match",
        "Passes answers that equal a reference; exact_match:loose also ignores case and punctuation.",
        exact_match,
    ),
)
