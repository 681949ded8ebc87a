"""From a hub id or folder to a checkpoint with a known identity, without loading it."""

import glob
import re
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

from evalcore.core import settings
from evalcore.core.errors import InputError, ModelError
from evalcore.core.extras import require_extra
from evalcore.core.records import digest
from evalcore.core.spec import shown_name
from evalcore.core.text.messages import joined, message_of, say
from evalcore.models.local.gguf.files import gguf_file, is_gguf
from evalcore.models.local.hub_errors import hub_error
from evalcore.models.local.saved_files import TOKENIZER, hash_files, local_folder, read_config

_MODEL = ("config.json", "generation_config.json", "*.safetensors", "pytorch_model*.bin", "*.py")
_PRE_QUANTISED = re.compile(r"(-unsloth)?-bnb-[48]bit$", re.IGNORECASE)


@dataclass(frozen=True)
class Checkpoint:
    source: str
    """What transformers is given: a hub id or an absolute folder."""
    revision: str | None
    """The hub commit; None for a folder."""
    identity: str
    config: dict[str, Any]
    gguf: Path | None = None
    """The file that holds the weights, if they are not in `source`."""
    original: "Checkpoint | None" = None
    """The model that a GGUF file may have been converted from."""

    @property
    def name(self) -> str:
        return self.gguf.name if self.gguf else shown_name(self.source)

    @property
    def has_encoder(self) -> bool:
        return bool(self.config.get("is_encoder_decoder"))

    def describe(self) -> dict[str, Any]:
        described: dict[str, Any] = {"model": self.name, "revision": self.revision or self.identity}
        if self.gguf:
            quantisation = {"quant": f"GGUF {self.config['gguf']['type']}".strip(), "format": "gguf"}
            described |= {"quantisation": quantisation, "weight_bytes": self.gguf.stat().st_size}
        elif own := self.config.get("quantization_config"):
            bits = (quant for quant in ("4bit", "8bit") if own.get(f"load_in_{quant}"))
            described["saved_in"] = next(bits, own.get("quant_method"))
        elif dtype := self.config.get("dtype") or self.config.get("torch_dtype"):
            described["saved_in"] = dtype
        return described


def find_model(name: str) -> Checkpoint:
    if is_gguf(name):
        return _find_gguf(name)
    if folder := local_folder(name, say("model")):
        if (folder / "adapter_config.json").exists():
            raise InputError(
                say("{name} is an adapter, not a whole model; give it as an adapter (--adapter).", name=name)
            )
        config = read_config(folder / "config.json", name)
        return Checkpoint(str(folder), None, hash_files(folder, _MODEL + TOKENIZER), config)
    from huggingface_hub import hf_hub_download

    try:
        file = Path(hf_hub_download(name, "config.json"))
    except Exception as error:
        sentences = [message_of(hub_error(name, error))]
        if (twin := unquantised_twin(name)) != name:
            sentences.append(say("Or use its unquantised twin as the base (--base {twin}).", twin=twin))
        raise ModelError(joined(sentences)) from error
    return Checkpoint(name, file.parent.name, digest(name, file.parent.name), read_config(file, name))


def _find_gguf(name: str) -> Checkpoint:
    require_extra("gguf", say("A GGUF file"))
    try:
        file = gguf_file(name)
    except InputError:
        raise
    except Exception as error:
        raise hub_error(name, error) from error
    identity = hash_files(file.parent, (glob.escape(file.name),))
    folder = settings.home() / "gguf" / digest(identity, version("transformers"), version("evalcore"))[:32]
    if not folder.exists():
        try:
            from evalcore.models.local.gguf.reading import write_settings
        except ImportError as error:
            raise InputError(
                say("A GGUF file needs a newer transformers; update it with: pip install -U transformers")
            ) from error
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as draft:
            write_settings(file, file.name, Path(draft, "read"))
            # Another process may have been quicker.
            with suppress(OSError):
                Path(draft, "read").rename(folder)
    # Marked as quantised already, so that it is not quantised again.
    config = read_config(folder / "config.json", name) | {"quantization_config": {"quant_method": "gguf"}}
    return Checkpoint(str(folder), None, identity, config, file)


def unquantised_twin(name: str) -> str:
    """The name of the model that one such as unsloth/Qwen2.5-3B-bnb-4bit was made from, or else `name`."""
    return _PRE_QUANTISED.sub("", name)
