"""Attention within a pack on a CPU, where a masked pair of tokens costs as much as one that counts.

The pack's tokens are taken a block at a time, each against only the keys that one of them may see.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import torch
from transformers import AttentionInterface

BLOCK_TOKENS = 64
_NAME = "evalcore_blocks"
_blocks: ContextVar[list[tuple[torch.Tensor | slice, torch.Tensor]]] = ContextVar(_NAME)


@contextmanager
def in_blocks(model: Any, mask: torch.Tensor) -> Iterator[None]:
    """For one forward pass under `mask`, which is additive and (new tokens, all tokens)."""
    config = model.config
    if config._attn_implementation != "sdpa" or not all(weight.is_cpu for weight in model.parameters()):
        yield
        return
    blocks = []
    for rows in mask.split(BLOCK_TOKENS):
        seen = (rows == 0).any(0).nonzero()[:, 0]
        # A slice saves copying the keys, and is worth a few that nobody sees.
        keys = seen if 4 * len(seen) < 3 * seen[-1] else slice(int(seen[-1]) + 1)
        blocks.append((keys, rows[:, keys].contiguous()))
    before, config._attn_implementation = _blocks.set(blocks), _NAME
    try:
        yield
    finally:
        config._attn_implementation = "sdpa"
        _blocks.reset(before)


def _attend(
    _: Any,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    *__: Any,
    scaling: float | None = None,
    **___: Any,
) -> tuple[torch.Tensor, None]:
    """Takes (1, heads, tokens, width) and gives (1, tokens, heads, width), as transformers' own does."""
    parts = []
    for queries, (seen, mask) in zip(query.split(BLOCK_TOKENS, 2), _blocks.get(), strict=True):
        part = torch.nn.functional.scaled_dot_product_attention(
            queries, _pick(key, seen), _pick(value, seen), mask, scale=scaling, enable_gqa=True
        )
        parts.append(part.transpose(1, 2))
    return torch.cat(parts, 1), None


def _pick(states: torch.Tensor, tokens: torch.Tensor | slice) -> torch.Tensor:
    return states[:, :, tokens] if isinstance(tokens, slice) else states[0].index_select(1, tokens)[None]


AttentionInterface.register(_NAME, _attend)
