"""A model and tokenizer that are in memory already, as a system.

Its weights may change between two calls, so nothing that it computes is cached. Nothing is merged.
"""

import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from evalcore.core.errors import InputError
from evalcore.core.records import Progress
from evalcore.core.spec import Spec
from evalcore.models.local.adapters.saved import refuse_unsupported
from evalcore.models.local.adapters.virtual_tokens import WithVirtualTokens
from evalcore.models.local.divergence import diverge
from evalcore.models.local.encoder_decoder import prompter_for
from evalcore.models.local.hardware import Placement, quantisation_of
from evalcore.models.local.locate import Checkpoint
from evalcore.models.local.prompts import Prompter
from evalcore.models.local.system import LocalSystem
from evalcore.models.supplied.borrowed_model import (
    adapter_configs,
    base_name,
    borrowed,
    described_adapter,
    quant_of,
)
from evalcore.models.system import (
    Chat,
    Continuation,
    Decoding,
    Divergence,
    Likelihood,
    Reply,
    System,
    gathered,
)


@dataclass(frozen=True)
class SuppliedModel:
    model: Any
    tokenizer: Any
    adapted: bool = True
    """False for a PEFT model that is to answer with its adapter switched off."""
    local: bool = True

    def __post_init__(self) -> None:
        for config in adapter_configs(self.model):
            refuse_unsupported("The model's adapter", config.to_dict())
        if not self.model.can_generate():
            raise InputError("The model in memory cannot write text; load it with AutoModelForCausalLM.")
        if self.model.device.type not in ("cpu", "cuda", "mps"):
            raise InputError(f"The model is on {self.model.device}; move it to the CPU or a GPU.")

    @contextmanager
    def open(self, name: str, spec: Spec) -> Iterator[System]:
        with borrowed(self.model):
            yield MemorySystem(name, self, spec)


class MemorySystem(LocalSystem):
    def __init__(self, name: str, supplied: SuppliedModel, spec: Spec) -> None:
        model = supplied.model
        revision = getattr(model.config, "_commit_hash", None)
        config = {"is_encoder_decoder": model.config.is_encoder_decoder}
        # An identity that never comes again, so that no stored result can be taken for this model's.
        checkpoint = Checkpoint(base_name(model), revision, secrets.token_hex(), config)
        dtype = str(model.dtype).removeprefix("torch.")
        super().__init__(name, checkpoint, Placement(model.device.type, dtype, quant_of(model)), spec)
        self._supplied, self.settled = supplied, True

    def describe(self) -> dict[str, Any]:
        model = self._supplied.model
        return {
            "model": self.checkpoint.name or type(model).__name__,
            "revision": self.checkpoint.revision or "unknown",
            "in_memory": True,
            "adapter": described_adapter(model) if self._supplied.adapted else None,
            **self._settings(),
            "quantisation": quantisation_of(model),
            "weight_bytes": model.get_memory_footprint(),
            "template": self.prompter.template,
            "max_length": self.limit(),
        }

    def generate(
        self, chats: Sequence[Chat], progress: Progress, max_new_tokens: int | None = None
    ) -> list[Reply]:
        return gathered(self.work(Decoding.of(self.spec, max_new_tokens), list(chats)), len(chats), progress)

    def calls_tools(self) -> bool:
        return self.prompter.calls_tools()

    def likelihood(self, requests: Sequence[Continuation], progress: Progress) -> list[Likelihood]:
        return gathered(self.work(None, list(requests)), len(requests), progress)

    def divergence(self, baseline: LocalSystem, texts: Sequence[str], progress: Progress) -> list[Divergence]:
        return gathered(diverge(self, baseline, list(texts)), len(texts), progress)

    def model(self, merged: bool = False) -> Any:
        model = self._supplied.model
        if any(config.is_prompt_learning for config in adapter_configs(model)):
            return WithVirtualTokens(model) if self._supplied.adapted else model.get_base_model()
        if hasattr(model, "get_base_model"):
            tuner = model.base_model
            tuner.enable_adapter_layers() if self._supplied.adapted else tuner.disable_adapter_layers()
        return model

    def _virtual_tokens(self) -> int:
        configs = adapter_configs(self._supplied.model) if self._supplied.adapted else []
        return sum(config.num_virtual_tokens for config in configs if config.is_prompt_learning)

    def _in_float32(self) -> LocalSystem:
        """The model is its owner's, who chose its number format."""
        return self

    @cached_property
    def prompter(self) -> Prompter:
        given = self._supplied.tokenizer
        # A copy, because encoding resets a tokenizer's padding and truncation. A processor holds one.
        tokenizer = deepcopy(given if hasattr(given, "encode") else given.tokenizer)
        return prompter_for(self._config, tokenizer, self.spec.template, self.spec.system_prompt)

    @cached_property
    def _config(self) -> Any:
        return self._supplied.model.config
