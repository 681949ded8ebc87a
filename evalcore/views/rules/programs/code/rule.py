"""The rule on whether Python code passes its row's tests."""

import builtins
import os
import re
import secrets
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import NamedTuple

from evalcore.core.errors import InputError
from evalcore.core.records import Example, Score
from evalcore.core.text.messages import say
from evalcore.views.rules.programs.code import sandbox
from evalcore.views.rules.programs.code.problem import Job, Problem, problem_of, tests_of
from evalcore.views.rules.programs.code.reading import AVAILABLE
from evalcore.views.rules.rule import Case, Entry, Rule, no_argument, pass_fail

SECONDS = 3.0
REFERENCE_SECONDS = 20.0
_SLOWER = 5
"""An answer may also take this many times as long as the reference solution."""
_MOST_AT_ONCE = 8
# Students read these, so none quotes a test, a value or an error's message.
_FAILED = {
    "empty": say("empty answer"),
    "no_code": say("no Python code in the answer"),
    "syntax": say("the code is not valid Python"),
    "AssertionError": say("fails a test"),
    "SystemExit": say("exits before the tests end"),
    "exit": say("exits before the tests end"),
    "crash": say("crashes before the tests end"),
    "MemoryError": say("runs out of memory"),
    "EOFError": say("waits for input"),
    "time": say("runs out of time"),
    "waiting": say("sleeps or waits too long"),
    "output": say("prints too much"),
    "write": say("tries to change files"),
    "socket": say("tries to use the network"),
    "process": say("tries to start or stop a process"),
    "thread": say("tries to start a thread"),
    "module": say("imports a module that does not exist"),
}
_UNSCORED = {"unchecked": say("the tests check nothing"), "fault": say("the sandbox could not run it")}


class _Outcome(NamedTuple):
    code: str
    detail: str = ""


def refusal() -> str:
    """Why no code may be run here, or nothing."""
    if why := sandbox.why_no_sandbox():
        return say("Code is run only in a sandbox, and there is none: {why}.", why=why)
    return ""


def _require(examples: Sequence[Example]) -> None:
    if why := refusal():
        raise InputError(why)
    if examples and not any(map(tests_of, examples)):
        raise InputError(say("The rule code needs each row's tests; add a column named tests, in Python."))


class _Tester:
    """Remembers each program's outcome, as systems often write the same one."""

    def __init__(self) -> None:
        self._known: dict[Job, _Outcome] = {}

    def __call__(self, cases: list[Case]) -> list[Score]:
        if why := cases and refusal():
            return [Score(value=None, reason=why) for _ in cases]
        examples = {repr(case.example): case.example for case in cases}
        problems = {key: problem_of(example) for key, example in examples.items()}
        # The reference solution shows whether the tests can be passed here, and how long they take.
        solved = {
            key: (problem, "".join(examples[key].references[:1]), REFERENCE_SECONDS)
            for key, problem in problems.items()
            if problem
        }
        trials = dict(zip(solved, self._outcomes(list(solved.values())), strict=True))
        faults, asked = [], []
        for case in cases:
            problem, trial = problems[key := repr(case.example)], trials.get(key, _Outcome("empty"))
            faults.append(_fault(case.example, problem, trial))
            if problem and not faults[-1]:
                took = float(trial.detail) if trial.code == "passed" else 0
                asked.append((problem, case.text, SECONDS + _SLOWER * took))
        told = iter(self._outcomes(asked))
        return [
            Score(value=None, reason=fault) if fault else _score(next(told), case.text)
            for case, fault in zip(cases, faults, strict=True)
        ]

    def _outcomes(self, asked: list[tuple[Problem, str, float]]) -> list[_Outcome]:
        jobs: list[Job | str] = []
        new = {}
        for problem, reply, seconds in asked:
            jobs.append(job := problem.job(reply))
            if isinstance(job, Job) and job not in self._known:
                new[job] = seconds
        pool = ThreadPoolExecutor(_at_once())
        try:
            self._known.update(zip(new, pool.map(_run, new, new.values()), strict=True))
        finally:
            pool.shutdown(cancel_futures=True)
        return [_Outcome(job) if isinstance(job, str) else self._known[job] for job in jobs]


def _at_once() -> int:
    """More than one a core, as making a sandbox is mostly waiting, but no more than memory could hold."""
    import psutil

    room = psutil.virtual_memory().available // sandbox.MAX_MEMORY
    return int(max(1, min(2 * (os.cpu_count() or 1), room, _MOST_AT_ONCE)))


@cache
def _harness() -> str:
    return Path(__file__).with_name("harness.py").read_text("utf-8")


def _run(job: Job, seconds: float) -> _Outcome:
    """A pass takes a token that the code was not given, which the harness writes after the last test."""
    token = secrets.token_hex(16)
    for _ in range(2):
        ended = sandbox.run(_harness(), [token, *job], seconds)
        if ended.how != "fault":
            break
    # Code can end as if the machine had killed it, but only the code would do so twice.
    if ended.how != "exit" and not ended.code:
        return _Outcome(ended.how)
    if told := re.search(rf"\n{token} (\w+) ([\w.-]*)\n\Z", ended.errors.decode(errors="replace")):
        return _Outcome(told[2]) if told[1] == "raised" else _Outcome(told[1], told[2])
    if b"started\n" not in ended.errors:
        return _Outcome("fault")
    return _Outcome("crash" if ended.code > 128 else "exit")


def _fault(example: Example, problem: Problem | None, trial: _Outcome) -> str:
    """Why no answer to this row can be scored, or nothing."""
    if problem is None:
        return say("the tests are not valid Python") if tests_of(example) else say("the row has no tests")
    if trial.code in ("passed", "no_code", "empty"):
        named = re.findall(r"(?m)^(?:import|from) (\w+)", f"{problem.helpers}\n{problem.tests}")
        absent = sorted({*named} - AVAILABLE - {"pytest", "solution"})
        return _lacks(absent[0]) if absent else ""
    score = _score(trial, f"{problem.helpers}\n{problem.tests}\n{example.references[0]}")
    if score.value is None or trial.code == "module":
        return score.reason
    return say("the reference solution does not pass ({reason})", reason=score.reason)


def _score(outcome: _Outcome, written: str) -> Score:
    if outcome.code == "passed":
        return Score(value=1.0, reason=say("passes all tests"))
    if outcome.code in _UNSCORED:
        return Score(value=None, reason=_UNSCORED[outcome.code])
    # Unscored, such an answer would drop out of its own mark. Only a name that is written out is told.
    if outcome.code == "module" and re.search(rf"\b(?:import|from) +{re.escape(outcome.detail)}\b", written):
        return Score(value=0.0, reason=_lacks(outcome.detail))
    if outcome.code in _FAILED:
        return Score(value=0.0, reason=_FAILED[outcome.code])
    error = outcome.code if outcome.code in vars(builtins) else "Exception"
    return Score(value=0.0, reason=say("raises {error}", error=error))


def _lacks(module: str) -> str:
    return say("needs {module}, which the sandbox lacks", module=module)


def _build(name: str, argument: str | None) -> Rule:
    no_argument(argument)
    about = say("The share of answers whose code passes all of the row's tests, at the first try (pass@1).")
    return Rule(
        pass_fail(name, say("Passes the tests"), about), _Tester(), require=_require, reads_empty=True
    )


ENTRIES = (Entry("code", say("Passes Python code that passes the row's tests, in a sandbox."), _build),)
