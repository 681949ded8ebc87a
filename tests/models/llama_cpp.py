"""Checkpoints in llama.cpp's format, laid out as its converter lays them out, and its programs."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

_KINDS = {"gemma3_text": "gemma3", "mistral": "llama"}
_MULTIPLIERS = {
    "attention_multiplier": "attention_scale",
    "embedding_multiplier": "embedding_scale",
    "residual_multiplier": "residual_scale",
    "logits_scaling": "logit_scale",
    "attn_logit_softcapping": "attn_logit_softcapping",
    "final_logit_softcapping": "final_logit_softcapping",
    "sliding_window": "sliding_window",
}


def program(name: str) -> str:
    # Where the variable is set, a missing program is a failure and not a skip.
    server = os.environ.get("EVALCORE_TEST_LLAMA_SERVER") or shutil.which("llama-server")
    if not server:
        pytest.skip("needs llama.cpp's llama-server on PATH, or its path in EVALCORE_TEST_LLAMA_SERVER")
    return str(Path(server).with_stem(name))


def run(name: str, *arguments: object) -> str:
    done = subprocess.run([program(name), *map(str, arguments)], capture_output=True, timeout=300)
    output = (done.stdout + done.stderr).decode("utf-8", "replace")
    assert done.returncode == 0, output[-2000:]
    return output


def convert(folder: Path, path: Path, change=lambda writer: None, pre="gpt-2", kind=None) -> Path:
    """In float32."""
    import gguf
    from safetensors.torch import load_file
    from transformers import AutoConfig

    config = AutoConfig.from_pretrained(folder)
    own = _KINDS.get(config.model_type, config.model_type)
    writer = gguf.GGUFWriter(path, kind or own)
    writer.add_type("model")
    writer.add_name(folder.name.title())
    writer.add_file_type(gguf.LlamaFileType.ALL_F32)
    _add_shape(writer, config)
    if own == "llama":
        writer.add_vocab_size(config.vocab_size)
        writer.add_rope_dimension_count(config.head_dim)
    _add_tokenizer(writer, folder, config.vocab_size, pre)
    change(writer)

    architecture = next(key for key, name in gguf.MODEL_ARCH_NAMES.items() if name == own)
    names = gguf.get_tensor_name_map(architecture, config.num_hidden_layers)
    heads = {"q_proj": config.num_attention_heads, "k_proj": config.num_key_value_heads}
    for name, tensor in load_file(folder / "model.safetensors").items():
        weights = tensor.float().numpy()
        if own in ("llama", "granite") and (count := heads.get(name.split(".")[-2])):
            # transformers rotates the two halves of a head, and llama.cpp its neighbouring rows.
            weights = weights.reshape(count, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)
        if own.startswith("gemma") and name.endswith("norm.weight"):
            weights = weights + 1
        writer.add_tensor(names.get_name(name, [".weight", ".bias"]), weights)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path


def _add_shape(writer, config):
    from transformers.modeling_rope_utils import ROPE_INIT_FUNCTIONS

    writer.add_context_length(config.max_position_embeddings)
    writer.add_embedding_length(config.hidden_size)
    writer.add_block_count(config.num_hidden_layers)
    writer.add_feed_forward_length(config.intermediate_size)
    writer.add_head_count(config.num_attention_heads)
    writer.add_head_count_kv(config.num_key_value_heads)
    writer.add_layer_norm_rms_eps(config.rms_norm_eps)
    if width := getattr(config, "head_dim", None):
        writer.add_key_length(width)
        writer.add_value_length(width)
    for ours, theirs in _MULTIPLIERS.items():
        if value := getattr(config, ours, None):
            getattr(writer, f"add_{theirs}")(value)
    rope = config.rope_parameters.get("full_attention", config.rope_parameters)
    writer.add_rope_freq_base(rope["rope_theta"])
    if rope["rope_type"] == "llama3":
        scaled = ROPE_INIT_FUNCTIONS["llama3"](config)[0].numpy()
        plain = [rope["rope_theta"] ** (-2 * place / width) for place in range(width // 2)]
        writer.add_tensor("rope_freqs.weight", (plain / scaled).astype("float32"))
    elif rope["rope_type"] != "default":
        writer.add_string(f"{writer.arch}.rope.scaling.type", rope["rope_type"])
        writer.add_rope_scaling_factor(rope["factor"])


def _add_tokenizer(writer, folder, size, pre):
    """Byte-level BPE that is split as `pre` names, or SentencePiece where that is "default"."""
    import gguf
    from transformers import AutoTokenizer

    if pre == "default":
        tokens, scores, kinds = map(list, zip(*gguf.LlamaHfVocab(folder).all_tokens(), strict=True))
        writer.add_token_scores(scores)
    else:
        words = AutoTokenizer.from_pretrained(folder)
        tokens = words.convert_ids_to_tokens(range(len(words)))
        added = words.added_tokens_decoder
        kinds = [gguf.TokenType["CONTROL" if n in added else "NORMAL"] for n in range(len(words))]
    writer.add_tokenizer_model("llama" if pre == "default" else "gpt2")
    writer.add_tokenizer_pre(pre)
    writer.add_token_list(tokens + [f"[PAD{n}]" for n in range(len(tokens), size)])
    writer.add_token_types(kinds + [gguf.TokenType.UNUSED] * (size - len(tokens)))
    gguf.SpecialVocab(folder, load_merges=pre != "default").add_to_gguf(writer, quiet=True)
