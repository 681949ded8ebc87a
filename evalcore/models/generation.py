"""A model's own answers, with every decoding setting stated."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

import torch
from transformers import GenerationConfig, LogitsProcessorList

from evalcore.models.batching import in_batches, padded
from evalcore.models.choosing import noise_for, ranked
from evalcore.models.packing import longest_packable, without_peft
from evalcore.models.prompts import Prompter, Unusable
from evalcore.models.slots import Written, in_slots
from evalcore.models.system import Chat, Decoding, Reply

# A 7B model can keep 0.5 MB of keys and values a token, and has to fit on a 16 GB card.
BATCH_TOKENS = {"cpu": 6144, "mps": 6144, "cuda": 12288}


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

    stops = stop_tokens(model, prompter)
    rooms = {index: min(decoding.max_new_tokens, limit - len(ids)) for index, ids in prompts.items()}
    longest = longest_packable(model)
    fast = {index: ids for index, ids in prompts.items() if len(ids) + rooms[index] <= longest}
    others = {index: ids for index, ids in prompts.items() if index not in fast}
    for batch in chain(
        _in_padded_batches(model, prompter, others, rooms, decoding, stops),
        in_slots(model, fast, rooms, decoding, stops),
    ):
        yield {index: _reply(prompter, prompts[index], tokens, stops) for index, tokens in batch.items()}


def stop_tokens(model: Any, prompter: Prompter) -> list[int]:
    own = model.generation_config.eos_token_id
    ends = {
        *(own if isinstance(own, list) else [own]),
        prompter.tokenizer.eos_token_id,
        prompter.end_of_turn_id,
    }
    return sorted(token for token in ends if token is not None)


def _reply(prompter: Prompter, prompt: list[int], tokens: Written, stops: list[int]) -> Reply:
    if tokens is None:
        return Reply(None, error="the model's output was not a finite number")
    ended = tokens[-1] in stops
    kept = tokens[:-1] if ended else tokens
    return Reply(prompter.decode(kept).strip(), "", "end" if ended else "length", len(prompt), len(kept))


def _in_padded_batches(
    model: Any,
    prompter: Prompter,
    prompts: dict[int, list[int]],
    rooms: dict[int, int],
    decoding: Decoding,
    stops: list[int],
) -> Iterator[dict[int, Written]]:
    """The path that suits any model: transformers' own loop."""
    # A prompt near the limit gets fewer new tokens, and must not shorten the answers batched with it.
    by_room: dict[int, dict[int, int]] = {}
    for index, ids in prompts.items():
        by_room.setdefault(rooms[index], {})[index] = len(ids) + rooms[index]
    for room, lengths in by_room.items():

        def work(batch: list[int], room: int = room) -> list[Written]:
            return _write(model, prompter, [prompts[index] for index in batch], decoding, room, stops)

        yield from in_batches(lengths, BATCH_TOKENS[model.device.type], work)


@torch.inference_mode()
def _write(
    model: Any, prompter: Prompter, rows: list[list[int]], decoding: Decoding, room: int, stops: list[int]
) -> list[Written]:
    opening = prompter.decoder_opening
    ids, mask = padded(rows, left=not opening, device=model.device)
    inputs = {"input_ids": ids, "attention_mask": mask}
    if opening:
        inputs["decoder_input_ids"] = torch.tensor([opening] * len(rows), device=model.device)
    noise, finite = [noise_for(row, decoding) for row in rows], []

    def choose(_: torch.Tensor, logits: torch.Tensor) -> torch.Tensor:
        finite.append(logits.amax(-1).isfinite())
        return ranked(logits, noise, decoding)

    config = GenerationConfig(
        max_new_tokens=room,
        do_sample=False,
        eos_token_id=stops or None,
        pad_token_id=stops[0] if stops else 0,
        decoder_start_token_id=opening[0] if opening else None,
    )
    # Settings left unset are filled from the checkpoint's own, and its repetition penalty would apply.
    inner = without_peft(model)
    checkpoints, inner.generation_config = inner.generation_config, config
    try:
        processors = LogitsProcessorList([choose])
        output = model.generate(**inputs, generation_config=config, logits_processor=processors)
    finally:
        inner.generation_config = checkpoints

    written: list[Written] = []
    answers = output[:, len(opening) or ids.shape[1] :].tolist()
    for tokens, sound in zip(answers, torch.stack(finite, dim=1).tolist(), strict=True):
        count = next((position + 1 for position, token in enumerate(tokens) if token in stops), len(tokens))
        written.append(tokens[:count] if all(sound[:count]) else None)
    return written
