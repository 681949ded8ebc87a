"""Things that make a comparison unfair or surprising, whatever its numbers say."""

from collections import Counter, defaultdict
from dataclasses import asdict, replace
from typing import Any

from evalcore.analysis import training
from evalcore.analysis.sample_size import few_examples
from evalcore.inputs.trainer_state import Curve
from evalcore.loss.measure import LOSS
from evalcore.records import TASK, Finding, Run, Scored

_REVIEWED = ("no_effect", "few_examples", "overfit")
_SHOWN = ("place", "decoding")
_SAME_LOSS = 1e-4
"""In nats per token: above float32's rounding, and far below what a step of training does."""


def find(systems: dict[str, dict[str, Any]], scored: Scored) -> list[Finding]:
    """`systems` holds each one's provenance, the baseline's first."""
    return [*_mismatches(systems), *_unscored(scored)]


def reviewed(run: Run, curves: dict[int | None, Curve]) -> Run:
    """The run with these training logs, by their system's place, and the findings that need all of it."""
    new = [replace(c, system=None if place is None else run.systems[place]) for place, c in curves.items()]
    logs = [old for old in training.curves(run) if all(old.system != c.system for c in new)] + new
    findings = [finding for finding in run.findings if finding.code not in _REVIEWED]
    findings += [*_no_effect(run), *filter(None, [*map(training.overfit_finding, logs), few_examples(run)])]
    # Lists, as JSON gives them back, so that a stored run equals the one that was made.
    stored = [
        asdict(c) | {key: [list(point) for point in getattr(c, key)] for key in ("training", "evaluation")}
        for c in logs
    ]
    provenance = run.provenance | ({"training": stored} if stored else {})
    return run.model_copy(update={"findings": findings, "provenance": provenance})


def _no_effect(run: Run) -> list[Finding]:
    texts: dict[str, dict[str, str]] = defaultdict(dict)
    for answer in run.answers:
        if answer.text is not None and run.example[answer.example].set == TASK:
            texts[answer.system][answer.example] = answer.text.strip()
    losses = {
        name: {key: s.value for key, s in run.column(LOSS.name, name).items() if s.value is not None}
        for name in run.systems
    }
    findings = []
    for place, name in enumerate(run.systems):
        for other in run.systems[:place]:
            answered, measured = (table[name].keys() & table[other].keys() for table in (texts, losses))
            if any(texts[name][key] != texts[other][key] for key in answered):
                continue
            moved = any(abs(losses[name][key] - losses[other][key]) > _SAME_LOSS for key in measured)
            whose = "the baseline's" if other == run.baseline else f"those of {other}"
            same = f"Its answers are identical to {whose} on every example that both answered"
            if measured and not moved:
                message = (
                    f"Its losses{' and answers' * bool(answered)} equal {whose} on every example, so it is "
                    "in effect the same model. Check that training changed the weights, and that the right "
                    "folder was saved and given."
                )
            elif answered and moved:
                message = f"{same} ({len(answered):,}). Its loss did move, but too little to change a word."
            elif answered:
                message = (
                    f"{same} ({len(answered):,}). Check that the adapter was loaded when they were written, "
                    "and that the same answers were not given twice."
                )
            else:
                continue
            evidence = {"same_as": other}
            findings.append(Finding(code="no_effect", system=name, message=message, evidence=evidence))
            break
    return findings


def _mismatches(systems: dict[str, dict[str, Any]]) -> list[Finding]:
    baseline = _conditions(next(iter(systems.values())))
    findings = []
    for name, system in systems.items():
        own, messages = _conditions(system), []
        # Uploaded answers do not say how they were made, and unknown is not different.
        for what in (what for what in own if what in baseline and own[what] != baseline[what]):
            shown = f" ({own[what]}, against {baseline[what]})" if what in _SHOWN else ""
            unknown = " An endpoint's template and quantisation are its own." * (what == "place")
            messages.append(
                f"Its {what} differs from the baseline's{shown}, so not every change comes from tuning."
                + unknown
            )
        trained_on = (system.get("adapter") or {}).get("trained_on")
        if trained_on and trained_on.rpartition("/")[2].lower() != system["model"].rpartition("/")[2].lower():
            messages.append(
                f"The adapter says that it was trained on {trained_on}, but it ran on {system['model']}."
            )
        findings += [Finding(code="mismatch", system=name, message=message) for message in messages]
    return findings


def _conditions(system: dict[str, Any]) -> dict[str, Any]:
    """What a fair comparison holds equal, as far as the system's provenance tells."""
    names = {"template": "prompt template", "quantisation": "quantisation", "system_prompt": "system prompt"}
    known = {what: system[key] for key, what in names.items() if key in system}
    if "endpoint" in system or "device" in system:
        known["place"] = "an endpoint" if "endpoint" in system else "this machine"
    if decoding := decoding_used(system):
        known["decoding"] = decoding
    return known


def decoding_used(system: dict[str, Any]) -> str:
    """In words, from what an endpoint accepted, which may be less than was asked. Empty where unknown."""
    if "endpoint" in system:
        used = [
            sent | {"max_new_tokens": sent.get("max_tokens") or sent.get("max_completion_tokens")}
            for sent in system.get("sent", [])
        ]
    else:
        used = [system["decoding"]] if "decoding" in system else []
    return " or ".join(sorted(set(map(_decoding, used))))


def _decoding(used: dict[str, Any]) -> str:
    temperature, limit = used.get("temperature"), used.get("max_new_tokens")
    how = "the server's own temperature" if temperature is None else "greedy"
    if temperature:
        how = f"sampled at temperature {temperature:g}, top-p {used.get('top_p') or 1:g}"
    return f"{how}, up to {limit} new tokens" if limit else f"{how}, the server's own length limit"


def _unscored(scored: Scored) -> list[Finding]:
    failures: dict[str, dict[str, dict[str, str]]] = defaultdict(lambda: defaultdict(dict))
    for score in scored.scores:
        if score.value is None:
            failures[score.metric][score.system][score.example] = score.reason
    systems = {score.system for score in scored.scores}
    findings = []
    for metric in (metric for metric in scored.metrics if metric.primary):
        by_system = failures[metric.name]
        first = next(iter(by_system.values()), {})
        shared = first and all(by_system.get(system, {}).keys() == first.keys() for system in systems)
        for system, reasons in [(None, first)] if shared else by_system.items():
            count = "1 example has" if len(reasons) == 1 else f"{len(reasons):,} examples have"
            why = Counter(reasons.values()).most_common(1)[0][0]
            message = f"{metric.title}: {count} no score, and so no part in its figures ({why})."
            findings.append(Finding(code="unscored", system=system, message=message, examples=list(reasons)))
    return findings
