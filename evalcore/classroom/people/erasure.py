"""Deleting a student's data, down to the bytes that the database would leave behind."""

import shutil
import time

from evalcore.classroom import repository, ungraded
from evalcore.classroom.marks import marking
from evalcore.classroom.people import roster
from evalcore.classroom.people.roles import Actor
from evalcore.classroom.rounds import rounds
from evalcore.classroom.submissions import submissions
from evalcore.core.errors import InputError
from evalcore.store import deletion, runs
from evalcore.store.db import transaction
from evalcore.store.queries import query

_ABANDONED_SECONDS = 600


def erase(actor: Actor, student_id: str) -> None:
    """Backups are not touched, nor files that were never matched to the student."""
    actor.must_teach()
    if student_id not in {student.id for student in marking.people(actor)}:
        raise InputError(f"There is no student {student_id!r}; choose one from the list.")
    student = Actor("student", student_id)
    owner, work = ungraded.owner(student), submissions.listing(student)
    # A worker would go on storing what it has already read.
    if "running" in [one.state for one in work] + [job.state for job in ungraded.own_jobs(student)]:
        raise InputError("This student's work is being scored, so nothing was deleted; try again afterwards.")
    own = {one.run for one in work if one.run} | {run.id for run in runs.listings(owner)}
    revealed = "SELECT result FROM rounds WHERE result NOT NULL AND id IN (SELECT round FROM {} = ?)"
    voted = {row[0] for row in query(revealed.format("votes WHERE rater"), owner)}
    typed = {row[0] for row in query(revealed.format("round_items WHERE asker"), owner)}
    made_from = _descendants(own | typed)
    for round in rounds.listed(actor):
        if round.run in own | made_from:
            rounds.delete(actor, round.id)
    rounds.forget(actor, student_id)
    # A round's run is made again, from the votes that remain, when its reveal is next opened.
    for run_id in made_from | voted:
        deletion.delete_run(run_id)
    roster.remove(actor, student_id)
    # Again, in case one came in before the student was signed out.
    for one in submissions.listing(student):
        submissions.remove(actor, one.id)
    with transaction() as db:
        db.execute("DELETE FROM marks WHERE student = ?", (student_id,))
        db.execute("DELETE FROM ratings WHERE rater = ?", (owner,))
        db.execute("DELETE FROM mappings WHERE map NOT IN (SELECT map FROM submissions)")
        # Its keys are hashes, and a judge may put an answer in other words, so theirs cannot be picked out.
        db.execute("DELETE FROM cache")
    # What a killed server was in the middle of taking in.
    for folder in repository.folder().glob(f"{repository.INCOMING}*"):
        if time.time() - folder.stat().st_mtime > _ABANDONED_SECONDS:
            shutil.rmtree(folder, ignore_errors=True)
    deletion.scrub()


def _descendants(ancestors: set[str]) -> set[str]:
    """The instructor's runs that scored these again, and so hold the same answers."""
    stored = (runs.load(run.id) for run in (runs.listings() if ancestors else []))
    parents = {run.id: {run.parent, run.second_parent} for run in stored}
    found: set[str] = set()
    while more := {key for key, both in parents.items() if both & (ancestors | found)} - found:
        found |= more
    return found
