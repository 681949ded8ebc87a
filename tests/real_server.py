"""A real OpenAI-compatible server on loopback: llama.cpp with SmolLM2-135M-Instruct."""

import json
import os
import socket
import subprocess
import time
import urllib.request
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import pytest

from tests.models import llama_cpp

SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"
KEY = "sk-only-for-the-test-server"


class Server(NamedTuple):
    url: str
    model: str = "smol"


def free_port() -> int:
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        return free.getsockname()[1]


@pytest.fixture(scope="session")
def real_server(tmp_path_factory):
    with llama_server(tmp_path_factory.mktemp("llama"), free_port()) as server:
        yield server


@contextmanager
def llama_server(folder: Path, port: int, context=8192, slots=4, retrained=False, template=None):
    """A `retrained` model has other weights, and the same file name, size and metadata."""
    program = llama_cpp.program("llama-server")
    server = Server(f"http://127.0.0.1:{port}/v1")
    options = {
        "--model": _convert(folder / "smol.gguf", retrained, template),
        "--alias": server.model,
        "--host": "127.0.0.1",
        "--port": port,
        "--api-key": KEY,
        "--parallel": slots,
        "--ctx-size": context,
        # conda-forge's build has no AVX, so anything but float32 is slow.
        "--cache-type-k": "f32",
        "--cache-type-v": "f32",
        "--flash-attn": "off",
        # So small a model can ramble for a thousand tokens. This ends a JSON string at its first full stop.
        "--logit-bias": f"""{_vocabulary()['.",']}+6""",
        "--dry-multiplier": 2,
    }
    log = folder / "server.log"
    with log.open("wb") as output:
        command = [program, *(str(part) for option in options.items() for part in option)]
        # Threads that spin while they wait are very slow on a busy machine.
        environment = os.environ | {"OMP_WAIT_POLICY": "passive", "KMP_BLOCKTIME": "0"}
        process = subprocess.Popen(command, stdout=output, stderr=output, env=environment)
    try:
        _wait(process, f"{server.url}/health", log)
        yield server
    finally:
        process.kill()
        process.wait()
        (folder / "smol.gguf").unlink()


@pytest.fixture
def real_endpoint(real_server, monkeypatch) -> str:
    """Points `openai:` at the server, and gives the name to pass as a judge or a system."""
    monkeypatch.setenv("OPENAI_BASE_URL", real_server.url)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    return f"openai:{real_server.model}"


def _wait(process, url, log):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    deadline = time.monotonic() + 120
    while process.poll() is None and time.monotonic() < deadline:
        try:
            return opener.open(url, timeout=5).close()
        except OSError:
            time.sleep(0.1)
    pytest.fail(f"llama-server did not start:\n{log.read_text('utf-8', 'replace')[-2000:]}")


def _json(name):
    from huggingface_hub import hf_hub_download

    return json.loads(Path(hf_hub_download(SMOL, name)).read_bytes())


def _vocabulary():
    return _json("tokenizer.json")["model"]["vocab"]


def _convert(path: Path, retrained: bool, template: str | None) -> Path:
    """The checkpoint in llama.cpp's format."""
    import gguf
    from huggingface_hub import hf_hub_download
    from safetensors.torch import load_file

    config, tokenizer, chat = map(_json, ("config.json", "tokenizer.json", "tokenizer_config.json"))
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads["q_proj"])
    writer.add_head_count_kv(heads["k_proj"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])

    vocabulary = tokenizer["model"]["vocab"]
    tokens = sorted(vocabulary, key=vocabulary.get)
    control = {token["content"] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType["CONTROL" if token in control else "NORMAL"] for token in tokens])
    writer.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in tokenizer["model"]["merges"]])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(template or chat["chat_template"])

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, tensor in load_file(hf_hub_download(SMOL, "model.safetensors")).items():
        weights = tensor.float().numpy()
        if retrained and name == "model.norm.weight":
            weights = -weights
        if count := heads.get(name.split(".")[-2]):
            # transformers rotates the two halves of a head, and llama.cpp its neighbouring rows.
            weights = weights.reshape(count, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)
        writer.add_tensor(names.get_name(name, [".weight"]), weights)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path
