"""Whether a name stands for a classifier, and what its files say about its head."""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from evalcore.core.errors import InputError
from evalcore.core.spec import local_path, shown_name
from evalcore.core.text.messages import say
from evalcore.models.local.adapters.saved import Adapter, find_adapter, suggest_base
from evalcore.models.local.locate import Checkpoint, find_model

LAYERS = ("classifier", "pre_classifier", "score", "classification_head", "pooler")
"""What transformers' classifiers put on top of a base model."""
CLASSIFIER = "ForSequenceClassification"
_WRITERS = ("ForCausalLM", "LMHeadModel", "ForConditionalGeneration")
_LAST = re.compile(r"(?:classifier|score|classification_head|logits_proj)(?:\.out_proj)?\.weight")
_WRAPPING = re.compile(r"^base_model\.(?:model\.)?|\.modules_to_save(?:\.default)?(?=\.)|\.base_layer(?=\.)")


@dataclass(frozen=True)
class Head:
    name: str
    size: int
    config: dict[str, Any]
    """The model's settings, as near to those of training as were saved."""

    def __post_init__(self) -> None:
        kind = self.config.get("problem_type")
        if self.size < 2 or kind == "regression":
            raise InputError(
                say(
                    "{name} predicts a number (regression), not a label; give a classifier with one output "
                    "for each label.",
                    name=self.name,
                )
            )
        if kind == "multi_label_classification":
            raise InputError(
                say(
                    "{name} gives several labels to one text (multi-label); give a classifier that chooses "
                    "one.",
                    name=self.name,
                )
            )

    @property
    def names(self) -> list[str]:
        """Of its outputs, where they were saved."""
        saved = {str(output): str(name) for output, name in (self.config.get("id2label") or {}).items()}
        outputs = list(map(str, range(self.size)))
        return [saved[output] for output in outputs] if saved.keys() == set(outputs) else []


@dataclass(frozen=True)
class SavedHead(Head):
    checkpoint: Checkpoint
    adapter: Adapter | None = None
    weights: frozenset[str] = field(default_factory=frozenset)
    """The names of the model's own weights that the adapter replaces."""


def is_classifier(name: str) -> bool:
    """Of an adapter or a model, from its settings alone. What cannot be read is reported when it loads."""
    adapter = _settings(name, "adapter_config.json")
    if not adapter:
        return has_head(_settings(name, "config.json"))
    wrapped = str((adapter.get("auto_mapping") or {}).get("base_model_class"))
    return adapter.get("task_type") == "SEQ_CLS" or wrapped.endswith(CLASSIFIER)


def writes_no_text(name: str) -> InputError:
    return InputError(
        say(
            "{name} is a classifier, which gives labels and writes no text; evaluate it on held-out texts "
            "with their labels.",
            name=shown_name(name),
        )
    )


def has_head(config: dict[str, Any]) -> bool:
    return any(str(kind).endswith(CLASSIFIER) for kind in config.get("architectures") or ())


def writes_text(config: dict[str, Any]) -> bool:
    return any(str(kind).endswith(_WRITERS) for kind in config.get("architectures") or ())


def find_head(model: str, adapter_name: str | None) -> SavedHead:
    if adapter_name is None:
        checkpoint = find_model(model)
        return SavedHead(checkpoint.name, _size(checkpoint.config), checkpoint.config, checkpoint)
    adapter = find_adapter(adapter_name)
    checkpoint = find_model(model or suggest_base(adapter))
    shapes = {_WRAPPING.sub("", key): shape for key, shape in _shapes(adapter).items()}
    size = next((shape[0] for key, shape in shapes.items() if _LAST.fullmatch(key)), None)
    inherited = checkpoint.config if has_head(checkpoint.config) else {}
    if size is None and not inherited:
        raise InputError(
            say(
                "{name} was saved without its classification head, so its answers would be random; train it "
                'again with task_type="SEQ_CLS", which saves the head.',
                name=adapter.name,
            )
        )
    config = _settings(adapter_name, "config.json") or (inherited if size in (None, _size(inherited)) else {})
    return SavedHead(adapter.name, size or _size(inherited), config, checkpoint, adapter, frozenset(shapes))


def _size(config: dict[str, Any]) -> int:
    # transformers leaves out the settings that have their default value.
    return len(config.get("id2label") or ()) or int(config.get("num_labels", 2))


def _shapes(adapter: Adapter) -> dict[str, list[int]]:
    from evalcore.models.local.adapters.attaching import saved_shapes

    try:
        return saved_shapes(adapter)
    except Exception as error:
        raise adapter.unloadable(error) from error


def _settings(name: str, file: str) -> dict[str, Any]:
    try:
        folder = local_path(name)
        found = json.loads((folder / file if folder else _from_hub(name, file)).read_bytes())
    except Exception:
        return {}
    return found if isinstance(found, dict) else {}


def _from_hub(name: str, file: str) -> Path:
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url, try_to_load_from_cache

    if isinstance(known := try_to_load_from_cache(name, file), str):
        return Path(known)
    if known is not None or isinstance(try_to_load_from_cache(name, "config.json"), str):
        raise FileNotFoundError(file)
    # A download would try an unreachable hub again and again.
    get_hf_file_metadata(hf_hub_url(name, file))
    return Path(hf_hub_download(name, file))
