"""The background worker: a process of its own for each job, one at a time.

A worker holds a file lock while it works, and the system frees that lock however the process ends. So a
running job whose lock is free has lost its worker, and is resumed once from the cached results.
"""

import json
import os
import subprocess
import sys
import threading
import time
import traceback
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import psutil
from filelock import FileLock, Timeout

from evalcore.core import settings
from evalcore.core.errors import EvalcoreError, first_line, shortage
from evalcore.core.spec import Spec
from evalcore.models.remote.keys import using
from evalcore.store import queue

DIED = (
    "The worker stopped without warning, most often because memory ran out; run it again to go on from "
    "the finished results, or choose 4-bit or a smaller model."
)
_starting = threading.Lock()
_child: subprocess.Popen[bytes] | None = None
_keys: dict[int, dict[str, str]] = {}
"""Those of each active job. They reach its worker through a pipe, and are lost if the app stops first."""


def submit(spec: Spec, keys: Mapping[str, str] | None = None) -> int:
    with _starting:
        job = queue.add(spec.anchored(Path.cwd()))
        _keys[job] = dict(keys or {})
    tend()
    return job


def tend() -> None:
    """Resume a job whose worker has died, and start a worker if a job is waiting for one."""
    global _child
    with _starting:
        active = {job.id for job in queue.unfinished() if job.active}
        for job_id in _keys.keys() - active:
            del _keys[job_id]
        if not active or (_child and _child.poll() is None):
            return
        try:
            with model_lock().acquire(blocking=False):
                queue.interrupt_running(DIED)
        except Timeout:
            return
        if waiting := next((job for job in queue.unfinished() if job.state == "queued"), None):
            _child = spawn("evalcore.engine.jobs")
            assert _child.stdin
            with suppress(OSError), _child.stdin as pipe:
                pipe.write(json.dumps([waiting.id, _keys.get(waiting.id, {})]).encode())
            threading.Thread(target=_tend_after, args=(_child, waiting), daemon=True).start()


def _tend_after(child: subprocess.Popen[bytes], job: queue.Job) -> None:
    # A worker that cannot even start would otherwise be started again for ever.
    if child.wait() > 0:
        with _starting:
            if queue.get(job.id) == job and queue.claim(job.id):
                queue.fail_running("The worker could not start; worker.log in the evalcore folder says why.")
    tend()


def model_lock() -> FileLock:
    """Held by whichever process has a model in memory."""
    return FileLock(settings.home() / "worker.lock")


def spawn(module: str) -> subprocess.Popen[bytes]:
    # The checkout may not be installed, and the user's own folder must not shadow a library.
    path = os.pathsep.join(filter(None, [str(Path(__file__).parents[2]), os.environ.get("PYTHONPATH")]))
    with (settings.home() / "worker.log").open("ab") as log:
        return subprocess.Popen(
            [sys.executable, "-P", "-m", module],
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            # A thread that spins while its partner waits behind the pages makes a job several times slower.
            env={"OMP_WAIT_POLICY": "PASSIVE"}
            | os.environ
            | {"PYTHONPATH": path, "EVALCORE_HOME": str(settings.home())},
            # Stopping the app with Ctrl+C must not stop the job.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )


def lower_priority(niceness: int = 10) -> None:
    # Pages must stay quick while a model takes every core. Only threads started later inherit this.
    with suppress(psutil.AccessDenied):
        process = psutil.Process()
        process.nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", max(niceness, process.nice())))
    # Linux may share the processor out between sessions first, and a worker has a session of its own.
    if sys.platform == "linux" and os.getsid(0) == os.getpid():
        with suppress(OSError):
            Path("/proc/self/autogroup").write_text(str(niceness), "ascii")


def _work(job_id: int, keys: dict[str, str]) -> None:
    lower_priority()
    from evalcore.engine.run import evaluate

    with model_lock():
        queue.interrupt_running(DIED)
        job = queue.claim(job_id)
        if job is None:
            return
        threading.Thread(target=_exit_when_cancelled, args=(job.id,), daemon=True).start()
        try:
            with using(keys):
                queue.finish(job.id, evaluate(job.spec, lambda status: queue.report(job.id, status)).id)
        except EvalcoreError as error:
            queue.fail_running(str(error))
        except Exception as error:
            failed = f"The evaluation failed ({first_line(error)}); worker.log has the details."
            queue.fail_running(shortage(error) or failed)
            traceback.print_exc()


def _exit_when_cancelled(job_id: int) -> None:
    """Results are stored as they finish, so the process can end at once, even in the middle of a download."""
    while (job := queue.get(job_id)) and job.state != "cancelled":
        time.sleep(0.5)
    os._exit(0)


if __name__ == "__main__":
    _work(*json.load(sys.stdin))
