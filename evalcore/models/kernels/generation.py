"""A model's own answers, with every decoding setting stated."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import torch
from transformers import GenerationConfig, LogitsProcessorList, StoppingCriteriaList

from evalcore.core.records import Stop
from evalcore.core.text.messages import message_of, say
from evalcore.core.text.thinking import closing_mark, split_thinking
from evalcore.models.kernels.batching import in_batches, padded
from evalcore.models.kernels.choosing import noise_for, ranked
from evalcore.models.kernels.continuous_batching import Enough, Written, in_slots
from evalcore.models.kernels.packing import without_peft
from evalcore.models.kernels.trial import longest_packable
from evalcore.models.local.prompts import Prompter, Unusable
from evalcore.models.system import NOT_FINITE, Chat, Decoding, Reply, Settling

# A 7B model can keep 0.5 MB of keys and values a token, and has to fit on a 16 GB card.
BATCH_TOKENS = {"cpu": 6144, "mps": 6144, "cuda": 12288}
THINKING_ROOM = 4096
"""Tokens of thinking, which do not count against the limit on an answer."""
_LEAST_STEP = 256
_CHECKED_EVERY = 4
"""In tokens, for an answer that may be settled or in a loop."""
_LOOP_TIMES, _LOOP_TOKENS = 4, 128


def generate(
    model: Any, prompter: Prompter, chats: list[Chat], decoding: Decoding, limit: int
) -> Iterator[dict[int, Reply]]:
    prompts: dict[int, list[int]] = {}
    refused: dict[int, Reply] = {}
    for index, chat in enumerate(chats):
        try:
            ids = prompter.prompt_ids(chat)
            if not 0 < len(ids) < limit:
                raise Unusable(
                    say(
                        "the prompt has {count} tokens, which leaves no room within {limit}",
                        count=len(ids),
                        limit=limit,
                    )
                )
            prompts[index] = ids
        except Unusable as reason:
            refused[index] = Reply(None, error=message_of(reason))
    yield refused

    stops = stop_tokens(model, prompter)
    # Few answers need a generous ceiling, so room is given in rounds. A decoder cannot go on from a prompt.
    first = decoding.max_new_tokens if prompter.decoder_opening else min(decoding.max_new_tokens, _LEAST_STEP)
    rooms = {index: min(first, limit - len(ids)) for index, ids in prompts.items()}
    begun: dict[int, list[int]] = {index: [] for index in prompts}

    def early(index: int, written: list[int]) -> Stop | None:
        if len(written) % _CHECKED_EVERY:
            return None
        if isinstance(chat := chats[index], Settling):
            said = prompter.opened(prompts[index]) + prompter.decode(written)
            if chat.settled(split_thinking(said)[1]):
                return "settled"
        return "loop" if is_loop(written) else None

    def enough(index: int, tokens: list[int]) -> bool:
        return tokens[-1] in stops or bool(early(index, begun[index] + tokens))

    while rooms:
        going, rooms = rooms, {}
        rows = {index: prompts[index] + begun[index] for index in going}
        for batch in _continued(model, prompter, rows, going, decoding, enough):
            done = {}
            for index, tokens in batch.items():
                if tokens is None:
                    done[index] = Reply(None, error=NOT_FINITE)
                    continue
                prompt, written = prompts[index], begun[index] + tokens
                begun[index], left = written, limit - len(prompt) - len(written)
                thought = thinking_tokens(prompter, prompt, written)
                most = decoding.max_new_tokens + min(thought, THINKING_ROOM)
                if written[-1] in stops or len(written) >= most or left <= 0:
                    done[index] = reply_of(prompter, prompt, written[:most], stops)
                elif why := early(index, written):
                    done[index] = replace(reply_of(prompter, prompt, written, stops), stop=why)
                else:
                    # Equal rooms keep rows in one batch, and what is written beyond `most` is dropped.
                    wanted = decoding.max_new_tokens if thought else most - len(written)
                    step = max(len(written), _LEAST_STEP)
                    rooms[index] = min(step if thought == len(written) else min(step, wanted), left)
            yield done


def is_loop(written: list[int]) -> bool:
    """Whether it ends in the very same tokens over and over. A list or a table differs from row to row."""
    for period in range(1, len(written) // _LOOP_TIMES + 1):
        if written[-1] == written[-1 - period]:
            tail = written[-(span := max(_LOOP_TIMES * period, _LOOP_TOKENS)) :]
            if len(tail) == span and tail[period:] == tail[:-period]:
                return True
    return False


def thinking_tokens(prompter: Prompter, prompt: list[int], written: list[int]) -> int:
    """How many of the tokens come before the answer's first."""
    opened, text = prompter.opened(prompt), prompter.decode(written)
    answer = split_thinking(opened + text)[1]
    if prompter.decoder_opening or answer == opened + text:
        return 0
    if not answer:
        return len(written)
    start = len(text.rstrip()) - len(answer)
    return bisect_left(
        range(len(written)), True, key=lambda n: len(prompter.decode(written[: n + 1])) > start
    )


def _continued(
    model: Any,
    prompter: Prompter,
    rows: dict[int, list[int]],
    rooms: dict[int, int],
    decoding: Decoding,
    enough: Enough,
) -> Iterator[dict[int, Written]]:
    """In slots, or for rows that cannot be packed in padded batches."""
    longest = longest_packable(model)
    fast = {index: ids for index, ids in rows.items() if len(ids) + rooms[index] <= longest}
    # A prompt near the limit gets fewer new tokens, and must not shorten the answers batched with it.
    by_room: dict[tuple[int, int], dict[int, int]] = {}
    for index, ids in rows.items():
        if index not in fast:
            need = len(ids) + rooms[index]
            unpadded = len(ids) if need > getattr(model, "longest_padded", need) else 0
            by_room.setdefault((rooms[index], unpadded), {})[index] = need

    def work(batch: list[int]) -> list[Written]:
        return _write(
            model, prompter, {index: rows[index] for index in batch}, decoding, rooms[batch[0]], enough
        )

    for lengths in by_room.values():
        yield from in_batches(lengths, BATCH_TOKENS[model.device.type], work)
    yield from in_slots(model, fast, rooms, decoding, enough)


def stop_tokens(model: Any, prompter: Prompter) -> list[int]:
    own = model.generation_config.eos_token_id
    ends = {prompter.tokenizer.eos_token_id, prompter.end_of_turn_id}
    ends.update(own if isinstance(own, list) else [own])
    return sorted(token for token in ends if token is not None)


def reply_of(prompter: Prompter, prompt: list[int], tokens: list[int], stops: list[int]) -> Reply:
    """With the mark that the template opened its thinking with, so that it reads like any other."""
    ended = tokens[-1] in stops
    kept = tokens[:-1] if ended else tokens
    opened, text = prompter.opened(prompt), prompter.decode(kept)
    # A model tuned on plain answers passes over the mark, gives its answer and ends.
    if opened and (not ended or closing_mark(opened) in text.lower()):
        text = opened + text
    return Reply(text.strip(), "", "end" if ended else "length", len(prompt), len(kept))


@torch.inference_mode()
def _write(
    model: Any,
    prompter: Prompter,
    prompts: dict[int, list[int]],
    decoding: Decoding,
    room: int,
    enough: Enough,
) -> list[Written]:
    """The path that suits any model: transformers' own loop."""
    rows, opening, stops = list(prompts.values()), prompter.decoder_opening, stop_tokens(model, prompter)
    ids, mask = padded(rows, left=not opening, device=model.device)
    inputs = {"input_ids": ids, "attention_mask": mask}
    if opening:
        inputs["decoder_input_ids"] = torch.tensor([opening] * len(rows), device=model.device)
    noise, finite = [noise_for(row, decoding, model.device) for row in rows], []

    def choose(_: torch.Tensor, logits: torch.Tensor) -> torch.Tensor:
        finite.append(logits.amax(-1).isfinite())
        return ranked(logits, noise, decoding)

    ended: dict[int, list[int]] = {}

    def stop(output: torch.Tensor, _: Any, **__: Any) -> torch.Tensor:
        for key, tokens in zip(prompts, output[:, len(opening) or ids.shape[1] :].tolist(), strict=True):
            if key not in ended and (len(tokens) == room or enough(key, tokens)):
                ended[key] = tokens
        return torch.tensor([key in ended for key in prompts], device=output.device)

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
        hooks = {
            "logits_processor": LogitsProcessorList([choose]),
            "stopping_criteria": StoppingCriteriaList([stop]),
        }
        model.generate(**inputs, generation_config=config, **hooks)
    finally:
        inner.generation_config = checkpoints
    sounds = zip(prompts, torch.stack(finite, dim=1).tolist(), strict=True)
    return [ended[key] if all(sound[: len(ended[key])]) else None for key, sound in sounds]
