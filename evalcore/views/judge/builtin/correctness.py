"""Correctness by entailment: an answer must give the reference's main point, and contradict nothing in it."""

from collections.abc import Generator
from dataclasses import replace

import regex

from evalcore.core.records import Example, Score
from evalcore.core.text.english import key_words, words
from evalcore.models.local.classifier import Classified
from evalcore.views.judge.builtin.english import (
    Claim,
    claims,
    closest,
    declines,
    echoes,
    is_english,
    passages,
    question_in,
    refers_back,
    repeats,
)
from evalcore.views.judge.builtin.reading import Reading, quoted

_PASS = 0.5
_PARTIAL = 0.75
"""The most for an answer that follows from the reference and gives only part of its main point."""
_SILENT = 0.4
"""What an answer earns for claiming nothing. It is under the pass mark, and above a falsehood."""
_UNSUPPORTED = 0.2
"""The most for a claim that the reference neither supports nor contradicts."""
_DETAIL = 0.1
"""The cost of using none of the reference's key words."""
_CLAUSE_END = regex.compile(r"[,;:] |$")
_SHORTEST_POINT = 3
_FEWEST_KEY_WORDS = 4
"""Sharing one or two words must not pass an answer, however short the reference."""


def correctness(example: Example, answer: str) -> Reading:
    """By the reference that suits the answer best."""
    scores = []
    for reference in example.references:
        if reference.strip() and is_english(reference):
            scores.append((yield from _against(reference, question_in(example.prompt), answer)))
    return max(scores, key=lambda score: score.value or 0.0)


def qa(example: Example, answer: str) -> Reading:
    score = yield from correctness(example, answer)
    return replace(score, value=float((score.value or 0.0) >= _PASS))


def _against(reference: str, question: str, answer: str) -> Reading:
    if answer.strip().rstrip(".").casefold() == reference.strip().rstrip(".").casefold():
        return Score(value=1.0, reason="It is the same as the reference.")
    facts = [claim.text for claim in claims(reference)]
    expected, asked = " ".join(facts), key_words(question)
    said = [claim for claim in claims(answer) if not repeats(claim.text, question)]
    if not echoes(expected, question) and all(echoes(claim.text, question) for claim in said):
        return Score(value=_SILENT, reason="It only repeats words of the question.")
    if not said or (all(declines(claim.text) for claim in said) and not declines(facts[0])):
        return Score(value=_SILENT, reason="It does not answer the question.")

    point = _main_point(facts[0], asked)
    wanted = key_words(point) - asked
    main = max(said, key=lambda claim: len(key_words(claim.text) & wanted))
    follows, gives = yield [
        (_premise(question, expected, main.text), main.text),
        (_premise(question, " ".join(claim.text for claim in said), point), point),
    ]
    new = key_words(expected) - asked
    omitted = len(new - key_words(answer)) / len(new) if new else 0.0
    # The question is part of the premise, so a statement can follow from it and still answer nothing.
    shared = len(key_words(main.text) & wanted)
    partial = _PARTIAL if shared else 0.0
    # Neither text follows from the other when an answer drops one detail and adds another.
    overlap = _UNSUPPORTED + (_PARTIAL - _UNSUPPORTED) * shared / max(len(wanted), _FEWEST_KEY_WORDS)
    levels = {
        "It gives the reference's main point.": gives.chance("entailment") * (1 - _DETAIL * omitted),
        "It agrees with the reference, but leaves some of it out.": follows.chance("entailment") * partial,
        "It has most of the main point's key words, and contradicts nothing.": overlap,
    }
    floor = _UNSUPPORTED + (_SILENT - _UNSUPPORTED) * follows.chance("entailment")
    reason = max(levels, key=levels.__getitem__)
    level = max(levels[reason], floor)
    # The model also calls an unrelated sentence a contradiction, but seldom in both directions.
    against, blamed = (follows.chance("contradiction") + gives.chance("contradiction")) / 2, main
    if level * (1 - against) >= _PASS:
        subject = asked | new
        others = [c for c in said if c != main and (key_words(c.text) & subject or refers_back(c.text))]
        against, blamed = max([(against, main), *(yield from _contradictions(others, question, expected))])

    value = level * (1 - against)
    evidence: dict[str, object] = {
        "main_point": point,
        "gives_main_point": round(gives.chance("entailment"), 4),
        "follows_from_reference": round(follows.chance("entailment"), 4),
        "contradiction": round(against, 4),
    }
    if value < _PASS and (level >= _PASS or against >= _PASS):
        reason = f"It contradicts the reference: {quoted(blamed.text)}"
        evidence["spans"] = [list(blamed.span)]
    elif value < _PASS:
        reason = f"It does not give the reference's main point: {quoted(point)}"
    return Score(value=round(value, 4), reason=reason, evidence=evidence)


def _contradictions(
    said: list[Claim], question: str, expected: str
) -> Generator[list[tuple[str, str]], list[Classified], list[tuple[float, Claim]]]:
    """The statements that contradict the reference when read in both directions, and how surely."""
    forward = yield [(_premise(question, expected, claim.text), claim.text) for claim in said]
    chances = [result.chance("contradiction") for result in forward]
    suspects = [(chance, claim) for chance, claim in zip(chances, said, strict=True) if chance > _PASS]
    facts = [claim.text for claim in claims(expected)]
    backward = yield [(f"{question} {c.text}".strip(), closest(facts, c.text)) for _, c in suspects]
    both = zip(suspects, (result.chance("contradiction") for result in backward), strict=True)
    return [(min(chance, back), claim) for (chance, claim), back in both if back > _PASS]


def _premise(question: str, text: str, hypothesis: str) -> str:
    """The question goes first, because a text such as "Paris" says nothing by itself."""
    return f"{question} {closest(passages(text), hypothesis)}".strip()


def _main_point(statement: str, asked: set[str]) -> str:
    """The first clauses that add to the question. What follows them is detail, which may be left out."""
    for end in _CLAUSE_END.finditer(statement):
        start = statement[: end.start()]
        if len(words(start)) >= _SHORTEST_POINT and key_words(start) - asked:
            return start
    return statement
