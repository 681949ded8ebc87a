"""Weights into memory, where one model stays while its adapters come and go."""

import gc
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
import transformers
from transformers import BitsAndBytesConfig

from evalcore.core import settings
from evalcore.core.errors import ModelError
from evalcore.core.text.messages import say
from evalcore.models.kernels import allocator, attention, products
from evalcore.models.local.adapters.attaching import attach
from evalcore.models.local.adapters.saved import Adapter
from evalcore.models.local.hardware import (
    Placement,
    cards,
    is_out_of_memory,
    leaner,
    model_class,
    model_config,
    need_of,
    quantisation_of,
    require_room,
    room_for_copies,
)
from evalcore.models.local.hub_errors import hub_error
from evalcore.models.local.locate import Checkpoint

transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()
# The 8-bit kernel logs this for every layer of every forward pass.
logging.getLogger("bitsandbytes.autograd._functions").addFilter(
    lambda record: not str(record.msg).startswith("MatMul8bitLt: inputs will be cast")
)


class Host:
    """Keeps one model in memory, with at most one adapter on it. Not for use from two threads."""

    def __init__(self) -> None:
        self._base: Any = None
        self._tuned: Any = None
        self._loaded: tuple[str, Placement] | None = None
        self._adapter: Adapter | None = None
        self._altered = False
        self._installed: tuple[Adapter | None, bool, Placement] | None = None
        self._room = products.Room(0, 0)
        self.quantisation: dict[str, Any] = {}
        self.weight_bytes = 0

    def model(
        self, checkpoint: Checkpoint, placement: Placement, adapter: Adapter | None, merged: bool = False
    ) -> Any:
        """`merged` is faster, but the adapter can then be neither scaled nor disabled."""
        wanted = (checkpoint.identity, placement.unrounded())
        if self._loaded != wanted or (self._adapter != adapter and self._altered):
            self.release()
            self._load(checkpoint, placement)
            self._loaded = wanted
        if self._installed != (form := (adapter, merged and adapter is not None, placement)):
            self._installed = None
            products.remove(self._base)
            if self._adapter != adapter and self._tuned is not None:
                self._base, self._tuned, self._adapter = self._tuned.unload(), None, None
            if adapter and self._adapter is None:
                self._attach(adapter, checkpoint)
            products.install(self._base, self._room, placement.copies, merged)
            self._installed = form
        if merged:
            products.prepare(self._base)
        return self._tuned if adapter else self._base

    def release(self) -> None:
        self._base = self._tuned = self._loaded = self._adapter = self._installed = None
        self._altered = False
        gc.collect()
        torch.cuda.empty_cache()

    def read_weights(self, checkpoint: Checkpoint, placement: Placement) -> Any:
        """A subclass may load another kind of model than one that writes."""
        require_room(checkpoint, placement)
        options: dict[str, Any] = {"device_map": device_map_for(checkpoint, placement)}
        if checkpoint.gguf:
            from evalcore.models.local.gguf import reading

            options |= reading.options(checkpoint.gguf) | {"config": model_config(checkpoint)}
        model, made_up = pretrained(model_class(checkpoint), checkpoint, placement, **options)
        if made_up:
            raise ModelError(
                say(
                    "{name} has no weights for {layer}, which would be left random; choose a complete "
                    "language model.",
                    name=checkpoint.name,
                    layer=min(made_up),
                )
            )
        if checkpoint.gguf:
            reading.stretch_positions(model, checkpoint.gguf)
        return model

    def put_on(self, base: Any, adapter: Adapter, checkpoint: Checkpoint) -> tuple[Any, bool]:
        """A subclass may put an adapter on in another way."""
        return attach(base, adapter, checkpoint)

    def _load(self, checkpoint: Checkpoint, placement: Placement) -> None:
        model, dtype = self.read_weights(checkpoint, placement), getattr(torch, placement.dtype)
        self.quantisation = quantisation_of(model)
        self.weight_bytes = model.get_memory_footprint()
        if placement.device == "mps":
            with _explained(checkpoint, placement):
                model = (model if placement.quant == "none" else model.dequantize(dtype=dtype)).to("mps")
        if placement.dtype == "float16" or placement.widened:
            # A pre-quantised checkpoint may ask for bfloat16, which this card only emulates, or for float16.
            for layer in model.modules():
                if getattr(layer, "compute_dtype", None) in (torch.bfloat16, torch.float16):
                    layer.compute_dtype = dtype
        if placement.device == "cpu":
            allocator.reuse_freed_memory()
        elif placement.device == "cuda":
            attention.spare_old_cards()
        products.leave_unpacked(model)
        self._room = products.Room(*room_for_copies(self.weight_bytes))
        self._base = model.eval().requires_grad_(False)

    def _attach(self, adapter: Adapter, checkpoint: Checkpoint) -> None:
        try:
            self._tuned, self._altered = self.put_on(self._base, adapter, checkpoint)
        except BaseException:
            # A failed load leaves adapter layers half installed.
            self.release()
            raise
        self._adapter = adapter


def pretrained(
    kind: Any,
    checkpoint: Checkpoint,
    placement: Placement,
    unrounded: list[str] | None = None,
    **options: Any,
) -> tuple[Any, set[str]]:
    """The model, and its weights that the files did not supply. `unrounded` layers are never quantised."""
    dtype = getattr(torch, placement.dtype)
    if placement.quant != "none" and not checkpoint.config.get("quantization_config"):
        options["quantization_config"] = BitsAndBytesConfig(
            load_in_4bit=placement.quant == "4bit",
            load_in_8bit=placement.quant == "8bit",
            bnb_4bit_quant_type="nf4",
            bnb_4bit_use_double_quant=True,
            bnb_4bit_compute_dtype=dtype,
            llm_int8_skip_modules=unrounded,
        )
    with _explained(checkpoint, placement):
        model, report = kind.from_pretrained(
            checkpoint.source,
            revision=checkpoint.revision,
            dtype=dtype,
            trust_remote_code=settings.trust_remote_code(),
            output_loading_info=True,
            **options,
        )
    return model, {*report["missing_keys"], *(name for name, *_ in report["mismatched_keys"])}


@contextmanager
def _explained(checkpoint: Checkpoint, placement: Placement) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if not is_out_of_memory(error):
            raise hub_error(checkpoint.name, error) from error
        fix = leaner(checkpoint, placement.quant)
        raise ModelError(
            say("Memory ran out while loading {name}; {fix}.", name=checkpoint.name, fix=fix)
        ) from error


def device_map_for(checkpoint: Checkpoint, placement: Placement) -> str | int:
    """Cards that share a model only take turns, so it is split only where it would crowd one."""
    if placement.device != "cuda":
        return "cpu"
    roomiest = max(cards(), key=lambda card: torch.cuda.mem_get_info(card)[0])
    crowds = need_of(checkpoint, placement) > 0.7 * torch.cuda.mem_get_info(roomiest)[0]
    return "auto" if crowds and len(cards()) > 1 else roomiest
