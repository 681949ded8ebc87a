"""Scoring items that each name their own rules, so that a token limit decides no score."""

import re
from collections.abc import Iterator
from functools import cache

from evalcore.core.records import Answer, Example, Score
from evalcore.views.probes.probe import Grader
from evalcore.views.rules.catalogue import parse_rule
from evalcore.views.rules.composed import nfc
from evalcore.views.rules.health.cutoff import cuts
from evalcore.views.rules.health.repetition import looped
from evalcore.views.rules.rule import Case

# More text cannot undo a pass of the first rules, nor a failure of the second.
_PASS_STANDS = {"starts_with", "contains", "min_words", "min_sentences", "language", "formality"}
_FAILURE_STANDS = {"starts_with", "not_contains", "max_words", "max_chars", "max_sentences", "language"}
_FAILURE_STANDS |= {"exact_match", "formality"}
_FENCED = re.compile(r"```\w*\s(.*?)(```|\Z)", re.DOTALL)
_rule = cache(parse_rule)


def by_own_rules(metric: str) -> Grader:
    """An answer passes if it meets all of `extra["rules"]` and has a match for `extra["pattern"]`."""

    def grade(examples: list[Example], answers: list[Answer]) -> list[Score]:
        by_id = {example.id: example for example in examples}
        return [
            _score(by_id[answer.example], answer, bool(cut)).at(answer.example, answer.system, metric)
            for answer, cut in zip(answers, cuts(answers), strict=True)
        ]

    return grade


def _score(example: Example, answer: Answer, cut: bool) -> Score:
    text = nfc(answer.text or "").strip()
    if not text:
        return Score(value=0.0, reason="empty answer")
    if text == example.prompt or (text.endswith("?") and text in example.prompt):
        return Score(value=0.0, reason="only repeats the request")
    if cut and looped(text) is not None:
        return Score(value=0.0, reason="stuck in a loop until it was cut off")
    if example.extra.get("fence_allowed") and (block := _FENCED.search(text)):
        text, cut = block[1].strip(), cut and not block[2]
    checks = list(_checks(example, text))
    for passed, stands, reason in checks:
        if not passed and (stands or not cut):
            return Score(value=0.0, reason=reason)
    if cut and not all(stands for _, stands, _ in checks):
        return Score(value=None, reason="cut off before it could pass or fail")
    return Score(value=1.0, reason="; ".join(reason for _, _, reason in checks))


def _checks(example: Example, text: str) -> Iterator[tuple[bool, bool, str]]:
    """Whether each check passed, whether that holds however the text goes on, and why."""
    # A sentence that was asked for often comes in quotation marks, which are not its start or end.
    bare = text.strip('"“”')
    for typed in example.extra.get("rules", ()):
        score = _rule(typed).check([Case(example, bare)])[0]
        name, passed = typed.partition(":")[0], score.value == 1
        never_json = name == "json" and not text.startswith(("{", "["))
        yield passed, never_json or name in (_PASS_STANDS if passed else _FAILURE_STANDS), score.reason
    # The shipped patterns are trusted, so they need none of the regex rule's watched process.
    if pattern := example.extra.get("pattern"):
        found = bool(re.search(pattern, text, re.IGNORECASE))
        yield found, found, f"{'has' if found else 'lacks'} what was asked for"
