"""How an evaluation behaves in somebody else's program: what it prints, and what it leaves as it was."""

import logging
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from evalcore.api.run import Run
from evalcore.cli import display
from evalcore.cli.terminal import note
from evalcore.core.progress import Status
from evalcore.engine.plan import Plan
from evalcore.engine.run import compute
from evalcore.store import runs

_QUIET_SECONDS = 3


def compute_and_store(planned: Plan) -> Run:
    """With progress on stderr. A run that loads nothing and is over in a moment prints none."""
    if estimate := planned.estimate():
        note(estimate.sentence)
    loads = any(planned.inputs.local) or "judge" not in planned.missing
    quiet_until = time.monotonic() + (0 if loads else _QUIET_SECONDS)
    with display.watching() as watcher:

        def tell(status: Status) -> None:
            if time.monotonic() >= quiet_until:
                watcher(status)

        run = compute(planned, tell)
    runs.save(run)
    return Run(run)


@contextmanager
def undisturbed() -> Iterator[None]:
    """Loading a model or a judge silences transformers, which would cost a later Trainer its progress bar."""
    logger, had = logging.getLogger("transformers"), sys.modules.get("transformers")
    level, bars = (logger.level, had.logging.is_progress_bar_enabled()) if had else (logging.WARNING, True)
    try:
        yield
    finally:
        if transformers := sys.modules.get("transformers"):
            logger.setLevel(level)
            if bars and not transformers.logging.is_progress_bar_enabled():
                transformers.logging.enable_progress_bar()
