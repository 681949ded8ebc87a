"""A DeBERTa model whose adapter answers several yes-or-no questions about a pair of texts."""

import gc
import json
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any

from evalcore.models.local.adapters.saved import hash_adapter
from evalcore.models.local.hub_errors import hub_error
from evalcore.models.local.locate import Checkpoint, find_model
from evalcore.store.cache import cached

Logits = dict[str, float]
"""For each head, the log of the odds of yes."""

_BATCH_TOKENS = 1024
_CONTROL = re.compile(r"\[(?:CLS|SEP|PAD|UNK|MASK)\]")
_LIBRARIES = ("torch", "transformers", "tokenizers")


class PairClassifier:
    """The model is loaded for the first pair that is not in the cache, and is kept until `release`."""

    def __init__(self, adapter: Path, heads: Sequence[str]) -> None:
        self.adapter, self.heads, self.used = adapter, heads, False
        self.name = str(json.loads((adapter / "adapter_config.json").read_bytes())["base_model_name_or_path"])

    @cached_property
    def checkpoint(self) -> Checkpoint:
        return find_model(self.name)

    @cached_property
    def identity(self) -> str:
        """Of the adapter."""
        return hash_adapter(self.adapter)

    def classify(self, pairs: Sequence[tuple[str, str]]) -> list[Logits]:
        scope = ("classify", self.checkpoint.identity, self.identity, [version(name) for name in _LIBRARIES])
        self.used = True
        return cached(scope, pairs, Logits, self._compute)

    def release(self) -> None:
        if vars(self).pop("_loaded", None):
            import torch

            gc.collect()
            torch.cuda.empty_cache()

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        import torch
        from peft import PeftModel

        from evalcore.models.kernels import products
        from evalcore.models.local.hardware import room_for_copies

        tokenizer, model = load_base(self.checkpoint)
        model.classifier = torch.nn.Linear(model.classifier.in_features, len(self.heads))
        model = PeftModel.from_pretrained(model, self.adapter, torch_device="cpu").merge_and_unload()
        size = model.get_memory_footprint()
        # A model that is being trained may have filled the card.
        if torch.cuda.is_available() and torch.cuda.mem_get_info()[0] > 2 * size:
            model.to("cuda")
        products.install(model, products.Room(*room_for_copies(size)))
        return tokenizer, model

    def _compute(self, pairs: list[tuple[str, str]]) -> Iterator[dict[int, Logits]]:
        import torch

        from evalcore.models.kernels.batching import in_batches

        tokenizer, model = self._loaded
        encoded = [encode(tokenizer, pair) for pair in pairs]

        def work(batch: list[int]) -> list[Logits]:
            inputs = tokenizer.pad({"input_ids": [encoded[index] for index in batch]}, return_tensors="pt")
            with torch.inference_mode():
                rows = model(**inputs.to(model.device)).logits.tolist()
            return [dict(zip(self.heads, row, strict=True)) for row in rows]

        yield from in_batches(dict(enumerate(map(len, encoded))), _BATCH_TOKENS, work)


def load_base(checkpoint: Checkpoint) -> tuple[Any, Any]:
    """The tokenizer and the model, in float32 on the CPU."""
    import torch
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    source, revision = checkpoint.source, checkpoint.revision
    try:
        tokenizer = AutoTokenizer.from_pretrained(source, revision=revision)
        model = AutoModelForSequenceClassification.from_pretrained(
            source, revision=revision, dtype=torch.float32
        )
    except Exception as error:
        raise hub_error(checkpoint.name, error) from error
    for layer in model.deberta.encoder.layer:
        layer.attention.self.register_forward_pre_hook(_only_distances_that_occur, with_kwargs=True)
    return tokenizer, model


def encode(tokenizer: Any, pair: tuple[str, str]) -> list[int]:
    # A "[SEP]" in an answer would end the text. It is in the vocabulary, so split_special_tokens is no help.
    first, second = (_CONTROL.sub(lambda token: token[0].lower(), text) for text in pair)
    return list(tokenizer([first], [second], verbose=False)["input_ids"][0])


def _only_distances_that_occur(attention: Any, args: Any, kwargs: dict[str, Any]) -> tuple[Any, Any]:
    """DeBERTa scores each token against all 512 distances, which is a third of its work on a short text."""
    middle = attention.position_buckets
    reach = attention.pos_ebd_size = min(args[0].shape[1], middle)  # args[0]: (rows, tokens, width)
    return args, kwargs | {"rel_embeddings": kwargs["rel_embeddings"][middle - reach : middle + reach]}
