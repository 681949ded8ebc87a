"""Somebody else's model in memory: what it is, and how to hand it back as it was."""

import hashlib
import random
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import torch

from evalcore.core.errors import EvalcoreError
from evalcore.core.spec import Quant, shown_name
from evalcore.models.kernels import products
from evalcore.models.local.locate import find_model

_KEEPS_BASE = (True, False, "gaussian", "eva", "orthogonal")


@contextmanager
def borrowed(model: Any) -> Iterator[None]:
    """In evaluation mode inside the block. Every flag, buffer and setting is put back after it."""
    layers = [(layer, dict(vars(layer)), dict(layer._buffers)) for layer in model.modules()]
    weights = [(weight, weight.requires_grad) for weight in model.parameters()]
    # bitsandbytes casts a bias in place, and one made in inference mode could never be trained with.
    biases = [(w, w.data) for name, w in model.named_parameters() if name.endswith(".bias")]
    cards = sorted({weight.device.index for weight, _ in weights if weight.is_cuda})
    chance = random.getstate()
    try:
        with torch.random.fork_rng(cards):
            # Repacked weights could not be trained.
            products.leave_unpacked(model)
            # A Trainer leaves its autocast on the model, and only weights of mixed formats need it.
            if "_original_forward" in vars(model) and _has_one_format(model):
                model.forward = model._original_forward
            model.eval()
            yield
    finally:
        random.setstate(chance)
        for layer, attributes, buffers in layers:
            vars(layer).clear()
            vars(layer).update(attributes)
            layer._buffers.update(buffers)
        for bias, data in biases:
            bias.data = data
        for weight, trains in weights:
            weight.requires_grad_(trains)


def _has_one_format(model: Any) -> bool:
    """PEFT casts for a LoRA's own weights."""
    own = (w for name, w in model.named_parameters() if ".lora_" not in name and w.is_floating_point())
    return len({weight.dtype for weight in own}) == 1


def adapter_configs(model: Any) -> list[Any]:
    """Of the adapters that are switched on."""
    if not getattr(model, "peft_config", None):
        return []
    active = model.active_adapters
    return [model.peft_config[name] for name in (active() if callable(active) else active)]


def described_adapter(model: Any) -> dict[str, Any] | None:
    configs = adapter_configs(model)
    if not configs:
        return None
    names = [name for name, config in model.peft_config.items() if any(config is c for c in configs)]
    fingerprint = hashlib.sha256()
    for key, weight in model.named_parameters():
        if set(names) & set(key.split(".")):
            fingerprint.update(weight.detach().flatten().cpu().view(torch.uint8).numpy())
    return {
        "name": ", ".join(names),
        "sha256": fingerprint.hexdigest(),
        "type": configs[0].peft_type.value,
        "rank": getattr(configs[0], "r", None),
        "trained_on": shown_name(configs[0].base_model_name_or_path or ""),
    }


def altered_base(model: Any) -> str:
    """Why a PEFT model with its adapter switched off is not its base, or nothing if it is."""
    configs = list(model.peft_config.values())
    if any(getattr(layer, "merged_adapters", None) for layer in model.modules()):
        return "the adapter is merged into the weights"
    if any(getattr(config, "bias", "none") != "none" for config in configs):
        return "the base's biases were trained too"
    if any(getattr(config, "init_lora_weights", True) not in _KEEPS_BASE for config in configs):
        return "the adapter's initialisation rewrote the base's weights"
    if any(getattr(config, "layer_replication", None) for config in configs):
        return "the adapter repeats some of the base's layers"
    if any(config.is_prompt_learning and config.modules_to_save for config in configs):
        return "some of the base's layers were trained beside the virtual tokens"
    for name, weight in model.named_parameters():
        # An adapter's own weights carry its name, as in lora_A.default.weight.
        if weight.requires_grad and not model.peft_config.keys() & set(name.split(".")):
            return f"{name.removeprefix('base_model.model.')} was trained too"
    with suppress(EvalcoreError):
        saved = find_model(base_name(model)).config if base_name(model) else {}
        size = saved.get("text_config", saved).get("vocab_size")
        if size not in (None, model.config.get_text_config().vocab_size):
            return "the embeddings were resized"
    return ""


def base_name(model: Any) -> str:
    return str(model.config.name_or_path or "")


def quant_of(model: Any) -> Quant:
    if getattr(model, "is_loaded_in_4bit", False):
        return "4bit"
    return "8bit" if getattr(model, "is_loaded_in_8bit", False) else "none"
