"""A person's check of a rule: which passes to show, and how many of them they agreed with."""

import random

from evalcore.core.records import Metric, Rating, Run

KIND = "check"
SIZE = 5


def passes_to_check(run: Run, metric: Metric, system: str) -> list[str]:
    """The same five on every visit, so that nobody can draw again until they like the result."""
    scores = run.column(metric.name, system)
    passes = sorted(example for example, score in scores.items() if metric.passed(score.value))
    return random.Random(f"{metric.name} {system}").sample(passes, min(SIZE, len(passes)))


def checked(run: Run, metric: Metric, system: str) -> list[Rating]:
    return [r for r in run.ratings if (r.kind, r.metric, r.system) == (KIND, metric.name, system)]


def sentence(metric: Metric, ratings: list[Rating]) -> str:
    agreed = sum(rating.value == 1 for rating in ratings)
    read = f"{metric.title}: a reader checked {len(ratings)} of its passes, drawn at random, and agreed with"
    if agreed == len(ratings):
        which = "it" if agreed == 1 else "all"
        return f"{read} {which}. So few can catch a rule that is often wrong, no more."
    wrong = ", ".join(rating.example for rating in ratings if rating.value != 1)
    return f"{read} {agreed}, so the pass rate may be too high. Disagreed on example {wrong}."
