"""A pytest session's assertions as a few lines, and its cases as one stored run."""

from collections import Counter
from dataclasses import replace
from functools import reduce
from typing import Any

from evalcore.analysis.wording import figure
from evalcore.core.errors import EvalcoreError
from evalcore.core.provenance import Provenance
from evalcore.core.records import Run, Scored
from evalcore.core.spec import Spec
from evalcore.engine.assemble import Results, assemble
from evalcore.models.remote.meter import total
from evalcore.report.views.judge import spending
from evalcore.store import runs
from evalcore.views.base import Source
from evalcore.views.registry import view_names
from evalcore.views.rules.rule import pass_fail

_COUNTED = ("calls", "cached", "prompt_tokens", "answer_tokens", "cost")


def summary(entries: list[dict[str, Any]], project: str) -> list[str]:
    cases = [entry for entry in entries if "case" in entry]
    comparisons = [entry for entry in entries if "case" not in entry]
    lines = [_tally(kind, of) for kind, of in (("Cases", cases), ("Comparisons", comparisons)) if of]
    # Several assertions may be made of one run, which was paid for once.
    usages = [usage for usage in {entry["run"]: entry["usage"] for entry in entries}.values() if usage]
    usage = {key: reduce(total, (each[key] for each in usages), 0) for key in _COUNTED}
    lines.append(f"Judge: {spending(usage) or 'no calls to an endpoint, so no cost.'}")
    if scored := [entry for entry in cases if entry["case"]]:
        try:
            runs.save(run := _as_one_run(scored, project), made_of=[entry["run"] for entry in scored])
            lines.append(f"The cases are stored as run {run.id}; 'evalcore app' shows them.")
        except (EvalcoreError, OSError) as error:
            lines.append(f"The cases were not stored: {error}")
    return lines


def _tally(kind: str, entries: list[dict[str, Any]]) -> str:
    counts = Counter(entry["status"] for entry in entries)
    unknown = f", {counts['not shown']:,} not shown" if counts["not shown"] else ""
    passed, rate = counts["met"], figure(pass_fail("", "", ""), counts["met"] / len(entries))
    split = f"{passed:,} passed, {counts['not met']:,} failed{unknown}"
    return f"{kind}: {len(entries):,}; {split}. Pass rate {rate}."


def _as_one_run(cases: list[dict[str, Any]], project: str) -> Run:
    """Each case is an example that is named after its test."""
    scored, seen, examples, outcomes = Scored(), Counter[str](), [], []
    for entry in cases:
        run = Run.model_validate_json(entry["case"])
        seen[test := entry["test"]] += 1
        key = test if seen[test] == 1 else f"{test} ({seen[test]})"
        names = {}
        for metric in run.metrics:
            # Two tests may each have a function of one name, or use two judges.
            own, count = metric, 1
            while any(other.name == own.name and other != own for other in scored.metrics):
                count += 1
                own = replace(metric, name=f"{metric.name} ({count})")
            names[metric.name] = own.name
            scored.add(Scored([own]))
        examples.append(replace(run.examples[0], id=key))
        scored.answers += [replace(answer, example=key) for answer in run.answers]
        scored.scores += [replace(s, example=key, metric=names[s.metric]) for s in run.scores]
        outcomes += [replace(o, requirement=f"{key}: {o.requirement}") for o in run.requirements]
    views = list({metric.view for metric in scored.metrics})
    spec = Spec(name=f"pytest: {project}", views=views)
    missing = dict.fromkeys(view_names(), "No test asserted anything in this view.")
    systems, made = {run.baseline: {"source": "the tests"}}, Provenance(from_python=True, cleaning=[])
    results = Results(systems=systems, scored=scored, missing=missing, provenance=made)
    run = assemble(spec, Source(f"the tests of {project}", examples, []), results)
    return run.model_copy(update={"requirements": outcomes, "spec": {}})
