"""Multiple-choice probes, answered by the choice whose text a system finds likeliest, or in writing."""

import json
from dataclasses import replace
from functools import partial

from evalcore.core import settings
from evalcore.core.errors import InputError
from evalcore.core.records import Answer, Example, Metric, Progress, Score, Scored
from evalcore.core.spec import Spec
from evalcore.models.system import Continuation, Likelihood, System
from evalcore.views.probes.letters import NO_CHOICE, lettered, parse_choice
from evalcore.views.probes.probe import Probe

GENERAL = Metric(
    name="general",
    view="probes",
    direction="higher",
    kind="pass_fail",
    label="General questions right",
    about="Easy knowledge, arithmetic and reasoning questions, each with four choices. Guessing gets 25%.",
    unit="%",
    bounds=(0, 1),
)
_METRICS = {"": GENERAL, "ko": replace(GENERAL, name="general:ko", label="Korean general questions right")}
_FRAMES = {"general": "Question: {}\nAnswer:", "general:ko": "질문: {}\n답:"}


def general(arg: str, spec: Spec) -> list[Probe]:
    """`arg` is empty for the English questions, or "ko" for the Korean ones."""
    if (metric := _METRICS.get(arg.strip().lower())) is None:
        raise InputError(f"There is no probe 'general:{arg}'; choose general or general:ko.")
    file = settings.DATA / "probes" / f"{metric.name.replace(':', '_')}.jsonl"
    examples = [
        Example(
            id=row["id"],
            set=metric.name,
            prompt=row["prompt"],
            references=[row["reference"]],
            choices=row["choices"],
            tags=[row["tag"]],
        )
        for row in map(json.loads, file.read_text("utf-8").splitlines())
    ]
    probe = Probe(
        name=metric.name,
        examples=examples,
        metrics=[metric],
        grade=partial(_grade, metric),
        measure=partial(_measure, metric),
        question=lettered,
        chance=0.25,
    )
    return [probe]


def _measure(
    metric: Metric, examples: list[Example], system: System, baseline: System, progress: Progress
) -> Scored:
    # No chat template: a fine-tune's new answer format would otherwise be mistaken for lost knowledge.
    requests = [
        Continuation(_FRAMES[metric.name].format(example.prompt), choice, end_of_turn=False)
        for example in examples
        for choice in example.choices
    ]
    results = iter(system.likelihood(requests, progress))
    scored = Scored([metric])
    for example in examples:
        choice, score = _choose(example, [next(results) for _ in example.choices])
        error = score.reason if choice is None else ""
        scored.answers.append(Answer(example=example.id, system=system.name, text=choice, error=error))
        scored.scores.append(score.at(example.id, system.name, metric.name))
    return scored


def _grade(metric: Metric, examples: list[Example], answers: list[Answer]) -> list[Score]:
    by_id = {example.id: example for example in examples}
    return [_read(by_id[a.example], a.text or "").at(a.example, a.system, metric.name) for a in answers]


def _read(example: Example, text: str) -> Score:
    if not text.strip():
        return Score(value=0.0, reason="the answer is empty")
    if (place := parse_choice(text, example.choices)) is None:
        return Score(value=None, reason=NO_CHOICE)
    choice = example.choices[place]
    return Score(value=float(choice in example.references), reason=f"chose {choice}")


def _choose(example: Example, results: list[Likelihood]) -> tuple[str | None, Score]:
    if error := next((result.error for result in results if result.error), ""):
        return None, Score(value=None, reason=error)
    # Per character, counting the space before it, so that a long choice is not at a disadvantage.
    rates = [-r.nats / (len(choice) + 1) for r, choice in zip(results, example.choices, strict=True)]
    evidence = {"logprobs": [round(-result.nats, 5) for result in results]}
    if rates.count(max(rates)) > 1:
        return None, Score(value=None, reason="two choices were equally likely", evidence=evidence)
    choice = example.choices[rates.index(max(rates))]
    return choice, Score(
        value=float(choice in example.references), reason=f"chose {choice}", evidence=evidence
    )
