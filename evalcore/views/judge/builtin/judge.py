"""The judge that needs no key: an entailment model and a cross-encoder, which both read English."""

from collections.abc import Callable
from typing import Any, NamedTuple

from evalcore.core.errors import InputError
from evalcore.core.records import Example, Progress, Score
from evalcore.core.text.english import words
from evalcore.models.local.classifier import PairClassifier
from evalcore.models.system import require_torch
from evalcore.views.judge.builtin.correctness import correctness, qa
from evalcore.views.judge.builtin.english import is_english
from evalcore.views.judge.builtin.reading import Reading, read_all
from evalcore.views.judge.builtin.shares import faithfulness, relevancy
from evalcore.views.judge.criteria import Criterion, load_criterion
from evalcore.views.judge.protocol import Case, Pair

ENTAILMENT_MODEL = "facebook/bart-large-mnli"
RELEVANCE_MODEL = "cross-encoder/ms-marco-MiniLM-L6-v2"
_MAX_CHARACTERS = {"answer": 10_000, "reference": 10_000, "context": 30_000}
_USE_AN_LLM = "name an LLM with --judge"


class _Method(NamedTuple):
    model: str
    read: Callable[[Example, str], Reading]
    about: str


_METHODS = {
    "correctness": _Method(
        ENTAILMENT_MODEL,
        correctness,
        "How sure an entailment model is that the answer gives the reference's main point and contradicts "
        "nothing in it, from 0 to 1.",
    ),
    "qa": _Method(
        ENTAILMENT_MODEL,
        qa,
        "1 if an entailment model finds that the answer gives the reference's main point and contradicts "
        "nothing in it, else 0.",
    ),
    "faithfulness": _Method(
        ENTAILMENT_MODEL,
        faithfulness,
        "The share of the answer's statements that an entailment model finds supported by the context.",
    ),
    "relevancy": _Method(
        RELEVANCE_MODEL,
        relevancy,
        "The share of the answer's statements that a search-ranking model finds on the question's subject.",
    ),
}
CRITERIA = tuple(_METHODS)


class BuiltinJudge:
    def __init__(self) -> None:
        self._models = {name: PairClassifier(name) for name in (ENTAILMENT_MODEL, RELEVANCE_MODEL)}
        self._revisions: dict[str, str | None] = {}

    def describe(self) -> dict[str, Any]:
        """`revisions` covers the models asked so far, so that describing downloads nothing."""
        model = " and ".join(self._revisions) or ENTAILMENT_MODEL
        return {"judge": "builtin", "model": model, "revisions": dict(self._revisions)}

    def check(self, criterion: Criterion) -> None:
        _method(criterion)
        require_torch("The builtin judge")

    def about(self, criterion: Criterion) -> str:
        return f"{_method(criterion).about} It reads English only."

    def grade(self, criterion: Criterion, cases: list[Case], progress: Progress) -> list[Score]:
        method = _method(criterion)
        model = self._models[method.model]
        scores = read_all([_reading(criterion, *case) for case in cases], model, progress)
        if model.used:
            self._revisions[model.name] = model.checkpoint.revision
        return scores

    def prefer(self, criterion: Criterion, pairs: list[Pair], progress: Progress) -> list[Score]:
        raise InputError("The builtin judge cannot compare two answers: rubrics need an LLM; name one.")

    def close(self) -> None:
        """Frees the models. They load again if they are needed."""
        for model in self._models.values():
            model.release()


def _method(criterion: Criterion) -> _Method:
    # No method reads a rubric's words, so an edited copy would be scored as if it had not been edited.
    if criterion.name in _METHODS and criterion == load_criterion(criterion.name):
        return _METHODS[criterion.name]
    which = f"your own {criterion.name}" if criterion.name in _METHODS else criterion.name
    raise InputError(
        f"The builtin judge cannot read {which}: rubrics need an LLM; name one with --judge, "
        f"or choose a built-in criterion from: {', '.join(CRITERIA)}."
    )


def _reading(criterion: Criterion, example: Example, answer: str) -> Reading:
    if not answer.strip():
        return Score(value=0.0, reason="The answer is empty.")
    given = {"prompt": [example.prompt], "reference": example.references, "context": example.context}
    seen = {name: given[name] for name in criterion.sees} | {"answer": [answer]}
    for name, texts in seen.items():
        if not any(map(str.strip, texts)) and (name != "prompt" or criterion.kind == "relevancy"):
            return Score(value=None, reason=f"it has no {name}")
        if name in _MAX_CHARACTERS and sum(map(len, texts)) > (limit := _MAX_CHARACTERS[name]):
            reason = f"the {name} is over the {limit:,} characters that the builtin judge reads"
            return Score(value=None, reason=f"{reason}; {_USE_AN_LLM}")
        # One English reference is enough, and the others are left aside.
        if not (any if name == "reference" else all)(map(is_english, texts)):
            reason = f"the builtin judge reads only English, and the {name} is in another language"
            return Score(value=None, reason=f"{reason}; {_USE_AN_LLM}")
    if not words(answer) and answer.strip() not in map(str.strip, example.references):
        return Score(value=0.0, reason="The answer has no words.")
    return (yield from _METHODS[criterion.name].read(example, answer))
