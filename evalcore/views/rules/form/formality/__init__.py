"""The formality rule: find the answer's language, and let that language's reader judge its tone."""

import re

from evalcore.core.records import Metric, Score
from evalcore.core.text.prose import own_prose
from evalcore.views.rules.form.formality import english, japanese, korean
from evalcore.views.rules.language import NAMES, language_given, language_name, language_of
from evalcore.views.rules.rule import BadArgument, Case, Entry, Rule, each, highlight, pass_fail

_READERS = {"en": english.read_tone, "ko": korean.read_tone, "ja": japanese.read_tone}
# The letters of a formula, or a choice such as "B", are no words.
_TWO_LETTERS = re.compile(r"[^\W\d_]{2}")
_TEXTBOOK_POLITE = re.compile(r"니다|세요|요\.")


def formality(name: str, argument: str | None) -> Rule:
    goal, required = (None, None) if argument is None else _parse(argument)

    def check(case: Case) -> Score:
        prose = own_prose(case.text)
        language = (required and language_given(prose, required)) or language_of(prose)
        if language is None or (language == "en" and not _TWO_LETTERS.search(prose)):
            return Score(value=None, reason="no prose to judge the tone of")
        if required and language != required:
            return Score(value=0.0, reason=f"in {language_name(language)}, not {NAMES[required]}")
        if language not in _READERS:
            reason = f"in {language_name(language)}; formality covers English, Korean and Japanese"
            return Score(value=None, reason=reason)
        tone = _READERS[language](prose)
        if tone.formal is None:
            return Score(value=None, reason=tone.detail)
        found = "formal" if tone.formal else "informal"
        # With a language named, the answer is held to that speech level throughout.
        if found == goal and (tone.written or (required and tone.lapses)):
            return Score(value=0.0, reason=f"not {goal}: {tone.detail}", evidence=highlight(tone.lapses))
        passed = found == (goal or "formal")
        return Score(value=float(passed), reason=f"{found}: {tone.detail}", evidence=highlight(tone.spans))

    return Rule(_metric(name, goal, required), each(check))


def korean_polite_simple(name: str, argument: str | None) -> Rule:
    """The textbook rule, with its faults kept so that a class can find them."""
    goal = None if argument is None else argument.strip().lower()
    if goal not in (None, "formal", "informal"):
        raise BadArgument("the tone must be formal or informal")

    def check(case: Case) -> Score:
        found = list(_TEXTBOOK_POLITE.finditer(case.text))
        held = " and ".join(dict.fromkeys(f"“{match[0]}”" for match in found))
        return Score(
            value=float(bool(found) != (goal == "informal")),
            reason=f"polite: holds {held}" if found else "not polite: holds none of “니다”, “세요” and “요.”",
            evidence=highlight(match.span() for match in found),
        )

    label, holds = ("Not polite", "none") if goal == "informal" else ("Polite", "any")
    about = f"The share of answers that hold {holds} of “니다”, “세요” and “요.”, a naive test of politeness."
    metric = pass_fail(name, f"{label} (textbook rule)", about, direction="higher" if goal else "neither")
    return Rule(metric, each(check))


def _parse(argument: str) -> tuple[str, str | None]:
    goal, comma, language = (part.strip().lower() for part in argument.partition(","))
    if goal not in ("formal", "informal"):
        raise BadArgument("the tone must be formal or informal")
    if comma and language not in _READERS:
        raise BadArgument("the language must be en, ko or ja")
    return goal, language or None


def _metric(name: str, goal: str | None, language: str | None) -> Metric:
    if goal is None:
        about = "The share of answers that are formal and not casual; neither tone counts as better."
        return pass_fail(name, "Formality", about, direction="neither")
    if language is None:
        return pass_fail(name, f"{goal.title()} tone", f"The share of answers whose tone is {goal}.")
    about = f"The share of answers that are in {NAMES[language]} and {goal}."
    return pass_fail(name, f"{goal.title()} {NAMES[language]}", about)


ENTRIES = (
    Entry(
        "formality:informal",
        "Whether English, Korean or Japanese answers are formal or informal; name the tone that you "
        "want, and add a language (formality:informal,ko) to fail answers in any other.",
        formality,
    ),
    Entry(
        "korean_polite_simple",
        "The textbook test of polite Korean: the answer holds “니다”, “세요” or “요.”. Run it beside "
        "formality to see where a naive rule fails.",
        korean_polite_simple,
    ),
)
