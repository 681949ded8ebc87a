"""An adapter onto a loaded model, or why it does not fit."""

import warnings
from functools import reduce
from typing import Any

import torch
from peft import PeftModel
from safetensors import safe_open

from evalcore.core.errors import Misfit, ModelError, first_line
from evalcore.core.text.messages import say
from evalcore.models.local.adapters.layout import fitted
from evalcore.models.local.adapters.saved import Adapter
from evalcore.models.local.adapters.virtual_tokens import WithVirtualTokens
from evalcore.models.local.hardware import (
    is_out_of_memory,
    leaner,
)
from evalcore.models.local.locate import Checkpoint
from evalcore.models.local.tokenizer_loading import read_tokenizer


def attach(base: Any, adapter: Adapter, checkpoint: Checkpoint) -> tuple[Any, bool]:
    """The tuned model, and whether `base` is altered for good. A failure leaves `base` unfit for use."""
    task = adapter.config.get("task_type")
    if task and (task == "SEQ_2_SEQ_LM") != checkpoint.has_encoder:
        raise _misfit(adapter, checkpoint, [])
    layers = {name.rpartition(".")[2] for name, _ in base.named_modules()}
    absent: list[str] = []
    try:
        shapes = saved_shapes(adapter)
        trained = {key.split(".lora_")[0].rpartition(".")[2] for key in shapes if ".lora_" in key}
        absent = sorted(trained - layers)
        rows = _rows_needed(adapter, shapes, base.get_input_embeddings().num_embeddings)
        if rows is not None:
            with torch.random.fork_rng():
                torch.manual_seed(0)
                base.resize_token_embeddings(rows)
        with warnings.catch_warnings(), fitted(adapter, list(shapes), base) as folder:
            warnings.simplefilter("ignore")
            tuned: Any = PeftModel.from_pretrained(base, folder, strict_adapter_check="error").eval()
            if adapter.virtual_tokens and not (tuned := WithVirtualTokens(tuned)).fits():
                raise ValueError("size mismatch")
    except Exception as error:
        raise _adapter_error(adapter, checkpoint, error, absent) from error
    return tuned, rows is not None or not _is_plain_lora(adapter, shapes)


def saved_shapes(adapter: Adapter) -> dict[str, list[int]]:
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
        size = len(read_tokenizer(adapter.name, str(adapter.folder), None))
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
        fix = leaner(checkpoint, "none")
        return ModelError(say("Memory ran out while loading {name}; {fix}.", name=adapter.name, fix=fix))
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
    return adapter.unloadable(error)
