"""Float32 linear layers through oneDNN.

Torch's default on x86 is MKL, which runs at half the speed on AMD's CPUs. On any CPU it packs the weights
at every call, which takes half the time of a step of generation.
"""

from typing import Any

import torch

from evalcore.models.hardware import free_memory

# Below this many weights the call costs more than it saves.
_SMALLEST = 2**16
_USUAL_ROWS = 256


class _Linear(torch.nn.Linear):
    prepacks = False
    _packed: torch.Tensor | None = None

    def forward(self, input: torch.Tensor) -> torch.Tensor:
        if torch.is_grad_enabled() or input.dtype != torch.float32 or not input.numel():
            return super().forward(input)
        if self.prepacks and self._packed is None:
            self._packed = torch.ops.mkldnn._reorder_linear_weight(self.weight, _USUAL_ROWS)
        weight = self.weight if self._packed is None else self._packed
        output: torch.Tensor = torch.ops.mkldnn._linear_pointwise(input, weight, self.bias, "none", [], "")
        return output

    def __getstate__(self) -> dict[str, Any]:
        # A packed tensor cannot be copied. The copy packs its own.
        return vars(self) | {"_packed": None}


def pays(prepacked: bool = True) -> bool:
    name = torch.cpu.get_capabilities().get("cpu_name", "") if hasattr(torch.cpu, "get_capabilities") else ""
    has_both = torch.backends.mkl.is_available() and torch.backends.mkldnn.is_available()
    return bool(has_both and (prepacked or "intel" not in name.lower()))


def speed_up(model: Any, prepack: bool) -> None:
    """With `prepack`, and memory to spare, each layer keeps a copy of its weights in oneDNN's layout."""
    layers = [
        layer
        for layer in model.modules()
        if type(layer) is torch.nn.Linear
        and (layer.weight.device.type, layer.weight.dtype) == ("cpu", torch.float32)
        and layer.weight.numel() >= _SMALLEST
    ]
    roomy = prepack and 4 * sum(layer.weight.nbytes for layer in layers) <= free_memory()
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
