"""From a hub id or folder to an adapter with a known identity, without loading it."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from evalcore.core.errors import InputError, ModelError, first_line
from evalcore.core.spec import local_path, shown_name
from evalcore.core.text.messages import say
from evalcore.models.local.gguf.files import is_gguf
from evalcore.models.local.hub_errors import hub_error
from evalcore.models.local.saved_files import TOKENIZER, hash_files, local_folder, matching, read_config

_ADAPTER = ("adapter_config.json", "adapter_model.*")
_VIRTUAL = ("PROMPT_TUNING", "PREFIX_TUNING", "P_TUNING")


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
    def rewrites_base(self) -> bool:
        """PiSSA, OLoRA and their kin change the base's own weights as they load."""
        return self.config.get("init_lora_weights", True) not in (True, False, "gaussian")

    def describe(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "sha256": self.identity,
            "type": self.config["peft_type"],
            "rank": self.config.get("r"),
            "trained_on": shown_name(self.trained_on),
        }

    def unloadable(self, error: Exception) -> ModelError:
        why = first_line(error)
        return ModelError(
            say("The adapter {name} could not be loaded ({why}); save it again.", name=self.name, why=why)
        )


def find_adapter(name: str) -> Adapter:
    if is_gguf(name):
        raise InputError(
            say(
                "{name} is GGUF, which an adapter cannot be; give a whole model as the tuned model "
                "(--tuned), or the folder that PEFT saved as the adapter.",
                name=name,
            )
        )
    folder = local_folder(name, say("adapter"))
    source = str(folder or name)
    if folder is None:
        from huggingface_hub import snapshot_download

        try:
            wanted = [*_ADAPTER, *TOKENIZER]
            folder = Path(snapshot_download(name, allow_patterns=wanted, ignore_patterns="*/*"))
        except Exception as error:
            raise hub_error(name, error) from error
    if _holds_model(folder):
        raise InputError(
            say("{name} is a whole model, not an adapter; give it as the tuned model (--tuned).", name=name)
        )
    config = read_config(folder / "adapter_config.json", name)
    if not any((folder / f"adapter_model.{kind}").exists() for kind in ("safetensors", "bin")):
        raise InputError(
            say(
                "{name} has no adapter_model.safetensors; copy the whole folder that training saved.",
                name=name,
            )
        )
    refuse_unsupported(name, config, also="SEQ_CLS")
    tokenizer = hash_files(folder, TOKENIZER) if any(matching(folder, TOKENIZER)) else None
    return Adapter(shown_name(name), folder, hash_adapter(folder), config, tokenizer, source)


def is_whole_model(name: str) -> bool:
    """Whether what was given as an adapter is a merged model or a GGUF file, without asking the hub."""
    return is_gguf(name) or bool((folder := local_path(name)) and _holds_model(folder))


def _holds_model(folder: Path) -> bool:
    return (folder / "config.json").exists() and not (folder / "adapter_config.json").exists()


def hash_adapter(folder: Path) -> str:
    return hash_files(folder, _ADAPTER)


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
