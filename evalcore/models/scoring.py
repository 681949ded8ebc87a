"""The log-probability that a model gives each token of a known text."""

import math
from collections.abc import Iterator
from typing import Any

import torch

from evalcore.models.batching import in_batches, padded
from evalcore.models.hardware import batching_changes_scores
from evalcore.models.prompts import Encoded, Prompter, Unusable
from evalcore.models.system import TOO_LONG, Continuation, Likelihood
from evalcore.records import digest

BATCH_TOKENS = {"cpu": 1024, "cuda": 8192}
_ROWS_AT_ONCE = 256


def score(
    model: Any, prompter: Prompter, requests: list[Continuation], limit: int
) -> Iterator[dict[int, Likelihood]]:
    encoded: dict[int, Encoded] = {}
    refused: dict[int, Likelihood] = {}
    for index, request in enumerate(requests):
        try:
            row = prompter.encode(request)
            if len(row.ids) > limit:
                raise Unusable(f"{TOO_LONG}: {len(row.ids)} tokens, and the limit is {limit}")
            encoded[index] = row
        except Unusable as reason:
            refused[index] = Likelihood(error=str(reason))
    yield refused

    def work(batch: list[int]) -> list[Likelihood]:
        rows = [encoded[index] for index in batch]
        return [
            _likelihood(prompter, row, *got) for row, got in zip(rows, _forward(model, rows), strict=True)
        ]

    lengths = {index: len(row.ids) for index, row in encoded.items()}
    budget = 1 if batching_changes_scores(model) else BATCH_TOKENS[model.device.type]
    yield from in_batches(lengths, budget, work)


@torch.inference_mode()
def _forward(model: Any, rows: list[Encoded]) -> list[tuple[list[float], int]]:
    """For each row, its scored tokens' log-probabilities and how many of them were the first choice."""
    ids, mask = padded([row.ids for row in rows], left=False, device=model.device)
    # The logits at one position predict the token at the next.
    predicts = torch.zeros_like(mask, dtype=torch.bool)
    for index, row in enumerate(rows):
        predicts[index, row.start - 1 : len(row.ids) - 1] = True
    targets = ids.roll(-1, dims=1)[predicts]

    # Only these positions are projected onto the vocabulary. Selecting them inside the model's own
    # forward keeps whatever it does after the head, such as Gemma's capping, and needs no support from it.
    def select(head: Any, inputs: tuple[torch.Tensor, ...]) -> tuple[torch.Tensor]:
        return (inputs[0][predicts.to(inputs[0].device)].unsqueeze(0),)

    with model.get_output_embeddings().register_forward_pre_hook(select):
        logits = model(input_ids=ids, attention_mask=mask, use_cache=False).logits
    logits = logits[predicts] if logits.shape[:2] == predicts.shape else logits[0]  # (scored, vocabulary)

    logprobs, hits = [], []
    for part, wanted in zip(logits.split(_ROWS_AT_ONCE), targets.split(_ROWS_AT_ONCE), strict=True):
        wanted = wanted.to(part.device)
        logprobs.append(-torch.nn.functional.cross_entropy(part.float(), wanted, reduction="none"))
        hits.append(part.argmax(-1) == wanted)
    counts = [len(row.ids) - row.start for row in rows]
    by_row = zip(torch.cat(logprobs).cpu().split(counts), torch.cat(hits).cpu().split(counts), strict=True)
    return [(values.tolist(), int(right.sum())) for values, right in by_row]


def _likelihood(prompter: Prompter, row: Encoded, logprobs: list[float], predicted: int) -> Likelihood:
    if not all(map(math.isfinite, logprobs)):
        return Likelihood(error="the model's output was not a finite number")
    scored = row.ids[row.start :]
    result = Likelihood(tokens=len(scored), predicted=predicted, ids_digest=digest(scored)[:16])
    position = 0
    for text, count in prompter.pieces(scored):
        result.pieces.append(text)
        result.logprobs.append(sum(logprobs[position : position + count]))
        position += count
    return result
