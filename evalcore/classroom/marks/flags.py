"""Answers that repeat the references or another submission. A flag is evidence, and changes no score."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import numpy as np
from rapidfuzz import fuzz, process

from evalcore.classroom.assignments import assignments
from evalcore.classroom.marks import score_cache
from evalcore.classroom.marks.score_cache import Sheet
from evalcore.classroom.people.roles import Actor
from evalcore.views.rules.content.references import loose

SHORTEST = 40
"""In bytes of UTF-8, so about eight English words or fourteen Korean syllables."""
ALIKE = 92
"""Out of 100, once case, punctuation and spacing are set aside."""
FEWEST, LEAST_SHARE = 3, 0.1
"""A flag needs this many matches, and this share of the questions."""
_COMPARED = 400

_Question = tuple[str, str, tuple[str, ...]]
"""Its id, what it gives the student to read, and its references."""


@dataclass(frozen=True)
class Match:
    question: str
    answer: str
    other: str
    """The reference, or the other student's answer."""
    same: bool
    """Whether they differ in no more than case, punctuation and spacing."""


@dataclass(frozen=True)
class Flag:
    kind: Literal["references", "submission"]
    student: str
    other: str
    """The other student. Nothing here says who copied whom."""
    matches: list[Match]


def flags(actor: Actor, assignment_id: int) -> list[Flag]:
    """Most matches first. An open assignment has none: no two students need share a question."""
    actor.must_teach()
    questions = tuple(
        (q.id, " ".join([*(turn.content for turn in q.history), q.prompt, *q.context]), tuple(q.references))
        for q in assignments.get(actor, assignment_id).questions
    )
    return _flags(questions, tuple(score_cache.of_class(assignment_id).items()))


@lru_cache(maxsize=8)
def _flags(questions: tuple[_Question, ...], scored: tuple[tuple[str, Sheet], ...]) -> list[Flag]:
    many = max(3, len(scored) // 10)
    # A label, or a stock sentence, is the reference of several questions.
    uses = Counter(loose(reference) for *_, references in questions for reference in set(references))
    stock = [text[:_COMPARED] for text, count in uses.items() if count > 2]
    found: dict[tuple[str, str], list[Match]] = defaultdict(list)
    for key, given, references in questions:
        baselines = {sheet.baseline.get(key, "") for _, sheet in scored}
        innocent = [*stock, *(loose(text)[:_COMPARED] for text in baselines)]
        passage, texts, plain = loose(given), {}, {}
        for student, sheet in scored:
            said = loose(text := sheet.answers.get(key, ""))
            if len(said.encode()) >= SHORTEST and said not in passage and not _near(said, innocent):
                texts[student], plain[student] = text, said
        if not plain:
            continue
        students, cut = list(plain), [said[:_COMPARED] for said in plain.values()]
        alike = process.cdist(cut, cut, scorer=fuzz.ratio, score_cutoff=ALIKE) > 0
        rare = alike.sum(axis=1) <= many
        right = [loose(reference) for reference in references]
        for place in np.flatnonzero(rare).tolist():
            student = students[place]
            said, text = plain[student], texts[student]
            if near := _near(said, [reference[:_COMPARED] for reference in right]):
                found[student, ""].append(Match(key, text, references[near[2]], said in right))
                continue
            for other in (students[p] for p in np.flatnonzero(alike[place] & rare) if p > place):
                found[student, other].append(Match(key, text, texts[other], said == plain[other]))
    enough = max(FEWEST, LEAST_SHARE * len(questions))
    raised = [
        Flag("submission" if other else "references", student, other, matches)
        for (student, other), matches in found.items()
        if len(matches) >= enough
    ]
    return sorted(raised, key=lambda flag: -len(flag.matches))


def _near(said: str, texts: list[str]) -> tuple[str, float, int] | None:
    return process.extractOne(said[:_COMPARED], texts, scorer=fuzz.ratio, score_cutoff=ALIKE)
