"""From a hub id or folder to a checkpoint with a known identity, without loading it."""

import glob
import hashlib
import json
import re
import tempfile
from contextlib import suppress
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any

from evalcore.core import settings
from evalcore.core.errors import InputError, ModelError, first_line
from evalcore.core.extras import require_extra
from evalcore.core.records import digest
from evalcore.core.spec import local_path, shown_name
from evalcore.core.text.messages import joined, message_of, say
from evalcore.models.local.gguf_files import gguf_file, is_gguf

_TOKENIZER = (
    "tokenizer*",
    "chat_template.*",
    "special_tokens_map.json",
    "added_tokens.json",
    "vocab.*",
    "merges.txt",
    "*.model",
)
_ADAPTER = ("adapter_config.json", "adapter_model.*")
_MODEL = ("config.json", "generation_config.json", "*.safetensors", "pytorch_model*.bin", "*.py")
_VIRTUAL = ("PROMPT_TUNING", "PREFIX_TUNING", "P_TUNING")
_HASH_UP_TO = 500_000_000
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


@dataclass(frozen=True)
class Adapter:
    name: str
    folder: Path
    identity: str
    config: dict[str, Any]
    tokenizer_identity: str | None
    """None when no tokenizer was saved with it."""
    source: str = field(compare=False)
    """What finds it again, in another process: a hub id or an absolute folder."""

    @property
    def trained_on(self) -> str:
        return str(self.config.get("base_model_name_or_path") or "")

    @property
    def virtual_tokens(self) -> int:
        return int(self.config.get("num_virtual_tokens") or 0)

    @property
    def classifies(self) -> bool:
        return self.config.get("task_type") == "SEQ_CLS"

    @property
    def rewrites_base(self) -> bool:
        """PiSSA, OLoRA and their kin change the base's own weights as they load."""
        return self.config.get("init_lora_weights", True) not in (True, False, "gaussian")


def find_model(name: str) -> Checkpoint:
    if is_gguf(name):
        return _find_gguf(name)
    if folder := _folder(name, say("model")):
        if (folder / "adapter_config.json").exists():
            raise InputError(
                say("{name} is an adapter, not a whole model; give it as an adapter (--adapter).", name=name)
            )
        config = _config(folder / "config.json", name)
        return Checkpoint(str(folder), None, _hash_files(folder, _MODEL + _TOKENIZER), config)
    from huggingface_hub import hf_hub_download

    try:
        file = Path(hf_hub_download(name, "config.json"))
    except Exception as error:
        sentences = [message_of(hub_error(name, error))]
        if (twin := unquantised_twin(name)) != name:
            sentences.append(say("Or use its unquantised twin as the base (--base {twin}).", twin=twin))
        raise ModelError(joined(sentences)) from error
    return Checkpoint(name, file.parent.name, digest(name, file.parent.name), _config(file, name))


def _find_gguf(name: str) -> Checkpoint:
    require_extra("gguf", say("A GGUF file"))
    try:
        file = gguf_file(name)
    except InputError:
        raise
    except Exception as error:
        raise hub_error(name, error) from error
    identity = _hash_files(file.parent, (glob.escape(file.name),))
    folder = settings.home() / "gguf" / digest(identity, version("transformers"), version("evalcore"))[:32]
    if not folder.exists():
        try:
            from evalcore.models.local.gguf_reading import write_settings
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
    config = _config(folder / "config.json", name) | {"quantization_config": {"quant_method": "gguf"}}
    return Checkpoint(str(folder), None, identity, config, file)


def find_adapter(name: str) -> Adapter:
    if is_gguf(name):
        raise InputError(
            say(
                "{name} is GGUF, which an adapter cannot be; give a whole model as the tuned model "
                "(--tuned), or the folder that PEFT saved as the adapter.",
                name=name,
            )
        )
    folder = _folder(name, say("adapter"))
    source = str(folder or name)
    if folder is None:
        from huggingface_hub import snapshot_download

        try:
            wanted = [*_ADAPTER, *_TOKENIZER]
            folder = Path(snapshot_download(name, allow_patterns=wanted, ignore_patterns="*/*"))
        except Exception as error:
            raise hub_error(name, error) from error
    if (folder / "config.json").exists() and not (folder / "adapter_config.json").exists():
        raise InputError(
            say("{name} is a whole model, not an adapter; give it as the tuned model (--tuned).", name=name)
        )
    config = _config(folder / "adapter_config.json", name)
    if not any((folder / f"adapter_model.{kind}").exists() for kind in ("safetensors", "bin")):
        raise InputError(
            say(
                "{name} has no adapter_model.safetensors; copy the whole folder that training saved.",
                name=name,
            )
        )
    refuse_unsupported(name, config, also="SEQ_CLS")
    tokenizer = _hash_files(folder, _TOKENIZER) if any(_files(folder, _TOKENIZER)) else None
    return Adapter(shown_name(name), folder, hash_adapter(folder), config, tokenizer, source)


def hash_adapter(folder: Path) -> str:
    return _hash_files(folder, _ADAPTER)


def unquantised_twin(name: str) -> str:
    """The name of the model that one such as unsloth/Qwen2.5-3B-bnb-4bit was made from, or else `name`."""
    return _PRE_QUANTISED.sub("", name)


def suggest_base(adapter: Adapter) -> str:
    if not adapter.trained_on:
        raise InputError(
            say(
                "{name} does not say which model it was trained on; name the base (--base).",
                name=adapter.name,
            )
        )
    return adapter.trained_on


def refuse_unsupported(name: str, config: dict[str, Any], also: str | None = None) -> None:
    """`also` is a task to allow beside those that write text."""
    if "peft_type" not in config:
        raise InputError(
            say("{name}'s adapter_config.json has no peft_type; save the adapter again with PEFT.", name=name)
        )
    # Both of these make PEFT import or download whatever the config names.
    if config.get("megatron_config") or config["peft_type"] == "XLORA":
        raise InputError(
            say("{name} asks for other code or adapters to be loaded; merge it and use --tuned.", name=name)
        )
    if config.get("num_virtual_tokens") and not (config["peft_type"] in _VIRTUAL and config.get("task_type")):
        raise InputError(
            say(
                "{name} has virtual tokens that cannot be run here; use prompt tuning, prefix tuning or "
                "p-tuning, with a task_type.",
                name=name,
            )
        )
    if config.get("task_type") not in (None, "CAUSAL_LM", "SEQ_2_SEQ_LM", also):
        raise InputError(
            say(
                "{name} was trained for {task}; use an adapter that writes text.",
                name=name,
                task=config["task_type"],
            )
        )


def _folder(name: str, what: str) -> Path | None:
    """The local folder, or None for a name that may be on the hub."""
    path = local_path(name)
    if path and not path.is_dir():
        raise InputError(
            say("{name} is a file; give the folder that holds the {what}.", name=name, what=what)
        )
    if not path and (name.count("/") > 1 or name.startswith(("/", ".", "~")) or "\\" in name):
        raise InputError(
            say(
                "There is no {what} folder {name}; check the path, or give a hub id like owner/name.",
                what=what,
                name=name,
            )
        )
    return path


def _config(file: Path, name: str) -> dict[str, Any]:
    try:
        config = json.loads(file.read_bytes())
    except FileNotFoundError:
        raise InputError(
            say(
                "{name} has no {file}; give the folder that save_pretrained wrote.", name=name, file=file.name
            )
        ) from None
    except (OSError, ValueError):
        config = None
    if not isinstance(config, dict):
        raise InputError(
            say(
                "{name}'s {file} cannot be read as JSON settings; save or copy it again.",
                name=name,
                file=file.name,
            )
        )
    return config


def _files(folder: Path, patterns: tuple[str, ...]) -> list[Path]:
    return sorted({file for pattern in patterns for file in folder.glob(pattern) if file.is_file()})


def _hash_files(folder: Path, patterns: tuple[str, ...]) -> str:
    marks: list[Any] = []
    for file in _files(folder, patterns):
        stat = file.stat()
        if stat.st_size > _HASH_UP_TO:
            # Reading a 15 GB checkpoint would cost more than the cache saves.
            marks.append((str(file), stat.st_size, stat.st_mtime_ns))
        else:
            with file.open("rb") as stream:
                marks.append((file.name, hashlib.file_digest(stream, "sha256").hexdigest()))
    return digest(marks)


def hub_error(name: str, error: BaseException) -> ModelError:
    """Why a model could not be fetched or read. Libraries wrap the hub's error, so its causes count too."""
    from huggingface_hub import errors

    chain: list[BaseException] = [error]
    while (cause := chain[-1].__cause__) is not None:
        chain.append(cause)
    statuses = {getattr(getattr(link, "response", None), "status_code", None) for link in chain}

    def caused_by(*kinds: type[BaseException]) -> bool:
        return any(isinstance(link, kinds) for link in chain)

    if caused_by(errors.GatedRepoError):
        return ModelError(
            say("{name} is gated; accept its terms on its hub page, then run 'hf auth login'.", name=name)
        )
    if caused_by(errors.RemoteEntryNotFoundError):
        return ModelError(
            say(
                "{name} is not a transformers model; give an adapter as --adapter, not as a model.", name=name
            )
        )
    if caused_by(errors.HFValidationError) or statuses & {401, 403, 404}:
        return ModelError(
            say(
                "{name} is neither a folder here nor a model that the hub will serve; check the spelling, "
                "or run 'hf auth login' if it is private.",
                name=name,
            )
        )
    if caused_by(errors.LocalEntryNotFoundError, ConnectionError, TimeoutError):
        return ModelError(
            say(
                "{name} is not downloaded yet and the hub cannot be reached; connect to the internet or "
                "give a local folder.",
                name=name,
            )
        )
    if "trust_remote_code" in str(error):
        return ModelError(
            say(
                "{name} needs to run its own code; if you trust it, set EVALCORE_TRUST_REMOTE_CODE=1.",
                name=name,
            )
        )
    return ModelError(
        say(
            "{name} could not be loaded ({why}); check that its files are complete.",
            name=name,
            why=first_line(error),
        )
    )
