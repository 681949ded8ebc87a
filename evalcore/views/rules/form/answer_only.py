"""The rule on whether a reply is just an answer, right or wrong, in the form that its reference has."""

import re

from evalcore.core.records import Score
from evalcore.core.text.messages import say
from evalcore.core.text.prose import word_count
from evalcore.views.rules import amounts
from evalcore.views.rules.composed import nfc
from evalcore.views.rules.content.claims import own_turn
from evalcore.views.rules.content.fields import reference_json
from evalcore.views.rules.content.final_answers import BOX, HASHES, LAST_LINE, TAGGED
from evalcore.views.rules.form.formats import check_json
from evalcore.views.rules.programs.bare import only_program
from evalcore.views.rules.rule import Case, Rule, each, fixed, pass_fail

_SPARE_WORDS = 2
"""A wrong name may be longer than the right one."""
_ENDINGS = (
    (TAGGED, say("ends with the answer in tags"), say("does not end with the answer in tags")),
    (LAST_LINE, say("ends with “The answer is …”"), say("does not end with “The answer is …”")),
    (HASHES, say("ends with #### and a number"), say("does not end with #### and a number")),
    (BOX, say("ends with a boxed answer"), say("does not end with a boxed answer")),
)
_TRAPPINGS = {
    say("has more than one line"): re.compile(r"\n"),
    say("has markup"): re.compile(r"\*\*|`|\\boxed|^[{#]|\w ?\(.+\)$"),
    say("has a lead-in"): re.compile(r"[^\W\d]:\s"),
    say("has a sentence"): re.compile(
        r"(?i)\b(?:is|are|was|were|it['’]s|think|not|or)\b|(?:니다|[에예어아]요|이야|이다)\b"
        r"|[^\W\d]{2}[.!] \w"
    ),
}


def _check(case: Case) -> Score:
    scores = [_mark(case, nfc(text).strip()) for text in case.example.references if text.strip()]
    return max(scores, key=lambda score: score.value or 0)


def _mark(case: Case, reference: str) -> Score:
    text = nfc(case.text).strip()
    if program := only_program(case.example, reference, text):
        return program
    if reference_json(reference) is not None:
        fenced = re.fullmatch(r"```\w*(.*)```", text, re.DOTALL) if reference.startswith("```") else None
        return check_json(Case(case.example, fenced[1]) if fenced else case)
    for pattern, has, lacks in _ENDINGS:
        # A reference that is one line, "The answer is Paris", leaves no room for working.
        if (allowed := _words_after(pattern, reference)) is not None and (
            pattern is not LAST_LINE or "\n" in reference
        ):
            after = _words_after(pattern, text)
            ends = after is not None and after <= allowed + _SPARE_WORDS
            return Score(value=float(ends), reason=has if ends else lacks)
    for reason, pattern in _TRAPPINGS.items():
        if pattern.search(text) and not pattern.search(reference):
            return Score(value=0.0, reason=reason)
    words, wanted = word_count(text), word_count(reference)
    if words > max(wanted + _SPARE_WORDS, 1.5 * wanted):
        return Score(
            value=0.0,
            reason=say(
                "{words}, where the reference has {wanted:,}", words=amounts.words(words), wanted=wanted
            ),
        )
    return Score(value=1.0, reason=say("only an answer"))


def _words_after(ending: re.Pattern[str], text: str) -> int | None:
    """How many words follow the line that marks the final answer, if one does. Working may come before it."""
    found = list(ending.finditer(own_turn(text)))
    if not found:
        return None
    # A solution may box several results, but a second #### belongs to another problem.
    return word_count(text[found[-1 if ending is BOX else 0].end() :].partition("\n")[2])


_ABOUT = say("The share of answers, right or wrong, that have the references' form with nothing around it.")
_HELP = say("Passes replies that are just an answer, right or wrong, in the form of their reference.")
_METRIC = pass_fail("answer_only", say("Only the answer, in the asked form"), _ABOUT)
ENTRIES = (fixed(Rule(_METRIC, each(_check), needs_reference=True), _HELP),)
