"""Where and in what number format a model will run, decided before it is loaded."""

import logging
from dataclasses import dataclass, replace
from typing import Any

import psutil
import torch

from evalcore.core import settings
from evalcore.core.errors import ModelError
from evalcore.core.spec import Quant
from evalcore.core.text.messages import say
from evalcore.models.local import ranks
from evalcore.models.local.hub_errors import hub_error
from evalcore.models.local.locate import Checkpoint
from evalcore.store.cache import remembered

# On import it reports a missing optional kernel, and advises trusting remote code to get it.
logging.getLogger("bitsandbytes.backends.cpu.ops").setLevel(logging.ERROR)

_BYTES_PER_WEIGHT = {"4bit": 0.52, "8bit": 1.0}
_HEADROOM = 1.15
_SPARE, _WITH_COPIES, _MOST = 0.5, 0.7, 0.9
"""The shares of a machine's memory for a model in float32, for a model with its copies, and for any model."""


@dataclass(frozen=True)
class Placement:
    device: str
    dtype: str
    quant: Quant
    copies: tuple[str, str] | None = None
    """For a 4-bit model on a CPU: the formats of the copies of its 4-bit layers, and of its other layers."""
    widened: bool = False
    """In float32 because float16 overflowed."""

    def in_float32(self) -> "Placement":
        return replace(self, dtype="float32", widened=True)

    def unrounded(self) -> "Placement":
        """With the products of its 4-bit layers as exact as those of its others."""
        return replace(self, copies=self.copies and (self.copies[1], self.copies[1]))


@dataclass(frozen=True)
class Size:
    linear: int
    """The weights that quantisation shrinks."""
    other: int

    def need(self, quant: Quant, width: int) -> float:
        """Bytes, with unquantised numbers `width` bytes wide, and room to work."""
        return _HEADROOM * (self.linear * _BYTES_PER_WEIGHT.get(quant, width) + self.other * width)


def place(model: Checkpoint, quant: Quant, keep_layers: bool = False) -> Placement:
    """Decided by the memory that the machine has. What is free must not change a result."""
    if own := model.config.get("quantization_config"):
        # A pre-quantised checkpoint's settings override the ones asked for.
        quant = "4bit" if own.get("load_in_4bit") else "8bit" if own.get("load_in_8bit") else "none"
    size = size_of(model)
    if placement := fitting(size, quant, keep_layers):
        return placement
    on_gpu = torch.cuda.is_available()
    whole, kind, fix = gpu_memory() if on_gpu else total_memory(), _memory(on_gpu), leaner(model, quant)
    raise ModelError(
        say(
            "{name} needs about {need:.1f} GB of {kind}, which is too much of this machine's {whole:.1f} "
            "GB; {fix}.",
            name=model.name,
            need=size.need(quant, 2) / 1e9,
            kind=kind,
            whole=whole / 1e9,
            fix=fix,
        )
    )


def require_room(model: Checkpoint, placement: Placement) -> None:
    """Before loading. A leaner form would give other numbers, so none is taken unasked."""
    need = need_of(model, placement)
    on_gpu = placement.device == "cuda"
    free = free_gpu_memory() if on_gpu else free_memory()
    if need <= free:
        return
    kind, fix = _memory(on_gpu), leaner(model, placement.quant)
    if placement.widened:
        raise ModelError(
            say(
                "{name} needs about {need:.1f} GB of {kind} in float32, as it overflows in float16, and "
                "{free:.1f} GB is free; close other programs, or {fix}.",
                name=model.name,
                need=need / 1e9,
                kind=kind,
                free=free / 1e9,
                fix=fix,
            )
        )
    raise ModelError(
        say(
            "{name} needs about {need:.1f} GB of {kind} and {free:.1f} GB is free; close other programs, or "
            "{fix}.",
            name=model.name,
            need=need / 1e9,
            kind=kind,
            free=free / 1e9,
            fix=fix,
        )
    )


def _memory(on_gpu: bool) -> str:
    return say("GPU memory") if on_gpu else say("memory")


def leaner(model: Checkpoint, quant: Quant) -> str:
    """What to do about a model that memory has no room for."""
    if model.gguf:
        return say(
            "serve it with llama.cpp or Ollama as an endpoint, since a GGUF file is expanded to run here"
        )
    return say("choose a smaller model") if quant == "4bit" else say("use 4-bit or a smaller model")


def need_of(model: Checkpoint, placement: Placement) -> float:
    quant = "none" if placement.device == "mps" else placement.quant
    return size_of(model).need(quant, 4 if placement.dtype == "float32" else 2)


def size_of(model: Checkpoint) -> Size:
    return Size(*remembered(("size", model.identity), tuple[int, int], lambda: _count_weights(model)))


def fitting(size: Size, quant: Quant, keep_layers: bool = False) -> Placement | None:
    """The fastest way to run a model of this size here, if there is one."""
    if torch.cuda.is_available():
        fits = size.need(quant, 2) <= _MOST * gpu_memory()
        return Placement("cuda", half_precision(), quant) if fits else None
    # On MPS, plain layers replace the 4-bit ones. LLM.int8 rounds the states too, which they cannot.
    plain = quant == "none" or (quant == "4bit" and not keep_layers)
    if torch.backends.mps.is_available() and plain and size.need("none", 4) <= spare_memory():
        return Placement("mps", "float32", quant)
    if size.need(quant, 2) > _MOST * total_memory():
        return None
    dtype = "float32" if size.need(quant, 4) <= spare_memory() else "bfloat16"
    if quant != "4bit":
        return Placement("cpu", dtype, quant)
    # Where bitsandbytes itself multiplies in bfloat16, so may we. It never rounds the head's logits.
    stored = "float16" if dtype == "float32" and has_fbgemm() else dtype
    return Placement("cpu", dtype, quant, ("bfloat16" if has_bfloat16() else stored, stored))


def has_fbgemm() -> bool:
    has_kernel = hasattr(torch.ops.quantized, "linear_prepack_fp16")
    return has_kernel and torch.backends.quantized.engine in ("x86", "fbgemm")


def has_bfloat16() -> bool:
    from bitsandbytes.functional import has_avx512bf16

    return bool(has_avx512bf16())


def half_precision() -> str:
    # Cards before Ampere, such as Colab's T4, only emulate bfloat16.
    oldest = min(torch.cuda.get_device_capability(card)[0] for card in cards())
    return "bfloat16" if oldest >= 8 else "float16"


def batching_changes_scores(model: Any) -> bool:
    """The 8-bit kernel picks its outliers across a batch, which can move a mean loss by 0.02."""
    return any(type(layer).__name__ == "Linear8bitLt" for layer in model.modules())


def total_memory() -> int:
    return int(psutil.virtual_memory().total) // ranks.on_this_machine()


def spare_memory() -> float:
    """What the shortcuts may count on. Each changes the last digits, so none goes by what is free."""
    return _SPARE * total_memory()


def free_memory() -> int:
    return int(psutil.virtual_memory().available + psutil.swap_memory().free) // ranks.on_this_machine()


def room_for_copies(weight_bytes: int) -> tuple[float, float]:
    """Beside a model that has just loaded: by the machine's memory, and by what is free without swapping."""
    free = psutil.virtual_memory().available / ranks.on_this_machine()
    return _WITH_COPIES * total_memory() - weight_bytes, _WITH_COPIES * free


def cards() -> list[int]:
    """The cards that this process may use. One of several processes keeps to its own."""
    return [torch.cuda.current_device()] if ranks.count() > 1 else list(range(torch.cuda.device_count()))


def gpu_memory() -> int:
    return sum(torch.cuda.mem_get_info(card)[1] for card in cards())


def free_gpu_memory() -> int:
    torch.cuda.empty_cache()
    return sum(torch.cuda.mem_get_info(card)[0] for card in cards())


def is_out_of_memory(error: BaseException) -> bool:
    markers = (
        "out of memory",
        "can't allocate memory",
        "not enough memory",
        "enough gpu ram",
        "alloc_failed",
    )
    said = any(marker in str(error).lower() for marker in markers)
    return said or isinstance(error, MemoryError | torch.OutOfMemoryError)


def model_config(model: Checkpoint) -> Any:
    from transformers import AutoConfig

    try:
        return AutoConfig.from_pretrained(
            model.source, revision=model.revision, trust_remote_code=settings.trust_remote_code()
        )
    except Exception as error:
        raise hub_error(model.name, error) from error


def model_class(model: Checkpoint) -> Any:
    import transformers
    from transformers.models.auto import modeling_auto as auto

    kind = model.config.get("model_type")
    if model.has_encoder:
        return transformers.AutoModelForSeq2SeqLM
    # Mistral 3 and its kin exist only with their vision tower, which a text leaves idle.
    with_images = auto.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING_NAMES
    if kind in with_images and kind not in auto.MODEL_FOR_CAUSAL_LM_MAPPING_NAMES:
        return transformers.AutoModelForImageTextToText
    return transformers.AutoModelForCausalLM


def _count_weights(model: Checkpoint) -> tuple[int, int]:
    """(weights that quantisation shrinks, all others), from a skeleton that holds no data."""
    from transformers.pytorch_utils import Conv1D

    config = model_config(model)
    try:
        with torch.device("meta"):
            skeleton = model_class(model).from_config(config, trust_remote_code=settings.trust_remote_code())
    except ValueError as error:
        raise ModelError(
            say("{name} is not a model that writes text; choose one that does.", name=model.name)
        ) from error
    embeddings = [skeleton.get_input_embeddings(), skeleton.get_output_embeddings()]
    kept = {id(layer.weight) for layer in embeddings if layer is not None}
    # bitsandbytes replaces these two kinds of layer only, and a mixture's experts are neither.
    layers: list[Any] = [layer for layer in skeleton.modules() if type(layer) in (torch.nn.Linear, Conv1D)]
    linear = sum(layer.weight.numel() for layer in layers if id(layer.weight) not in kept)
    return linear, sum(p.numel() for p in skeleton.parameters()) - linear


def quantisation_of(model: Any) -> dict[str, Any]:
    config = getattr(model.config, "quantization_config", None)
    used = {} if config is None else config if isinstance(config, dict) else config.to_dict()
    if used.get("load_in_4bit"):
        kind, double = used["bnb_4bit_quant_type"], used["bnb_4bit_use_double_quant"]
        return {"quant": "4bit", "type": kind, "double": double}
    return {"quant": "8bit" if used.get("load_in_8bit") else str(used.get("quant_method", "none"))}
