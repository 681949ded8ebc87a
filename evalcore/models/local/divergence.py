"""The KL divergence between two models' next-token distributions, with one model in memory at a time.

The baseline leaves behind its last hidden states and a copy of its head. These give its exact
distributions again, one text at a time, in a small part of the room that the distributions would take.
"""

import math
from collections.abc import Iterator
from copy import deepcopy
from typing import TYPE_CHECKING, Any

import torch

from evalcore.core.errors import ModelError
from evalcore.core.text.messages import say
from evalcore.models.kernels.logits import after_head
from evalcore.models.local.hardware import is_out_of_memory
from evalcore.models.system import NOT_FINITE, Divergence

if TYPE_CHECKING:
    from evalcore.models.local.system import LocalSystem

_ROWS_AT_ONCE = 32


class Trace:
    """What the baseline made of each text that it has read."""

    def __init__(self) -> None:
        self.states: dict[tuple[int, ...], torch.Tensor | None] = {}
        """(tokens, width), or None where the head does not give the model's logits back."""
        self._head: Any = None
        self._config: Any = None

    @torch.inference_mode()
    def read(self, model: Any, ids: tuple[int, ...]) -> None:
        head = model.get_output_embeddings()
        if self._head is None:
            # A copy, because an adapter can overwrite the head's weights in place.
            self._head, self._config = deepcopy(head), model.config.get_text_config()
        seen: list[torch.Tensor] = []
        with head.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0][0, -len(ids) :])):
            logits = _logits(model, ids)
        again = self.logits(seen[0]).to(logits.device) if seen else logits[:0]
        same = again.shape == logits.shape and torch.allclose(again, logits, atol=1e-3, equal_nan=True)
        self.states[ids] = seen[0] if same else None

    def logits(self, states: torch.Tensor) -> torch.Tensor:
        # A model that runs under autocast may have a head of another format than its states.
        weight = self._head.weight
        logits: torch.Tensor = self._head(states.to(weight.dtype) if weight.is_floating_point() else states)
        return after_head(self._config, logits).float()


def diverge(
    system: "LocalSystem", baseline: "LocalSystem", texts: list[str]
) -> Iterator[dict[int, Divergence]]:
    try:
        yield from _diverge(system, baseline, texts)
    except (RuntimeError, MemoryError) as error:
        if not is_out_of_memory(error):
            raise
        raise ModelError(
            say(
                "Memory ran out while measuring drift; leave that probe out, or use 4-bit or a smaller model."
            )
        ) from error


def _diverge(
    system: "LocalSystem", baseline: "LocalSystem", texts: list[str]
) -> Iterator[dict[int, Divergence]]:
    if baseline.checkpoint.has_encoder or system.checkpoint.has_encoder:
        reason = say("an encoder-decoder model does not predict the next token of a plain text")
        yield {index: Divergence(error=reason) for index in range(len(texts))}
        return
    rows = [tuple(baseline.prompter.text_ids(text)) for text in texts]
    # Tokens that were added in training leave the others as they were.
    extends = baseline.prompter.tokenizer.get_vocab().items() <= system.prompter.tokenizer.get_vocab().items()
    if not extends or rows != [tuple(system.prompter.text_ids(text)) for text in texts]:
        reason = say(
            "its tokenizer is not the baseline's, so their next-token distributions cannot be compared"
        )
        yield {index: Divergence(error=reason) for index in range(len(texts))}
        return

    trace = baseline.shared.traces.setdefault((baseline.name, baseline.used), Trace())
    for ids in rows:
        if ids not in trace.states and 0 < len(ids) <= baseline.limit():
            trace.read(baseline.model(), ids)
    for index, ids in enumerate(rows):
        if ids not in trace.states or len(ids) > system.limit():
            result = Divergence(
                error=say("the text has {count} tokens, which the models cannot both read", count=len(ids))
            )
        elif (states := trace.states[ids]) is None:
            result = Divergence(error=say("drift cannot be measured on the baseline's architecture"))
        else:
            result = _compare(system.model(merged=True), ids, trace, states)
        yield {index: result}


@torch.inference_mode()
def _compare(model: Any, ids: tuple[int, ...], trace: Trace, states: torch.Tensor) -> Divergence:
    after = _logits(model, ids)
    # Resized embeddings add tokens that the baseline never predicts, or drop rows that were only padding.
    before = trace.logits(states).to(after.device)[:, : after.shape[1]]
    if after.is_mps:  # which has no float64
        before, after = before.cpu(), after.cpu()
    nats = 0.0
    for old, new in zip(before.split(_ROWS_AT_ONCE), after.split(_ROWS_AT_ONCE), strict=True):
        p, q = old.double().log_softmax(-1), new.double().log_softmax(-1)[:, : old.shape[1]]
        nats += float((p.exp() * (p - q)).sum())
    if not math.isfinite(nats):
        return Divergence(error=NOT_FINITE)
    return Divergence(max(0.0, round(nats, 8)), len(ids), int((before.argmax(-1) != after.argmax(-1)).sum()))


def _logits(model: Any, ids: tuple[int, ...]) -> torch.Tensor:
    """(tokens, vocabulary), without the places of a prompt-tuned adapter's virtual tokens."""
    row = torch.tensor([ids], device=model.device)
    logits: torch.Tensor = model(input_ids=row, attention_mask=torch.ones_like(row), use_cache=False).logits
    return logits[0, -len(ids) :].float()
