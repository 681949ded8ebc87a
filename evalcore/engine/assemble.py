"""From a plan whose scores are all in to a run."""

import platform
from dataclasses import replace
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any

from pydantic_core import to_jsonable_python

from evalcore.analysis.conditions import by_design
from evalcore.analysis.requirements import outcomes
from evalcore.analysis.statistics.summary import summarise, tag_slices
from evalcore.core.errors import InputError
from evalcore.core.records import VIEWS, Example, Rating, Run, Slice, digest
from evalcore.core.spec import Spec
from evalcore.core.version import VERSION
from evalcore.engine.findings import find
from evalcore.engine.plan import Plan
from evalcore.engine.sources import Source
from evalcore.store import runs
from evalcore.views.rules.catalogue import is_rule
from evalcore.views.rules.form.schemas import carrying_schema, names_a_file


def assemble(planned: Plan) -> Run:
    spec, source, parent = planned.spec, planned.source, planned.source.parent
    scored, systems = source.scored, list(source.systems)
    metrics = sorted(scored.metrics, key=lambda metric: (VIEWS.index(metric.view), metric.self_reported))
    names = [metric.name for metric in metrics]
    if clash := next((name for name in names if names.count(name) > 1), None):
        raise InputError(
            f"Two metrics are named {clash!r}; rename the criterion or probe. Finished work is kept."
        )
    examples = [*source.examples, *(example for probe in planned.probes for example in probe.examples)]
    findings = scored.findings + find(source.systems, scored)
    planned.provenance["by_design"] = by_design(source.systems)

    def slices(of: list[Example]) -> list[Slice]:
        return tag_slices(metrics, systems, scored.scores, of, source.incomparable)

    leaked = {example for finding in findings if finding.code == "leak" for example in finding.examples}
    clean = [Example(id=e.id, tags=["without leaks"]) for e in planned.task if leaked and e.id not in leaked]
    data = {"name": source.name, "sha256": digest(to_jsonable_python(planned.task))}
    made = {"systems": source.systems, "judge": None, "data": data, "versions": versions()}
    shown = {metric.view for metric in metrics}
    run = Run(
        id=runs.new_id(),
        name=spec.name or _name(source, spec.pairs),
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        parent=parent.id if parent else None,
        second_parent=parent.second_parent if parent and spec.pairs else None,
        systems=systems,
        metrics=metrics,
        examples=examples,
        answers=scored.answers,
        scores=scored.scores,
        summary=summarise(metrics, systems, scored.scores, source.incomparable, examples),
        slices=slices(examples) + [replace(part, kind="leaks") for part in slices(clean)],
        findings=findings,
        notes=planned.provenance["by_design"] + source.notes + planned.provenance["cleaning"],
        missing={view: need for view, need in planned.missing.items() if view not in shown},
        spec=_recorded_spec(planned),
        provenance=made | (parent.provenance if parent else {}) | planned.provenance,
    )
    required = Spec.of({"requirements": run.spec.get("requirements", [])}, "The stored run").requirements
    run = run.model_copy(update={"requirements": outcomes(run, required)})
    return run if parent is None else run.model_copy(update={"ratings": still_true(parent, run)})


def still_true(parent: Run, child: Run) -> list[Rating]:
    """The parent's ratings of answers that the child words and scores just as it did."""

    def rated(run: Run, rating: Rating) -> tuple[str | None, float | None] | None:
        score = run.column(rating.metric, rating.system).get(rating.example)
        answer = run.answer.get((rating.example, rating.system))
        return None if score is None else (answer.text if answer else None, score.value)

    return [r for r in parent.ratings if (now := rated(child, r)) and now == rated(parent, r)]


def _name(source: Source, paired: bool) -> str:
    systems = list(source.systems)
    if paired:
        return f"{', '.join(systems[1:])} against {systems[0]} on {source.name}"
    if source.parent:
        return f"{source.parent.name.removesuffix(', scored again')}, scored again"
    return f"{', '.join(systems[1:] or systems)} on {source.name}"


def _recorded_spec(planned: Plan) -> dict[str, Any]:
    """The spec that would make this run from the start."""
    own, parent = planned.spec.portable().model_dump(), planned.source.parent
    own["rules"] = list(map(carrying_schema, _named_rules(planned)))
    if parent is None or not parent.spec:
        return own
    changed = ["clean", *["rules"] * planned.wants("rules"), *["train"] * bool(own["train"])]
    changed += [key for key in ("trainer_states", "requirements") if own[key]]
    changed += ["judge", "second_judge", "judge_budget", "criteria"] * ("judge" in own["views"])
    changed += ["probe_answers", "probes", "probe_limit", "judge_refusals"] * bool(own["probe_answers"])
    views = [view for view in VIEWS if view in own["views"] or view in parent.spec.get("views", [])]
    return parent.spec | {key: own[key] for key in changed} | {"views": views}


def _named_rules(planned: Plan) -> list[str]:
    """Proposed rules are named only where a requirement has added a schema's file to them."""
    if planned.rules is not None or not any(map(names_a_file, planned.required)):
        return planned.spec.rules
    scored = [m for m in planned.source.scored.metrics if m.view == "rules" and not m.self_reported]
    return [metric.name for metric in scored if metric.primary and is_rule(metric.name)]


def versions(*libraries: str) -> dict[str, str]:
    own = {"python": platform.python_version(), "evalcore": VERSION}
    return own | {name: version(name) for name in libraries}
