"""Running many judgements, each of which may question the classifier more than once, in shared batches."""

from collections.abc import Generator
from itertools import islice
from typing import TypeVar

from evalcore.core.records import Progress
from evalcore.models.local.classifier import Logits, PairClassifier
from evalcore.views.judge.builtin.texts import Texts

Outcome = TypeVar("Outcome")
Reading = Generator[list[Texts], list[Logits], Outcome]
"""One judgement: it yields pairs of texts, is sent what the model made of them, and returns its outcome."""

_AT_ONCE = 64


def read_all(readings: list[Reading[Outcome]], model: PairClassifier, progress: Progress) -> list[Outcome]:
    outcomes: list[Outcome] = []
    progress(0, len(readings))
    for start in range(0, len(readings), _AT_ONCE):
        outcomes += _together(readings[start : start + _AT_ONCE], model)
        progress(len(outcomes), len(readings))
    return outcomes


def _together(readings: list[Reading[Outcome]], model: PairClassifier) -> list[Outcome]:
    outcomes: dict[int, Outcome] = {}
    replies: dict[int, list[Logits] | None] = dict.fromkeys(range(len(readings)))
    while replies:
        asked = {}
        for index, reply in replies.items():
            try:
                asked[index] = next(readings[index]) if reply is None else readings[index].send(reply)
            except StopIteration as finished:
                outcomes[index] = finished.value
        pairs = [pair for group in asked.values() for pair in group]
        results = iter(model.classify(pairs) if pairs else [])
        replies = {index: list(islice(results, len(group))) for index, group in asked.items()}
    return [outcomes[index] for index in range(len(readings))]
