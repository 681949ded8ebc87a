"""Where and in what number format a model will run, decided before it is loaded."""

from dataclasses import dataclass
from typing import Any

import psutil
import torch

from evalcore import settings
from evalcore.errors import ModelError
from evalcore.models import cpu_kernel
from evalcore.models.locate import Checkpoint, hub_error
from evalcore.spec import Quant
from evalcore.store.cache import remembered

_BYTES_PER_WEIGHT = {"4bit": 0.52, "8bit": 1.0}
_HEADROOM = 1.15


@dataclass(frozen=True)
class Placement:
    device: str
    dtype: str
    quant: Quant
    dense_copy: bool
    """Quantised weights are expanded once, because bitsandbytes' CPU kernels expand them at every call."""


def place(model: Checkpoint, quant: Quant, allow_dense_copy: bool | None) -> Placement:
    """With `allow_dense_copy` None, a copy is made only where it gives the same numbers as bitsandbytes."""
    if own := model.config.get("quantization_config"):
        # A pre-quantised checkpoint's settings override the ones asked for.
        quant = "4bit" if own.get("load_in_4bit") else "8bit" if own.get("load_in_8bit") else "none"
    linear, other = remembered(("weights", model.identity), tuple[int, int], lambda: _count_weights(model))

    def need(width: int, dense: bool = False) -> float:
        packed = _BYTES_PER_WEIGHT.get(quant, 0)
        return _HEADROOM * (linear * (packed + (width if dense or not packed else 0)) + other * width)

    if torch.cuda.is_available():
        free, kind, least = free_gpu_memory(), "GPU memory", need(2)
        if least <= free:
            # Cards before Ampere, such as Colab's T4, only emulate bfloat16.
            half = "bfloat16" if torch.cuda.get_device_capability()[0] >= 8 else "float16"
            return Placement("cuda", half, quant, False)
    else:
        free, kind, least = free_memory(), "memory", need(2)
        if allow_dense_copy is None:
            allow_dense_copy = quant == "4bit" and not cpu_kernel.available()
        if quant != "none" and allow_dense_copy and need(4, dense=True) <= free:
            return Placement("cpu", "float32", quant, True)
        if least <= free:
            return Placement("cpu", "float32" if need(4) <= free else "bfloat16", quant, False)
    fix = "choose a smaller model" if quant == "4bit" else "use 4-bit or a smaller model"
    raise ModelError(
        f"{model.name} needs about {least / 1e9:.1f} GB of {kind} and {free / 1e9:.1f} GB is free; "
        f"close other programs, or {fix}."
    )


def batching_changes_scores(model: Any) -> bool:
    """8-bit kernels pick outliers across a batch, and the rounding 4-bit one magnifies last-digit noise."""
    from bitsandbytes.nn import Linear8bitLt

    return bool(cpu_kernel.layers(model)) or any(isinstance(m, Linear8bitLt) for m in model.modules())


def free_memory() -> int:
    return int(psutil.virtual_memory().available)


def free_gpu_memory() -> int:
    torch.cuda.empty_cache()
    return sum(torch.cuda.mem_get_info(card)[0] for card in range(torch.cuda.device_count()))


def is_out_of_memory(error: BaseException) -> bool:
    text = str(error).lower()
    markers = ("out of memory", "can't allocate memory", "not enough memory", "enough gpu ram")
    return isinstance(error, MemoryError | torch.OutOfMemoryError) or any(
        marker in text for marker in markers
    )


def _count_weights(model: Checkpoint) -> tuple[int, int]:
    """(weights that quantisation shrinks, all others), from a skeleton that holds no data."""
    from transformers import AutoConfig, AutoModelForCausalLM

    trust = settings.trust_remote_code()
    try:
        config = AutoConfig.from_pretrained(model.source, revision=model.revision, trust_remote_code=trust)
    except Exception as error:
        raise hub_error(model.name, error) from error
    if config.is_encoder_decoder:
        raise ModelError(f"{model.name} is an encoder-decoder model; choose a causal (decoder-only) one.")
    try:
        with torch.device("meta"):
            skeleton: Any = AutoModelForCausalLM.from_config(config, trust_remote_code=trust)
    except ValueError as error:
        raise ModelError(f"{model.name} is not a model that writes text; choose a causal model.") from error
    embeddings = [skeleton.get_input_embeddings(), skeleton.get_output_embeddings()]
    kept = {id(layer.weight) for layer in embeddings if layer is not None}
    linear = sum(p.numel() for p in skeleton.parameters() if p.ndim > 1 and id(p) not in kept)
    return linear, sum(p.numel() for p in skeleton.parameters()) - linear
