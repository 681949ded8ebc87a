"""A saved head's readings. They come from the store, and the model loads only for what is missing."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from importlib.metadata import version
from typing import Any

from evalcore.core.records import Progress
from evalcore.core.spec import Spec, shown_name
from evalcore.core.text.messages import say
from evalcore.models.local.heads import network
from evalcore.models.local.heads.saved import SavedHead
from evalcore.models.local.heads.systems import Reading, Text, Turns
from evalcore.models.local.system import ENGINE_VERSION, LIBRARIES
from evalcore.models.local.tokenizer_loading import load_tokenizer
from evalcore.store.cache import cached, remembered


class StoredReader:
    def __init__(self, head: SavedHead, spec: Spec, quant_asked: bool, turns: Turns) -> None:
        self._head, self._max_length, self._turns = head, spec.max_length, turns
        adapter = head.adapter
        rewrites = bool(adapter and adapter.rewrites_base)
        self._placement = network.place(head.checkpoint, spec.quant, quant_asked, rewrites)
        self.notes: list[str] = []
        if (spec.quant, self._placement.quant) == ("4bit", "none"):
            self.notes.append(
                say(
                    "{model} is an encoder, so it ran unquantised, as encoders are usually trained.",
                    model=head.checkpoint.name,
                )
            )
        elif spec.quant == "4bit" and not (quant_asked or head.checkpoint.config.get("quantization_config")):
            self.notes.append(
                say(
                    "{model} ran in 4-bit, as for a QLoRA. If training used unquantised weights, choose "
                    "those to get the figures that it reported.",
                    model=shown_name(head.checkpoint.name),
                )
            )
        self._host = network.HeadHost(head)
        self._scope = {
            "versions": [ENGINE_VERSION, *map(version, LIBRARIES)],
            "model": head.checkpoint.identity,
            "adapter": adapter and [adapter.identity, adapter.tokenizer_identity],
            "placement": self._placement,
            "max_length": spec.max_length,
        }

    def read(self, texts: Sequence[Text], progress: Progress) -> list[Reading]:
        def compute(missing: list[Text]) -> Iterator[dict[int, Reading]]:
            return network.classify(self._model(), self._tokenizer, missing, self._limit())

        return cached(("head", self._scope), texts, Reading, compute, progress)

    def describe(self) -> dict[str, Any]:
        def inspect() -> dict[str, Any]:
            limit, host = self._limit(), self._host
            return {"max_length": limit, "quantisation": host.quantisation, "weight_bytes": host.weight_bytes}

        adapter = self._head.adapter and self._head.adapter.describe()
        own = {"adapter": adapter, "device": self._placement.device, "dtype": self._placement.dtype}
        inspected = remembered(("describe head", self._scope), dict[str, Any], inspect)
        return self._head.checkpoint.describe() | own | inspected

    def _model(self) -> Any:
        self._turns.take(self._host.release)
        return self._host.model(self._head.checkpoint, self._placement, self._head.adapter)

    def _limit(self) -> int:
        return network.limit_of(self._model(), self._tokenizer, self._max_length)

    @cached_property
    def _tokenizer(self) -> Any:
        return load_tokenizer(self._head.checkpoint, self._head.adapter, for_baseline=False)
