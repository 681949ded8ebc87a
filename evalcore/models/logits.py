"""Logits at the places that are scored and nowhere else, and the log-probabilities read from them."""

from collections.abc import Iterable, Iterator
from typing import Any

import torch

from evalcore.models.prompts import Encoded

Scores = tuple[list[float], int]
"""A row's scored tokens' log-probabilities, and how many of them were the first choice."""
MOST_LOGITS = 2**26
"""Held at once: 270 MB in float32."""
_ROWS_AT_ONCE = 16


def logits_at(model: Any, places: list[int], **inputs: Any) -> tuple[Iterator[torch.Tensor], torch.Tensor]:
    """Logits (distinct places, vocabulary) in parts, and each place's row. Places count across rows."""
    length = inputs.get("decoder_input_ids", inputs["input_ids"]).shape[1]
    distinct, sources = torch.tensor(places).unique(return_inverse=True)
    head = model.get_output_embeddings()
    most = max(1, MOST_LOGITS // model.config.get_text_config().vocab_size)
    waiting: list[torch.Tensor] = []

    def pick(states: torch.Tensor) -> torch.Tensor:
        # A prompt-tuned adapter puts its virtual tokens first.
        return states[:, -length:].flatten(0, 1)[distinct.to(states.device)]

    # Selecting inside the model's own forward keeps whatever it does after the head, such as Gemma's
    # capping, and needs no support from it.
    def select(_: Any, states: tuple[torch.Tensor, ...]) -> tuple[torch.Tensor]:
        waiting.extend(pick(states[0]).split(most))
        return (waiting[0][None],)

    with head.register_forward_pre_hook(select):
        first = [model(**inputs).logits]

    def parts() -> Iterator[torch.Tensor]:
        yield first.pop()[0] if waiting else pick(first.pop())
        # For the same reason, each further part rides through the head on a forward pass of one token.
        one = {name: inputs[name][:1, :1] for name in ("input_ids", "decoder_input_ids") if name in inputs}
        for states in waiting[1:]:
            with head.register_forward_pre_hook(lambda *_, states=states: (states[None],)):
                first.append(model(**one, attention_mask=torch.ones_like(one["input_ids"])).logits)
            yield first.pop()[0]

    return parts(), sources


def read_scores(parts: Iterable[torch.Tensor], sources: torch.Tensor, rows: list[Encoded]) -> list[Scores]:
    """`sources` names the row of logits that predicts each scored token of `rows`, in order."""
    targets = torch.tensor([token for row in rows for token in row.ids[row.start :]])
    logprobs, hits, done = torch.empty(len(targets)), torch.empty(len(targets), dtype=torch.bool), 0
    for logits in parts:
        here = (sources >= done) & (sources < done + len(logits))
        lines, tokens = (sources[here] - done).to(logits.device), targets[here].to(logits.device)
        chosen = logits[lines, tokens].float()
        # A few rows at a time stay in the processor's cache.
        blocks = logits.split(_ROWS_AT_ONCE if logits.is_cpu else 16 * _ROWS_AT_ONCE)
        totals = torch.cat([block.float().logsumexp(-1) for block in blocks])
        logprobs[here] = (chosen - totals[lines]).cpu()
        hits[here] = (logits.argmax(-1)[lines] == tokens).cpu()
        done += len(logits)
        del logits, blocks
    counts = [len(row.ids) - row.start for row in rows]
    by_row = zip(logprobs.split(counts), hits.split(counts), strict=True)
    return [(values.tolist(), int(right.sum())) for values, right in by_row]
