"""A prompt-tuned, p-tuned or prefix-tuned model that is called as a plain one is.

PEFT's forward puts the virtual tokens in again at every step, and its generate counts a row's padding among
the positions, so that an answer would depend on the prompts beside it.
"""

import math
from typing import Any

import torch

from evalcore.models.kernels.packing import cache_name
from evalcore.models.kernels.trial import longest_packable


class WithVirtualTokens:
    def __init__(self, tuned: Any) -> None:
        self._tuned, self._base = tuned, tuned.get_base_model()
        self._count = tuned.active_peft_config.num_virtual_tokens
        self._is_prefix = tuned.active_peft_config.peft_type == "PREFIX_TUNING"
        self._has_encoder = self._base.config.is_encoder_decoder

    def __getattr__(self, name: str) -> Any:
        return getattr(self._tuned, name)

    @property
    def longest_padded(self) -> float:
        """Padding comes between the virtual tokens and the prompt, where a window or a recurrence sees it."""
        return math.inf if self._has_encoder else longest_packable(self._base) - self._count

    @torch.inference_mode()
    def fits(self) -> bool:
        """Virtual tokens of any shape load, since PEFT takes their shape from the adapter's own config."""
        layers = self._base.config.get_text_config().num_hidden_layers
        if self._is_prefix and not self._has_encoder and self._tuned.active_peft_config.num_layers != layers:
            return False
        ids = torch.tensor([[5, 6]], device=self._base.device)
        try:
            self(ids, torch.ones_like(ids), **({"decoder_input_ids": ids} if self._has_encoder else {}))
        except torch.OutOfMemoryError:
            raise
        except (RuntimeError, IndexError):
            return False
        return True

    def __call__(self, input_ids: torch.Tensor, attention_mask: Any = None, **inputs: Any) -> Any:
        """The logits of prompt tuning begin with those of its virtual tokens."""
        name, rows, mask = cache_name(self._base), len(input_ids), attention_mask
        begins = inputs.get(name) is None
        if self._is_prefix and begins:
            inputs[name] = self._tuned.get_prompt(rows)
        if self._is_prefix or not (begins or self._has_encoder):
            inputs["input_ids"] = input_ids
        else:
            words = self._base.get_input_embeddings()(input_ids)
            virtual = self._tuned.get_prompt(rows)[:, : self._count].to(words)
            inputs["inputs_embeds"] = torch.cat([virtual, words], 1)
        # An encoder-decoder's prefix goes to the decoder, and this mask is the encoder's.
        if mask is not None and not (self._is_prefix and self._has_encoder):
            mask = torch.cat([mask.new_ones(rows, self._count), mask], 1)
            if not attention_mask[:, 0].all():
                length = inputs.get("inputs_embeds", input_ids).shape[1]
                inputs["position_ids"] = (mask.cumsum(1) - 1)[:, -length:]
        return self._base(attention_mask=mask, **inputs)

    def generate(self, **given: Any) -> Any:
        """Takes the best token by `logits_processor` until `stopping_criteria` has ended every row."""
        if self._has_encoder:
            return self._tuned.generate(**given)
        name, cache = cache_name(self._base), None
        last = {"logits_to_keep": 1} if self._base._supports_logits_to_keep() else {}
        ids, mask = given["input_ids"], given["attention_mask"]
        while True:
            output = self(
                ids if cache is None else ids[:, -1:], mask, use_cache=True, **{name: cache}, **last
            )
            cache, scores = output.get(name), given["logits_processor"](ids, output.logits[:, -1].float())
            ids = torch.cat([ids, scores.argmax(-1, keepdim=True).to(ids.device)], 1)
            mask = torch.nn.functional.pad(mask, (0, 1), value=1)
            if given["stopping_criteria"](ids, scores).all():
                return ids
