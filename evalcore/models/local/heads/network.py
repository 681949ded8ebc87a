"""A classifier in memory, and what its head makes of a text."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import torch
from transformers import AutoModelForSequenceClassification
from transformers.models.auto import modeling_auto as auto

from evalcore.core.errors import ModelError
from evalcore.core.spec import Quant
from evalcore.core.text.messages import say
from evalcore.models.kernels.batching import in_batches, padded
from evalcore.models.kernels.scoring import BATCH_TOKENS
from evalcore.models.local import hardware
from evalcore.models.local.adapters.saved import Adapter
from evalcore.models.local.hardware import Placement
from evalcore.models.local.heads.saved import LAYERS, SavedHead
from evalcore.models.local.heads.systems import Reading, Text
from evalcore.models.local.loading import Host, device_map_for, pretrained
from evalcore.models.local.locate import Checkpoint
from evalcore.models.system import NOT_FINITE

_UNSET = 10**9
"""A tokenizer with no limit has a larger one than this."""


def is_decoder(checkpoint: Checkpoint) -> bool:
    kind = checkpoint.config.get("model_type")
    return (
        kind in auto.MODEL_FOR_CAUSAL_LM_MAPPING_NAMES and kind not in auto.MODEL_FOR_MASKED_LM_MAPPING_NAMES
    )


def place(checkpoint: Checkpoint, quant: Quant, asked: bool, keep_layers: bool) -> Placement:
    """An encoder is small and seldom trained in 4-bit, so it is in 4-bit only where that is `asked` of it."""
    if is_decoder(checkpoint):
        placement = hardware.place(checkpoint, quant, keep_layers).unrounded()
        return replace(placement, device="cpu") if placement.device == "mps" else placement
    device = "cuda" if torch.cuda.is_available() else "cpu"
    return Placement(device, "float32", "none" if quant == "4bit" and not asked else quant)


class HeadHost(Host):
    """Loads the base with a head of the right size, for the adapter to fill."""

    def __init__(self, head: SavedHead) -> None:
        super().__init__()
        self._head = head

    def read_weights(self, checkpoint: Checkpoint, placement: Placement) -> Any:
        device_map: str | int = placement.device
        if is_decoder(checkpoint):
            hardware.require_room(checkpoint, placement)
            device_map = device_map_for(checkpoint, placement)
        config = hardware.model_config(checkpoint)
        config.num_labels = self._head.size
        if isinstance(own := getattr(config, "quantization_config", None), dict):
            own["llm_int8_skip_modules"] = [*(own.get("llm_int8_skip_modules") or ()), *LAYERS]
        options = {"config": config, "device_map": device_map, "ignore_mismatched_sizes": True}
        kind = AutoModelForSequenceClassification
        model, made_up = pretrained(kind, checkpoint, placement, list(LAYERS), **options)
        self._refuse_random(made_up)
        return model

    def put_on(self, base: Any, adapter: Adapter, checkpoint: Checkpoint) -> tuple[Any, bool]:
        """PEFT's own forward adds any virtual tokens, and an encoder-decoder may classify too."""
        plain = {"num_virtual_tokens": 0} if adapter.virtual_tokens else {}
        decoder_only = replace(checkpoint, config=checkpoint.config | {"is_encoder_decoder": False})
        return super().put_on(base, replace(adapter, config=adapter.config | plain), decoder_only)

    def _refuse_random(self, made_up: set[str]) -> None:
        if not (random := made_up - self._head.weights):
            return
        layer, name = min(random).rpartition(".")[0], self._head.name
        if self._head.adapter is None:
            raise ModelError(
                say(
                    "{name} has no weights for {layer}, which would be left random; save the whole "
                    "classifier again.",
                    name=name,
                    layer=layer,
                )
            )
        raise ModelError(
            say(
                "Neither {name} nor its base has weights for {layer}, which would be left random; train it "
                'again with "{module}" in modules_to_save.',
                name=name,
                layer=layer,
                module=next((part for part in layer.split(".") if part in LAYERS), layer),
            )
        )


def limit_of(model: Any, tokenizer: Any, max_length: int | None) -> int:
    """The most tokens that it reads."""
    context = getattr(model.config.get_text_config(), "max_position_embeddings", None) or _UNSET
    for name, layer in model.named_modules():
        # RoBERTa and its kin count positions from after the padding token's id.
        if name.endswith("position_embeddings") and getattr(layer, "padding_idx", None) is not None:
            context -= layer.padding_idx + 1
    return int(min(min(context, tokenizer.model_max_length) - _virtual_tokens(model), max_length or _UNSET))


def _virtual_tokens(model: Any) -> int:
    return int(getattr(getattr(model, "active_peft_config", None), "num_virtual_tokens", 0))


def classify(model: Any, tokenizer: Any, texts: list[Text], limit: int) -> Iterator[dict[int, Reading]]:
    """A text past the limit is cut as `truncation=True` cuts it in training."""
    rows, cut = {}, set()
    for index, text in enumerate(texts):
        row = tokenizer(*text, verbose=False)
        if len(row["input_ids"]) > limit:
            row = tokenizer(*text, truncation=True, max_length=limit)
            cut.add(index)
        if row["input_ids"]:
            rows[index] = row
    empty = Reading(error=say("the tokenizer finds nothing to read in the text"))
    yield {index: empty for index in range(len(texts)) if index not in rows}
    config = model.config.get_text_config()
    known = (tokenizer.pad_token_id, getattr(config, "pad_token_id", None), tokenizer.eos_token_id)
    pad = next((one for one in known if one is not None), None)

    @torch.inference_mode()
    def work(batch: list[int]) -> list[Reading]:
        ids, mask = padded([rows[index]["input_ids"] for index in batch], left=False, device=model.device)
        given = {"input_ids": ids.masked_fill(mask == 0, pad or 0), "attention_mask": mask}
        if "token_type_ids" in rows[batch[0]]:
            kinds = [rows[index]["token_type_ids"] for index in batch]
            given["token_type_ids"] = padded(kinds, left=False, device=model.device)[0]
        # A decoder's head reads the last token that is not this one.
        before, config.pad_token_id = getattr(config, "pad_token_id", None), pad
        try:
            scores = model(**given).logits.float().log_softmax(-1).tolist()
        finally:
            config.pad_token_id = before
        return [
            Reading(row, index in cut) if all(map(math.isfinite, row)) else Reading(error=NOT_FINITE)
            for index, row in zip(batch, scores, strict=True)
        ]

    # With virtual tokens, a decoder's head reads the last position, even if that is padding.
    alone = pad is None or _virtual_tokens(model) or hardware.batching_changes_scores(model)
    lengths = {index: len(row["input_ids"]) for index, row in rows.items()}
    yield from in_batches(lengths, 1 if alone else BATCH_TOKENS[model.device.type], work)
