"""Scoring what is queued, in two lanes with a low-priority process each.

The quick lane's process stays, because starting one takes longer than scoring a file by rules. The slow
lane's ends when its queue is empty, which frees the model's memory. A process holds its lane's file lock
for as long as it lives, so whatever is running when that lock is taken has lost its worker.
"""

import gc
import json
import os
import shutil
import subprocess
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from functools import partial

from filelock import FileLock, Timeout
from pydantic import TypeAdapter

from evalcore.classroom import repository
from evalcore.classroom.records import Submission
from evalcore.classroom.submissions import scoring
from evalcore.classroom.submissions.scoring import QUICK, SLOW
from evalcore.core import settings
from evalcore.core.errors import EvalcoreError, first_line
from evalcore.core.records import Answer
from evalcore.engine import jobs
from evalcore.models.remote.keys import using
from evalcore.store import runs
from evalcore.store.db import transaction

DIED = "The worker stopped twice while it worked on this, most often because memory ran out."
_ANSWERS = TypeAdapter(list[Answer])
_READY = (
    "state = 'queued' AND lane = ? AND assignment IN (SELECT id FROM assignments WHERE base_state = 'done')"
)
_POLL, _IDLE, _AFTER_A_FAULT = 0.3, 900, 10
_keys: dict[str, str] = {}


def give_keys(keys: Mapping[str, str]) -> None:
    """For the assignments' endpoints. They reach a worker through a pipe, and are lost when the app stops."""
    _keys.update(keys)


def drain() -> None:
    """Score everything that is queued, in this process."""
    for lane in (SLOW, QUICK):
        with _lane_lock(lane):
            _recover(lane)
            while _step(lane):
                pass


@contextmanager
def supervised() -> Iterator[None]:
    """Within this block, a lane that has work has a process."""
    # Uploads that a crash cut off have no receipt, so nothing else would ever delete them.
    for unfinished in repository.folder().glob(f"{repository.INCOMING}*"):
        shutil.rmtree(unfinished, ignore_errors=True)
    stop = threading.Event()
    for lane in (QUICK, SLOW):
        threading.Thread(target=_supervise, args=(lane, stop), daemon=True).start()
    try:
        yield
    finally:
        stop.set()


def _supervise(lane: str, stop: threading.Event) -> None:
    child: subprocess.Popen[bytes] | None = None
    while not stop.wait(_POLL):
        try:
            if child and child.poll() is None:
                continue
            if child:
                ended, child = child, None
                # An evaluation may have been waiting for the model lock.
                jobs.tend()
                stop.wait(_AFTER_A_FAULT if ended.returncode > 0 else 0)
            if _has_work(lane):
                with _lane_lock(lane).acquire(blocking=False):
                    _recover(lane)
                child = jobs.spawn("evalcore.classroom.submissions.worker")
                assert child.stdin
                with child.stdin as pipe:
                    pipe.write(json.dumps([lane, os.getpid(), _keys]).encode())
        except Timeout:
            continue
        except (EvalcoreError, OSError):
            stop.wait(_AFTER_A_FAULT)


def _serve(lane: str, server: int, keys: dict[str, str]) -> None:
    import psutil

    # A run is many small objects and no cycles.
    gc.set_threshold(100_000)
    # Behind the pages, but rules go ahead of a model, which can keep every core busy for an hour.
    jobs.lower_priority(5 if lane == QUICK else 10)
    with suppress(Timeout, psutil.NoSuchProcess), _lane_lock(lane).acquire(timeout=1), using(keys):
        parent, busy = psutil.Process(server), time.monotonic()
        _recover(lane)
        while parent.is_running():
            if _step(lane):
                busy = time.monotonic()
            elif lane == SLOW or time.monotonic() - busy > _IDLE:
                return
            else:
                time.sleep(_POLL)


def _lane_lock(lane: str) -> FileLock:
    return FileLock(settings.home() / f"class-{lane}.lock")


def _has_work(lane: str) -> bool:
    own = f"SELECT 1 FROM submissions WHERE ({_READY}) OR (state = 'running' AND lane = ?)"
    base = "SELECT 1 FROM assignments WHERE ? AND base_state IN ('queued', 'running')"
    with transaction() as db:
        return bool(db.execute(f"{own} UNION ALL {base}", (lane, lane, lane == SLOW)).fetchone())


def _recover(lane: str) -> None:
    """Only while holding the lane's lock."""
    with repository.writing() as db:
        db.execute(
            "UPDATE submissions SET state = iif(starts < 2, 'queued', 'failed'), "
            "error = iif(starts < 2, '', ?) WHERE state = 'running' AND lane = ?",
            (DIED, lane),
        )
        db.execute(
            "UPDATE assignments SET base_state = iif(base_starts < 2, 'queued', 'failed'), "
            "base_error = iif(base_starts < 2, '', ?) WHERE base_state = 'running' AND ?",
            (DIED, lane == SLOW),
        )


def _step(lane: str) -> bool:
    """Do the next piece of the lane's work, if there is any."""
    if not _has_work(lane):
        return False
    if lane == SLOW and _answer_with_a_base():
        return True
    with repository.writing() as db:
        waiting = repository.select(db, _READY, lane, order=f"{repository.FAIR} LIMIT 1")
        if not waiting:
            return False
        sql = "UPDATE submissions SET state = 'running', starts = starts + 1 WHERE id = ? RETURNING next_run"
        run_id = db.execute(sql, (waiting[0].id,)).fetchone()[0]
    error = _error_of(partial(_score, waiting[0], run_id))
    with transaction() as db:
        current = db.execute(
            "UPDATE submissions SET state = ?, error = ?, run = ? WHERE id = ? AND next_run = ?",
            ("failed" if error else "done", error, None if error else run_id, waiting[0].id, run_id),
        ).rowcount
    if not current:
        runs.delete(run_id)
    return True


def _score(submission: Submission, run_id: str) -> None:
    with transaction() as db:
        assignment = repository.assignment(db, submission.assignment)
        sql = "SELECT spent, base_answers FROM assignments WHERE id = ?"
        spent, stored = db.execute(sql, (assignment.id,)).fetchone()

    def pay(cost: float) -> None:
        with transaction() as db:
            db.execute("UPDATE assignments SET spent = spent + ? WHERE id = ?", (cost, assignment.id))

    baseline = scoring.given_baseline(assignment) or _ANSWERS.validate_json(stored)
    with jobs.model_lock() if scoring.loads_model(assignment, submission.kind) else nullcontext():
        run = scoring.score(assignment, submission, baseline, spent, pay)
    # A worker that was killed just after saving has left a run under this id.
    runs.delete(run_id)
    name = f"{assignment.title}, receipt {submission.id}"
    runs.save(run.model_copy(update={"id": run_id, "name": name}), owner="submission", made_of=[run.id])


def _answer_with_a_base() -> bool:
    with repository.writing() as db:
        row = db.execute(
            "UPDATE assignments SET base_state = 'running', base_starts = base_starts + 1 "
            "WHERE id = (SELECT min(id) FROM assignments WHERE base_state = 'queued') RETURNING id"
        ).fetchone()
        if row is None:
            return False
        assignment = repository.assignment(db, row["id"])
    answers: list[Answer] = []
    with jobs.model_lock():
        error = _error_of(lambda: answers.extend(scoring.base_answers(assignment)))
    with transaction() as db:
        db.execute(
            "UPDATE assignments SET base_state = ?, base_error = ?, base_answers = ? "
            "WHERE id = ? AND base_state = 'running'",
            ("failed" if error else "done", error, _ANSWERS.dump_json(answers).decode(), assignment.id),
        )
    return True


def _error_of(work: Callable[[], None]) -> str:
    try:
        work()
    except EvalcoreError as error:
        return str(error)
    except Exception as error:
        traceback.print_exc()
        return f"Scoring failed ({first_line(error)}); worker.log has the details."
    return ""


if __name__ == "__main__":
    _serve(*json.load(sys.stdin))
