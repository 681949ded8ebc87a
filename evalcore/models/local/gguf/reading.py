"""A GGUF file through transformers' loader, which expands its weights and keeps their rounding.

What the loader would pass over is put right or refused, since a model that loads wrongly would look like
the cost of quantising.
"""

import json
import struct
from pathlib import Path
from typing import Any

import torch
from tokenizers import Tokenizer, decoders
from tokenizers.pre_tokenizers import Metaspace
from transformers import AutoConfig, GgufConfig, PreTrainedTokenizerFast
from transformers import modeling_gguf_pytorch_utils as loader
from transformers.integrations.gguf import convert_gguf_tokenizer, get_gguf_tokenizer, read_gguf_metadata

from evalcore.core.errors import InputError, first_line
from evalcore.core.text.messages import say

# Granite is a Llama with four multipliers, and is not in the loader's tables.
loader.GGUF_CONFIG_MAPPING.setdefault(
    "granite",
    loader.GGUF_CONFIG_MAPPING["llama"]
    | {
        "attention.scale": "attention_multiplier",
        "embedding_scale": "embedding_multiplier",
        "residual_scale": "residual_multiplier",
        "logit_scale": "logits_scaling",
    },
)
loader.GGUF_SUPPORTED_ARCHITECTURES.append("granite")
loader.TENSOR_PROCESSORS.setdefault("granite", loader.LlamaTensorProcessor)
# Its progress bar ignores transformers' own switch.
loader.tqdm = lambda tensors, **_: tensors

_GEMMA_27B = {("gemma2", 46), ("gemma3", 62)}
_DIVISORS = "rope_freqs.weight"


def write_settings(file: Path, name: str, folder: Path) -> None:
    """The file's config and tokenizer as save_pretrained writes them. Reading them takes many seconds."""
    try:
        metadata, tensors = read_gguf_metadata(str(file))
    except (OSError, ValueError, struct.error) as error:
        raise _damaged(name) from error
    _refuse_parts(name, metadata)
    try:
        config = AutoConfig.from_pretrained(file.parent, gguf_file=file.name)
    except Exception as error:
        if "not supported" not in str(error):
            raise _damaged(name) from error
        raise _unread(name, metadata["general.architecture"]) from error
    _complete(config, name, metadata, tensors)
    has_divisors = metadata["general.architecture"] == "llama" and _DIVISORS in tensors
    config.gguf = {"type": _file_type(metadata), "has_divisors": has_divisors}
    try:
        tokenizer = _tokenizer(file)
    except Exception as error:
        raise _unread(name, first_line(error)) from error
    tokenizer.save_pretrained(folder)
    config.save_pretrained(folder)


def options(file: Path) -> dict[str, Any]:
    """For from_pretrained. Weights that stayed packed would need a kernel from the hub."""
    return {"gguf_file": str(file), "quantization_config": GgufConfig(dequantize=True)}


def stretch_positions(model: Any, file: Path) -> None:
    """From Llama 3.1 on, the file holds a divisor for each rotary frequency, which the loader drops."""
    if not model.config.gguf["has_divisors"]:
        return
    from gguf import GGUFReader

    divisors = next(torch.tensor(t.data) for t in GGUFReader(file).tensors if t.name == _DIVISORS)
    rotary = model.model.rotary_emb
    rotary.inv_freq = rotary.inv_freq / divisors.to(rotary.inv_freq.device)


def has_vocabulary(converted: Any, original: Any) -> bool:
    """Converters respell spaces and Gemma's tab, and fill spare rows with the like of [PAD7]."""
    ours, theirs = (
        {
            place: token.replace("▁", " ").replace("<0x09>", "\t")
            for token, place in tokenizer.get_vocab().items()
        }
        for tokenizer in (converted, original)
    )
    return len(ours) > 0.99 * len(theirs) and all(
        token == theirs.get(place, f"[PAD{place}]") for place, token in ours.items()
    )


def _refuse_parts(name: str, metadata: dict[str, Any]) -> None:
    if metadata.get("general.type") == "adapter":
        raise InputError(
            say(
                "{name} is a LoRA alone; give the folder that PEFT saved as the adapter, or merge it before "
                "converting.",
                name=name,
            )
        )
    if metadata.get("split.count", 1) > 1:
        raise InputError(
            say("{name} is one part of a model; join the parts with llama-gguf-split.", name=name)
        )


def _complete(config: Any, name: str, metadata: dict[str, Any], tensors: tuple[str, ...]) -> None:
    kind = metadata["general.architecture"]
    if width := metadata.get(f"{kind}.attention.key_length"):
        if kind in ("llama", "qwen2", "qwen3", "qwen3moe", "gemma2"):
            config.head_dim = width
        if kind in ("gemma2", "gemma3"):
            is_largest = (kind, config.num_hidden_layers) in _GEMMA_27B
            config.query_pre_attn_scalar = (
                config.hidden_size // config.num_attention_heads if is_largest else width
            )
    scaling = metadata.get(f"{kind}.rope.scaling.type", "none")
    if scaling == "linear":
        rope = config.rope_parameters.get("full_attention", config.rope_parameters)
        rope |= {"rope_type": "linear", "factor": metadata[f"{kind}.rope.scaling.factor"]}
    elif scaling != "none":
        raise _unread(name, f"{kind}, {scaling}")
    # Gemma 4's config has them built in.
    read = [_DIVISORS] if kind in ("llama", "gemma4") else []
    if unread := [tensor for tensor in tensors if tensor.startswith("rope_") and tensor not in read]:
        raise _unread(name, f"{kind}, {unread[0]}")
    if kind in ("llama", "granite"):
        config.attention_bias = "blk.0.attn_q.bias" in tensors
        config.mlp_bias = "blk.0.ffn_up.bias" in tensors


def _tokenizer(file: Path) -> Any:
    """AutoTokenizer would mix in the files of any other tokenizer in the same folder."""
    kind, parts, settings = get_gguf_tokenizer(str(file))
    is_pieces = parts.get("tokenizer_type") == "llama"
    if is_pieces and len(set(parts.get("scores", ()))) == 1:
        # Converted without tokenizer.model, all score alike, and only their order says which merge first.
        parts["scores"] = [-place for place in range(len(parts["tokens"]))]
    core, _ = convert_gguf_tokenizer(kind, parts)
    if is_pieces and parts.get("add_prefix_space") is False and isinstance(core.pre_tokenizer, Metaspace):
        core.pre_tokenizer = Metaspace(prepend_scheme="never", split=False)
        core.decoder = decoders.Sequence(
            [decoders.Replace("▁", " "), decoders.ByteFallback(), decoders.Fuse()]
        )
    # The class that it was built with adds its own usual tokens, for which the model has no rows.
    built = json.loads(core.to_str())
    built["added_tokens"] = [token for token in built["added_tokens"] if token["id"] < len(parts["tokens"])]
    return PreTrainedTokenizerFast(tokenizer_object=Tokenizer.from_str(json.dumps(built)), **settings)


def _file_type(metadata: dict[str, Any]) -> str:
    from gguf import LlamaFileType

    names = {kind.value: kind.name.partition("_")[2] for kind in LlamaFileType}
    return str(names.get(metadata.get("general.file_type", -1), ""))


def _damaged(name: str) -> InputError:
    return InputError(say("{name} is cut short or is not a GGUF file; copy or convert it again.", name=name))


def _unread(name: str, kind: str) -> InputError:
    return InputError(
        say(
            "{name} is a kind of GGUF model that transformers cannot read ({kind}); serve it with llama.cpp "
            "or Ollama, and give that endpoint as the model.",
            name=name,
            kind=kind,
        )
    )
