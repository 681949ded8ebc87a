"""An adapter's files with its layers named as the loaded base names them.

One checkpoint has several layouts: with its vision tower, the layers of Qwen3.5, Gemma 3 and Mistral 3 lie
under `model.language_model` (formerly `language_model.model`), and without it under `model`.
"""

import json
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from peft import load_peft_weights
from peft.utils.other import get_pattern_key
from safetensors.torch import save_file

from evalcore.models.local.adapters.saved import Adapter

_PEFT = "base_model.model."
_DECODER = re.compile(r"^(?:model\.|language_model\.)+(?=(?:layers|embed_tokens|norm)\b)")
_TOWER = re.compile(
    r"(?:model\.)?(?:visual|(?:vision|audio)_tower|multi_modal_projector|embed_(?:vision|audio))\."
)


@contextmanager
def fitted(adapter: Adapter, keys: list[str], base: Any) -> Iterator[str]:
    """The folder to load: the adapter's own, or a copy that is put right."""
    # PEFT saves resized, trained embeddings twice, and then its strict check refuses one.
    twice = {key for key in keys if (twin := key.replace(".modules_to_save.", ".")) != key and twin in keys}
    head = base.get_output_embeddings()
    if head is not None and head.weight is base.get_input_embeddings().weight:
        # Likewise the trained tokens of a head that shares the embeddings.
        name = next(name for name, layer in base.named_modules() if layer is head)
        twice |= {key for key in keys if key.endswith(f".{name}.token_adapter.trainable_tokens_delta")}
    theirs = _decoder([key.removeprefix(_PEFT) for key in keys])
    ours = _decoder([name for name, _ in base.named_modules()])
    moved = bool(theirs and ours and theirs != ours)
    if not twice and not moved:
        yield str(adapter.folder)
        return

    def renamed(name: str) -> str:
        return _DECODER.sub(ours, name).replace("language_model.lm_head", "lm_head") if moved else name

    # No text passes through a tower, so what was trained there changes nothing.
    saved = load_peft_weights(str(adapter.folder), device="cpu")
    names = {key: key.removeprefix(_PEFT) for key in saved if key not in twice}
    names = {key: name for key, name in names.items() if not (moved and _TOWER.match(name))}
    config = dict(adapter.config)
    for setting in ("modules_to_save", "target_parameters", "target_modules"):
        if isinstance(config.get(setting), list):
            config[setting] = list(map(renamed, config[setting]))
    if moved and config["peft_type"] == "LORA":
        # The config's patterns were written for the other layout, so each layer is named outright.
        layers = sorted({name.partition(".lora_")[0] for name in names.values() if ".lora_" in name})
        if config.get("target_parameters"):
            layers = [layer for layer in layers if ".experts" not in layer]
        config |= dict.fromkeys(("exclude_modules", "layers_to_transform", "layers_pattern"))
        config["target_modules"] = list(map(renamed, layers))
        for setting in ("rank_pattern", "alpha_pattern"):
            given = config.get(setting) or {}
            found = {renamed(layer): get_pattern_key(given, layer) for layer in layers}
            exact = {layer: given[pattern] for layer, pattern in found.items() if pattern in given}
            config[setting] = exact | {renamed(pattern): value for pattern, value in given.items()}
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        Path(folder, "adapter_config.json").write_text(json.dumps(config), "utf-8")
        weights = {_PEFT + renamed(name): saved[key].clone() for key, name in names.items()}
        save_file(weights, f"{folder}/adapter_model.safetensors")
        yield folder


def _decoder(names: list[str]) -> str:
    """What the names of the language model's layers begin with."""
    return next((found[0] for name in names if (found := _DECODER.match(name))), "")
