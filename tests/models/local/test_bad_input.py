"""Each failure gets a sentence with the cause and the fix."""

import shutil
import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import torch
from huggingface_hub import constants
from transformers import AutoModelForCausalLM

from evalcore.core.errors import InputError, ModelError
from evalcore.core.records import no_progress
from evalcore.models.local import hardware
from evalcore.models.local.adapters.saved import find_adapter
from evalcore.models.local.locate import find_model
from evalcore.models.local.system import local_systems
from tests.models import tiny
from tests.models.helpers import REQUESTS, likelihoods, spec_for

pytestmark = pytest.mark.usefixtures("on_cpu")


class RefusingHub(BaseHTTPRequestHandler):
    def do_GET(self):
        gated = "gated" in self.path
        self.send_response(403 if gated else 401)
        self.send_header("X-Error-Code", "GatedRepo" if gated else "RepoNotFound")
        self.send_header("Content-Length", "0")
        self.end_headers()

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def hub_at(monkeypatch, tmp_path):
    def point(port):
        address = f"http://127.0.0.1:{port}"
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(constants, "ENDPOINT", address)
        route = "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", address + route)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)

    return point


@pytest.mark.parametrize("find", [find_model, find_adapter])
@pytest.mark.parametrize(
    ("name", "message"),
    [("owner/gated", "is gated; accept its terms"), ("owner/typo", "neither a folder .* check the spelling")],
)
def test_a_model_that_the_hub_refuses(hub_at, find, name, message):
    with HTTPServer(("127.0.0.1", 0), RefusingHub) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        hub_at(server.server_port)
        try:
            with pytest.raises(ModelError, match=message):
                find(name)
        finally:
            server.shutdown()


@pytest.mark.parametrize("find", [find_model, find_adapter])
def test_no_network(hub_at, find, monkeypatch):
    monkeypatch.setattr("time.sleep", lambda seconds: None)
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        hub_at(unanswered.getsockname()[1])
        with pytest.raises(ModelError, match="cannot be reached; connect to the internet"):
            find("owner/model")


def test_folders_that_are_missing_or_mixed_up(tiny_base, tiny_adapter, tmp_path):
    for find, folder, message in [
        (find_model, tmp_path / "gone", "There is no model folder"),
        (find_model, tmp_path, "has no config.json"),
        (find_model, tiny_adapter, "is an adapter, not a whole model"),
        (find_adapter, tiny_base, "is a whole model, not an adapter"),
        (find_adapter, tiny_adapter / "adapter_config.json", "is a file; give the folder"),
    ]:
        with pytest.raises(InputError, match=message):
            find(str(folder))


@pytest.mark.parametrize(
    ("lost", "message"), [("tokenizer*", "tokenizer"), ("*.safetensors", "files are complete")]
)
def test_an_incomplete_model_folder(tiny_base, tmp_path, lost, message):
    base = shutil.copytree(tiny_base, tmp_path / "partial", ignore=shutil.ignore_patterns(lost))
    with pytest.raises(ModelError, match=message):
        likelihoods(spec_for(base))


def test_a_cut_off_adapter_file(tiny_base, tiny_adapter, tmp_path):
    file = shutil.copytree(tiny_adapter, tmp_path / "cut") / "adapter_model.safetensors"
    file.write_bytes(file.read_bytes()[:500])
    with pytest.raises(ModelError, match=r"cut could not be loaded .* save it again"):
        likelihoods(spec_for(tiny_base, file.parent))


@pytest.mark.parametrize("quant", ["none", "4bit"])
@pytest.mark.parametrize(
    "other",
    [{"hidden_size": 32}, {"num_hidden_layers": 1}, {"num_hidden_layers": 3}, {"kind": "gpt_neox"}],
    ids=str,
)
def test_an_adapter_for_another_base(tiny_base, tmp_path, other, quant):
    targets = ["query_key_value" if "kind" in other else "q_proj"]
    adapter = tiny.save_adapter(
        tmp_path / "theirs", tiny.save_model(tmp_path / "other", **other), target_modules=targets
    )
    with pytest.raises(ModelError, match=r"theirs does not fit tiny-base; its config names .*other"):
        likelihoods(spec_for(tiny_base, adapter, quant=quant))


def test_a_model_too_big_for_the_memory(tiny_base, monkeypatch):
    monkeypatch.setattr(hardware, "free_memory", lambda: 1000)
    with pytest.raises(ModelError, match=r"GB of memory .* use 4-bit or a smaller model"):
        likelihoods(spec_for(tiny_base))


def test_memory_running_out_while_loading(tiny_base, monkeypatch):
    monkeypatch.setattr(AutoModelForCausalLM, "from_pretrained", lambda *a, **k: torch.empty(2**60))
    with pytest.raises(ModelError, match="Memory ran out while loading tiny-base"):
        likelihoods(spec_for(tiny_base))


def test_memory_running_out_halves_the_batch_and_keeps_what_is_finished(tiny_base):
    room = [True, False]

    def scarce(layer, inputs):
        if inputs[0].numel() > longest or not room.pop(0):
            torch.empty(2**60)

    with local_systems(spec_for(tiny_base)) as (system,):
        longest = max(len(system.prompter.encode(request).ids) for request in REQUESTS)
        system.generate([REQUESTS[0].after], no_progress, 1)  # which decides the model's path
        hook = system.model().get_input_embeddings().register_forward_pre_hook(scarce)
        with hook, pytest.raises(ModelError, match=r"Memory ran out on one example .* results are kept"):
            system.likelihood(REQUESTS, no_progress)
        reports = []
        system.likelihood(REQUESTS, lambda done, total: reports.append(done))
    assert (reports[0], reports[-1]) == (1, 3)
