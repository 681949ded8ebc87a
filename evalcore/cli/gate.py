"""`--fail-on worse`. What could not be compared fails too, or a broken run would pass."""

from evalcore.analysis.wording import line
from evalcore.records import Run


def failures(run: Run) -> list[str]:
    if len(run.systems) < 2:
        return ["there is only one system, so nothing was compared."]
    asked = run.spec.get("views", [])
    reasons = [
        f"the {view} view was not computed. {need}" for view, need in run.missing.items() if view in asked
    ]
    for row in run.summary:
        metric = run.metric[row.metric]
        if row.system == run.baseline or not metric.primary or metric.direction == "neither":
            continue
        if row.verdict == "worse":
            reasons.append(f"{row.system} is worse on {metric.name} ({line(metric, row).figures}).")
        elif not row.n_paired and metric.kind != "distance":
            reasons.append(f"{metric.name} has no example scored for both {run.baseline} and {row.system}.")
    return reasons
