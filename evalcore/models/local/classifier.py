"""A model that classifies pairs of texts, such as an entailment model."""

import gc
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from importlib.metadata import version
from typing import Any

from evalcore.core.records import Progress
from evalcore.models.local.locate import Checkpoint, find_model, hub_error
from evalcore.store.cache import cached

_BATCH_TOKENS = 1024
_LIBRARIES = ("torch", "transformers", "tokenizers")


@dataclass
class Classified:
    logits: dict[str, float] = field(default_factory=dict)
    error: str = ""

    def chance(self, label: str) -> float:
        return 1 / sum(math.exp(logit - self.logits[label]) for logit in self.logits.values())


class PairClassifier:
    """The model is loaded for the first pair that is not in the cache, and is kept until `release`."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.used = False

    @cached_property
    def checkpoint(self) -> Checkpoint:
        return find_model(self.name)

    def classify(self, pairs: Sequence[tuple[str, str]], progress: Progress) -> list[Classified]:
        scope = ("classify", self.checkpoint.identity, [version(name) for name in _LIBRARIES])
        self.used = True
        return cached(scope, pairs, Classified, self._compute, progress)

    def release(self) -> None:
        if vars(self).pop("_loaded", None):
            import torch

            gc.collect()
            torch.cuda.empty_cache()

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        import torch
        from transformers import AutoModelForSequenceClassification, AutoTokenizer

        from evalcore.models.kernels import onednn

        source, revision = self.checkpoint.source, self.checkpoint.revision
        try:
            # A "</s>" in an answer would otherwise end the text for the classifier.
            tokenizer = AutoTokenizer.from_pretrained(source, revision=revision, split_special_tokens=True)
            model = AutoModelForSequenceClassification.from_pretrained(
                source, revision=revision, dtype=torch.float32
            ).to("cuda" if torch.cuda.is_available() else "cpu")
        except Exception as error:
            raise hub_error(self.checkpoint.name, error) from error
        onednn.speed_up(model, prepack=False)
        return tokenizer, model

    def _compute(self, pairs: list[tuple[str, str]]) -> Iterator[dict[int, Classified]]:
        import torch

        from evalcore.models.kernels.batching import in_batches

        tokenizer, model = self._loaded
        labels = [model.config.id2label[index].lower() for index in range(model.config.num_labels)]
        limit = min(tokenizer.model_max_length, model.config.max_position_embeddings)
        encoded = [tokenizer(first, second, verbose=False) for first, second in pairs]
        lengths = {index: len(row["input_ids"]) for index, row in enumerate(encoded)}
        too_long = Classified(error=f"the text is longer than the {limit} tokens that the judge can read")
        yield {index: too_long for index, length in lengths.items() if length > limit}

        def work(batch: list[int]) -> list[Classified]:
            inputs = tokenizer.pad([encoded[index] for index in batch], return_tensors="pt").to(model.device)
            with torch.inference_mode():
                rows = model(**inputs).logits.tolist()
            return [Classified(dict(zip(labels, row, strict=True))) for row in rows]

        yield from in_batches({i: n for i, n in lengths.items() if n <= limit}, _BATCH_TOKENS, work)
