"""Chosen systems of one stored run or two, with only those of their scores that stay true side by side."""

from collections import Counter
from dataclasses import asdict, dataclass, replace
from typing import Any

from evalcore.analysis import training
from evalcore.analysis.agreement import is_label
from evalcore.core.errors import InputError
from evalcore.core.records import TASK, Example, Finding, Metric, Run, Scored
from evalcore.core.text.catalogues import ENGLISH, speaking
from evalcore.core.text.messages import joined, say
from evalcore.views.base import Incomparable
from evalcore.views.registry import VIEWS, view_named, view_names

_ABOUT_THE_OLD_PAIRS = {"tokenizers_differ", "at_chance"}


@dataclass
class _Part:
    """What is taken from one run, and what it is called afterwards."""

    run: Run
    names: dict[str, str]
    ids: dict[str, str]

    def take(self, rows: list[Any]) -> list[Any]:
        return [
            replace(row, example=self.ids[row.example], system=self.names[row.system])
            for row in rows
            if row.example in self.ids and row.system in self.names
        ]


@speaking(ENGLISH)
def pair(first: Run, second: Run | None, baseline: str, challengers: list[str]) -> tuple[Run, Incomparable]:
    """A run with no rules and no summary yet, and its (metric, system) pairs that cannot be compared.

    `baseline` is a system of the first run, and `challengers` are of the second if there is one.
    """
    second = None if second is None or second.id == first.id else second
    baseline, challengers = _chosen(first, second, baseline, challengers)
    notes: list[str] = []
    if second is None:
        examples, names = first.examples, [baseline, *challengers]
        parts = [_Part(first, {name: name for name in names}, {e.id: e.id for e in examples})]
    else:
        examples, parts = _parts(first, second, baseline, challengers, notes)
    systems = [name for part in parts for name in part.names.values()]

    scored = Scored()
    left_out: dict[str, list[str]] = {}
    reasons: dict[str, str] = {}
    for metric in {m.name: m for part in parts[::-1] for m in part.run.metrics}.values():
        if view_named(metric.view).paired_keys is None and not metric.self_reported:
            continue
        if metric.name in view_named(metric.view).relative_metrics:
            continue
        if why := _obstacle(metric, parts, baseline):
            left_out.setdefault(why, []).append(metric.title)
            reasons.setdefault(metric.view, say("Its scores were left out, because {why}.", why=why))
        else:
            doubt = next(filter(None, (part.run.metric[metric.name].doubt for part in parts)), "")
            scored.metrics.append(replace(metric, doubt=doubt))
    notes += [
        say("Left out, because {why}: {titles}.", why=why, titles=joined(titles, ", "))
        for why, titles in left_out.items()
    ]
    kept, views = {m.name for m in scored.metrics}, {m.view for m in scored.metrics}
    for part in parts:
        scored.scores += part.take([score for score in part.run.scores if score.metric in kept])
        scored.answers += part.take(part.run.answers)
        scored.findings += _findings(
            part, {v for v in views if view_named(v).paired_keys is not None}, named=second is not None
        )
    asked = {score.example for score in scored.scores}
    examples = [example for example in examples if example.set == TASK or example.id in asked]
    ids = {example.id for example in examples}
    scored.answers = [answer for answer in scored.answers if answer.example in ids]
    incomparable: Incomparable = {}
    for view in reversed(VIEWS):
        result = view.paired_anew(scored, examples, systems)
        scored, incomparable = result.scored, incomparable | result.incomparable

    spec: dict[str, Any] = {"parent": first.id, "second_parent": second.id if second else ""}
    spec |= {"baseline": baseline, "challengers": challengers, "clean": first.spec.get("clean", [])}
    keys = [key for view in VIEWS if view.name in views for key in view.paired_keys or ()]
    spec |= {key: first.spec[key] for key in keys if key in first.spec}
    made = {key: value for key, value in first.provenance.items() if key != "data"}
    made |= {view: None for view in view_names() if view in made and view not in views}
    made["systems"] = {
        new: part.run.provenance.get("systems", {}).get(old) or {"source": part.run.name}
        for part in parts
        for old, new in part.names.items()
    }
    made["training"] = [curve for part in parts for curve in _curves(part)]
    run = Run.model_construct(
        id=first.id,
        second_parent=second.id if second else None,
        name=first.provenance.get("data", {}).get("name", first.name),
        systems=systems,
        metrics=scored.metrics,
        examples=examples,
        answers=scored.answers,
        scores=scored.scores,
        summary=[],
        findings=scored.findings,
        ratings=[rating for part in parts for rating in part.take(part.run.ratings)],
        notes=notes + list(dict.fromkeys(note for part in parts for note in lasting_notes(part.run))),
        missing=first.missing | reasons,
        spec=spec | {"views": [view for view in view_names() if view in views]},
        provenance=made,
    )
    return run, incomparable


def lasting_notes(run: Run) -> list[str]:
    """Without those that every run writes afresh."""
    afresh = [*run.provenance.get("cleaning", []), *run.provenance.get("by_design", [])]
    return [note for note in run.notes if note not in afresh]


def _chosen(first: Run, second: Run | None, baseline: str, challengers: list[str]) -> tuple[str, list[str]]:
    """Unless told otherwise, two runs are compared by their tuned systems."""
    baseline = baseline or ((first.systems[1:] or first.systems)[0] if second else first.baseline)
    usual = (second.systems[1:] or second.systems) if second else [s for s in first.systems if s != baseline]
    challengers = list(dict.fromkeys(challengers or usual))
    for name, run in [(baseline, first), *((name, second or first) for name in challengers)]:
        if name not in run.systems:
            raise InputError(
                say(
                    "{run} has no system named {name!r}; choose from {systems}.",
                    run=run.name,
                    name=name,
                    systems=", ".join(run.systems),
                )
            )
    if second is None and (baseline in challengers or not challengers):
        raise InputError(
            say(
                "{system} cannot be set against itself; choose another system or another run.",
                system=baseline,
            )
        )
    return baseline, challengers


def _parts(
    first: Run, second: Run, baseline: str, challengers: list[str], notes: list[str]
) -> tuple[list[Example], list[_Part]]:
    own, theirs = _by_question(first), _by_question(second)
    shared = [(example, theirs[key]) for key, example in own.items() if key in theirs]
    has_task = any(example.set == TASK for example in (*first.examples, *second.examples))
    if not any(example.set == TASK or not has_task for example, _ in shared):
        raise InputError(
            say(
                "{first} and {second} have no question in common; evaluate both on the same file.",
                first=first.name,
                second=second.name,
            )
        )
    clash = baseline in challengers
    names = [
        {name: f"{name} (run {number})" if clash else name for name in chosen}
        for number, chosen in enumerate(([baseline], challengers), 1)
    ]
    notes.append(
        say(
            "{baseline} comes from the run “{first}” ({first_id}), and {systems} from “{second}” "
            "({second_id}).",
            baseline=names[0][baseline],
            first=first.name,
            first_id=first.id,
            systems=", ".join(names[1].values()),
            second=second.name,
            second_id=second.id,
        )
    )
    if alone := len(own) + len(theirs) - 2 * len(shared):
        notes.append(
            say("Left out, because only one of the runs asked them: {count:,} of the questions.", count=alone)
        )
    if any(a.references and b.references and a.references != b.references for a, b in shared):
        notes.append(say("Where the runs have different references, the rules use those of the first."))
    parts = [
        _Part(first, names[0], {a.id: a.id for a, _ in shared}),
        _Part(second, names[1], {b.id: a.id for a, b in shared}),
    ]
    return [replace(a, references=a.references or b.references) for a, b in shared], parts


def _by_question(run: Run) -> dict[tuple[Any, int], Example]:
    """Ids are often row numbers, so only the wording says that two questions are the same."""
    seen: Counter[Any] = Counter()
    found = {}
    for e in run.examples:
        key = (e.set, " ".join(e.prompt.split()), tuple(e.history), tuple(e.context), tuple(e.choices))
        seen[key] += 1
        found[key, seen[key]] = e
    return found


def _obstacle(metric: Metric, parts: list[_Part], baseline: str) -> str:
    """Why the stored scores on a metric cannot be used, or nothing."""
    if metric.kind in ("preference", "distance"):
        same = len(parts) == 1 and baseline == parts[0].run.baseline
        return "" if same else say("they were measured against another baseline")
    if len(parts) == 1:
        return ""
    if any(metric.name not in part.run.metric for part in parts):
        return say("only one of the runs has them")
    if is_label(metric) and not metric.self_reported:
        return say("each run had raters of its own")
    first, second = (_how_scored(metric.name, part) for part in parts)
    what = next((what for what in first if first[what] != second[what]), "")
    return what and say("the runs differ in their {what}", what=what)


def _how_scored(name: str, part: _Part) -> dict[str, Any]:
    run, metric = part.run, part.run.metric[name]
    ids = {score.example for system in part.names for score in run.column(name, system).values()}
    examples = [run.example[key] for key in ids if key in part.ids]
    return view_named(metric.view).conditions(run, metric, examples) | {
        say("references"): {part.ids[e.id]: (e.references, e.extra.get("rules")) for e in examples},
        say("definition"): replace(metric, primary=True, doubt=""),
    }


def _findings(part: _Part, views: set[str], named: bool) -> list[Finding]:
    found = []
    for finding in part.run.findings:
        examples = [part.ids[key] for key in finding.examples if key in part.ids]
        if (
            finding.code in _ABOUT_THE_OLD_PAIRS
            or finding.view not in (None, *views)
            or finding.system not in (None, *part.names)
            or (finding.examples and not examples)
        ):
            continue
        evidence = finding.evidence
        if evidence and "pairs" in evidence:
            pairs = [
                p | {"example": part.ids[p["example"]]} for p in evidence["pairs"] if p["example"] in part.ids
            ]
            evidence = evidence | {"pairs": pairs}
        system, message = finding.system and part.names[finding.system], finding.message
        if named and not system:
            message = say("In “{run}”: {message}", run=part.run.name, message=message)
        found.append(replace(finding, system=system, message=message, examples=examples, evidence=evidence))
    return found


def _curves(part: _Part) -> list[dict[str, Any]]:
    """A log that a run's tuned systems shared goes to each of them, and not to another run's."""
    return [
        asdict(replace(curve, system=new))
        for curve in training.curves(part.run)
        for old, new in part.names.items()
        if curve.system == old or (curve.system is None and old != part.run.baseline)
    ]
