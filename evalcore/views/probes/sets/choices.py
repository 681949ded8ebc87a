"""Multiple-choice probes, answered by the choice whose text a system finds likeliest, or in writing."""

from functools import partial

from evalcore.core.errors import InputError
from evalcore.core.records import Answer, Example, Metric, Progress, Scored
from evalcore.core.spec import Spec
from evalcore.models.system import Continuation, System
from evalcore.views.probes.items import built_in, share
from evalcore.views.probes.letters import lettered, likeliest_choice, written_choice
from evalcore.views.probes.probe import Probe, each_answer

_ABOUT = "Easy knowledge, arithmetic and reasoning questions, each with four choices. Guessing gets 25%."
_METRICS = {
    "": share("general", "General questions right", _ABOUT),
    "ko": share("general:ko", "Korean general questions right", _ABOUT),
}
_FRAMES = {"general": "Question: {}\nAnswer:", "general:ko": "질문: {}\n답:"}


def general(arg: str, spec: Spec) -> list[Probe]:
    """`arg` is empty for the English questions, or "ko" for the Korean ones."""
    if (metric := _METRICS.get(arg.strip().lower())) is None:
        raise InputError(f"There is no probe 'general:{arg}'; choose general or general:ko.")
    probe = Probe(
        name=metric.name,
        examples=built_in(metric.name),
        metrics=[metric],
        grade=each_answer(metric.name, written_choice),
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
        own = [next(results) for _ in example.choices]
        # Per character, counting the space before it, so that a long choice is not at a disadvantage.
        rates = [-r.nats / (len(choice) + 1) for r, choice in zip(own, example.choices, strict=True)]
        evidence = {"logprobs": [round(-result.nats, 5) for result in own]}
        choice, score = likeliest_choice(example, example.choices, own, rates, evidence)
        error = score.reason if choice is None else ""
        scored.answers.append(Answer(example=example.id, system=system.name, text=choice, error=error))
        scored.scores.append(score.at(example.id, system.name, metric.name))
    return scored
