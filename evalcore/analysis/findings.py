"""Things that make a comparison unfair or surprising, whatever its numbers say."""

from collections import Counter, defaultdict
from typing import Any

from evalcore.records import Finding, Scored


def find(systems: dict[str, dict[str, Any]], scored: Scored) -> list[Finding]:
    """`systems` holds each one's provenance, the baseline's first."""
    return [*_mismatches(systems), *_unscored(scored)]


def _mismatches(systems: dict[str, dict[str, Any]]) -> list[Finding]:
    baseline = next(iter(systems.values()))
    findings = []
    for name, system in systems.items():
        for key, what in (("template", "prompt template"), ("quantisation", "quantisation")):
            # Uploaded answers do not say how they were made, and unknown is not different.
            if key in system and key in baseline and system[key] != baseline[key]:
                message = f"Its {what} differs from the baseline's, so not every change comes from tuning."
                findings.append(Finding(code="mismatch", system=name, message=message))
        trained_on = (system.get("adapter") or {}).get("trained_on")
        if trained_on and trained_on.rpartition("/")[2].lower() != system["model"].rpartition("/")[2].lower():
            message = (
                f"The adapter says that it was trained on {trained_on}, but it ran on {system['model']}."
            )
            findings.append(Finding(code="mismatch", system=name, message=message))
    return findings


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
