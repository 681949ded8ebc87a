"""The rule on which language an answer is in."""

from functools import cache

from evalcore.records import Example, Score
from evalcore.rules.composed import nfc
from evalcore.rules.language import NAMES, language_code, language_name, language_of, same_language
from evalcore.rules.rule import BadArgument, Case, Entry, Rule, each, highlight, pass_fail
from evalcore.rules.text import own_prose


def in_language(name: str, argument: str | None) -> Rule:
    if argument is None:
        return _in_prompt_language(name)
    code = language_code(argument)
    if code is None:
        raise BadArgument("it needs the two-letter code or English name of a language that can be recognised")
    metric = pass_fail(name, f"In {NAMES[code]}", f"The share of answers that are in {NAMES[code]}.")
    return Rule(metric, each(lambda case: _check(case.text, code)))


def _in_prompt_language(name: str) -> Rule:
    asked_in = cache(_language)

    def unusable(example: Example) -> str | None:
        return None if asked_in(example.prompt) else "the prompt has no words to tell its language by"

    def check(case: Case) -> Score:
        return _check(case.text, asked_in(case.example.prompt) or "")

    about = "The share of answers that are in the same language as their prompt."
    return Rule(pass_fail(name, "In the prompt's language", about), each(check), unusable=unusable)


def _language(text: str) -> str | None:
    return language_of(own_prose(nfc(text)))


def _check(text: str, wanted: str) -> Score:
    found = _language(text)
    if found is None:
        return Score(value=None, reason="the answer has no words to tell its language by")
    if same_language(found, wanted):
        return Score(value=1.0, reason=f"in {language_name(wanted)}")
    reason = f"in {language_name(found)}, not {language_name(wanted)}"
    return Score(value=0.0, reason=reason, evidence=highlight([(0, len(text))]))


ENTRIES = (
    Entry(
        "language",
        "language:ko",
        "Passes answers in this language or, with none named, in the prompt's.",
        in_language,
    ),
)
