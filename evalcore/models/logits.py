"""Logits at the places that are scored and nowhere else, and the log-probabilities read from them."""

from typing import Any

import torch

from evalcore.models.prompts import Encoded

Scores = tuple[list[float], int]
"""A row's scored tokens' log-probabilities, and how many of them were the first choice."""
_ROWS_AT_ONCE = 64


def logits_at(model: Any, places: list[int], **inputs: Any) -> tuple[torch.Tensor, torch.Tensor]:
    """Logits (distinct places, vocabulary), and the row of each place. Places count along the flat batch."""
    shape = inputs["input_ids"].shape
    distinct, sources = torch.tensor(places).unique(return_inverse=True)

    def pick(states: torch.Tensor) -> torch.Tensor:
        # A prompt-tuned adapter puts its virtual tokens first.
        return states[:, -shape[1] :].flatten(0, 1)[distinct.to(states.device)]

    # Selecting inside the model's own forward keeps whatever it does after the head, such as Gemma's
    # capping, and needs no support from it.
    picked = []

    def select(head: Any, states: tuple[torch.Tensor, ...]) -> tuple[torch.Tensor]:
        picked.append(True)
        return (pick(states[0]).unsqueeze(0),)

    with model.get_output_embeddings().register_forward_pre_hook(select):
        logits = model(**inputs).logits
    return logits[0] if picked else pick(logits), sources


def read_scores(logits: torch.Tensor, sources: torch.Tensor, rows: list[Encoded]) -> list[Scores]:
    """`sources` names the row of `logits` that predicts each scored token of `rows`, in order."""
    sources = sources.to(logits.device)
    targets = torch.tensor([token for row in rows for token in row.ids[row.start :]], device=logits.device)
    totals = torch.cat([part.float().logsumexp(-1) for part in logits.split(_ROWS_AT_ONCE)])
    logprobs = (logits[sources, targets].float() - totals[sources]).cpu()
    hits = (logits.argmax(-1)[sources] == targets).cpu()
    counts = [len(row.ids) - row.start for row in rows]
    by_row = zip(logprobs.split(counts), hits.split(counts), strict=True)
    return [(values.tolist(), int(right.sum())) for values, right in by_row]
