import re
import socket
import subprocess
import sys
from types import SimpleNamespace

import pytest

from evalcore.models.remote import connections, keys
from evalcore.models.remote.connections import PRESETS, Connection
from evalcore.models.remote.endpoint import open_endpoint
from evalcore.views.judge import routes
from evalcore.views.judge.routes import shortest_route


def with_memory(monkeypatch, gigabytes):
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(total=gigabytes * 1e9))


def install(folder, program):
    (folder / program).touch(0o755)


@pytest.fixture(autouse=True)
def laptop(monkeypatch, tmp_path):
    """With torch and 16 GB, and no program, key or network."""
    for name in ("OPENAI_API_KEY", "OPENAI_BASE_URL", "CAMPUS_KEY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(routes, "find_spec", lambda name: object())
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("A connection was opened."))
    with_memory(monkeypatch, 16)


def test_an_endpoint_comes_before_a_program_and_one_here_before_the_others(monkeypatch, tmp_path):
    install(tmp_path, "ollama")
    monkeypatch.setenv("OPENAI_API_KEY", "secret")
    assert shortest_route() == (
        "You have a key for OpenAI, so give openai:gpt-4o-mini as the judge (calls are charged)."
    )
    connections.save("campus", Connection(url="https://llm.example.org/v1"))
    assert shortest_route() == (
        "You have the endpoint campus, so give campus:MODEL as the judge, where MODEL is a chat model that "
        "it serves."
    )
    connections.save("mine", PRESETS["Ollama"][1])
    assert shortest_route() == (
        'Ollama is set up here, so run "ollama pull granite3.3:2b" (a 1.5 GB download) and give '
        "mine:granite3.3:2b as the judge."
    )


def test_an_endpoint_is_offered_only_once_it_has_its_key():
    connections.save("campus", Connection(url="https://llm.example.org/v1", key_variable="CAMPUS_KEY"))
    assert "campus" not in shortest_route()
    with keys.using({"CAMPUS_KEY": "typed"}):
        assert "campus:MODEL" in shortest_route()


def test_broken_settings_do_not_hide_the_other_routes(evalcore_home):
    (evalcore_home / "settings.yaml").write_text("endpoints: [", "utf-8")
    assert "granite-3.3-2b-instruct as the judge" in shortest_route()


@pytest.mark.parametrize(
    ("program", "command", "url"),
    [
        ("ollama", "ollama pull granite3.3:2b", "http://localhost:11434/v1"),
        (
            "llama-server",
            "llama-server -hf ibm-granite/granite-3.3-2b-instruct-GGUF -c 16384",
            "http://localhost:8080/v1",
        ),
    ],
)
def test_the_setting_given_for_a_program_makes_the_judge_that_is_named(
    program, command, url, tmp_path, evalcore_home
):
    install(tmp_path, program)
    route, file = shortest_route(), evalcore_home / "settings.yaml"
    said, entry, section = re.findall('"(.*?)"', route)
    assert said == command and str(file) in route
    file.write_text(f"{section}\n  {entry}\n", "utf-8")
    endpoint = open_endpoint(re.search(r"give (\S+) as the judge", route)[1])
    assert (endpoint.connection.url, endpoint.cost(1, 1)) == (url, 0)


@pytest.mark.parametrize(("memory", "size", "download"), [(4, "2b", 5.1), (16, "2b", 5.1), (32, "8b", 16.3)])
def test_the_local_model_is_the_largest_that_fits(memory, size, download, monkeypatch):
    with_memory(monkeypatch, memory)
    assert shortest_route() == (
        f"Give ibm-granite/granite-3.3-{size}-instruct as the judge: it fits this machine's memory and needs "
        f"no key (a {download} GB download)."
    )


@pytest.mark.parametrize("memory", [1, 2, 4, 8, 20, 21, 64])
def test_what_is_said_to_fit_is_what_would_be_loaded(memory, monkeypatch):
    hardware = pytest.importorskip("evalcore.models.local.hardware")
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    with_memory(monkeypatch, memory)
    small, large = hardware.Size(2_432_696_320, 100_843_520), hardware.Size(7_969_177_600, 201_687_040)
    route = shortest_route()
    assert ("8b-instruct" in route) == bool(hardware.fitting(large, "none"))
    assert ("too little memory" in route) == (hardware.fitting(small, "4bit") is None)


def test_without_torch_the_route_is_to_get_ollama(monkeypatch):
    monkeypatch.setattr(routes, "find_spec", lambda name: None)
    route = shortest_route()
    assert route.startswith(
        'Install Ollama from https://ollama.com/download and run "ollama pull granite3.3:2b"'
    )
    assert route.endswith("and give ollama:granite3.3:2b as the judge.")


def test_torch_is_not_imported():
    code = "import sys, evalcore.views.judge.routes as r; r.shortest_route(); print('torch' in sys.modules)"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert done.stdout.strip() == "False"
