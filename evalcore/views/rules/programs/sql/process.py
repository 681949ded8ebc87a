"""The process in which queries run. It speaks JSON lines: a `Job` in, a `Verdict` out.

SQLite can interrupt a query between steps, but not inside one huge function call. So a thread watches the
time and memory, and past a limit it gives the verdict and ends the process, which `rule` starts again.
"""

import json
import os
import sqlite3
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

import psutil

from evalcore.views.rules.programs.sql.deciding import Trial, Verdict

_SLOWER = 20
"""An answer may also take this many times as long as all else has."""
_OWN_SECONDS = 60
"""For the tables and the reference."""


class _Watch:
    """Of processor time, so that a busy machine gives the same scores as an idle one."""

    def __init__(self, memory: int) -> None:
        self._memory, self._lock = memory, threading.Lock()
        self._deadline: float | None = None
        self._began = self._seconds = self._answered = 0.0
        self._whose = "reference"
        threading.Thread(target=self._watch, daemon=True).start()

    def begin(self, seconds: float) -> None:
        self._began, self._seconds, self._answered = time.process_time(), seconds, 0.0
        self._whose, self._deadline = "reference", self._began + _OWN_SECONDS

    @contextmanager
    def answering(self) -> Iterator[None]:
        start = time.process_time()
        allowed = self._seconds + min(_SLOWER * (start - self._began - self._answered), 5 * self._seconds)
        self._whose, self._deadline = "answer", start + allowed - self._answered
        try:
            yield
        except MemoryError:
            self.stop("memory")
        finally:
            self._answered += time.process_time() - start
            self._deadline, self._whose = self._began + self._answered + _OWN_SECONDS, "reference"

    def tell(self, verdict: Verdict) -> None:
        with self._lock:
            self._deadline = None
            print(json.dumps(verdict), flush=True)

    def stop(self, code: str) -> NoReturn:
        with self._lock:
            if self._deadline is not None:
                print(json.dumps([code if self._whose == "answer" else "heavy_reference", ""]), flush=True)
            os._exit(0)

    def _watch(self) -> None:
        process = psutil.Process()
        while True:
            time.sleep(0.02)
            if (deadline := self._deadline) is not None and time.process_time() > deadline:
                self.stop("slow")
            if process.memory_info().rss > self._memory:
                self.stop("memory")


def main() -> None:
    memory, parser = json.loads(sys.stdin.readline())
    sqlite3.connect(":memory:").execute(f"PRAGMA hard_heap_limit = {memory}")
    watch = _Watch(memory)
    for line in sys.stdin:
        path, tables, question, reference, answer, seconds = json.loads(line)
        watch.begin(seconds)
        try:
            watch.tell(Trial(reference, answer, question, watch.answering, parser).decide(path, tables))
        except MemoryError:
            watch.stop("memory")
        except Exception as error:  # The other answers still count.
            watch.tell(["fault", "", type(error).__name__])
