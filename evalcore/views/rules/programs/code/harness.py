"""The script that runs inside the sandbox: the answer, its tests, then its own example calls.

In: [a token, the answer's parts, the tests, the examples]. Out, last on stderr: the token, a code and a
detail. The sandbox does the confining. The hook here only ends the run at the first attempt, and names it.
"""

import json
import math
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import product
from types import ModuleType, SimpleNamespace
from typing import Any, NoReturn

_ATTEMPTS = {
    "socket": (
        "socket.connect",
        "socket.bind",
        "socket.sendto",
        "socket.getaddrinfo",
        "socket.gethostbyname",
    ),
    "process": ("os.system", "os.fork", "os.exec", "os.posix_spawn", "subprocess.Popen", "os.kill"),
    "thread": ("_thread.start_new_thread", "_thread.start_joinable_thread"),
    "write": ("os.remove", "os.mkdir", "os.rename", "os.rmdir", "os.truncate", "os.chmod", "shutil.rmtree"),
}


def main() -> None:
    token, parts, tests, examples = json.load(sys.stdin)
    write, leave, checks = os.write, os._exit, [0]

    def end(code: str, detail: object = "") -> NoReturn:
        write(2, f"\n{token} {code} {detail}\n".encode(errors="replace"))
        leave(0)

    def hook(event: str, values: tuple[Any, ...]) -> None:
        if event == "open" and values[2] & (os.O_WRONLY | os.O_RDWR) and not isinstance(values[0], int):
            end("write")
        # asyncio wraps a pair of local sockets, which are made by another call.
        if event == "socket.__new__" and values[1] != 1:
            end("socket")
        if event in attempts:
            end(attempts[event])

    def checked() -> None:
        checks[0] += 1

    attempts = {event: code for code, events in _ATTEMPTS.items() for event in events}
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    names = vars(sys.modules.setdefault("solution", ModuleType("solution")))
    sys.modules["pytest"] = _pytest()
    write(2, b"started\n")
    sys.addaudithook(hook)
    try:
        for part in parts:
            exec(compile(part, "answer", "exec"), names)
        names |= {"__name__": "__main__", "_checked_": checked, "_run_tests_": _run_tests}
        exec(compile(tests, "tests", "exec"), names)
    except ModuleNotFoundError as error:
        end("module", str(error.name).partition(".")[0])
    except BaseException as error:
        # Its message and its own class may hold a test's values.
        end("raised", next(kind.__name__ for kind in type(error).__mro__ if kind.__module__ == "builtins"))
    outcome = "passed" if checks[0] else "unchecked", time.process_time()
    # An example may be wrong, or ask for input. But it has the same limits as the rest.
    names |= {"__name__": "solution", "input": lambda *_: end(*outcome)}
    for example in examples:
        try:
            exec(example, names)
        except MemoryError:
            end("raised", "MemoryError")
        except BaseException:
            continue
    end(*outcome)


def _run_tests(test: Any) -> None:
    """A test function, a unittest class or a plain class of tests."""
    unittest = sys.modules.get("unittest")
    if not isinstance(test, type):
        for cases in product(*getattr(test, "cases", ())):
            result = test(**{name: value for case in cases for name, value in case.items()})
            if hasattr(result, "__await__"):
                __import__("asyncio").run(result)
    elif unittest and issubclass(test, unittest.TestCase):

        def stop(self: Any, case: Any, *details: Any) -> None:
            if details[-1]:
                errors.append(details[-1][1])

        errors: list[BaseException] = []
        hooks = dict.fromkeys(("addError", "addFailure", "addSubTest"), stop)
        unittest.defaultTestLoader.loadTestsFromTestCase(test).run(type("R", (unittest.TestResult,), hooks)())
        if errors:
            raise errors[0]
    else:
        for name in [name for name in dir(test) if name.startswith("test")]:
            instance = test()
            getattr(instance, "setup_method", lambda: None)()
            _run_tests(getattr(instance, name))


def _pytest() -> Any:
    """The parts of pytest that tests of a function use."""

    @contextmanager
    def raises(kind: Any, match: str = "") -> Iterator[Any]:
        caught = SimpleNamespace(value=None, type=kind)
        try:
            yield caught
        except kind as error:
            caught.value = error
            assert __import__("re").search(match, str(error))
        else:
            raise AssertionError

    class Approx:
        def __init__(self, wanted: Any, rel: float | None = None, abs: float | None = None) -> None:
            self.wanted, self.rel, self.abs = wanted, rel or (0 if abs else 1e-6), abs or 1e-12

        def __eq__(self, got: Any) -> bool:
            if isinstance(self.wanted, list | tuple):
                return list(got) == [Approx(one, self.rel, self.abs) for one in self.wanted]
            if isinstance(self.wanted, dict):
                return bool(got == {key: Approx(one, self.rel, self.abs) for key, one in self.wanted.items()})
            return math.isclose(got, self.wanted, rel_tol=self.rel, abs_tol=self.abs)

    def parametrize(names: Any, rows: Any, **_: Any) -> Callable[[Any], Any]:
        names = names.replace(",", " ").split() if isinstance(names, str) else names
        cases = [dict(zip(names, row if len(names) > 1 else [row], strict=True)) for row in rows]

        def marked(test: Any) -> Any:
            test.cases = [*getattr(test, "cases", ()), cases]
            return test

        return marked

    module = ModuleType("pytest")
    vars(module).update(raises=raises, approx=Approx, mark=SimpleNamespace(parametrize=parametrize))
    return module


if __name__ == "__main__":
    main()
