"""A base's and an adapter's answers to one prompt, token by token, with the adapter turned up or down."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from itertools import zip_longest
from typing import Any

import torch
from peft.tuners.lora import LoraLayer
from safetensors import safe_open

from evalcore.core.errors import InputError, ModelError
from evalcore.core.text.messages import say
from evalcore.models.kernels.generation import THINKING_ROOM, is_loop, reply_of, stop_tokens, thinking_tokens
from evalcore.models.kernels.packing import cache_name
from evalcore.models.local.prompts import Unusable
from evalcore.models.local.system import LocalSystem
from evalcore.models.system import NOT_FINITE, Chat, Reply

_REWIRING = ("layer_replication", "target_parameters")
_SCALED = (".lora_A.", ".lora_B.", ".lora_embedding_")


def side_by_side(
    base: LocalSystem, tuned: LocalSystem, chat: Chat, strength: float, most: int, known: Reply | None = None
) -> Iterator[tuple[Reply, Reply]]:
    """Both greedy answers so far, after each token. `known` is the base's, if it has been written before."""
    if _is_a_sum(base, tuned):
        # At strength 0 the same model is the base, so the two can take turns at each token.
        layers = [layer for layer in tuned.model().modules() if isinstance(layer, LoraLayer)]
        if not layers or any(layer.merged for layer in layers):
            raise ModelError(say("{name} is merged into its base, so it cannot be scaled.", name=tuned.name))
        left = iter([known]) if known else _write(tuned, chat, most, partial(_scaled, layers, 0))
        right = _write(tuned, chat, most, partial(_scaled, layers, strength))
        before = after = Reply("")
        for first, second in zip_longest(left, right):
            before, after = first or before, second or after
            yield before, after
        return
    if strength != 1:
        raise InputError(
            say(
                "{name} is not a plain LoRA, so its strength cannot be changed; set the strength to 1.",
                name=tuned.name,
            )
        )
    before = Reply("")
    for before in [known] if known else _write(base, chat, most, nullcontext):
        yield before, Reply("")
    for after in _write(tuned, chat, most, nullcontext):
        yield before, after


def _is_a_sum(base: LocalSystem, tuned: LocalSystem) -> bool:
    """Whether all that the adapter does is add its scaled product to the base's outputs."""
    adapter = tuned.adapter
    if adapter is None or not (file := adapter.folder / "adapter_model.safetensors").exists():
        return False
    with safe_open(file, framework="pt") as saved:
        only_factors = all(any(part in key for part in _SCALED) for key in saved.keys())  # noqa: SIM118
    rewires = adapter.rewrites_base or any(map(adapter.config.get, _REWIRING))
    return only_factors and not rewires and len(base.prompter.tokenizer) == len(tuned.prompter.tokenizer)


@contextmanager
def _scaled(layers: list[Any], strength: float) -> Iterator[None]:
    trained = [layer.scaling for layer in layers]
    try:
        for layer, scaling in zip(layers, trained, strict=True):
            layer.scaling = {name: strength * scale for name, scale in scaling.items()}
        yield
    finally:
        for layer, scaling in zip(layers, trained, strict=True):
            layer.scaling = scaling


def _write(
    system: LocalSystem, chat: Chat, most: int, setting: Callable[[], AbstractContextManager[Any]]
) -> Iterator[Reply]:
    """The model is left as it was between tokens, so the reader may stop at any of them."""
    model, prompter = system.model(), system.prompter
    try:
        prompt = prompter.prompt_ids(chat)
    except Unusable as reason:
        raise InputError(say("This prompt cannot be asked: {reason}.", reason=reason)) from None
    limit = system.limit()
    if min(most, limit - len(prompt)) < 1:
        raise InputError(
            say(
                "The prompt has {count:,} tokens and the model reads {limit:,}; shorten it.",
                count=len(prompt),
                limit=limit,
            )
        )
    stops, opening = stop_tokens(model, prompter), prompter.decoder_opening
    name = cache_name(model)
    written: list[int] = []
    cache = None
    while True:
        unread = written[-1:] if cache is not None else (opening or prompt) + written
        rows = {"input_ids": prompt, "decoder_input_ids": unread} if opening else {"input_ids": unread}
        inputs = {key: torch.tensor([ids], device=model.device) for key, ids in rows.items()}
        with setting(), torch.inference_mode():
            output = model(**inputs, use_cache=True, **{name: cache})
        cache, logits = output.get(name), output.logits[0, -1]
        if not logits.max().isfinite():
            yield Reply(None, NOT_FINITE)
            return
        written.append(int(logits.argmax()))
        reply = reply_of(prompter, prompt, written, stops)
        room = most + min(thinking_tokens(prompter, prompt, written), THINKING_ROOM)
        if reply.stop == "end" or len(written) >= min(room, limit - len(prompt)):
            yield reply
            return
        if is_loop(written):
            yield replace(reply, stop="loop")
            return
        # A character that takes several tokens is shown once it is whole.
        yield Reply((reply.text or "").rstrip("\ufffd"))
