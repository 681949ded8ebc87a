"""Runs of any size, made from the recorded demo's rows and summarised anew."""

import json
from dataclasses import replace
from itertools import cycle, islice

from evalcore.analysis.statistics.summary import summarise, tag_slices
from evalcore.core.records import TASK, Run
from evalcore.engine.presets import demo


def grown(examples: int, systems: int, probes: int | None = None) -> Run:
    """The task's examples and the tuned systems repeat in turn. `probes` keeps that many of each probe."""
    run = demo.recorded()
    task = list(islice(cycle(e for e in run.examples if e.set == TASK), examples))
    sources = {f"q{number}": example for number, example in enumerate(task)}
    for name in dict.fromkeys(e.set for e in run.examples if e.set != TASK):
        sources |= {e.id: e for e in [e for e in run.examples if e.set == name][:probes]}
    tuned = list(islice(cycle(run.systems[1:]), systems - 1))
    names = {run.baseline: run.baseline} | {
        old if place < len(run.systems) - 1 else f"{old}-{place}": old for place, old in enumerate(tuned)
    }
    rows = [replace(example, id=key) for key, example in sources.items()]
    cells = [(key, example.id, new, old) for key, example in sources.items() for new, old in names.items()]
    answers = [
        replace(answer, example=key, system=new)
        for key, source, new, old in cells
        if (answer := run.answer.get((source, old)))
    ]
    scores = [
        score.at(key, new, metric.name)
        for metric in run.metrics
        for key, source, new, old in cells
        if (score := run.column(metric.name, old).get(source))
    ]
    return Run(
        id="0123456789",
        name=f"{examples:,} examples",
        created=run.created,
        systems=list(names),
        metrics=run.metrics,
        examples=rows,
        answers=answers,
        scores=scores,
        summary=summarise(run.metrics, list(names), scores),
        slices=tag_slices(run.metrics, list(names), scores, rows),
        findings=[replace(f, examples=[]) for f in run.findings if f.system in (None, *names)],
        spec=run.spec,
        provenance=run.provenance | {"systems": {n: run.provenance["systems"][o] for n, o in names.items()}},
    )


def renamed(run: Run, **names: str) -> Run:
    """With every string that equals a name replaced."""
    text = run.model_dump_json()
    for old, new in names.items():
        text = text.replace(json.dumps(old), json.dumps(new))
    return Run.model_validate_json(text)
