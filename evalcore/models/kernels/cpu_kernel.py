"""The 4-bit kernel that bitsandbytes picks on CPUs with AVX-512 BF16, and the care that it needs.

It multiplies in bfloat16 whatever it is asked for, and repacks a layer's weights at the layer's first call.
"""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

# On import it reports a missing optional variant, and advises trusting remote code to get it.
logging.getLogger("bitsandbytes.backends.cpu.ops").setLevel(logging.ERROR)


def available() -> bool:
    from bitsandbytes.functional import has_avx512bf16

    return bool(has_avx512bf16())


def layers(model: Any) -> list[Any]:
    """The layers that use it."""
    flagged = (layer for layer in model.modules() if getattr(layer, "support_avx512bf16_for_cpu", False))
    return [layer for layer in flagged if layer.weight.device.type == "cpu"]


def skip_odd_shapes(model: Any) -> None:
    """It works in tiles of 32 by 64, and raises on any other shape."""
    for layer in layers(model):
        layer.support_avx512bf16_for_cpu = layer.out_features % 32 == 0 and layer.in_features % 64 == 0


def switch_off(model: Any) -> bool:
    """For adapters that read the base's weights, which PEFT cannot do once they are repacked."""
    used = layers(model)
    for layer in used:
        layer.support_avx512bf16_for_cpu = False
    return bool(used)


def packed_states(model: Any) -> list[Any]:
    states = (getattr(weight, "quant_state", None) for weight in model.parameters())
    return [state for state in states if getattr(state, "packing_format_for_cpu", False)]


@contextmanager
def left_packed(model: Any) -> Iterator[None]:
    """PEFT calls `state_dict`, which would undo the packing and quantise the scales again, changing them."""
    states = packed_states(model)
    for state in states:
        state.packing_format_for_cpu = False
    try:
        yield
    finally:
        for state in states:
            state.packing_format_for_cpu = True
