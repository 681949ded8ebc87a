"""Systems that stay loaded in this process between prompts, for pages where someone waits for a reply.

They take one request at a time. Local ones give way to a job, and are freed after a while without use.
"""

import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import Any

from filelock import FileLock, Timeout

from evalcore.core import settings
from evalcore.core.errors import InputError
from evalcore.core.records import digest, no_progress
from evalcore.core.spec import Spec, local_path
from evalcore.core.text.messages import say
from evalcore.models.local.system import LocalSystem
from evalcore.models.names import distinct_names
from evalcore.models.remote.keys import using
from evalcore.models.system import Chat, Reply, System, require_torch
from evalcore.models.systems import needs_torch, open_systems

IDLE_SECONDS = 600.0
POLL_SECONDS = 1.0
BEHIND_A_JOB = say("An evaluation is using this computer; the models will answer when it has finished.")
LOADING = say("The models are loading, which can take a minute.")
ANSWERING = say("The models are writing.")


@dataclass
class _Loaded:
    identity: str
    stack: ExitStack
    systems: list[System]
    used: float = field(default_factory=time.monotonic)


_turn = threading.RLock()
_loaded: _Loaded | None = None


def check(spec: Spec, keys: Mapping[str, str] | None = None) -> list[str]:
    """The systems' names, the baseline's first. Refuses what can be seen to fail without loading weights."""
    with using(keys or {}), ExitStack() as stack:
        return [system.name for system in _open(spec, stack)]


def replies(
    spec: Spec,
    chats: Sequence[Chat],
    keys: Mapping[str, str] | None = None,
    tell: Callable[[str], object] = lambda state: None,
) -> dict[str, list[Reply]]:
    """Each system's replies, by its name. `tell` gets a sentence whenever the reason for the wait changes."""
    with _in_use(spec, keys or {}, tell) as systems:
        return {system.name: system.generate(chats, no_progress) for system in systems}


def stream(
    spec: Spec,
    chat: Chat,
    strength: float,
    most: int,
    show: Callable[[tuple[Reply, Reply]], object],
    tell: Callable[[str], object] = lambda state: None,
    known: Reply | None = None,
) -> tuple[Reply, Reply]:
    """The base's and the tuned system's answers, which `show` gets after each token. See `side_by_side`."""
    with _in_use(spec, {}, tell) as (base, tuned):
        from evalcore.models.local.streaming import side_by_side

        assert isinstance(base, LocalSystem) and isinstance(tuned, LocalSystem)
        for written in side_by_side(base, tuned, chat, strength, most, known):
            show(written)
    return written


def identity(spec: Spec) -> str:
    """Changes when an adapter or a model is saved again into the same place."""
    places = filter(None, map(local_path, [spec.base, *spec.adapters, *spec.tuned]))
    files = [file for place in places for file in (sorted(place.iterdir()) if place.is_dir() else [place])]
    return digest(spec.model_dump(), [file.stat().st_mtime_ns for file in files if file.is_file()])


@contextmanager
def _in_use(spec: Spec, keys: Mapping[str, str], tell: Callable[[str], object]) -> Iterator[list[System]]:
    global _loaded
    wanted = digest(identity(spec), dict(keys))
    while needs_torch(spec) and job_is_running():
        # Said again and again, because a page can only be stopped while it is drawing.
        tell(BEHIND_A_JOB)
        time.sleep(POLL_SECONDS)
    with _turn, using(keys):
        try:
            if _loaded and _loaded.identity == wanted:
                tell(ANSWERING)
            else:
                release()
                tell(LOADING if needs_torch(spec) else ANSWERING)
                with ExitStack() as stack:
                    systems = _open(spec, stack)
                    _loaded = _Loaded(wanted, stack.pop_all(), systems)
                threading.Thread(target=_free_when_idle, args=(_loaded,), daemon=True).start()
            yield _loaded.systems
        except Exception as error:
            # An endpoint remembers a fatal error, and a model may be left half loaded. A prompt that is
            # refused does neither, nor does a page that stops drawing, which raises no `Exception`.
            if not isinstance(error, InputError):
                release()
            raise
        finally:
            if _loaded:
                _loaded.used = time.monotonic()


def job_is_running() -> bool:
    settings.home().mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(settings.home() / "worker.lock").acquire(blocking=False):
            return False
    except Timeout:
        return True


def release() -> None:
    global _loaded
    with _turn:
        if _loaded:
            _loaded.stack.close()
        _loaded = None


def _open(spec: Spec, stack: ExitStack) -> list[System]:
    if needs_torch(spec):
        require_torch("Running a model")
    # Systems that are opened together take turns in one place in memory, and would reload for each prompt.
    changes: list[dict[str, Any]] = [{"tuned": []}]
    changes += [{"base": name, "adapters": [], "tuned": []} for name in spec.tuned]
    opened = [stack.enter_context(open_systems(spec.model_copy(update=change))) for change in changes]
    systems = [system for group in opened for system in group]
    for system, name in zip(systems, distinct_names(["base", *spec.adapters, *spec.tuned]), strict=True):
        system.name = name
    return systems


def _free_when_idle(mine: _Loaded) -> None:
    local = any(system.local for system in mine.systems)
    while True:
        time.sleep(POLL_SECONDS)
        with _turn:
            if _loaded is not mine:
                return
            if time.monotonic() - mine.used > IDLE_SECONDS or (local and job_is_running()):
                release()
