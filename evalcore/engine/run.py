"""The one path from a spec to a stored run: spec, inputs, plan, results, run."""

from dataclasses import replace

from evalcore.core.errors import ModelError
from evalcore.core.progress import Steps, Watcher
from evalcore.core.provenance import Provenance
from evalcore.core.records import Answer, Run, Scored
from evalcore.core.spec import Spec
from evalcore.core.text.catalogues import ENGLISH, speaking
from evalcore.core.text.messages import joined, message_of, say
from evalcore.engine.assemble import Results, assemble
from evalcore.engine.findings import leaks, reviewed
from evalcore.engine.plan import Plan, plan
from evalcore.engine.visits import Visits, answering_effort, visit_systems
from evalcore.store import cache, runs
from evalcore.views.base import Result
from evalcore.views.rules.cleanup import cleaning_notes, prepare


def evaluate(spec: Spec, watcher: Watcher | None = None, parent: Run | None = None) -> Run:
    """Compute what the store does not already hold, and save the run."""
    run = compute(plan(spec, parent), watcher)
    runs.save(run)
    return run


@speaking(ENGLISH)
def compute(planned: Plan, watcher: Watcher | None = None) -> Run:
    """The run, not yet saved. It is the same whoever asks: its messages are worded when they are read."""
    inputs, steps = planned.inputs, Steps(watcher)
    spec, source = inputs.spec, inputs.source
    effort = answering_effort(planned) + sum(work.effort() for work in planned.works.values())
    steps.expect(len(inputs.systems) * effort)
    with cache.noting() as used:
        _preflight(planned, steps)
        visits = Visits() if spec.ready else visit_systems(planned, steps, used)
        given = source.scored.answers + [a for visit in visits.by_system.values() for a in visit.answers]
        task = {example.id for example in source.task}
        answers = prepare([answer for answer in given if answer.example in task], spec.clean)
        results = {view: _finish(planned, view, answers, visits, steps) for view in planned.works}
    if any(meter.stopped or meter.out_of_quota for meter in (planned.meter, inputs.meter)):
        # A run that a budget or quota stopped is to be gone on with, and must not pay for its answers twice.
        used.keep({key for visit in visits.by_system.values() for key in visit.scarce})
    gathered = _gathered(planned, visits, answers, results, steps)
    steps.start(say("Comparing the systems"))
    dropped = [view for view in inputs.own.optional if view in planned.missing]
    asked = spec.model_copy(update={"views": [view for view in spec.views if view not in dropped]})
    run = reviewed(assemble(asked, source, gathered), planned.curves)
    used.finish(run.id, spec)
    return run


def _preflight(planned: Plan, steps: Steps) -> None:
    warnings = []
    # Last first: a probe's judge that fails ends the run, and nothing should have been paid for by then.
    for view, work in reversed(planned.works.items()):
        if (failures := work.preflight(steps)) and _is_alone(planned, view):
            raise ModelError(failures[0])
        warnings += failures
    steps.warning = joined(dict.fromkeys(warnings))


def _finish(planned: Plan, view: str, answers: list[Answer], visits: Visits, steps: Steps) -> Result:
    own = {system: visit.by_view[view] for system, visit in visits.by_system.items()}
    result = planned.works[view].finish(answers, own, steps)
    # Where other views have finished, they are worth a run of their own.
    if result.failure and _is_alone(planned, view):
        raise result.failure
    return result


def _is_alone(planned: Plan, view: str) -> bool:
    return planned.works.keys() - planned.missing.keys() == {view}


def _gathered(
    planned: Plan, visits: Visits, answers: list[Answer], results: dict[str, Result], steps: Steps
) -> Results:
    """What the source held, and then what each view made."""
    source, made = planned.inputs.source, Provenance()
    task = {example.id for example in source.task}
    scored = Scored(answers=list(answers))
    scored.add(replace(source.scored, answers=[a for a in source.scored.answers if a.example not in task]))
    scored.findings += visits.findings
    for view, result in results.items():
        scored.add(replace(result.scored, findings=[replace(f, view=view) for f in result.scored.findings]))
        made |= planned.works[view].provenance()
    found, notes = leaks(source, steps)
    scored.findings += found
    made["cleaning"] = cleaning_notes(answers, planned.inputs.spec.clean)
    if planned.inputs.own.in_memory:
        made["from_python"] = True
    return Results(
        systems={name: visit.described for name, visit in visits.by_system.items()} or source.systems,
        scored=scored,
        questions=[example for work in planned.works.values() for example in work.questions()],
        incomparable=source.incomparable
        | {k: why for r in results.values() for k, why in r.incomparable.items()},
        notes=planned.notes + visits.notes + notes,
        missing=planned.missing | {view: message_of(r.failure) for view, r in results.items() if r.failure},
        settings={key: value for result in results.values() for key, value in result.settings.items()},
        provenance=visits.provenance | made,
    )
