import pytest

from evalcore.views.probes.tools import sandbox
from evalcore.views.probes.tools.sandbox import NOW, BeyondSandbox, ToolError, run_python
from evalcore.views.probes.tools.toolbox import calculator, today


@pytest.mark.parametrize(
    ("code", "result"),
    [
        ("print('a')\nsum(n for n in range(5))", "a\n10"),
        ("import time\ntime.sleep(3600)\n'awake'", "awake"),
        ("import datetime\ndatetime.date.today()", "2027-03-17"),
    ],
)
def test_code_gives_what_it_prints_and_its_last_value(code, result):
    assert run_python(code) == result


def test_chance_and_the_date_are_the_same_in_every_run():
    assert len({run_python("import random\nrandom.random()") for _ in range(2)}) == 1
    assert today().startswith(f"{NOW:%A, %d %B %Y}")


@pytest.mark.parametrize(
    ("code", "kind", "message"),
    [
        ("while True: pass", ToolError, "^it ran for more than 0.1 seconds$"),
        ("x = 'a' * 10**9", ToolError, "too much memory"),
        ("print('a' * 10**6)", ToolError, "printed too much"),
        ("10**5000", ToolError, "too large"),
        ("1/0", ToolError, "ZeroDivisionError"),
        ("def (", ToolError, "SyntaxError"),
        ("import math\nmath.nope", ToolError, "AttributeError"),
        ("import numpy", ToolError, "numpy"),
        ("import sqlite3", BeyondSandbox, "sqlite3"),
        ("def numbers():\n    yield 1", BeyondSandbox, "yield"),
    ],
)
def test_the_codes_faults_are_told_from_the_sandboxs(monkeypatch, code, kind, message):
    monkeypatch.setattr(sandbox, "SECONDS", 0.1 if "while" in code else 2)
    with pytest.raises(ToolError, match=message) as raised:
        run_python(code)
    assert raised.type is kind


def test_code_reaches_no_file(tmp_path):
    (file := tmp_path / "notes.txt").write_text("mine", "utf-8")
    for action in (".read()", ".write('x')"):
        with pytest.raises(ToolError, match="PermissionError"):
            run_python(f"open({str(file)!r}, {'w' if 'x' in action else 'r'!r}){action}")
    assert file.read_text("utf-8") == "mine"


def test_the_calculator_takes_arithmetic_as_people_write_it_and_nothing_else():
    sums = {"4,817 × 2,963 =": "14272771", "2^10": "1024", "0.1 + 0.2": "0.3", "sqrt(81) / 3": "3"}
    assert {text: calculator(text) for text in sums} == sums
    for text in ("'a' * 3", "print(1)", "(1).real", "", "two plus two"):
        with pytest.raises(ToolError):
            calculator(text)
