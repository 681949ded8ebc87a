"""Float32 linear layers through oneDNN.

Torch's default on x86 is MKL, which runs at half the speed on AMD's CPUs that have AVX-512. On any CPU it
packs the weights at every call, which takes half the time of a step of generation.
"""

from functools import cache
from typing import Any

import torch

from evalcore.models.local.hardware import spare_memory

# Below this many weights the call costs more than it saves.
_SMALLEST = 2**16
_USUAL_ROWS = 256
# From this many rows on, packing the weights is a small part of a call.
_MANY_ROWS = 96


class _Linear(torch.nn.Linear):
    prepacks = False
    _packed: torch.Tensor | None = None

    def forward(self, input: torch.Tensor) -> torch.Tensor:
        if torch.is_grad_enabled() or input.dtype != torch.float32 or not input.numel():
            return super().forward(input)
        if input.numel() >= _MANY_ROWS * self.in_features and not pays(prepacked=False):
            return super().forward(input)
        if self.prepacks and self._packed is None:
            self._packed = torch.ops.mkldnn._reorder_linear_weight(self.weight, _USUAL_ROWS)
        weight = self.weight if self._packed is None else self._packed
        return torch.ops.mkldnn._linear_pointwise(input, weight, self.bias, "none", [], "")

    def __getstate__(self) -> dict[str, Any]:
        # A packed tensor cannot be copied. The copy packs its own.
        return vars(self) | {"_packed": None}


def linear(input: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor | None) -> torch.Tensor:
    """For many rows, by the faster of the two."""
    if not pays(prepacked=False):
        return torch.nn.functional.linear(input, weight, bias)
    return torch.ops.mkldnn._linear_pointwise(input, weight, bias, "none", [], "")


def is_plain(layer: Any) -> bool:
    """Whether the layer does no more than multiply by float32 weights on a CPU, and add its bias."""
    return (
        type(layer) in (torch.nn.Linear, _Linear)
        and (layer.weight.device.type, layer.weight.dtype) == ("cpu", torch.float32)
        and not (layer._forward_hooks or layer._forward_pre_hooks or "forward" in vars(layer))
    )


@cache
def pays(prepacked: bool = True) -> bool:
    name = torch.cpu.get_capabilities().get("cpu_name", "") if hasattr(torch.cpu, "get_capabilities") else ""
    has_both = torch.backends.mkl.is_available() and torch.backends.mkldnn.is_available()
    held_back = "intel" not in name.lower() and torch.backends.cpu.get_cpu_capability() == "AVX512"
    return bool(has_both and (prepacked or held_back))


def speed_up(model: Any, prepack: bool) -> None:
    """With `prepack`, and memory to spare, each layer keeps a copy of its weights in oneDNN's layout."""
    layers = [layer for layer in model.modules() if is_plain(layer) and layer.weight.numel() >= _SMALLEST]
    roomy = prepack and 4 * sum(layer.weight.nbytes for layer in layers) <= spare_memory()
    for layer in layers if pays(roomy) else ():
        layer.__class__ = _Linear
        vars(layer)["prepacks"] = roomy


def drop_copies(model: Any) -> None:
    """Before anything changes the weights, which the packed copies would not follow."""
    for layer in model.modules():
        if isinstance(layer, _Linear):
            layer.prepacks, layer._packed = False, None


def pack_again(layer: Any) -> None:
    """After the layer was given other weights."""
    if isinstance(layer, _Linear):
        layer._packed = None
