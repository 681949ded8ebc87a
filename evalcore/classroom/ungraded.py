"""Everyone's own runs, files and jobs, and what a student may ask the server to compute."""

import shutil
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from evalcore.classroom.people.roles import Actor
from evalcore.core import settings
from evalcore.core.errors import EvalcoreError, Forbidden, InputError
from evalcore.core.records import Run, digest
from evalcore.core.spec import Spec
from evalcore.core.text.messages import say
from evalcore.engine import jobs
from evalcore.engine.plan import Plan, plan
from evalcore.engine.presets import demo
from evalcore.engine.run import compute
from evalcore.inputs import cells
from evalcore.inputs.files.formats import read_plain
from evalcore.inputs.files.grid import MAX_BYTES
from evalcore.store import deletion, queue, runs, uploads
from evalcore.store.queue import Job
from evalcore.store.runs import Listing
from evalcore.views.judge import criteria
from evalcore.views.probes.catalogue import options_of
from evalcore.views.probes.question_file import is_sheet
from evalcore.views.rules.catalogue import names_a_file
from evalcore.views.rules.programs.sql.rule import names_a_database

MOST_JOBS = 2
MOST_STORED_MB = 300
# Any other setting must be left at its default, so one that is added later is refused until it is listed.
_PLAIN = {"name", "map", "baseline", "encoding", "limit", "views", "clean", "probe_limit", "judge_budget"}
_PLAIN |= {"probe_margin"}
_CHECKED = {"data", "train", "answers", "probe_answers", "parent", "rules", "criteria", "probes"}
_NO_RUN = say("This run is not stored here; choose another in the sidebar, or import it under Runs.")
_FAILED = say("The server could not finish this; check your files, then try again or tell your instructor.")


def owner(actor: Actor) -> str:
    actor.must_be_signed_in()
    return "" if actor.teaches else f"student:{actor.student}"


def recordings() -> list[str]:
    return [key for key, (_, file) in demo.RECORDINGS.items() if (demo.FOLDER / file).exists()]


def listings(actor: Actor) -> list[Listing]:
    return [*runs.listings(owner(actor)), *(Listing.of(demo.recorded(key)) for key in recordings())]


def listing(actor: Actor, run_id: str) -> Listing:
    """Of a run that the actor may open. Somebody else's cannot be told from one that does not exist."""
    own = owner(actor)
    if run_id in recordings():
        return Listing.of(demo.recorded(run_id))
    if (found := runs.listing(run_id, None if actor.teaches else own)) is None:
        raise Forbidden(_NO_RUN)
    return found


def open_run(actor: Actor, run_id: str) -> Run:
    return demo.open_run(listing(actor, run_id).id)


def may_change(actor: Actor, run_id: str) -> bool:
    return actor.teaches or runs.listing(run_id, owner(actor)) is not None


def save(actor: Actor, run: Run) -> None:
    runs.save(run, owner(actor))


def import_run(actor: Actor, content: bytes, source: str) -> Run:
    _check_size(source, content)
    return runs.import_run(content, source, owner(actor))


def rename(actor: Actor, run_id: str, name: str) -> None:
    runs.rename(_own(actor, run_id), name)


def delete(actor: Actor, run_id: str) -> None:
    deletion.delete_run(_own(actor, run_id))
    deletion.scrub()


def keep(actor: Actor, name: str, content: bytes) -> Path:
    """Store an uploaded table. A student's go in a folder of their own, whose oldest make room."""
    _check_size(name, content)
    if not owner(actor):
        return uploads.keep(name, content)
    folder, room = _folder(actor.student), (MOST_STORED_MB << 20) - len(content)
    for file in sorted(folder.glob("*/*"), key=lambda file: -file.stat().st_mtime):
        room -= file.stat().st_size
        if room < 0:
            file.unlink()
    return uploads.keep(name, content, folder)


def check(actor: Actor, spec: Spec) -> None:
    """Refuse a student's spec that would have the server load, call or pay for something they named."""
    if not owner(actor):
        return
    if spec.judge != "builtin" or spec.second_judge:
        raise Forbidden(say("Only the instructor can choose a judge; use the built-in one."))
    if others := spec.model_dump(exclude_defaults=True).keys() - _PLAIN - _CHECKED:
        raise Forbidden(
            say(
                "Only the instructor can set {settings}; upload answers instead.",
                settings=", ".join(sorted(others)),
            )
        )
    folders = (_folder(actor.student), demo.FOLDER.resolve())
    for name in filter(None, [spec.data, spec.train, *spec.answers, *spec.probe_answers]):
        path = Path(name)
        if ".." in path.parts or not (any(map(path.is_relative_to, folders)) and path.is_file()):
            raise Forbidden(say("That is not one of your uploads; upload the file again."))
    if spec.parent:
        listing(actor, spec.parent)
    if any(map(names_a_database, spec.rules)):
        raise Forbidden(say("A rule cannot name a file on the server; put the tables in a context column."))
    if any(map(names_a_file, spec.rules)):
        raise Forbidden(say("A rule cannot name a file on the server; type the schema itself, in braces."))
    if not set(spec.criteria) <= set(built_in_criteria()):
        raise Forbidden(say("Only the built-in criteria can be used; choose among them."))
    sheets = [read_plain(name, None, spec.encoding) for name in spec.answers if is_sheet(name)]
    sheets += [read_plain(name, None, spec.encoding) for name in spec.probe_answers]
    named = {cells.text(row.get("probe")).strip() for sheet in sheets for row in sheet.rows.values()}
    _check_probes({*spec.probes, *filter(None, named)})


def built_in_criteria() -> list[str]:
    return [name for name in criteria.criterion_names() if (criteria.FOLDER / f"{name}.yaml").exists()]


def plan_for(actor: Actor, spec: Spec, parent: Run | None = None) -> Plan:
    check(actor, spec)
    if not (spec.ready or actor.teaches):
        raise Forbidden(say("Only the instructor can run a model here; upload answers instead."))
    try:
        planned = plan(spec, parent)
    except EvalcoreError as error:
        if actor.teaches or (isinstance(error, InputError) and str(settings.home()) not in str(error)):
            raise
        raise EvalcoreError(_FAILED) from error
    if not actor.teaches:
        _check_probes({probe.origin for probe in planned.inputs.source.probes})
    return planned


def compare(actor: Actor, spec: Spec) -> Run:
    """Compute and store a run at once."""
    run = compute(plan_for(actor, spec))
    save(actor, run)
    return run


def submit(actor: Actor, spec: Spec, keys: Mapping[str, str] | None = None) -> int:
    """Queue a run for the worker."""
    if actor.teaches:
        return jobs.submit(spec, keys)
    plan_for(actor, spec)
    if sum(job.active for job in own_jobs(actor)) >= MOST_JOBS:
        raise Forbidden(
            say(
                "You have {most} comparisons waiting; let one finish, or cancel it under Runs.",
                most=MOST_JOBS,
            )
        )
    job = queue.add(spec, owner(actor))
    jobs.tend()
    return job


def own_jobs(actor: Actor) -> list[Job]:
    """The finished ones first. A worker's own words may hold a path, so a student does not get them."""
    found = queue.owned_by(owner(actor))
    return found if actor.teaches else [replace(job, error=job.error and _FAILED) for job in found]


def cancel(actor: Actor, job_id: int) -> None:
    if any(job.id == job_id for job in own_jobs(actor)):
        queue.cancel(job_id)


def dismiss(actor: Actor, job_id: int) -> None:
    if any(job.id == job_id for job in own_jobs(actor)):
        queue.dismiss(job_id)


def erase(actor: Actor, student_id: str) -> None:
    """All of one student's ungraded jobs, runs and uploads."""
    actor.must_teach()
    theirs = owner(Actor("student", student_id))
    queue.delete_all(theirs)
    for found in runs.listings(theirs):
        deletion.delete_run(found.id)
    shutil.rmtree(_folder(student_id), ignore_errors=True)


def _own(actor: Actor, run_id: str) -> str:
    if runs.listing(run_id, owner(actor)) is None:
        raise Forbidden(_NO_RUN)
    return run_id


def _folder(student_id: str) -> Path:
    return settings.home() / "uploads" / "students" / digest(student_id)[:16]


def _check_size(name: str, content: bytes) -> None:
    # The server's own limit is an adapter's, and only the browser enforces a widget's.
    if len(content) > MAX_BYTES:
        raise InputError(
            say(
                "{file} is larger than {limit} MB, the limit; give a part of it.",
                file=name,
                limit=MAX_BYTES >> 20,
            )
        )


def _check_probes(origins: set[str]) -> None:
    """The instructor's own probes hold references."""
    if any(options_of(origin) is None for origin in origins):
        raise Forbidden(
            say("Only the built-in probes can be used; download their questions under Side effects.")
        )
