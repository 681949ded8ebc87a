"""Multiple-choice probes, answered by the choice whose text a system finds likeliest."""

import json
from dataclasses import dataclass

from evalcore import settings
from evalcore.errors import InputError
from evalcore.models.system import Continuation, Likelihood, System
from evalcore.records import Answer, Example, Metric, Progress, Score, Scored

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
BUILT_IN = {GENERAL.name: GENERAL}


@dataclass
class Probe:
    metric: Metric
    examples: list[Example]


def load_probes(names: list[str], limit: int | None, taken: set[str]) -> list[Probe]:
    """The named probes, or the default ones. `taken` holds the ids that the user's examples already use."""
    probes = []
    for name in dict.fromkeys(names or BUILT_IN):
        if name not in BUILT_IN:
            raise InputError(f"There is no probe {name!r}; choose from: {', '.join(BUILT_IN)}.")
        lines = (settings.DATA / "probes" / f"{name}.jsonl").read_text("utf-8").splitlines()
        examples = [
            Example(
                id=_unused(row["id"], taken),
                set=name,
                prompt=row["prompt"],
                references=[row["reference"]],
                choices=row["choices"],
                tags=[row["tag"]],
            )
            for row in map(json.loads, lines[:limit])
        ]
        probes.append(Probe(BUILT_IN[name], examples))
    return probes


def score_probe(probe: Probe, system: System, progress: Progress) -> Scored:
    # No chat template: a fine-tune's new answer format would otherwise be mistaken for lost knowledge.
    requests = [
        Continuation(f"Question: {example.prompt}\nAnswer:", choice, end_of_turn=False)
        for example in probe.examples
        for choice in example.choices
    ]
    results = iter(system.likelihood(requests, progress))
    scored = Scored([probe.metric])
    for example in probe.examples:
        choice, score = _choose(example, [next(results) for _ in example.choices])
        error = score.reason if choice is None else ""
        scored.answers.append(Answer(example=example.id, system=system.name, text=choice, error=error))
        scored.scores.append(score.at(example.id, system.name, probe.metric.name))
    return scored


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


def _unused(name: str, taken: set[str]) -> str:
    while name in taken:
        name = f"probe-{name}"
    return name
