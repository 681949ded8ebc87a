"""Rules on a fixed piece of text in the answer."""

import re

from evalcore.core.records import Score
from evalcore.core.text.plural import counted
from evalcore.core.text.prose import shortened
from evalcore.core.text.sentences import Span
from evalcore.views.rules.composed import each_text, nfc
from evalcore.views.rules.rule import BadArgument, Entry, Rule, highlight, pass_fail

_SLACK = 50
"""Room for the spaces, marks and emoji around an opening or a closing."""


def contains(name: str, argument: str | None) -> Rule:
    phrase = _phrase(argument)

    def check(text: str) -> Score:
        if spans := _occurrences(phrase, text):
            return Score(value=1.0, reason=f"found {counted(len(spans), 'time')}", evidence=highlight(spans))
        near = highlight(_occurrences(phrase, text, re.IGNORECASE))
        reason = "found only with other capitals" if near else "not found"
        return Score(value=0.0, reason=reason, evidence=near)

    about = f"The share of answers that contain “{phrase}”."
    return Rule(pass_fail(name, f"Contains “{shortened(phrase)}”", about), each_text(check))


def not_contains(name: str, argument: str | None) -> Rule:
    phrase = _phrase(argument)

    def check(text: str) -> Score:
        if spans := _occurrences(phrase, text):
            return Score(value=0.0, reason=f"found {counted(len(spans), 'time')}", evidence=highlight(spans))
        return Score(value=1.0, reason="not found")

    about = f"The share of answers that do not contain “{phrase}”."
    return Rule(pass_fail(name, f"Avoids “{shortened(phrase)}”", about), each_text(check))


def exact_end(name: str, argument: str | None) -> Rule:
    """`starts_with` and `ends_with`."""
    starts = name.startswith("starts_with")
    verb, strip = ("start", str.lstrip) if starts else ("end", str.rstrip)
    phrase = _phrase(argument and strip(argument))

    def check(text: str) -> Score:
        bare = strip(text)
        found = bare[: len(phrase)] if starts else bare[-len(phrase) :]
        start = len(text) - len(bare) if starts else len(bare) - len(found)
        reason, span = f"{verb}s with “{shortened(found)}”", (start, start + len(found))
        return Score(value=float(found == phrase), reason=reason, evidence=highlight([span]))

    about = f"The share of answers that {verb} with “{phrase}”."
    return Rule(pass_fail(name, f"{verb.title()}s with “{shortened(phrase)}”", about), each_text(check))


def fixed_end(name: str, argument: str | None) -> Rule:
    """`opening` and `closing`, which read as a person does where `starts_with` and `ends_with` are exact."""
    phrase, opens = _phrase(argument and argument.strip()), name.startswith("opening")
    verb = "open" if opens else "close"
    body = r"[\s*_]+".join(map(re.escape, (phrase.rstrip(".!") or phrase).split()))
    pattern = re.compile(rf"\A\W*({body})(?![a-z])" if opens else rf"({body})\W*\Z", re.IGNORECASE)

    def check(text: str) -> Score:
        start = 0 if opens else max(len(text) - len(phrase) - _SLACK, 0)
        if found := pattern.search(text, start, start + len(phrase) + _SLACK):
            return Score(value=1.0, reason=f"{verb}s with it", evidence=highlight([found.span(1)]))
        return Score(value=0.0, reason=f"does not {verb} with “{shortened(phrase)}”")

    about = f"The share of answers that {verb} with “{phrase}”."
    return Rule(pass_fail(name, f"{verb.title()}s with “{shortened(phrase)}”", about), each_text(check))


def _phrase(argument: str | None) -> str:
    if not argument:
        raise BadArgument("it needs some text after a colon")
    return nfc(argument)


def _occurrences(phrase: str, text: str, flags: int = 0) -> list[Span]:
    return [match.span() for match in re.finditer(re.escape(phrase), text, flags)]


ENTRIES = (
    Entry("contains:Thank you", "Passes answers that hold this exact text.", contains),
    Entry("not_contains:As an AI", "Passes answers without this exact text.", not_contains),
    Entry("starts_with:Gist:", "Passes answers that start with this exact text.", exact_end),
    Entry("ends_with:?", "Passes answers that end with this exact text.", exact_end),
    Entry("opening:Good question!", "Like starts_with, but capitals, bold and emoji aside.", fixed_end),
    Entry("closing:Good luck!", "Like ends_with, but capitals, bold and emoji aside.", fixed_end),
)
