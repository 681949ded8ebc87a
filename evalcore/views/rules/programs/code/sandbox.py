"""Running Python where it can harm nothing: bubblewrap, with a filter on system calls.

Inside there is the interpreter, its standard library and numpy, all read-only, and no /proc, /dev or /tmp.
"""

import errno
import json
import os
import platform
import selectors
import shutil
import signal
import struct
import subprocess
import sys
import sysconfig
import tempfile
import time
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Literal, NamedTuple

from evalcore.core.text.messages import say

MAX_MEMORY = 2**30
MAX_OUTPUT = 2**22
WALL_SECONDS = 300
"""Only a stalled machine gets here, as processor time and waiting are each limited."""

_TICK = 0.05
_FULL_PIPE = 2**15
_LIBRARIES = ("/usr/lib", "/usr/lib64", "/lib", "/lib64", "/etc/ld.so.cache")
_MACHINES = {"x86_64": 0xC000003E, "aarch64": 0xC00000B7}
# RLIMIT_NPROC does not bind root, and RLIMIT_AS does not count what the kernel holds for a process.
_DENIED = {
    "clone": (56, 220),
    "fork": (57, None),
    "vfork": (58, None),
    "socket": (41, 198),
    "kill": (62, 129),
    "tkill": (200, 130),
    "tgkill": (234, 131),
    "ptrace": (101, 117),
    "unshare": (272, 97),
    "setns": (308, 268),
    "mount": (165, 40),
    "memfd_create": (319, 279),
    "shmget": (29, 194),
    "semget": (64, 190),
    "msgget": (68, 186),
    "mq_open": (240, 180),
    "inotify_init": (253, None),
    "inotify_init1": (294, 26),
    "add_key": (248, 217),
    "request_key": (249, 218),
    "keyctl": (250, 219),
    "syslog": (103, 116),
    "bpf": (321, 280),
    "perf_event_open": (298, 241),
    "userfaultfd": (323, 282),
}
_FIRST_NEW_CALL = 424
"""From here on (clone3, io_uring, x32) calls are said not to exist, and the C library does without them."""
_LIMITS = """\
import os, resource, sys
for name, most in {limits}.items():
    limit = getattr(resource, "RLIMIT_" + name)
    hard = resource.getrlimit(limit)[1]
    resource.setrlimit(limit, (most if hard < 0 else min(most, hard),) * 2)
os.environ.clear()
sys.path += {path}
"""
_SELF_TEST = """\
import json, math, socket, unittest, zlib
def works(action):
    try:
        return action() is not None
    except (OSError, MemoryError):
        return False
told = {
    "files": os.path.exists(json.load(sys.stdin)),
    "writing": any(works(lambda: os.open(p + "/x", os.O_CREAT)) for p in ("", *sys.path)),
    "network": works(socket.socket),
    "processes": works(lambda: os.fork() or os._exit(0)),
    "memory": works(lambda: bytes(resource.getrlimit(resource.RLIMIT_AS)[0])),
}
print(json.dumps([name for name, free in told.items() if free]))
"""


class Ended(NamedTuple):
    how: Literal["exit", "time", "waiting", "output", "fault"]
    code: int
    out: bytes
    errors: bytes


@cache
def why_no_sandbox() -> str:
    """Nothing, once a trial has shown that the sandbox runs Python and holds."""
    if sys.platform != "linux" or platform.machine() not in _MACHINES:
        return say("the sandbox needs Linux on x86-64 or ARM64, so use WSL 2 or a Linux server")
    if not shutil.which("bwrap"):
        return say("bubblewrap is not installed, so install it, as with: apt install bubblewrap")
    with tempfile.NamedTemporaryFile() as outside:
        ended = run(_SELF_TEST, outside.name, 10)
    if ended[:3] == ("exit", 0, b"[]\n"):
        return ""
    told = (ended.out + ended.errors).decode(errors="replace").strip().rpartition("\n")[2]
    return say(
        "bubblewrap failed its trial ({error}), so allow user namespaces on this machine or container",
        error=told[:160] or ended.how,
    )


def run(script: str, given: object, seconds: float) -> Ended:
    """`script` reads `given` as JSON from its input. It may compute for `seconds`, and wait as long."""
    limits = {"AS": MAX_MEMORY, "CPU": int(seconds) + 30, "FSIZE": 0, "CORE": 0, "NOFILE": 32, "NPROC": 0}
    mounts, python, path = _layout()
    reading, writing = os.pipe()
    os.write(writing, _filter())
    os.close(writing)
    command = [shutil.which("bwrap") or "bwrap", "--unshare-all", "--unshare-user", "--cap-drop", "ALL"]
    command += ["--uid", "65534", "--gid", "65534", "--hostname", "sandbox", "--die-with-parent"]
    command += ["--new-session", "--seccomp", str(reading), *mounts, "--remount-ro", "/", "--chdir", "/"]
    command += [python, "-SsBP", "-X", "utf8", "-c", _LIMITS.format(limits=limits, path=path) + script]
    # With no /proc, the loader cannot find a library from where the interpreter is.
    environment = {"PYTHONHASHSEED": "0", "LD_LIBRARY_PATH": str(Path(sys.base_prefix).resolve() / "lib")}
    pipe = subprocess.PIPE
    try:
        child = subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=pipe, env=environment, pass_fds=[reading], bufsize=0
        )
    except OSError as error:
        return Ended("fault", 0, b"", str(error).encode())
    finally:
        os.close(reading)
    with child:
        try:
            return _watched(child, json.dumps(given).encode(), seconds)
        finally:
            child.kill()


def _watched(child: "subprocess.Popen[bytes]", given: bytes, seconds: float) -> Ended:
    """By processor time and time asleep, so that a busy machine gives the same scores as an idle one."""
    assert child.stdin and child.stdout and child.stderr
    out, errors = bytearray(), bytearray()
    began = time.monotonic()
    looked, waited, seen = began + 4 * _TICK, 0.0, 0
    os.set_blocking(child.stdin.fileno(), False)
    with selectors.DefaultSelector() as pipes:
        pipes.register(child.stdin, selectors.EVENT_WRITE)
        pipes.register(child.stdout, selectors.EVENT_READ, out)
        pipes.register(child.stderr, selectors.EVENT_READ, errors)
        while pipes.get_map():
            for pipe, _ in pipes.select(_TICK):
                if pipe.data is not None:
                    pipe.data.extend(more := os.read(pipe.fd, 2**16))
                else:
                    try:
                        more = given = given[os.write(pipe.fd, given) :]
                    except BrokenPipeError:
                        more = b""
                if not more:
                    pipes.unregister(pipe.fileobj)
                    if pipe.data is None:
                        child.stdin.close()
            if (size := len(out) + len(errors)) > MAX_OUTPUT:
                return Ended("output", 0, b"", b"")
            if (now := time.monotonic()) > looked + _TICK:
                used, asleep = _state(child.pid)
                # Code that has filled its pipe is waiting for this process, and not by its own choice.
                asleep &= size - seen < _FULL_PIPE
                looked, waited, seen = now, waited + asleep * min(now - looked, 2 * _TICK), size
                if used > seconds or waited > seconds:
                    return Ended("time" if used > seconds else "waiting", 0, b"", b"")
                if now - began > WALL_SECONDS:
                    return Ended("fault", 0, b"", b"stalled")
    # Nothing inside can send this signal, so the machine did, for want of memory.
    killed = child.wait() < 0 or child.returncode == 128 + signal.SIGKILL
    return Ended("fault" if killed else "exit", child.returncode, bytes(out), bytes(errors))


def _state(pid: int) -> tuple[float, bool]:
    """The processor time of all that runs inside, and whether it is all asleep."""
    import psutil

    with suppress(psutil.Error):
        inside = psutil.Process(pid).children(recursive=True)
        asleep = [process.status() in (psutil.STATUS_SLEEPING, psutil.STATUS_STOPPED) for process in inside]
        return sum(sum(process.cpu_times()[:2]) for process in inside), len(asleep) > 1 and all(asleep)
    return 0.0, False


@cache
def _layout() -> tuple[list[str], str, list[str]]:
    """bubblewrap's mounts, the interpreter, and what to add to its path."""
    python = str(Path(getattr(sys, "_base_executable", sys.executable)).resolve())
    own = [Path(sys.base_prefix).resolve() / "lib", Path(sysconfig.get_path("stdlib")).resolve()]
    mounts = [
        part for place in (*_LIBRARIES, *map(str, own), python) for part in ("--ro-bind-try", place, place)
    ]
    for folder in filter(Path.is_dir, dict.fromkeys([*map(Path, _LIBRARIES), *own])):
        for packages in folder.glob("python3*/*-packages"):
            if not packages.is_symlink():
                mounts += ["--tmpfs", str(packages), "--remount-ro", str(packages)]
    numpy = find_spec("numpy")
    if not (numpy and numpy.origin):
        return mounts, python, []
    for package in Path(numpy.origin).parents[1].glob("numpy*"):
        if package.name in ("numpy", "numpy.libs"):
            mounts += ["--ro-bind", str(package), f"/packages/{package.name}"]
    return mounts, python, ["/packages"]


def _filter() -> bytes:
    """A classic BPF program for seccomp."""
    load, if_equal, if_at_least, give = 0x20, 0x15, 0x35, 0x06
    allow, fail, kill = 0x7FFF0000, 0x00050000, 0x80000000
    column = list(_MACHINES).index(platform.machine())
    steps = [(load, 0, 0, 4), (if_equal, 1, 0, _MACHINES[platform.machine()]), (give, 0, 0, kill)]
    steps += [(load, 0, 0, 0), (if_at_least, 0, 1, _FIRST_NEW_CALL), (give, 0, 0, fail | errno.ENOSYS)]
    for number in filter(None, (numbers[column] for numbers in _DENIED.values())):
        steps += [(if_equal, 0, 1, number), (give, 0, 0, fail | errno.EPERM)]
    return b"".join(struct.pack("HBBI", *step) for step in [*steps, (give, 0, 0, allow)])
