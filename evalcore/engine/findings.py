"""Things that make a comparison unfair or surprising, whatever its numbers say."""

from collections import Counter, defaultdict
from dataclasses import asdict, replace
from typing import Any

from evalcore.analysis import training
from evalcore.analysis.conditions import intended, mismatches
from evalcore.analysis.statistics.sample_size import few_examples
from evalcore.analysis.statistics.summary import SAME_LOSS
from evalcore.core.progress import Steps
from evalcore.core.records import TASK, Finding, Run, Scored
from evalcore.inputs.files.trainer_state import Curve
from evalcore.views.base import Source
from evalcore.views.loss.measure import LOSS

_REVIEWED = ("no_effect", "few_examples", "overfit")
_MOST_CAUSES = 3


def find(systems: dict[str, dict[str, Any]], scored: Scored) -> list[Finding]:
    """`systems` holds each one's provenance, the baseline's first."""
    return [*mismatches(systems), *_unscored(scored)]


def leaks(source: Source, steps: Steps) -> tuple[list[Finding], list[str]]:
    """A finding where held-out examples were trained on, and otherwise a note that none was."""
    if not source.training:
        return [], []
    from evalcore.analysis.leaks import find_leaks, leak_finding

    steps.start("Looking for held-out examples in the training data")
    if finding := leak_finding(find_leaks(source.task, source.training), len(source.task)):
        return [finding], []
    return [], [f"No example was found among the {len(source.training):,} training rows."]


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
    findings, made = [], run.provenance.get("systems", {})
    for place, name in enumerate(run.systems):
        for other in run.systems[:place]:
            answered, measured = (table[name].keys() & table[other].keys() for table in (texts, losses))
            if any(texts[name][key] != texts[other][key] for key in answered):
                continue
            moved = any(abs(losses[name][key] - losses[other][key]) > SAME_LOSS for key in measured)
            whose = "the baseline's" if other == run.baseline else f"those of {other}"
            same = f"Its answers are identical to {whose} on every example that both answered"
            meant = intended(made.get(name, {}), made.get(other, {})).keys()
            if meant and "adapter" not in meant and (answered or measured) and not moved:
                alike = f"{same} ({len(answered):,})" if answered else f"Its losses equal {whose}"
                message = f"{alike}, so the change of {' and '.join(meant)} made no difference here."
            elif measured and not moved:
                what = "losses and answers" if answered else "losses"
                message = (
                    f"Its {what} equal {whose} on every example, so it is "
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


def _causes(reasons: Counter[str]) -> str:
    if len(reasons) == 1:
        return next(iter(reasons))
    named = reasons.most_common(_MOST_CAUSES)
    parts = [f"{count:,} because {why}" for why, count in named]
    if others := reasons.total() - sum(count for _, count in named):
        parts.append(f"{others:,} for another reason" if others == 1 else f"{others:,} for other reasons")
    return "; ".join(parts)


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
            why = _causes(Counter(reasons.values()))
            message = f"{metric.title}: {count} no score, and so no part in its figures ({why})."
            findings.append(Finding(code="unscored", system=system, message=message, examples=list(reasons)))
    return findings
