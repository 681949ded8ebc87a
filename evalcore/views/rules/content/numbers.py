"""The rule that compares the number or formula that a reply settles on with a reference's."""

import re
from fractions import Fraction
from functools import cache

from evalcore.core.records import Example, Score
from evalcore.core.text.messages import say
from evalcore.core.text.prose import shortened
from evalcore.core.text.sentences import Span
from evalcore.views.rules.composed import in_original, nfc
from evalcore.views.rules.content import short_answers
from evalcore.views.rules.content.expressions import is_compound, option, same
from evalcore.views.rules.content.final_answers import (
    final_formula,
    marked,
    settled,
    stated_formula,
)
from evalcore.views.rules.content.final_number import final_number, reference_number
from evalcore.views.rules.content.quantities import Quantity, equal
from evalcore.views.rules.rule import BadArgument, Case, Entry, Rule, each, highlight, pass_fail

_TOLERANCE = re.compile(r"(\d{1,20}(?:\.\d{1,20})?|\.\d{1,20})(%?)")
_UNKNOWN_K = re.compile(r"(?<![a-zA-Z\d])(?<!\d )k(?![a-zA-Z])")
_WORDS = re.compile(r"[^\W\d_]{2,}(?: [^\W\d_]+)*")


def number(name: str, argument: str | None) -> Rule:
    allowed = _TOLERANCE.fullmatch("0" if argument is None else argument.strip())
    if not allowed:
        raise BadArgument(say("only a tolerance, such as 0.01 or 1%, may follow the colon"))
    tolerance, relative = Fraction(allowed[1]), bool(allowed[2])
    in_reference = cache(reference_answers)

    def expected(example: Example) -> list[tuple[Quantity | None, str]]:
        return [one for text in example.references for one in in_reference(nfc(text), example.prompt)]

    def unusable(example: Example) -> str | None:
        return None if expected(example) else say("the reference gives no single number")

    def mark(text: str, prompt: str, wanted: Quantity | None, written: str) -> Score:
        if not wanted:
            return _mark_formula(text, prompt, written)
        given, _, why_not = final_number(text, prompt)
        if not given:
            return _missing(why_not, written)
        margin = abs(wanted.value or Fraction(0)) * tolerance / 100 if relative else tolerance
        right = equal(given, wanted, margin) and not _times_k(given, text, prompt)
        return _compared(right, text, (given.start, given.end), written)

    def check(case: Case) -> Score:
        scores = [mark(nfc(case.text), case.example.prompt, *one) for one in expected(case.example)]
        return in_original(max(scores, key=lambda score: score.value or 0), case.text)

    label, about = say("Right number"), say("The share of answers whose final number equals a reference's.")
    if tolerance:
        label = say("Right number, within {tolerance}", tolerance=allowed[0])
        about = say(
            "The share of answers whose final number equals a reference's, within {tolerance}.",
            tolerance=allowed[0],
        )
    metric = pass_fail(name, label, about)
    return Rule(metric, each(check), needs_reference=True, unusable=unusable)


def _times_k(found: Quantity, text: str, prompt: str) -> bool:
    """2k is 2,000, unless the problem or its working has an unknown of that name."""
    return (
        text[found.start : found.end].endswith("k")
        and text[found.end - 2].isdigit()
        and bool(_UNKNOWN_K.search(f"{prompt}\n{text}"))
    )


def _missing(why_not: str, written: str) -> Score:
    reason = say("{reason}; expected {expected}", reason=why_not, expected=shortened(written))
    return Score(value=0.0, reason=reason)


def _compared(right: bool, text: str, span: Span, written: str) -> Score:
    said, written = shortened(text[slice(*span)]), shortened(written)
    if right:
        reason = say("{number} matches {expected}", number=said, expected=written)
    else:
        reason = say("{number}, expected {expected}", number=said, expected=written)
    return Score(value=float(right), reason=reason, evidence=highlight([span]))


def _mark_formula(text: str, prompt: str, written: str) -> Score:
    text = settled(text)
    if "\\text" in written and _WORDS.fullmatch(words := option(written)[1]):
        if span := marked(text):
            return _compared(option(text[slice(*span)])[1].lower() == words.lower(), text, span, words)
        example = Example(id="", prompt=prompt, references=[words])
        return short_answers.ENTRIES[0].build("answer", None).check([Case(example, text)])[0]
    if span := final_formula(text, prompt):
        return _compared(same(text[slice(*span)], written), text, span, written)
    return _missing(say("no final answer"), written)


def reference_answers(reference: str, prompt: str = "") -> list[tuple[Quantity | None, str]]:
    """Each way to read a reference's final answer: as a number, or with None as a formula, and its text."""
    number, span = reference_number(reference, prompt), stated_formula(settled(reference))
    found: list[tuple[Quantity | None, str]] = []
    if number and _times_k(number, reference, prompt):
        return [(None, reference[number.start : number.end])]
    if number:
        found.append((number, reference[number.start : number.end]))
    if span:
        formula = reference[slice(*span)].strip()
        # "(B) 12" is given by its letter too, and "3,4" may be two roots.
        if not number or option(formula)[0] or is_compound(formula):
            found.append((None, formula))
    return found


ENTRIES = (
    Entry(
        "number:0.01",
        say("Passes answers whose final number equals a reference's, within a tolerance if one is given."),
        number,
    ),
)
