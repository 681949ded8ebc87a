"""A folder that save_pretrained wrote: its settings, and a fingerprint of its files."""

import hashlib
import json
from pathlib import Path
from typing import Any

from evalcore.core.errors import InputError
from evalcore.core.records import digest
from evalcore.core.spec import local_path
from evalcore.core.text.messages import say

TOKENIZER = (
    "tokenizer*",
    "chat_template.*",
    "special_tokens_map.json",
    "added_tokens.json",
    "vocab.*",
    "merges.txt",
    "*.model",
)
_HASH_UP_TO = 500_000_000


def local_folder(name: str, what: str) -> Path | None:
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


def read_config(file: Path, name: str) -> dict[str, Any]:
    try:
        config = json.loads(file.read_bytes())
    except FileNotFoundError:
        if saved := [one.parent.name for one in file.parent.glob(f"checkpoint-*/{file.name}")]:
            raise InputError(
                say(
                    "{name} holds a trainer's checkpoints; give one of them, such as the last: {folder}",
                    name=name,
                    folder=str(Path(name) / max(saved, key=lambda step: (len(step), step))),
                )
            ) from None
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


def matching(folder: Path, patterns: tuple[str, ...]) -> list[Path]:
    return sorted({file for pattern in patterns for file in folder.glob(pattern) if file.is_file()})


def hash_files(folder: Path, patterns: tuple[str, ...]) -> str:
    marks: list[Any] = []
    for file in matching(folder, patterns):
        stat = file.stat()
        if stat.st_size > _HASH_UP_TO:
            # Reading a 15 GB checkpoint would cost more than the cache saves.
            marks.append((str(file), stat.st_size, stat.st_mtime_ns))
        else:
            with file.open("rb") as stream:
                marks.append((file.name, hashlib.file_digest(stream, "sha256").hexdigest()))
    return digest(marks)
