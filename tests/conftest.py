"""Fixtures for every test. Torch is imported only by the ones that need a model."""

import gc
import json
import os
from pathlib import Path

import pytest

from tests.real_server import real_endpoint, real_server  # noqa: F401

# Each of several test processes has one core, and torch's threads would fight over it.
if "PYTEST_XDIST_WORKER" in os.environ:
    os.environ.setdefault("OMP_NUM_THREADS", "1")

_HELDOUT = [
    ("What is the capital of France?", "The capital of France is Paris.", "facts"),
    ("What is two plus two?", "Four.", "sums"),
    ("Name a colour.", "Blue is the colour of the sky and the sea.", "facts"),
    ("What is ten minus three?", "Ten minus three is seven, of course!", "sums"),
    ("한국의 수도는?", "서울입니다.", "facts"),
    ("Say hello to the class.", "Hello there!\nWelcome to the class.", "chat"),
]


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    """A real browser or llama.cpp makes a test slow. The walk through every page stays in `make test`."""
    for item in items:
        if {"browser", "real_server"} & set(item.fixturenames) and item.path.name != "test_walk.py":
            item.add_marker(pytest.mark.slow)
    # The walk takes longest. Begun last, it would leave the other processes idle.
    items.sort(key=lambda item: item.path.name != "test_walk.py")


def pytest_runtest_setup(item: pytest.Item) -> None:
    # Each model that is unloaded starts a collection, which would otherwise go through all of torch again.
    gc.freeze()
    if item.get_closest_marker("gpu") and not pytest.importorskip("torch").cuda.is_available():
        pytest.skip("needs a CUDA card")


@pytest.fixture(scope="session", autouse=True)
def _session_home(tmp_path_factory):
    """Fixtures that outlive a test are set up before `evalcore_home`, and must not reach the user's store."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("EVALCORE_HOME", str(tmp_path_factory.mktemp("session-home")))
        yield


@pytest.fixture(autouse=True)
def evalcore_home(tmp_path_factory, monkeypatch) -> Path:
    """An empty store for each test."""
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("EVALCORE_HOME", str(home))
    return home


@pytest.fixture(scope="session")
def tiny_base(tmp_path_factory) -> Path:
    """A folder with a random two-layer Llama and a tokenizer that has a chat template."""
    pytest.importorskip("torch")
    from tests.models import tiny

    return tiny.save_model(tmp_path_factory.mktemp("models") / "tiny-base")


@pytest.fixture(scope="session")
def tiny_adapter(tiny_base) -> Path:
    """A folder with a LoRA that changes `tiny_base`'s predictions. Its system is named "tuned"."""
    from tests.models import tiny

    return tiny.save_adapter(tiny_base.parent / "tuned", tiny_base)


@pytest.fixture(scope="session")
def heldout(tmp_path_factory) -> Path:
    """A JSONL file of six rows with a prompt, a reference and a tag."""
    path = tmp_path_factory.mktemp("data") / "heldout.jsonl"
    rows = [dict(zip(("prompt", "reference", "tag"), row, strict=True)) for row in _HELDOUT]
    path.write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows), "utf-8")
    return path


@pytest.fixture
def on_cpu(monkeypatch) -> None:
    """Keeps a test in float32 on the CPU, also on a machine with a card or bfloat16."""
    monkeypatch.setattr(pytest.importorskip("torch").cuda, "is_available", lambda: False)
    monkeypatch.setattr("evalcore.models.local.hardware.has_bfloat16", lambda: False)
