"""Choosing a judge, and putting every answer to it."""

from dataclasses import dataclass
from typing import Any

from evalcore.errors import InputError
from evalcore.judge.builtin import BuiltinJudge
from evalcore.judge.criteria import Criterion, load_criterion
from evalcore.judge.rubric import RubricJudge
from evalcore.models.endpoint import Endpoint
from evalcore.records import Answer, Example, Metric, Progress, Score, Scored
from evalcore.spec import Spec


@dataclass
class Panel:
    judge: BuiltinJudge | RubricJudge
    criteria: list[Criterion]

    @classmethod
    def of(cls, spec: Spec) -> "Panel":
        """Checks the names and files, and calls no model."""
        criteria = [load_criterion(name) for name in dict.fromkeys(spec.criteria or ["correctness"])]
        names = [criterion.name for criterion in criteria]
        if twice := [name for name in names if names.count(name) > 1]:
            raise InputError(f"Two criteria are named {twice[0]!r}; rename one of the files.")
        if spec.judge == "builtin":
            return cls(BuiltinJudge(criteria), criteria)
        provider, _, model = spec.judge.partition(":")
        if provider == "openai" and model:
            endpoint = Endpoint(model)
            endpoint.check()
            return cls(RubricJudge(endpoint), criteria)
        raise InputError(f"There is no judge {spec.judge!r}; use builtin or openai:MODEL.")

    def lacks(self, examples: list[Example]) -> str:
        """What the examples would need before anything could be judged, or nothing."""
        if all(_absent(criterion, example) for criterion in self.criteria for example in examples):
            needed = _absent(self.criteria[0], examples[0])
            return f"The judge needs a {needed} for each question; add that column."
        return ""

    def describe(self) -> dict[str, Any]:
        return self.judge.describe() | {"criteria": [c.model_dump(mode="json") for c in self.criteria]}

    def score(self, examples: list[Example], answers: list[Answer], progress: Progress) -> Scored:
        by_id = {example.id: example for example in examples}
        scored = Scored()
        for position, criterion in enumerate(self.criteria):
            plain = [_without_judging(criterion, by_id[answer.example], answer) for answer in answers]
            cases = [
                (by_id[a.example], a.text or "") for a, s in zip(answers, plain, strict=True) if s is None
            ]
            graded = iter(self.judge.grade(criterion, cases, _share(progress, position, len(self.criteria))))
            for answer, score in zip(answers, plain, strict=True):
                scored.scores.append(
                    (score or next(graded)).at(answer.example, answer.system, criterion.name)
                )
            scored.metrics.append(
                Metric(
                    name=criterion.name,
                    view="judge",
                    direction="higher",
                    label=criterion.label,
                    about=self.judge.about,
                    bounds=(0, 1),
                    pass_mark=criterion.pass_mark,
                )
            )
        return scored


def _share(progress: Progress, position: int, parts: int) -> Progress:
    return lambda done, total: progress(position * total + done, parts * total)


def _absent(criterion: Criterion, example: Example) -> str:
    fields = {"prompt": example.prompt, "reference": example.references, "context": example.context}
    return next((name for name in criterion.sees if not fields[name]), "")


def _without_judging(criterion: Criterion, example: Example, answer: Answer) -> Score | None:
    if answer.text is None:
        return Score(value=None, reason=answer.error)
    if absent := _absent(criterion, example):
        return Score(value=None, reason=f"it has no {absent}")
    return None if answer.text.strip() else Score(value=0.0, reason="the answer is empty")
