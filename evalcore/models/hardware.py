"""Where and in what number format a model will run, decided before it is loaded."""

from dataclasses import dataclass
from typing import Any

import psutil
import torch

from evalcore import settings
from evalcore.errors import ModelError
from evalcore.models import cpu_kernel, ranks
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


@dataclass(frozen=True)
class Size:
    linear: int
    """The weights that quantisation shrinks."""
    other: int

    def need(self, quant: Quant, width: int, dense: bool = False) -> float:
        """Bytes, with unquantised numbers `width` bytes wide, and room to work."""
        packed = _BYTES_PER_WEIGHT.get(quant, 0)
        return _HEADROOM * (
            self.linear * (packed + (width if dense or not packed else 0)) + self.other * width
        )


def place(model: Checkpoint, quant: Quant, allow_dense_copy: bool | None) -> Placement:
    if own := model.config.get("quantization_config"):
        # A pre-quantised checkpoint's settings override the ones asked for.
        quant = "4bit" if own.get("load_in_4bit") else "8bit" if own.get("load_in_8bit") else "none"
    size = Size(*remembered(("weights", model.identity), tuple[int, int], lambda: _count_weights(model)))
    if placement := fitting(size, quant, allow_dense_copy):
        return placement
    free, kind = (free_gpu_memory(), "GPU memory") if torch.cuda.is_available() else (free_memory(), "memory")
    fix = "choose a smaller model" if quant == "4bit" else "use 4-bit or a smaller model"
    raise ModelError(
        f"{model.name} needs about {size.need(quant, 2) / 1e9:.1f} GB of {kind} and {free / 1e9:.1f} GB is "
        f"free; close other programs, or {fix}."
    )


def fitting(size: Size, quant: Quant, allow_dense_copy: bool | None = None) -> Placement | None:
    """The fastest way to run a model of this size here, if there is one."""
    if torch.cuda.is_available():
        fits = size.need(quant, 2) <= free_gpu_memory()
        return Placement("cuda", half_precision(), quant, False) if fits else None
    if allow_dense_copy is None:
        # That kernel is fast, and its rounding is what a plain loop on the same CPU gives.
        allow_dense_copy = quant != "4bit" or not cpu_kernel.available()
    free, dense = free_memory(), quant != "none"
    if (allow_dense_copy or not dense) and size.need(quant, 4, dense) <= free:
        return Placement("mps" if torch.backends.mps.is_available() else "cpu", "float32", quant, dense)
    if size.need(quant, 2) <= free:
        return Placement("cpu", "float32" if size.need(quant, 4) <= free else "bfloat16", quant, False)
    return None


def half_precision() -> str:
    # Cards before Ampere, such as Colab's T4, only emulate bfloat16.
    return (
        "bfloat16" if min(torch.cuda.get_device_capability(card)[0] for card in cards()) >= 8 else "float16"
    )


def batching_changes_scores(model: Any) -> bool:
    """On a CPU, whether a row has to be scored alone to agree with a plain loop.

    The 8-bit kernel picks outliers across a batch, and the rounding 4-bit one magnifies last-digit noise.
    On a GPU every kernel rounds by the batch's shape, and a row at a time would leave the card idle.
    """
    from bitsandbytes.nn import Linear8bitLt

    eight = (layer for layer in model.modules() if isinstance(layer, Linear8bitLt))
    return bool(cpu_kernel.layers(model)) or any(layer.weight.device.type == "cpu" for layer in eight)


def free_memory() -> int:
    return int(psutil.virtual_memory().available) // ranks.on_this_machine()


def cards() -> list[int]:
    """The cards that this process may use. One of several processes keeps to its own."""
    return [torch.cuda.current_device()] if ranks.count() > 1 else list(range(torch.cuda.device_count()))


def free_gpu_memory() -> int:
    torch.cuda.empty_cache()
    return sum(torch.cuda.mem_get_info(card)[0] for card in cards())


def is_out_of_memory(error: BaseException) -> bool:
    text = str(error).lower()
    markers = ("out of memory", "can't allocate memory", "not enough memory", "enough gpu ram")
    return isinstance(error, MemoryError | torch.OutOfMemoryError) or any(
        marker in text for marker in markers
    )


def model_config(model: Checkpoint) -> Any:
    from transformers import AutoConfig

    try:
        return AutoConfig.from_pretrained(
            model.source, revision=model.revision, trust_remote_code=settings.trust_remote_code()
        )
    except Exception as error:
        raise hub_error(model.name, error) from error


def model_class(model: Checkpoint) -> Any:
    from transformers import AutoModelForCausalLM, AutoModelForSeq2SeqLM

    return AutoModelForSeq2SeqLM if model.has_encoder else AutoModelForCausalLM


def _count_weights(model: Checkpoint) -> tuple[int, int]:
    """(weights that quantisation shrinks, all others), from a skeleton that holds no data."""
    config = model_config(model)
    try:
        with torch.device("meta"):
            skeleton = model_class(model).from_config(config, trust_remote_code=settings.trust_remote_code())
    except ValueError as error:
        raise ModelError(f"{model.name} is not a model that writes text; choose one that does.") from error
    embeddings = [skeleton.get_input_embeddings(), skeleton.get_output_embeddings()]
    kept = {id(layer.weight) for layer in embeddings if layer is not None}
    linear = sum(p.numel() for p in skeleton.parameters() if p.ndim > 1 and id(p) not in kept)
    return linear, sum(p.numel() for p in skeleton.parameters()) - linear


def quantisation_of(model: Any) -> dict[str, Any]:
    config = getattr(model.config, "quantization_config", None)
    used = {} if config is None else config if isinstance(config, dict) else config.to_dict()
    if used.get("load_in_4bit"):
        return {
            "quant": "4bit",
            "type": used["bnb_4bit_quant_type"],
            "double": used["bnb_4bit_use_double_quant"],
        }
    return {"quant": "8bit" if used.get("load_in_8bit") else str(used.get("quant_method", "none"))}
