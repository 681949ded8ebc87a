"""The judge that needs no key: an entailment model checks the answer against the reference."""

import math
from typing import Any

from evalcore.errors import InputError
from evalcore.judge.criteria import Criterion
from evalcore.models.classifier import Classified, PairClassifier
from evalcore.records import Example, Progress, Score

ENTAILMENT_MODEL = "facebook/bart-large-mnli"


class BuiltinJudge:
    about = "How sure an entailment model is that the answer does not contradict the reference, from 0 to 1."

    def __init__(self, criteria: list[Criterion]) -> None:
        if other := [criterion.name for criterion in criteria if criterion.name != "correctness"]:
            raise InputError(f"The builtin judge cannot read the rubric {other[0]}; name an LLM with --judge.")

    def describe(self) -> dict[str, Any]:
        revision = PairClassifier(ENTAILMENT_MODEL).checkpoint.revision
        return {"judge": "builtin", "model": ENTAILMENT_MODEL, "revision": revision}

    def grade(self, criterion: Criterion, cases: list[tuple[Example, str]], progress: Progress) -> list[Score]:
        pairs = [(f"{e.prompt} {reference}", answer) for e, answer in cases for reference in e.references]
        results = iter(PairClassifier(ENTAILMENT_MODEL).classify(pairs, progress))
        return [
            max((_score(next(results)) for _ in example.references), key=lambda s: -1 if s.value is None else s.value)
            for example, _ in cases
        ]


def _score(result: Classified) -> Score:
    if result.error:
        return Score(value=None, reason=result.error)
    total = sum(map(math.exp, result.logits.values()))
    odds = {label: round(math.exp(logit) / total, 4) for label, logit in result.logits.items()}
    reading = {"entailment": "follows from", "neutral": "goes beyond", "contradiction": "contradicts"}
    likeliest = max(odds, key=odds.__getitem__)
    reason = f"{odds[likeliest]:.0%} sure that it {reading[likeliest]} the reference"
    return Score(value=1 - odds["contradiction"], reason=reason, evidence=odds)
