"""A model's own answers, with every decoding setting stated."""

from collections.abc import Iterator
from typing import Any

import torch
from transformers import GenerationConfig, LogitsProcessorList, TopPLogitsWarper

from evalcore.models.batching import in_batches, padded
from evalcore.models.prompts import Prompter, Unusable
from evalcore.models.system import Chat, Decoding, Reply
from evalcore.records import digest

# A 7B model can keep 0.5 MB of keys and values a token, and has to fit on a 16 GB card.
BATCH_TOKENS = {"cpu": 6144, "cuda": 12288}


def generate(
    model: Any, prompter: Prompter, chats: list[Chat], decoding: Decoding, limit: int
) -> Iterator[dict[int, Reply]]:
    prompts: dict[int, list[int]] = {}
    refused: dict[int, Reply] = {}
    for index, chat in enumerate(chats):
        try:
            ids = prompter.prompt_ids(chat)
            if not 0 < len(ids) < limit:
                raise Unusable(f"the prompt has {len(ids)} tokens, which leaves no room within {limit}")
            prompts[index] = ids
        except Unusable as reason:
            refused[index] = Reply(None, error=str(reason))
    yield refused

    own = model.generation_config.eos_token_id
    ends = {
        *(own if isinstance(own, list) else [own]),
        prompter.tokenizer.eos_token_id,
        prompter.end_of_turn_id,
    }
    stops = sorted(token for token in ends if token is not None)

    # A prompt near the limit gets fewer new tokens, and must not shorten the answers batched with it.
    by_room: dict[int, dict[int, int]] = {}
    for index, ids in prompts.items():
        room = min(decoding.max_new_tokens, limit - len(ids))
        by_room.setdefault(room, {})[index] = len(ids) + room
    for room, lengths in by_room.items():

        def work(batch: list[int], room: int = room) -> list[Reply]:
            return _replies(model, prompter, [prompts[index] for index in batch], decoding, room, stops)

        yield from in_batches(lengths, BATCH_TOKENS[model.device.type], work)


@torch.inference_mode()
def _replies(
    model: Any, prompter: Prompter, rows: list[list[int]], decoding: Decoding, room: int, stops: list[int]
) -> list[Reply]:
    ids, mask = padded(rows, left=True, device=model.device)
    chooser = _Chooser(rows, decoding)
    config = GenerationConfig(
        max_new_tokens=room,
        do_sample=False,
        eos_token_id=stops or None,
        pad_token_id=stops[0] if stops else 0,
    )
    # Settings left unset are filled from the checkpoint's own, and its repetition penalty would apply.
    inner = model.get_base_model() if hasattr(model, "get_base_model") else model
    checkpoints, inner.generation_config = inner.generation_config, config
    try:
        output = model.generate(
            input_ids=ids,
            attention_mask=mask,
            generation_config=config,
            logits_processor=LogitsProcessorList([chooser]),
        )
    finally:
        inner.generation_config = checkpoints

    replies = []
    finite = torch.stack(chooser.finite, dim=1).tolist()
    for row, tokens, sound in zip(rows, output[:, ids.shape[1] :].tolist(), finite, strict=True):
        end = next((position for position, token in enumerate(tokens) if token in stops), None)
        kept = tokens[:end]
        if not all(sound[: len(kept) + 1]):
            replies.append(Reply(None, error="the model's output was not a finite number"))
            continue
        text = prompter.decode(kept).strip()
        replies.append(Reply(text, "", "length" if end is None else "end", len(row), len(kept)))
    return replies


class _Chooser:
    """Notes broken logits, and turns greedy decoding into sampling that is seeded row by row.

    The largest of the logits plus Gumbel noise is a draw from their softmax. Each row's noise comes from
    its own generator, so an answer does not depend on what it was batched with.
    """

    def __init__(self, rows: list[list[int]], decoding: Decoding) -> None:
        self.decoding = decoding
        self.finite: list[torch.Tensor] = []
        self.generators = [
            torch.Generator().manual_seed(int(digest(decoding.seed, r)[:15], 16)) for r in rows
        ]

    def __call__(self, ids: torch.Tensor, logits: torch.Tensor) -> torch.Tensor:
        self.finite.append(logits.amax(-1).isfinite())
        if self.decoding.temperature == 0:
            return logits
        logits = logits / self.decoding.temperature
        if self.decoding.top_p < 1:
            logits = TopPLogitsWarper(self.decoding.top_p)(ids, logits)
        uniform = torch.stack([torch.rand(logits.shape[1], generator=g) for g in self.generators])
        return logits - uniform.to(logits.device).log().neg().log()
