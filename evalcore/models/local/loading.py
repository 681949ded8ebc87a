"""Weights and tokenizers into memory, and adapters onto and off the weights."""

import gc
import json
import logging
import warnings
from functools import reduce
from pathlib import Path
from typing import Any

import torch
import transformers
from peft import PeftModel
from safetensors import safe_open
from transformers import AutoTokenizer, BitsAndBytesConfig
from transformers.utils.hub import cached_file

from evalcore.core import settings
from evalcore.core.errors import Misfit, ModelError, first_line
from evalcore.core.text.messages import say
from evalcore.models.kernels import allocator, attention, products
from evalcore.models.local.adapter_layout import fitted
from evalcore.models.local.hardware import (
    Placement,
    cards,
    is_out_of_memory,
    model_class,
    model_config,
    need_of,
    quantisation_of,
    require_room,
    room_for_copies,
)
from evalcore.models.local.locate import Adapter, Checkpoint, hub_error
from evalcore.models.local.virtual_tokens import WithVirtualTokens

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

    def _load(self, checkpoint: Checkpoint, placement: Placement) -> None:
        require_room(checkpoint, placement)
        dtype = getattr(torch, placement.dtype)
        options: dict[str, Any] = {}
        if checkpoint.gguf:
            from evalcore.models.local import gguf_reading

            options = gguf_reading.options(checkpoint.gguf) | {"config": model_config(checkpoint)}
        elif placement.quant != "none" and not checkpoint.config.get("quantization_config"):
            options["quantization_config"] = BitsAndBytesConfig(
                load_in_4bit=placement.quant == "4bit",
                load_in_8bit=placement.quant == "8bit",
                bnb_4bit_quant_type="nf4",
                bnb_4bit_use_double_quant=True,
                bnb_4bit_compute_dtype=dtype,
            )
        try:
            model, report = model_class(checkpoint).from_pretrained(
                checkpoint.source,
                revision=checkpoint.revision,
                dtype=dtype,
                device_map=_device_map(checkpoint, placement),
                trust_remote_code=settings.trust_remote_code(),
                output_loading_info=True,
                **options,
            )
            self.quantisation = quantisation_of(model)
            self.weight_bytes = model.get_memory_footprint()
            if checkpoint.gguf:
                gguf_reading.stretch_positions(model, checkpoint.gguf)
            if placement.device == "mps":
                model = (model if placement.quant == "none" else model.dequantize(dtype=dtype)).to("mps")
        except Exception as error:
            if is_out_of_memory(error):
                raise ModelError(
                    say(
                        "Memory ran out while loading {name}; use 4-bit or a smaller model.",
                        name=checkpoint.name,
                    )
                ) from error
            raise hub_error(checkpoint.name, error) from error
        if report["missing_keys"]:
            raise ModelError(
                say(
                    "{name} has no weights for {layer}, which would be left random; choose a complete "
                    "language model.",
                    name=checkpoint.name,
                    layer=min(report["missing_keys"]),
                )
            )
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
        task = adapter.config.get("task_type")
        if task and (task == "SEQ_2_SEQ_LM") != checkpoint.has_encoder:
            raise _misfit(adapter, checkpoint, [])
        layers = {name.rpartition(".")[2] for name, _ in self._base.named_modules()}
        absent: list[str] = []
        try:
            shapes = _saved_shapes(adapter)
            trained = {key.split(".lora_")[0].rpartition(".")[2] for key in shapes if ".lora_" in key}
            absent = sorted(trained - layers)
            rows = _rows_needed(adapter, shapes, self._base.get_input_embeddings().num_embeddings)
            self._altered = rows is not None or not _is_plain_lora(adapter, shapes)
            if rows is not None:
                with torch.random.fork_rng():
                    torch.manual_seed(0)
                    self._base.resize_token_embeddings(rows)
            with warnings.catch_warnings(), fitted(adapter, list(shapes), self._base) as folder:
                warnings.simplefilter("ignore")
                tuned = PeftModel.from_pretrained(self._base, folder, strict_adapter_check="error")
                self._tuned = WithVirtualTokens(tuned.eval()) if adapter.virtual_tokens else tuned.eval()
                if adapter.virtual_tokens and not self._tuned.fits():
                    raise ValueError("size mismatch")
        except Exception as error:
            # A failed load leaves adapter layers half installed.
            self.release()
            raise _adapter_error(adapter, checkpoint, error, absent) from error
        self._adapter = adapter


def _device_map(checkpoint: Checkpoint, placement: Placement) -> str | int:
    """Cards that share a model only take turns, so it is split only where it would crowd one."""
    if placement.device != "cuda":
        return "cpu"
    roomiest = max(cards(), key=lambda card: torch.cuda.mem_get_info(card)[0])
    crowds = need_of(checkpoint, placement) > 0.7 * torch.cuda.mem_get_info(roomiest)[0]
    return "auto" if crowds and len(cards()) > 1 else roomiest


def load_tokenizer(checkpoint: Checkpoint, adapter: Adapter | None, for_baseline: bool) -> Any:
    """The tokenizer that `adapter` was trained with.

    The baseline takes it too, so that both get the same ids, unless it has tokens that the base never
    had; the baseline then takes only its template.
    """
    own = _tokenizer(checkpoint.name, checkpoint.source, checkpoint.revision)
    if checkpoint.original:
        from evalcore.models.local.gguf_reading import has_vocabulary

        # A GGUF file keeps the tokens, but only names the way in which a text is split into them.
        if has_vocabulary(own, original := load_tokenizer(checkpoint.original, None, for_baseline=True)):
            original.chat_template = own.chat_template or original.chat_template
            own = original
    if not own.chat_template and "text_config" in checkpoint.config:
        own.chat_template = _processors_template(checkpoint)
    if adapter is None or adapter.tokenizer_identity is None:
        return own
    if not (adapter.folder / "tokenizer_config.json").exists():
        template = adapter.folder / "chat_template.jinja"
        own.chat_template = template.read_text("utf-8") if template.exists() else own.chat_template
        return own
    saved = _tokenizer(adapter.name, str(adapter.folder), None)
    saved.chat_template = saved.chat_template or own.chat_template
    if for_baseline and saved.get_vocab() != own.get_vocab():
        own.chat_template = saved.chat_template
        return own
    return saved


def _processors_template(checkpoint: Checkpoint) -> str | None:
    """A model that also reads images may keep its template in a file that no tokenizer opens."""
    try:
        file = cached_file(checkpoint.source, "chat_template.json", revision=checkpoint.revision)
        return str(json.loads(Path(str(file)).read_bytes())["chat_template"])
    except (OSError, ValueError, LookupError):
        return None


def _tokenizer(name: str, source: str, revision: str | None) -> Any:
    try:
        tokenizer = AutoTokenizer.from_pretrained(
            source, revision=revision, trust_remote_code=settings.trust_remote_code()
        )
    except Exception as error:
        raise hub_error(say("The tokenizer of {name}", name=name), error) from error
    # With its files missing, a tokenizer still loads, empty.
    if not tokenizer.encode("a", add_special_tokens=False):
        raise ModelError(
            say("{name} has no tokenizer files; save the tokenizer into the same folder.", name=name)
        )
    return tokenizer


def _saved_shapes(adapter: Adapter) -> dict[str, list[int]]:
    file = adapter.folder / "adapter_model.safetensors"
    if not file.exists():
        weights = torch.load(file.with_suffix(".bin"), map_location="meta", weights_only=True)
        return {key: list(tensor.shape) for key, tensor in weights.items()}
    with safe_open(file, framework="pt") as saved:
        return {key: saved.get_slice(key).get_shape() for key in saved.keys()}  # noqa: SIM118


def _rows_needed(adapter: Adapter, shapes: dict[str, list[int]], rows: int) -> int | None:
    """The size that the embeddings had in training, where that is not their size now."""
    layers = (".embed_tokens.", ".lm_head.", ".wte.", ".word_embeddings.", ".embed_in.", ".embed_out.")
    whole = (key for key in shapes if "lora_" not in key and "trainable_tokens_" not in key)
    if saved := [shapes[key][0] for key in whole if any(name in key for name in layers)]:
        return max(saved) if max(saved) != rows else None
    if (adapter.folder / "tokenizer_config.json").exists():
        size = len(_tokenizer(adapter.name, str(adapter.folder), None))
        return size if size > rows else None
    return None


def _is_plain_lora(adapter: Adapter, shapes: dict[str, list[int]]) -> bool:
    """Whether unloading gives the base back exactly. After any other adapter the base is loaded afresh."""
    config = adapter.config
    rewires = ("modules_to_save", "layer_replication", "trainable_token_indices", "target_parameters")
    return (
        config["peft_type"] == "LORA"
        and not adapter.rewrites_base
        and not any(config.get(key) for key in rewires)
        and all(".lora_" in key for key in shapes)
    )


def _misfit(adapter: Adapter, checkpoint: Checkpoint, absent: list[str]) -> Misfit:
    """`absent` names the kinds of layer that the adapter was trained on and the base lacks."""
    name, model, trained_on = adapter.name, checkpoint.name, adapter.trained_on
    if trained_on not in ("", checkpoint.source):
        return Misfit(
            say(
                "The adapter {name} does not fit {model}; its config names {trained_on}, so use that as the "
                "base.",
                name=name,
                model=model,
                trained_on=trained_on,
            )
        )
    if absent and trained_on:
        layers = reduce(lambda first, second: say("{first} or {second}", first=first, second=second), absent)
        return Misfit(
            say(
                "The adapter {name} does not fit {model}, which has no layers named {layers}: it was "
                "trained on an older version of that model's code. Train it again, or give the older "
                "version's folder as the base.",
                name=name,
                model=model,
                layers=layers,
            )
        )
    return Misfit(
        say(
            "The adapter {name} does not fit {model}; use the model it was trained on as the base.",
            name=name,
            model=model,
        )
    )


def _adapter_error(
    adapter: Adapter, checkpoint: Checkpoint, error: Exception, absent: list[str]
) -> ModelError:
    if is_out_of_memory(error):
        return ModelError(
            say("Memory ran out while loading {name}; use 4-bit or a smaller model.", name=adapter.name)
        )
    if any(sign in str(error) for sign in ("size mismatch", "adapter keys", "not found in the base model")):
        return _misfit(adapter, checkpoint, absent)
    if str(adapter.config.get("init_lora_weights")).startswith(("pissa", "loftq", "corda")):
        return ModelError(
            say(
                "The adapter {name} rewrites the base's weights as it loads, which failed ({why}); run it "
                "unquantised, or convert it to plain LoRA.",
                name=adapter.name,
                why=first_line(error),
            )
        )
    return ModelError(
        say(
            "The adapter {name} could not be loaded ({why}); save it again.",
            name=adapter.name,
            why=first_line(error),
        )
    )
