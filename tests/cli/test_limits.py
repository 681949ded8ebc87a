"""The command as a process of its own, on a machine that is short of something."""

import os
import subprocess
import sys

import pytest

from evalcore.core.spec import Spec
from evalcore.engine import run as runner
from evalcore.store import runs
from tests.report import reading

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs ulimit and /dev/full")


@pytest.fixture
def shell(tmp_path):
    rows = "".join(f"What is {n} + 1?,{n + 1},{n},{n + 1}\n" for n in range(12))
    (tmp_path / "a.csv").write_text(f"prompt,reference,base,tuned\n{rows}", "utf-8")

    def call(line, **streams):
        script = f'evalcore() {{ "$0" -m evalcore "$@"; }}; {line}'
        buffered = {key: value for key, value in os.environ.items() if key != "PYTHONUNBUFFERED"}
        command = ["bash", "-c", script, sys.executable]
        ended = subprocess.run(
            command, cwd=tmp_path, env=buffered, stderr=subprocess.PIPE, text=True, **streams
        )
        assert "Traceback" not in ended.stderr and "Exception ignored" not in ended.stderr
        return ended

    return call


@pytest.mark.parametrize("command", ["compare a.csv --json", "compare a.csv --fail-on worse", "probes"])
def test_a_full_disk_under_the_output_is_no_failed_gate(shell, command):
    ended = shell(f"evalcore {command} >/dev/full")
    assert ended.returncode == 2 and "The disk is full; free some space" in ended.stderr
    assert all(f"Run {run.id} is stored" in ended.stderr for run in runs.listings())


def test_nor_is_one_under_the_messages(shell):
    assert shell("evalcore compare a.csv >/dev/null 2>/dev/full").returncode == 2


@pytest.mark.parametrize("command", ["compare a.csv", "probes"])
def test_nor_is_a_reader_that_has_left(shell, command):
    reader, writer = os.pipe()
    os.close(reader)
    assert shell(f"evalcore {command}", stdout=writer).returncode == 141
    os.close(writer)


def test_a_report_that_does_not_fit_leaves_the_earlier_one_whole(shell, tmp_path):
    (report := tmp_path / "r.json").write_text("last week's", "utf-8")
    ended = shell("evalcore runs; ulimit -f 64; evalcore report demo -o r.json")
    assert ended.returncode == 2 and "r.json cannot be written" in ended.stderr
    assert report.read_text("utf-8") == "last week's"
    assert sorted(file.name for file in tmp_path.iterdir()) == ["a.csv", "r.json"]


@pytest.mark.parametrize("suffix", [".html", ".pdf"])
def test_a_report_is_written_where_the_charts_library_gets_no_addresses(shell, tmp_path, suffix):
    run = runner.evaluate(Spec(answers=[str(tmp_path / "a.csv")]))
    ended = shell(f"ulimit -v 8000000; evalcore report {run.id} -o r{suffix}")
    assert ended.returncode == 0 and "Charts cannot be drawn under this limit" in ended.stderr
    said = "".join(reading.text((tmp_path / f"r{suffix}").read_bytes(), suffix).split())
    assert "Chartleftout" in said and "0%→100%" in said


def test_a_limit_with_room_for_the_charts_costs_none(shell, tmp_path):
    ended = shell("ulimit -v 400000000; evalcore compare a.csv --report r.html >/dev/null")
    assert ended.returncode == 0 and "data:image/svg" in (tmp_path / "r.html").read_text("utf-8")
