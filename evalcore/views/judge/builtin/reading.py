"""Running many judgements, each of which may question a classifier more than once, in shared batches."""

from collections.abc import Generator
from itertools import islice

from evalcore.core.records import Progress, Score, no_progress
from evalcore.models.local.classifier import Classified, PairClassifier

Reading = Generator[list[tuple[str, str]], list[Classified], Score]
"""One judgement: it yields pairs of texts, is sent what the model made of them, and returns the score."""

_AT_ONCE = 32
_QUOTED = 120


def read_all(readings: list[Reading], model: PairClassifier, progress: Progress) -> list[Score]:
    scores: list[Score] = []
    progress(0, len(readings))
    for start in range(0, len(readings), _AT_ONCE):
        scores += _together(readings[start : start + _AT_ONCE], model)
        progress(len(scores), len(readings))
    return scores


def quoted(text: str) -> str:
    """A statement as a reason cites it."""
    return f"“{text}”" if len(text) <= _QUOTED else f"“{text[:_QUOTED].rstrip()}…”"


def _together(readings: list[Reading], model: PairClassifier) -> list[Score]:
    scores: dict[int, Score] = {}
    replies: dict[int, list[Classified] | None] = dict.fromkeys(range(len(readings)))
    while replies:
        asked = {}
        for index, reply in replies.items():
            if errors := [result.error for result in reply or [] if result.error]:
                scores[index] = Score(value=None, reason=errors[0])
                continue
            try:
                asked[index] = next(readings[index]) if reply is None else readings[index].send(reply)
            except StopIteration as finished:
                scores[index] = finished.value
        pairs = [pair for group in asked.values() for pair in group]
        results = iter(model.classify(pairs, no_progress) if pairs else [])
        replies = {index: list(islice(results, len(group))) for index, group in asked.items()}
    return [scores[index] for index in range(len(readings))]
