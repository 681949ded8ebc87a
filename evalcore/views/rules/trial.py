"""Trying one rule on some of the user's rows, before it is kept."""

import random
from collections.abc import Sequence
from itertools import chain, zip_longest
from typing import NamedTuple

from evalcore.core.records import TASK, Answer, Example, Metric, Score
from evalcore.core.text.thinking import to_match
from evalcore.views.rules.rule import Rule
from evalcore.views.rules.scoring import apply_rule

MOST_TRIED = 300
SHOWN = 3


class Tried(NamedTuple):
    example: Example
    answer: Answer
    score: Score


def try_rule(rule: Rule, examples: Sequence[Example], answers: Sequence[Answer]) -> list[Tried]:
    """With no answers, the references stand in for them."""
    task = {example.id: example for example in examples if example.set == TASK}
    rule.require(list(task.values()))
    given = [answer for answer in answers if answer.example in task] or [
        Answer(example=e.id, system="reference", text=e.references[0]) for e in task.values() if e.references
    ]
    if len(given) > MOST_TRIED:
        given = random.Random(0).sample(given, MOST_TRIED)
    rows = [(answer.view_of(to_match(task[answer.example])), answer) for answer in given]
    return [Tried(*row, score) for row, score in zip(rows, apply_rule(rule, rows), strict=True)]


def telling(metric: Metric, tried: list[Tried]) -> list[Tried]:
    """A few rows that show every outcome there is: a pass, a failure and an unscored one, or a range."""
    scored = [row for row in tried if row.score.value is not None]
    unscored = [row for row in tried if row.score.value is None]
    scored.sort(key=lambda row: row.score.value or 0, reverse=metric.direction != "lower")
    best = [row for row in scored if row.score.value == scored[0].score.value]
    worst = scored[len(best) :][::-1]
    return [row for row in chain(*zip_longest(best, worst, unscored)) if row][:SHOWN]
