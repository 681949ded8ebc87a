"""The one path from a spec to a stored run."""

from dataclasses import replace

from evalcore.core.errors import ModelError
from evalcore.core.progress import Steps, Watcher
from evalcore.core.records import Answer, Example, Finding, Progress, Run, Scored, View
from evalcore.core.spec import Spec
from evalcore.engine.assemble import assemble, versions
from evalcore.engine.findings import reviewed
from evalcore.engine.plan import Plan, plan
from evalcore.models.system import Chat, System
from evalcore.models.systems import EndpointSystem, in_turns, lineup, open_systems, worded
from evalcore.store import cache, runs
from evalcore.views.loss.measure import Measured, measure, score_loss
from evalcore.views.probes import running
from evalcore.views.probes.probe import Probe
from evalcore.views.probes.tools.scoring import flag_idle_baseline
from evalcore.views.rules import score_rules
from evalcore.views.rules.cleanup import cleaning_notes, prepare
from evalcore.views.rules.retrieval import score_retrieval

# Rough relative cost of one example in each step, for the progress bar.
_COST = {"loss": 1.0, "answers": 8.0, "probe": 1.0, "judge": 8.0}


def evaluate(spec: Spec, watcher: Watcher | None = None, parent: Run | None = None) -> Run:
    """Compute what the store does not already hold, and save the run."""
    run = compute(plan(spec, parent), watcher)
    runs.save(run)
    return run


def compute(planned: Plan, watcher: Watcher | None = None) -> Run:
    """The run, not yet saved. A plan is used up by this."""
    with cache.noting() as used:
        run = _compute(planned, watcher, used)
    used.finish(run.id, planned.spec.model_dump_json())
    return run


def _compute(planned: Plan, watcher: Watcher | None, used: cache.Used) -> Run:
    spec, source, steps = planned.spec, planned.source, Steps(watcher)
    judging = _COST["judge"] * planned.count * len(planned.task) * planned.wants("judge")
    steps.expect(judging)
    judge = planned.probe_panel
    if judge and judge.remote and (failures := judge.call_early(steps.start("Checking the judge"))):
        raise ModelError(failures[0])
    scarce: set[str] = set()
    if not spec.ready:
        if planned.panel and planned.panel.remote and planned.wants("judge"):
            failures = planned.panel.call_early(steps.start("Checking the judge"))
            if failures and not planned.wants("loss", "rules", "probes"):
                raise ModelError(failures[0])
            steps.warning = " ".join(dict.fromkeys(failures))
        scarce = _run_models(planned, steps, used)
    answers = _prepare_answers(planned)
    if answers:
        steps.start("Checking the rules")
        # With the Rules view left out, the health checks still raise their findings.
        typed, own = (planned.rules, planned.own.rules) if planned.wants("rules") else ([], [])
        ruled = score_rules(typed, planned.task, answers, own, planned.required)
        if planned.wants("rules"):
            _add(planned, "rules", ruled)
            _add(planned, "rules", score_retrieval(planned.task, answers))
        elif not any(metric.view == "rules" and not metric.self_reported for metric in source.scored.metrics):
            _add(planned, "rules", Scored(findings=ruled.findings))
    if planned.panel and planned.wants("judge"):
        try:
            progress = steps.start("Judging the answers", judging)
            _add(planned, "judge", planned.panel.score(planned.task, answers, progress))
            planned.provenance["judge"] = planned.panel.describe()
        except ModelError as error:
            if not planned.wants("loss", "rules", "probes"):
                raise
            # The other views are finished, and are worth a run of their own.
            planned.missing["judge"], planned.provenance["judge"] = str(error), {"error": str(error)}
    _finish_probes(planned, steps)
    meters = [planned.meter, *(panel.meter for panel in (planned.panel, planned.probe_panel) if panel)]
    if any(meter.stopped or meter.out_of_quota for meter in meters):
        # A run that a budget or quota stopped is to be gone on with, and must not pay for its answers twice.
        used.until_finished -= scarce
        used.lasting |= scarce
    if source.training:
        from evalcore.analysis.leaks import find_leaks, leak_finding

        steps.start("Looking for held-out examples in the training data")
        if finding := leak_finding(find_leaks(planned.task, source.training), len(planned.task)):
            source.scored.findings.append(finding)
        else:
            source.notes.append(f"No example was found among the {len(source.training):,} training rows.")
    steps.start("Comparing the systems")
    return reviewed(assemble(planned), planned.curves)


def _finish_probes(planned: Plan, steps: Steps) -> None:
    source, panel = planned.source, planned.probe_panel
    for probe in source.probes:
        _add(planned, "probes", running.grade(probe, running.answers_to(probe, source.probe_answers)))
    if panel:
        for probe in (probe for probe in planned.probes if probe.criterion):
            running.judge(probe, panel, source.scored, steps.start(f"Judging side effects: {probe.name}"))
        planned.provenance["probe_judge"] = panel.describe()
        if "usage" in planned.provenance.get("judge", {}):
            planned.provenance["judge"]["usage"] = panel.meter.as_dict()
    flag_idle_baseline(source.scored, next(iter(source.systems)))
    running.flag_chance(planned.probes, source.scored, next(iter(source.systems)))


def _probing(probe: Probe) -> float:
    return _COST["probe" if probe.measure else "answers"] * len(probe.examples) * (3 if probe.act else 1)


def _add(planned: Plan, view: View, scored: Scored) -> None:
    findings = [replace(finding, view=view) for finding in scored.findings]
    planned.source.scored.add(replace(scored, findings=findings))


def _prepare_answers(planned: Plan) -> list[Answer]:
    """The task's answers as they are scored, which is also how the run keeps them."""
    scored, ids = planned.source.scored, {example.id for example in planned.task}
    answers = prepare([answer for answer in scored.answers if answer.example in ids], planned.spec.clean)
    scored.answers = answers + [answer for answer in scored.answers if answer.example not in ids]
    planned.provenance["cleaning"] = cleaning_notes(answers, planned.spec.clean)
    return answers


def _run_models(planned: Plan, steps: Steps, used: cache.Used) -> set[str]:
    """Returns the cache's keys of answers that cost money or quota, and that the run's end would drop."""
    scarce: set[str] = set()
    spec, source, examples = planned.spec, planned.source, planned.task
    loss = _COST["loss"] * len(examples) * planned.wants("loss")
    writing = _COST["answers"] * len(examples) * planned.wants("rules", "judge")
    probing = sum(map(_probing, planned.probes))
    steps.expect(planned.count * (loss + writing + probing))

    steps.start("Loading the models (the first time includes the download)")
    measured: dict[str, Measured] = {}
    entries = {entry.name: entry for entry in lineup(spec)}
    source.systems = {name: {} for name in entries}
    with open_systems(spec, planned.meter, planned.own.systems) as systems:
        for group in in_turns(systems):
            # An adapter that does not fit should fail before the long work on its base.
            for system in group:
                if getattr(system, "adapter", None):
                    system.describe()
            for system in group:
                entry, found = entries[system.name], planned.retrieval
                before = set(used.until_finished)
                asked = [worded(found.put(e, entry) if found else e, entry) for e in examples]
                if loss:
                    progress = steps.start(f"Measuring loss: {system.name}", loss)
                    measured[system.name] = measure(system, asked, spec.score_prompt, progress)
                if writing:
                    progress = steps.start(f"Answering: {system.name}", writing)
                    source.scored.answers += (answers := _answer(system, asked, progress))
                    if found:
                        found.trace(answers, asked, entry)
                for probe in planned.probes:
                    progress = steps.start(f"Side effects, {probe.name}: {system.name}", _probing(probe))
                    _add(planned, "probes", running.ask(probe, system, systems[0], progress, systems))
                source.systems[system.name] = system.describe() | (found.describe(entry) if found else {})
                if isinstance(system, EndpointSystem) and system.endpoint.scarce:
                    scarce |= used.until_finished - before
    if any(isinstance(system, EndpointSystem) for system in systems):
        planned.provenance["usage"] = planned.meter.as_dict()
    if planned.meter.stopped:
        message = (
            "The systems stopped at the budget, so some questions have no answer. Run it again to go on: "
            "finished answers are kept, and are not paid for twice."
        )
        source.scored.findings.append(Finding(code="judge_budget", message=message))
    if planned.retrieval:
        planned.provenance["documents"] = planned.retrieval.provenance
    for entry in spec.portable().systems:
        source.systems[entry.name]["asked"] = entry.model_dump(exclude={"name"})
    places = {name: place for place, name in enumerate(entries)}
    source.scored.answers.sort(key=lambda answer: places[answer.system])
    if measured:
        scored, source.incomparable = score_loss(examples, {name: measured[name] for name in entries})
        _add(planned, "loss", scored)
    if any(planned.local):
        from evalcore.models.local.system import LIBRARIES

        planned.provenance["versions"] = versions(*LIBRARIES)
    return scarce


def _answer(system: System, examples: list[Example], progress: Progress) -> list[Answer]:
    replies = system.generate([Chat.of(example) for example in examples], progress)
    return [
        Answer(example=example.id, system=system.name, **vars(reply))
        for example, reply in zip(examples, replies, strict=True)
    ]
