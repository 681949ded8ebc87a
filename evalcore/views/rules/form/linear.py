"""The small linear models that read English. `python -m benchmarks.readers` fits their weights."""

import json
from collections import defaultdict
from collections.abc import Iterable
from functools import cache

from evalcore.core.settings import DATA
from evalcore.core.text.sentences import Span

FOLDER = DATA / "readers"
BIAS = "<bias>"

Cue = tuple[str, float, Span]
"""A feature's name, how strongly it is present, and the words that show it."""


@cache
def weights(model: str) -> dict[str, float]:
    return json.loads((FOLDER / f"{model}.json").read_text(encoding="utf-8"))


def weigh(model: str, cues: Iterable[Cue]) -> tuple[float, dict[Span, float]]:
    """The log odds of the model's label, and what each part of the text adds to them."""
    known = weights(model)
    parts: dict[Span, float] = defaultdict(float)
    for name, strength, span in cues:
        parts[span] += strength * known.get(name, 0.0)
    return known[BIAS] + sum(parts.values()), parts


def heaviest(parts: dict[Span, float]) -> list[Span]:
    """The parts that add at least a quarter as much as the one that adds most, heaviest first."""
    least = max(parts.values(), default=0.0) / 4
    return sorted((span for span in parts if parts[span] > max(least, 0)), key=lambda span: -parts[span])
