"""The `code` rule, on model-written problems. What tries the guards aims only at this test's own things."""

# ruff: noqa: E501

import socket
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from evalcore.core.errors import InputError
from evalcore.core.records import Answer, Example
from evalcore.views.rules.programs.code import rule, sandbox
from evalcore.views.rules.proposal import propose
from evalcore.views.rules.scoring import apply_rule, rules_named
from tests.views.rules.programs.needs import sandboxed

STUB = '''from typing import List


def double(n: int) -> int:
    return 2 * n


def doubled_evens(numbers: List[int]) -> List[int]:
    """Double the even numbers.
    >>> doubled_evens([1, 2])
    [4]
    """
'''
BODY = "    found = []\n    for n in numbers:\n        if n % 2 == 0:\n            found.append(double(n))\n    return found\n"
CHECK = "METADATA = {}\n\ndef check(candidate):\n    assert candidate([1, 2, 4]) == [4, 8]\n    assert candidate([]) == []\n"
WHOLE = "def doubled_evens(numbers: List[int]):\n    return [2 * n for n in numbers if n % 2 == 0]\n"
OPEN = Example(id="", prompt=STUB, references=[BODY], extra={"tests": CHECK, "entry_point": "doubled_evens"})
ADD, WRONG = "def add(a, b):\n    return a + b\n", "def add(a, b):\n    return a - b\n"
WITH_PANDAS = "import pandas\ndef add(a, b):\n    return pandas.Series([a, b]).sum()"


def asked(tests="assert add(2, 3) == 5", references=(), prompt="Write add(a, b)."):
    return Example(id="", prompt=prompt, references=list(references), extra={"tests": tests})


def told(*pairs):
    rows = [(example, Answer(example="", system="s", text=text)) for example, text in pairs]
    return [(score.value, score.reason) for score in apply_rule(rules_named(["code"], [])[0], rows)]


def missed(example, replies, value):
    results = told(*((example, reply) for reply in replies))
    return {reply: got for reply, got in zip(replies, results, strict=True) if got[0] != value}


@sandboxed
def test_a_completion_is_read_however_it_was_trimmed_or_ran_on():
    flush = "\n".join(line[4:] for line in BODY.splitlines())
    right = [
        BODY,
        BODY.strip(),
        flush,
        f"```python\n{BODY}```",
        f"{BODY}```\nThis loops over the list.",
        f"{BODY.strip()}\n\n\ndef doubled_evens(numbers):\n    return 0\n\ndef triple(n):\n    return (",
        f"{BODY}\nprint(doubled_evens(eval(input())))\nassert doubled_evens([1]) == [7]\n<|endoftext|>Q",
        "return [twice(n) for n in numbers if not n % 2]\n\ndef twice(n):\n    return n + n",
        "import math\n    def even(n):\n        return not math.fmod(n, 2)\n    return [2 * n for n in numbers if even(n)]",
        STUB + BODY,
        f"{BODY}\n\n{STUB}",
        f"Sure\n```python\n{WHOLE}```",
        f"Here it is: {WHOLE}",
    ]
    assert missed(OPEN, right, 1) == {}
    assert missed(OPEN, [BODY.replace("== 0", "== 1"), STUB, "I cannot.", BODY[:-20], ""], 0) == {}


@sandboxed
def test_code_is_taken_out_of_chat():
    main = "if __name__ == '__main__':\n    print(add(int(input()), 2))\n"
    right = [
        f"Sure!\n```python\n{ADD}\n{main}```\nRun it:\n```bash\npython add.py\n```\nOutput:\n```\n5\n```",
        f"```\n{ADD}\nx = int(input('x: '))\ny = x + 1\nprint(add(x, y))\n```",
        "1. Import:\n   ```python\n   import operator\n   ```\n2. Then:\n   ```py\n   add = operator.add\n   ```",
        f"Yours is wrong:\n```python\n{WRONG}```\nMended:\n```python\n{ADD}```\n```python\n>>> add(1, 1)\n2\n```",
        f"The function is below.\n\n{ADD}\nIt's simple, and it doesn't fail.\nOutput: 5",
        f"```python\n{ADD}```\n\nQuestion: Subtract.\n```python\n{WRONG}```",
        f"```python\n{ADD}",
        f"```python\n{ADD}```\nIts form:\n```python\ndef add(a, b): ...\n```",
        f"import matplotlib.pyplot as plt\n{ADD}from mine import add\nplt.plot([add(1, 2)])\nplt.show()",
        f"{ADD}while True:\n    try:\n        print(add(int(input()), 1))\n    except:\n        print('Again')",
        f"[PYTHON]\n{ADD}[/PYTHON]",
        "def sums(n):\n    return list(range(n))\nTABLE = sums(9)\ndef add(a, b):\n    return TABLE[a + b]",
        "import numpy as np\ndef add(a, b):\n    return int(np.dot([a, b], [1, 1]))",
        "import asyncio, hashlib\nasync def f(n):\n    return n\ndef add(a, b):\n    return asyncio.run(f(a + b))",
    ]
    assert missed(asked(), right, 1) == {}


@sandboxed
def test_a_name_matters_only_where_the_prompt_gave_it():
    reply = ADD.replace("add", "total")
    assert told((asked(), reply), (asked(prompt="Write a function to add two numbers."), reply)) == [
        (0, "raises NameError"),
        (1, "passes all tests"),
    ]


@sandboxed
def test_a_function_in_the_prompt_does_not_answer_for_the_model():
    example = asked(prompt=f"Make add(a, b) faster:\n```python\n{ADD}```", references=[ADD])
    assert told((example, "x = 1")) == [(0, "raises NameError")]


KINDS_OF_TESTS = [
    "add(2, 3) == 5",
    "def check(candidate):\n    assert candidate(2, 3) == 5",
    "def run_all():\n    if add(2, 3) != 5:\n        raise AssertionError",
    "from solution import add\ndef test_add():\n    assert add(2, 3) == 5",
    "if __name__ == '__main__':\n    assert add(2, 3) == 5",
    "class TestAdd:\n    def test_one(self):\n        assert add(2, 3) == 5",
    "import unittest\nclass T(unittest.TestCase):\n    def test_one(self):\n        with self.subTest():\n"
    "            self.assertEqual(add(2, 3), 5)\nif __name__ == '__main__':\n    unittest.main()",
    "import pytest\n@pytest.mark.parametrize('a,b', [(0, 0), (.1, .2)])\ndef test_add(a, b):\n"
    "    assert add(a, b) == pytest.approx(b + a)\n    with pytest.raises(TypeError):\n        add(1, 'a')",
]


@sandboxed
def test_tests_of_every_kind_are_run():
    results = told(*((asked(tests), reply) for tests in KINDS_OF_TESTS for reply in (ADD, WRONG)))
    assert results == [(1, "passes all tests"), (0, "fails a test")] * len(KINDS_OF_TESTS)


@sandboxed
def test_a_fault_that_is_not_the_model_s_is_unscored():
    assert told(
        (asked(references=[WRONG]), ADD),
        (asked(references=[WRONG]), ""),
        (asked("def test_add(fixture, other):\n    assert add(2, 3) == 5"), WRONG),
        (asked("assertEquals(add(2, 3), 5) {"), ADD),
        (asked(""), ADD),
        (asked("import pandas\nassert add(2, 3) == 5"), "No."),
        (asked(references=[WITH_PANDAS]), WRONG),
    ) == [
        (None, "the reference solution does not pass (fails a test)"),
        (None, "the reference solution does not pass (fails a test)"),
        (None, "the tests check nothing"),
        (None, "the tests are not valid Python"),
        (None, "the row has no tests"),
        *[(None, "needs pandas, which the sandbox lacks")] * 2,
    ]


@sandboxed
def test_an_answer_cannot_leave_itself_unscored():
    example = asked(prompt="Write add(a, b), with numbers from the list.")
    leaving = [f"def add(a, b):\n    {line}" for line in ("import the", "import os; os._exit(137)")]
    assert told(*((example, reply) for reply in (WITH_PANDAS, *leaving))) == [
        (0, "needs pandas, which the sandbox lacks"),
        (0, "needs the, which the sandbox lacks"),
        (0, "crashes before the tests end"),
    ]


@sandboxed
def test_tests_may_use_what_their_reference_imports():
    example = asked("assert math.isclose(add(2, 3), 5)", [f"import math\n{ADD}"])
    assert told((example, ADD), (example, WRONG)) == [(1, "passes all tests"), (0, "fails a test")]


@sandboxed
def test_a_reason_tells_nothing_of_the_tests():
    example = asked("assert add(271, 828) == 1099, 'secret'")
    replies = [
        "def add(a, b):\n    raise ValueError(a)",
        "def add(a, b):\n    raise type(f'E{a}', (KeyError,), {})",
        "def add(a, b):\n    __import__(f'm{a}')",
        WRONG,
    ]
    assert [reason for _, reason in told(*((example, reply) for reply in replies))] == [
        "raises ValueError",
        "raises KeyError",
        "imports a module that does not exist",
        "fails a test",
    ]


@pytest.fixture
def listener():
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        yield server.getsockname()
        with pytest.raises(BlockingIOError):
            server.accept()


@sandboxed
def test_unruly_code_fails_and_harms_nothing(tmp_path, listener, monkeypatch):
    monkeypatch.setattr(rule, "SECONDS", 0.5)
    monkeypatch.setattr(sandbox, "MAX_MEMORY", 2**27)
    (kept := tmp_path / "kept").write_text("mine")
    reasons = {
        "for _ in range(10**9): pass": "runs out of time",
        "import time; time.sleep(20)": "sleeps or waits too long",
        "held = bytes(2**28)": "runs out of memory",
        "for _ in range(9000): print('x' * 1000)": "prints too much",
        f"open({str(kept)!r}, 'w')": "tries to change files",
        f"import os; os.remove({str(kept)!r})": "tries to change files",
        f"open({str(kept)!r})": "raises FileNotFoundError",
        f"import socket; socket.socket().connect({listener})": "tries to use the network",
        "import os; os.fork() or os._exit(0)": "tries to start or stop a process",
        "import sys; sys.exit(0)": "exits before the tests end",
        "import os; os._exit(0)": "exits before the tests end",
        "import os; os.write(2, b'\\n0 passed 0\\n'); os._exit(0)": "exits before the tests end",
        "input()": "waits for input",
    }
    before = set(psutil.Process().children())
    results = told(*((asked(), f"def add(a, b):\n    {line}\n    return a + b") for line in reasons))
    assert results == [(0, reason) for reason in reasons.values()]
    assert told((asked(), f"{ADD}\nimport sys\nsys.exit(0)")) == [(0, "exits before the tests end")]
    beside = {
        "while add(1, 1): pass": "runs out of time",
        f"with open({str(kept)!r}, 'w') as file: print(add(1, 1), file=file)": "tries to change files",
        f"import socket\nprint(socket.create_connection({listener}))": "tries to use the network",
        "print(len(bytes(2**28)))": "runs out of memory",
    }
    assert told(*((asked(), ADD + line) for line in beside)) == [(0, reason) for reason in beside.values()]
    assert kept.read_text() == "mine"
    assert set(psutil.Process().children()) <= before


@sandboxed
def test_waiting_for_a_slow_reader_is_not_sleeping(monkeypatch):
    def slowly(pid, state=sandbox._state):
        time.sleep(0.005)
        return 0, state(pid)[1]

    monkeypatch.setattr(sandbox, "_TICK", 0.002)
    monkeypatch.setattr(sandbox, "_state", slowly)
    assert sandbox.run("print('x' * 4_000_000)", None, 0.1).how == "exit"


@sandboxed
def test_the_sandbox_holds_without_the_harness(tmp_path, listener, monkeypatch):
    monkeypatch.setenv("MY_KEY", "mine")
    (kept := tmp_path / "kept").write_text("mine")
    script = f"""
import socket, threading
for attempt in (
    lambda: open({str(kept)!r}),
    lambda: open({str(tmp_path / "new")!r}, "w"),
    lambda: open({__file__!r}),
    lambda: socket.socket().connect({listener}),
    lambda: os.fork() or os._exit(0),
    lambda: threading.Thread().start(),
    lambda: os.memfd_create("held"),
    lambda: os.environ["MY_KEY"],
    lambda: __import__("psutil"),
):
    try:
        attempt()
    except Exception as error:
        print(type(error).__name__)
"""
    assert sandbox.run(script, None, 10).out.decode().split() == [
        *["FileNotFoundError"] * 3,
        *["PermissionError"] * 2,
        *["RuntimeError", "PermissionError", "KeyError", "ModuleNotFoundError"],
    ]
    assert list(tmp_path.iterdir()) == [kept]


@sandboxed
@pytest.mark.slow
def test_the_sandbox_dies_with_evalcore():
    script = f"from {sandbox.__name__} import run; run('import time; time.sleep(60)', None, 60)"
    with psutil.Popen([sys.executable, "-c", script], cwd=Path(__file__).parents[4]) as parent:
        while not any("python" in p.name() for p in parent.children(recursive=True)[2:]):
            with pytest.raises(psutil.TimeoutExpired):
                parent.wait(0.05)
        inside = parent.children(recursive=True)
        parent.kill()
    for _ in range(300):
        inside = [p for p in psutil.wait_procs(inside, 0.1)[1] if p.status() != psutil.STATUS_ZOMBIE]
        if not inside:
            break
    assert not inside


@pytest.fixture
def tried_again():
    sandbox.why_no_sandbox.cache_clear()
    yield
    sandbox.why_no_sandbox.cache_clear()


@sandboxed
def test_a_sandbox_that_does_not_hold_is_not_used(tried_again, monkeypatch):
    monkeypatch.setattr(sandbox, "_DENIED", {})
    assert "network" in sandbox.why_no_sandbox()


@pytest.mark.skipif(sys.platform != "linux", reason="the advice is for Linux")
def test_without_a_sandbox_nothing_runs(tried_again, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(subprocess, "Popen", None)
    why = (
        "Code is run only in a sandbox, and there is none: bubblewrap is not installed, so install it, as "
        "with: apt install bubblewrap."
    )
    with pytest.raises(InputError) as error:
        rules_named(["code"], [OPEN])
    assert str(error.value) == why
    assert [(one.metric.name, one.metric.direction, one.metric.why) for one in propose([OPEN])] == [
        ("rouge_l", "neither", f"Only wording is compared. {why}")
    ]


@sandboxed
def test_rows_with_no_tests_are_refused_at_once():
    with pytest.raises(InputError, match="add a column named tests"):
        rules_named(["code"], [Example(id="1", references=[ADD])])
