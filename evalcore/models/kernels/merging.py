"""A LoRA adapter added into float32 weights, so that it costs nothing to run, and taken out again exactly.

Each layer gets a new tensor and its own is put by, because subtracting the change would leave rounding
behind. Quantised and 16-bit layers are left alone: the sum would be rounded to their format.
"""

from typing import Any

import torch
from peft.tuners import lora
from transformers.pytorch_utils import Conv1D

from evalcore.models.kernels import onednn
from evalcore.models.local.hardware import spare_memory

Originals = list[tuple[Any, torch.nn.Parameter]]
# Room for the merged weights, their prepacked copies, and the work itself.
_ROOM = 4


@torch.no_grad()
def merge(model: Any) -> Originals:
    """Merges the layers that can be, if memory allows. The others go on as they were."""
    layers: list[Any] = [layer for layer in model.modules() if _can_merge(layer)]
    if _ROOM * sum(layer.base_layer.weight.nbytes for layer in layers) > spare_memory():
        return []
    originals = [(layer, layer.base_layer.weight) for layer in layers]
    for layer, weight in originals:
        (name,) = layer.active_adapters
        _put(layer, torch.nn.Parameter(layer.get_delta_weight(name).contiguous().add_(weight), False), [name])
    return originals


def unmerge(originals: Originals) -> None:
    for layer, weight in originals:
        _put(layer, weight, [])


def _put(layer: Any, weight: torch.nn.Parameter, merged: list[str]) -> None:
    layer.base_layer.weight, layer.merged_adapters = weight, merged
    onednn.pack_again(layer.base_layer)


def _can_merge(layer: Any) -> bool:
    return (
        type(layer) is lora.Linear
        and isinstance(layer.base_layer, torch.nn.Linear | Conv1D)
        and type(layer.base_layer.weight) is torch.nn.Parameter
        and layer.base_layer.weight.dtype == torch.float32
        and not layer.lora_variant
        and not any(layer.lora_bias.values())
    )
