"""What would give away a hidden reference."""

from dataclasses import replace
from itertools import pairwise

from rapidfuzz import fuzz

from evalcore.classroom.records import Assignment
from evalcore.core.records import Example, Run
from evalcore.views.rules.content.references import loose

_QUOTES = 80
"""An answer that holds a passage this like the reference, out of 100, gives it away."""


def questions(assignment: Assignment) -> list[Example]:
    """As students are given them. A tag may be the label itself, so it goes with the reference."""
    hidden = set(assignment.hidden)
    return [
        replace(e, references=[], tags=[], extra={k: v for k, v in e.extra.items() if k == "input"})
        if e.id in hidden
        else e
        for e in assignment.questions
    ]


def earlier_turns(examples: list[Example]) -> list[str]:
    """The ids of the questions that another's history holds together with their reference.

    These cannot be hidden: a student's model needs the same history as the baseline.
    """
    told = {
        (loose(asked.content), loose(reply.content))
        for example in examples
        for asked, reply in pairwise(example.history)
        if reply.role == "assistant"
    }
    return [e.id for e in examples if told and any((loose(e.prompt), loose(r)) in told for r in e.references)]


def quotes(answer: str, references: list[str]) -> bool:
    said = loose(answer)
    return any(fuzz.partial_ratio(loose(reference), said) >= _QUOTES for reference in references)


def kept_from_raters(run: Run, systems: list[str], assignments: list[Assignment]) -> set[str]:
    """The run's questions with a hidden reference: all until the deadline, then those that an answer quotes.

    They are known by their prompts, which also finds them in a run that was scored again or is the
    instructor's own. Either system's answer counts, or what is left would favour one of them.
    """
    asked: dict[str, list[str]] = {}
    for example in run.examples:
        asked.setdefault(loose(example.prompt), []).append(example.id)
    kept = set()
    for assignment in assignments:
        hidden = set(assignment.hidden)
        for question in (e for e in assignment.questions if e.id in hidden):
            for key in asked.get(loose(question.prompt), []):
                said = [answer.text or "" for name in systems if (answer := run.answer.get((key, name)))]
                if not assignment.closed or any(quotes(text, question.references) for text in said):
                    kept.add(key)
    return kept
