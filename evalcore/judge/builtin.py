"""The judge that needs no key: an entailment model checks the answer against the reference."""

import math
from typing import Any

import regex

from evalcore.errors import InputError
from evalcore.judge.criteria import Criterion
from evalcore.judge.protocol import Case, Pair
from evalcore.models.classifier import Classified, PairClassifier
from evalcore.models.system import require_torch
from evalcore.records import Progress, Score

ENTAILMENT_MODEL = "facebook/bart-large-mnli"
_UNREADABLE = "the builtin judge reads only English; name an LLM with --judge"


class BuiltinJudge:
    def check(self, criterion: Criterion) -> None:
        require_torch("The builtin judge")
        if criterion.name != "correctness":
            raise InputError(
                f"The builtin judge cannot read {criterion.name}: rubrics need an LLM; name one with --judge."
            )

    def about(self, criterion: Criterion) -> str:
        return "How sure an entailment model is that the answer agrees with the reference, from 0 to 1."

    def prefer(self, criterion: Criterion, pairs: list[Pair], progress: Progress) -> list[Score]:
        raise InputError("The builtin judge cannot compare two answers: rubrics need an LLM; name one.")

    def describe(self) -> dict[str, Any]:
        revision = PairClassifier(ENTAILMENT_MODEL).checkpoint.revision
        return {"judge": "builtin", "model": ENTAILMENT_MODEL, "revision": revision}

    def grade(self, criterion: Criterion, cases: list[Case], progress: Progress) -> list[Score]:
        # The question goes first, because a reference such as "Paris" says nothing by itself.
        asked = [[(f"{e.prompt} {r}", answer) for r in e.references if _is_latin(r)] for e, answer in cases]
        pairs = [pair for group in asked for pair in group]
        results = iter(PairClassifier(ENTAILMENT_MODEL).classify(pairs, progress) if pairs else [])
        return [_best([_score(next(results)) for _ in group]) for group in asked]


def _is_latin(text: str) -> bool:
    return 2 * len(regex.findall(r"\p{Latin}", text)) >= len(regex.findall(r"\p{L}", text))


def _best(scores: list[Score]) -> Score:
    unreadable = Score(value=None, reason=_UNREADABLE)
    return max(scores, key=lambda score: -1 if score.value is None else score.value, default=unreadable)


def _score(result: Classified) -> Score:
    if result.error:
        return Score(value=None, reason=result.error)
    total = sum(map(math.exp, result.logits.values()))
    odds = {label: round(math.exp(logit) / total, 4) for label, logit in result.logits.items()}
    reading = {"entailment": "follows from", "neutral": "goes beyond", "contradiction": "contradicts"}
    likeliest = max(odds, key=odds.__getitem__)
    reason = f"{odds[likeliest]:.0%} sure that it {reading[likeliest]} the reference"
    return Score(value=1 - odds["contradiction"], reason=reason, evidence=odds)
