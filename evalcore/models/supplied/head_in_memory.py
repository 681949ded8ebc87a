"""A classifier and its tokenizer that are in memory already. Nothing that it computes is cached."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, NoReturn, Self

from evalcore.core.records import Progress
from evalcore.core.spec import Spec, shown_name
from evalcore.models.local.hardware import quantisation_of
from evalcore.models.local.heads.network import classify, limit_of
from evalcore.models.local.heads.saved import Head, writes_no_text
from evalcore.models.local.heads.systems import Reading, Text
from evalcore.models.supplied.borrowed_model import base_name, borrowed, described_adapter
from evalcore.models.system import gathered


@dataclass(frozen=True)
class SuppliedHead(Head):
    model: Any
    tokenizer: Any
    local: bool = True

    @classmethod
    def of(cls, name: str, model: Any, tokenizer: Any) -> Self:
        return cls(name, model.config.num_labels, model.config.to_dict(), model, tokenizer)

    def open(self, name: str, spec: Spec) -> NoReturn:
        raise writes_no_text(name)


class MemoryReader:
    def __init__(self, head: SuppliedHead, spec: Spec) -> None:
        # A copy, because encoding resets a tokenizer's padding and truncation.
        self._model, self._tokenizer = head.model, deepcopy(head.tokenizer)
        self._limit = limit_of(head.model, head.tokenizer, spec.max_length)
        self.notes: list[str] = []

    def read(self, texts: Sequence[Text], progress: Progress) -> list[Reading]:
        with borrowed(self._model):
            batches = classify(self._model, self._tokenizer, list(texts), self._limit)
            return gathered(batches, len(texts), progress)

    def describe(self) -> dict[str, Any]:
        model = self._model
        return {
            "model": shown_name(base_name(model)) or type(model).__name__,
            "revision": getattr(model.config, "_commit_hash", None) or "unknown",
            "in_memory": True,
            "adapter": described_adapter(model),
            "device": model.device.type,
            "dtype": str(model.dtype).removeprefix("torch."),
            "quantisation": quantisation_of(model),
            "weight_bytes": model.get_memory_footprint(),
            "max_length": self._limit,
        }
