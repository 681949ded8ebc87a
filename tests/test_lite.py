"""The lite install at work: no torch, a folder with a Korean name and a locale that is not UTF-8."""

import json
import os
import shutil
import socket
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.ui.conftest import Visit

ROOT = Path(__file__).parents[1]
PYTHON = os.environ.get("EVALCORE_TEST_LITE_PYTHON")
pytestmark = pytest.mark.skipif(not PYTHON, reason="EVALCORE_TEST_LITE_PYTHON names no lite install")

ANSWERS = """prompt,base,tuned
내일 날씨는?,내일은 비가 올 예정입니다.,내일 비 온대.
뭘 챙길까?,우산을 꼭 챙기세요.,우산 꼭 챙겨.
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lite") / "기말 과제"
    for part in ("evalcore", "pages", "data", ".streamlit"):
        shutil.copytree(ROOT / part, folder / part, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(ROOT / "app.py", folder)
    (folder / "답변.csv").write_text(ANSWERS, "cp949")
    return folder


@pytest.fixture(scope="module")
def options(project):
    """How to start a process there. Python turns the C locale into UTF-8 unless told twice not to."""
    env = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    env |= {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    env |= {"EVALCORE_HOME": str(project / "저장"), "STREAMLIT_SERVER_HEADLESS": "true"}
    return {"cwd": project, "env": env}


def python(options, *arguments):
    done = subprocess.run([PYTHON, *arguments], capture_output=True, timeout=120, **options)
    assert done.returncode == 0, done.stderr.decode(errors="replace")
    return done.stdout


def test_the_install_is_lite_and_the_locale_is_not_utf8(options):
    heavy = ["torch", "transformers", "peft", "bitsandbytes", "accelerate", "datasets"]
    code = (
        "import importlib.util, locale; "
        f"print(locale.getpreferredencoding(False), *filter(importlib.util.find_spec, {heavy}))"
    )
    encoding, *installed = python(options, "-c", code).decode().split()
    assert "utf" not in encoding.lower()
    assert not installed


@pytest.fixture(scope="module")
def run(options):
    command = ["-m", "evalcore", "compare", "답변.csv", "--rule", "formality:informal"]
    python(options, *command, "--report", "보고서.html")
    return json.loads(python(options, *command, "--json"))


def test_a_korean_file_is_compared(run, project):
    assert [row["mean"] for row in run["summary"] if row["metric"] == "formality:informal"] == [0, 1]
    assert "내일 비 온대." in [answer["text"] for answer in run["answers"]]
    assert "내일 날씨는?" in (project / "보고서.html").read_text("utf-8")


@pytest.fixture(scope="module")
def url(options):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with subprocess.Popen([PYTHON, "-m", "evalcore", "app", "--port", str(port)], **options) as server:
        try:
            for _ in range(600):
                assert server.poll() is None, "the app stopped"
                with suppress(OSError), socket.create_connection(("localhost", port)):
                    break
                time.sleep(0.1)
            yield f"http://localhost:{port}"
        finally:
            server.kill()


def test_every_page_is_drawn(url, run):
    with sync_playwright() as playwright:
        path = os.environ.get("EVALCORE_TEST_BROWSER") or shutil.which("chromium")
        visit = Visit(playwright.chromium.launch(executable_path=path).new_page(), url)
        for page in sorted((ROOT / "pages").glob("*.py")):
            visit.open(f"{'' if page.stem == 'overview' else page.stem}?run={run['id']}")
            assert "No module named" not in visit.main.inner_text()
        expect(visit.open(f"answers?run={run['id']}").main).to_contain_text("내일 비 온대.")
