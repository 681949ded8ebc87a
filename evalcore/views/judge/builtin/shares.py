"""Faithfulness and relevancy: the share of an answer's statements that pass a test."""

from evalcore.core.records import Example, Score
from evalcore.core.text.english import key_words, words
from evalcore.core.text.sentences import sentence_spans
from evalcore.views.judge.builtin.english import (
    Claim,
    claims,
    closest,
    is_bare_reply,
    passages,
    question_in,
    refers_back,
    repeats,
)
from evalcore.views.judge.builtin.reading import Reading, quoted

_RELEVANT = -6.0
"""The cross-encoder's logit. It gives about -11 to text on another subject, and over 0 to a full answer."""
_FRAGMENT = 3
_SHORT = 400


def faithfulness(example: Example, answer: str) -> Reading:
    question = question_in(example.prompt)
    said = [claim for claim in claims(answer) if not repeats(claim.text, question)]
    if not said:
        return Score(value=0.0, reason="It only repeats the question.")
    context = "\n".join(example.context)
    parts = {part: key_words(part) for part in passages(context)}
    sentences = [context[a:b] for a, b in sentence_spans(context) if b - a < _SHORT < len(context)]
    waiting = {}
    for claim in said:
        # A reply such as "Paris" claims nothing without its question.
        text = f"{question} {claim.text}" if len(words(claim.text)) <= _FRAGMENT else claim.text
        wanted = key_words(text)
        ranked = sorted(parts, key=lambda part: -len(parts[part] & wanted))
        # The model misses support among many other sentences, so the likeliest is first read alone.
        premises = [closest(sentences, text)] if sentences else []
        premises += [part for part in ranked if parts[part] & wanted or part == ranked[0]]
        waiting[claim] = [(premise, text) for premise in premises]
    supported = set()
    while waiting := {claim: pairs for claim, pairs in waiting.items() if pairs and claim not in supported}:
        results = yield [pairs.pop(0) for pairs in waiting.values()]
        supported |= {c for c, r in zip(waiting, results, strict=True) if r.chance("entailment") > 0.5}
    return _share(said, supported, "Supported by the context")


def relevancy(example: Example, answer: str) -> Reading:
    question, said = question_in(example.prompt), claims(answer)
    results = yield [(question, claim.text) for claim in said]
    relevant = set()
    for position, (claim, result) in enumerate(zip(said, results, strict=True)):
        (logit,) = result.logits.values()
        # The cross-encoder sees one statement, so it cannot tell what "it", "yes" or "4" stands for.
        carries_on = position > 0 and said[position - 1] in relevant and refers_back(claim.text)
        replies = position == 0 and is_bare_reply(claim.text, question)
        if (logit > _RELEVANT or carries_on or replies) and not repeats(claim.text, question):
            relevant.add(claim)
    return _share(said, relevant, "On the question's subject")


def _share(said: list[Claim], passed: set[Claim], what: str) -> Score:
    reason = f"{what}: {len(passed)} of {len(said)} statement{'s' if len(said) > 1 else ''}."
    if failed := [claim for claim in said if claim not in passed]:
        reason += f" Not so: {quoted(failed[0].text)}"
    evidence = {"spans": [list(claim.span) for claim in failed]}
    return Score(value=len(passed) / len(said), reason=reason, evidence=evidence)
