"""Which GGUF file a name stands for: a file, a folder's only one, or one on the hub."""

import re
from glob import escape
from pathlib import Path

from evalcore.core.errors import InputError
from evalcore.core.spec import local_path
from evalcore.core.text.messages import say

_ON_HUB = re.compile(r"(?P<repo>\w[\w.-]*/[\w.-]+)(?:/(?P<file>.+\.gguf)|:(?P<kind>\w+))")
_PART = re.compile(r"-\d{5}-of-\d{5}(?=\.gguf$)")
_WHOLE = ("*.safetensors", "pytorch_model*.bin", "adapter_config.json")


def is_gguf(name: str) -> bool:
    """Without asking the hub."""
    if not (path := local_path(name)):
        return name.lower().endswith((".gguf", "-gguf")) or bool(_ON_HUB.fullmatch(name))
    if path.is_dir():
        return bool(_models(path, "*")) and not any(any(path.glob(pattern)) for pattern in _WHOLE)
    try:
        # Ollama's files have no suffix.
        with path.open("rb") as stream:
            return path.suffix.lower() == ".gguf" or stream.read(4) == b"GGUF"
    except OSError:
        return False


def gguf_file(name: str) -> Path:
    """Raises the hub's own errors."""
    on_hub = _ON_HUB.fullmatch(name)
    if path := local_path(name):
        found = _models(path, "*") if path.is_dir() else [path]
    elif on_hub and not local_path(name.partition("/")[0]):
        from huggingface_hub import snapshot_download

        kind = on_hub["kind"] or ""
        wanted = (
            [f"*[-._]{k}.gguf" for k in (kind.upper(), kind.lower())] if kind else [escape(on_hub["file"])]
        )
        folder = Path(snapshot_download(on_hub["repo"], allow_patterns=wanted, ignore_patterns="*mmproj*"))
        found = sorted({file for pattern in wanted for file in _models(folder, pattern)})
    else:
        found = []
    if not found:
        raise InputError(
            say(
                "There is no GGUF file {name}; check the path, or for one on the hub give "
                "owner/name/file.gguf or owner/name:Q4_K_M.",
                name=name,
            )
        )
    if len({_PART.sub("", file.name) for file in found}) > 1:
        names = ", ".join(file.name for file in found)
        raise InputError(say("{name} holds several GGUF files ({files}); give one.", name=name, files=names))
    return found[0]


def _models(folder: Path, pattern: str) -> list[Path]:
    """An mmproj file holds a vision tower alone."""
    files = (file for file in folder.glob(pattern) if file.suffix.lower() == ".gguf")
    return sorted(file for file in files if "mmproj" not in file.name.lower())
