"""Likelihoods of the reference answers, and the scores that follow from them."""

import math
from dataclasses import replace
from typing import Literal

from evalcore.core.records import Example, Finding, Metric, Progress, Score, Scored
from evalcore.core.text.messages import say
from evalcore.models.system import Chat, Continuation, Likelihood, System

LOSS = Metric(
    name="loss",
    view="loss",
    direction="lower",
    label=say("Loss"),
    about=say("How surprised the model is by each token of the reference answer, in nats. Lower is better."),
    bounds=(0, None),
)
BITS_PER_BYTE = Metric(
    name="bits_per_byte",
    view="loss",
    direction="lower",
    primary=False,
    label=say("Bits per byte"),
    about=say("The same surprise per byte of text, which can be compared across tokenizers."),
    bounds=(0, None),
)
TOKEN_ACCURACY = Metric(
    name="token_accuracy",
    view="loss",
    direction="higher",
    primary=False,
    label=say("Next-token accuracy"),
    about=say("The share of the reference's tokens that were the model's first choice."),
    unit="%",
    bounds=(0, 1),
)
LOSS_WITH_PROMPT = replace(
    LOSS,
    name="loss_with_prompt",
    primary=False,
    label=say("Loss with the prompt"),
    about=say("The loss if the template and the question were scored too, as many training scripts do."),
)
_PER_TOKEN = (LOSS, TOKEN_ACCURACY, LOSS_WITH_PROMPT)

Part = Literal["reference", "with prompt", "rejected"]
Measured = dict[tuple[str, Part], Likelihood]
"""By example, and by which of its texts was scored."""


def rejected_of(example: Example) -> str:
    """Empty unless there is one, and it differs from the chosen answer."""
    rejected = example.extra.get("rejected")
    if not (isinstance(rejected, str) and example.references):
        return ""
    return "" if rejected.strip() == example.references[0].strip() else rejected


def measure(system: System, examples: list[Example], with_prompt: bool, progress: Progress) -> Measured:
    requests: dict[tuple[str, Part], Continuation] = {}
    for example in (example for example in examples if example.references):
        asked = requests[example.id, "reference"] = Continuation(Chat.of(example), example.references[0])
        if with_prompt:
            requests[example.id, "with prompt"] = replace(asked, with_prompt=True)
        if rejected := rejected_of(example):
            requests[example.id, "rejected"] = replace(asked, text=rejected)
    return dict(zip(requests, system.likelihood(list(requests.values()), progress), strict=True))


def score_loss(
    examples: list[Example], measured: dict[str, Measured]
) -> tuple[Scored, dict[tuple[str, str], str]]:
    """The view's scores, and the (metric, system) pairs that cannot be set against the baseline."""
    baseline = next(iter(measured.values()))
    differing = [
        system
        for system, results in measured.items()
        if any(
            result.ids_digest != baseline[key].ids_digest
            for key, result in results.items()
            if key[1] == "reference" and not (result.error or baseline[key].error)
        )
    ]
    metrics = [replace(LOSS, primary=not differing), replace(BITS_PER_BYTE, primary=bool(differing))]
    metrics += [
        TOKEN_ACCURACY,
        *([LOSS_WITH_PROMPT] if any(part == "with prompt" for _, part in baseline) else []),
    ]
    scored = Scored(metrics)
    for example in examples:
        errors = [
            results[example.id, "reference"].error for results in measured.values() if example.references
        ]
        # One system's failure takes the row from all of them, so that their means cover the same text.
        reason = next(filter(None, errors), "") if example.references else say("it has no reference answer")
        for system, results in measured.items():
            for metric in metrics:
                result = results.get(
                    (example.id, "with prompt" if metric is LOSS_WITH_PROMPT else "reference")
                )
                if reason or result is None or result.error:
                    score = Score(value=None, reason=reason or (result.error if result else ""))
                else:
                    score = _score(metric, result, example.references[0])
                scored.scores.append(score.at(example.id, system, metric.name))

    scored.findings, incomparable = split_differently(differing)
    return scored, incomparable


def per_label(scored: Scored) -> Scored:
    """A classifier's label has no tokens or bytes to look into, so only its loss is kept."""
    about = say("How surprised the model is by the right label, in nats. Lower is better.")
    scores = [replace(score, evidence=None) for score in scored.scores if score.metric == LOSS.name]
    for score in scores:
        if score.value is not None:
            score.reason = say("gives the right label {share:.1%}", share=math.exp(-score.value))
    return Scored([replace(LOSS, about=about)], scores)


def split_differently(systems: list[str]) -> tuple[list[Finding], dict[tuple[str, str], str]]:
    why = say("It splits the answers into other tokens than the baseline, so compare bits per byte.")
    findings = [Finding(code="tokenizers_differ", system=system, message=why) for system in systems]
    return findings, {(metric.name, system): why for system in systems for metric in _PER_TOKEN}


def _score(metric: Metric, result: Likelihood, reference: str) -> Score:
    if metric.name == BITS_PER_BYTE.name:
        size = len(reference.encode())
        return Score(
            value=result.nats / math.log(2) / size, weight=size, reason=say("{size} bytes", size=size)
        )
    if metric.name == TOKEN_ACCURACY.name:
        reason = say("{predicted} of {tokens} tokens", predicted=result.predicted, tokens=result.tokens)
        return Score(value=result.predicted / result.tokens, weight=result.tokens, reason=reason)
    tokens = {"tokens": result.pieces, "logprobs": [round(value, 5) for value in result.logprobs]}
    evidence = tokens if metric.name == LOSS.name else None
    reason = say("{tokens} tokens", tokens=result.tokens)
    return Score(value=result.nats / result.tokens, weight=result.tokens, reason=reason, evidence=evidence)


def perplexity(loss: float | None) -> float | None:
    """Loss as the number of equally likely tokens that the model hesitates between."""
    return None if loss is None or loss > 700 else math.exp(loss)
