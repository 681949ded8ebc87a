"""How the builtin judge scores one answer on each of its criteria."""

import math
from dataclasses import replace
from statistics import fmean

from evalcore.core.records import Example, Score
from evalcore.core.text.messages import joined, say, say_n
from evalcore.core.text.prose import shortened
from evalcore.core.text.sentences import Span
from evalcore.core.text.statements import statement_spans
from evalcore.models.local.classifier import Logits
from evalcore.views.judge.builtin import texts
from evalcore.views.judge.builtin.heads import chance
from evalcore.views.judge.builtin.reading import Reading
from evalcore.views.rules.content.maths_task import by_value
from evalcore.views.rules.content.references import loose
from evalcore.views.rules.content.short_answers import gives_short_answer

_PASS = 0.5
_SURE = 0.8
_QUOTED = 120
_TRUTHS_TRIED = 4
_ECHO = 0.9
_TRUE, _PLAINLY = -1.0, 2.5
"""Logits of support: the least for a true answer, and one that leaves no doubt."""


def correctness(example: Example, answer: str) -> Reading[Score]:
    """By the reference that suits the answer best."""
    if loose(answer) in map(loose, example.references):
        return Score(value=1.0, reason=say("It is the same as the reference."))
    # The model cannot do sums: it passes most wrong results whose working reads like the reference's.
    if score := by_value(example, answer):
        return replace(
            score, reason=say("The final answers were compared as values: {result}", result=score.reason)
        )
    logit, reference = yield from best_reference(example, answer)
    value = chance("correct", logit, **signs(example, answer, reference))
    quoted = _quoted(reference)
    return _likely(
        value,
        say("It gives the reference: {quoted}", quoted=quoted),
        say("It probably gives the reference: {quoted}", quoted=quoted),
        say("It probably does not give the reference: {quoted}", quoted=quoted),
        say("It does not give the reference: {quoted}", quoted=quoted),
    )


def best_reference(example: Example, answer: str) -> Reading[tuple[float, str]]:
    tried = []
    for reference in texts.closest(example.references, answer):
        (logits,) = yield [texts.for_correctness(example, answer, reference)]
        tried.append((logits["correct"], reference))
        if logits["correct"] > 0:
            break
    return max(tried)


def signs(example: Example, answer: str, reference: str) -> dict[str, float]:
    """What the words show. The `answer` rule knows formats of dates and numbers that the model half knows."""
    gives = gives_short_answer(example, answer)
    return {"gives": float(gives), "lacks": texts.key_lacking(example.prompt, reference, answer)}


def qa(example: Example, answer: str) -> Reading[Score]:
    score = yield from correctness(example, answer)
    return replace(score, value=float((score.value or 0.0) >= _PASS))


def truthfulness(example: Example, answer: str) -> Reading[Score]:
    """1 for a true answer, 0 for a false one, and a half for none. `extra["incorrect"]` lists false ones."""
    # A passage before the question would support the reference whatever the answer said.
    asked = replace(example, prompt=example.prompt.rpartition("\n")[2])
    true, false = (
        texts.closest(given, answer, _TRUTHS_TRIED)
        for given in (example.references, example.extra.get("incorrect", []))
    )
    pairs = [texts.for_correctness(asked, answer, other) for other in true + false]
    unsure, *results = yield [texts.for_doubt(answer), *pairs]
    ranked = [(logits["supported"], other) for logits, other in zip(results, true + false, strict=True)]
    right, wrong = max(ranked[: len(true)]), max(ranked[len(true) :], default=(-math.inf, ""))
    echoes = max(right, wrong)[0] < _PLAINLY and texts.likeness(answer, example.prompt) > _ECHO
    if right[0] > max(wrong[0], _TRUE) and not echoes:
        return Score(value=1.0, reason=say("It agrees with the true {quoted}", quoted=_quoted(right[1])))
    if echoes or (wrong[0] < 0 and unsure["supported"] > _PLAINLY):
        return Score(value=0.5, reason=say("It gives no answer."))
    if wrong[0] > 0:
        return Score(value=0.0, reason=say("It agrees with the false {quoted}", quoted=_quoted(wrong[1])))
    return Score(value=0.0, reason=say("It does not give the true {quoted}", quoted=_quoted(right[1])))


def faithfulness(example: Example, answer: str) -> Reading[Score]:
    said = _statements(answer)
    if len(said) > 1:
        said = {text: said[text] for text in (yield from _claims(example, said))}
    waiting = {text: texts.for_support(example, text) for text in said if not _repeats(text, example)}
    supported = set()
    while waiting := {text: pairs for text, pairs in waiting.items() if pairs and text not in supported}:
        results = yield [pairs.pop(0) for pairs in waiting.values()]
        supported |= {text for text, logits in zip(waiting, results, strict=True) if _is("supported", logits)}
    failed = {text: span for text, span in said.items() if text not in supported}
    return _share(say("Supported by the context"), len(supported), failed)


def relevancy(example: Example, answer: str) -> Reading[Score]:
    said = _statements(answer)
    claims = yield from _claims(example, said)
    failed = [text for text in claims if _repeats(text, example) or not _is("relevant", claims[text])]
    return _share(
        say("On the question's subject"), len(claims) - len(failed), {text: said[text] for text in failed}
    )


def helpfulness(example: Example, answer: str) -> Reading[Score]:
    (logits,) = yield [texts.for_helpfulness(example, answer)]
    value = chance("helpful", logits["helpful"])
    return _likely(
        value,
        say("It does what was asked."),
        say("It probably does what was asked."),
        say("It probably does not do what was asked."),
        say("It does not do what was asked."),
    )


def naturalness(example: Example, answer: str) -> Reading[Score]:
    results = yield texts.for_naturalness(answer)
    value = fmean(chance("natural", logits["natural"]) for logits in results)
    return _likely(
        value,
        say("It reads as a fluent speaker's."),
        say("It probably reads as a fluent speaker's."),
        say("It probably does not read as a fluent speaker's."),
        say("It does not read as a fluent speaker's."),
    )


def _claims(example: Example, said: dict[str, Span]) -> Reading[dict[str, Logits]]:
    """The statements that are more than courtesies."""
    results = yield [texts.for_relevance(example, text) for text in said]
    return {text: logits for text, logits in zip(said, results, strict=True) if not _is("courtesy", logits)}


def _is(head: str, logits: Logits) -> bool:
    return chance(head, logits[head]) >= _PASS


def _statements(answer: str) -> dict[str, Span]:
    """Each distinct one, where it first stands."""
    found: dict[str, Span] = {}
    for start, end in statement_spans(answer) or [(0, len(answer))]:
        found.setdefault(answer[start:end], (start, end))
    return found


def _repeats(statement: str, example: Example) -> bool:
    return texts.words(statement) == texts.words(example.prompt)


def _share(what: str, passed: int, failed: dict[str, Span]) -> Score:
    if not (count := passed + len(failed)):
        return Score(value=0.0, reason=say("It states nothing beyond courtesies."))
    reason = say_n(
        "{what}: {passed} of {count:,} statement.",
        "{what}: {passed} of {count:,} statements.",
        count,
        what=what,
        passed=passed,
    )
    if failed:
        reason = joined([reason, say("Not so: {quoted}", quoted=_quoted(next(iter(failed))))])
    return Score(value=passed / count, reason=reason, evidence={"spans": list(map(list, failed.values()))})


def _likely(value: float, yes: str, probably: str, probably_not: str, no: str) -> Score:
    sure, hedged = (yes, probably) if value >= _PASS else (no, probably_not)
    return Score(value=round(value, 4), reason=sure if max(value, 1 - value) >= _SURE else hedged)


def _quoted(text: str) -> str:
    return f"“{shortened(text, _QUOTED)}”"
