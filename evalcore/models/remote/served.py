"""What a server says of the model behind a name, and so whether its replies will hold for another run."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from evalcore.models.remote.connections import Connection
from evalcore.models.remote.prices import is_hosted
from evalcore.models.remote.transport import Fault, Transport

_DATED = re.compile(r"\b20\d\d-?[01]\d-?[0-3]\d\b")


@dataclass(frozen=True)
class Served:
    weights: str = ""
    """Changes whenever the weights do. Empty where the server says nothing of the kind."""
    shape: str = ""
    """Tells some models apart, but not a model from its retrained self."""
    ollama: bool = False


def served(name: str, connection: Connection, key: str, model: str) -> Served:
    if is_hosted(connection):
        # A name with a slash can be a repository, which its owner may fill again.
        return Served(weights=model if _DATED.search(model) and "/" not in model else "")
    names = {model.lower(), f"{model.lower()}:latest"}
    with Transport(name, connection, key, retries=0) as transport:
        for entry in _listed(transport.ollama_tags, "models"):
            if str(entry.get("name") or entry.get("model")).lower() in names and entry.get("digest"):
                return Served(weights=str(entry["digest"]), ollama=True)
        listed = _listed(transport.models, "data")
    # llama.cpp serves its one model under any name.
    for entry in [entry for entry in listed if str(entry.get("id")).lower() in names or len(listed) == 1]:
        # Elsewhere `created` is a constant, as at a proxy, or the time of the call, as at vLLM and llama.cpp.
        if entry.get("owned_by") == "library" and entry.get("created"):
            return Served(weights=str(entry["created"]), ollama=True)
        if shape := entry.get("meta") or (entry.get("max_model_len") and entry.get("root")):
            return Served(shape=f"{entry.get('id')} {shape}")
    return Served()


def _listed(ask: Callable[[], Any], key: str) -> list[dict[str, Any]]:
    try:
        return [entry for entry in ask()[key] if isinstance(entry, dict)]
    except (Fault, LookupError, TypeError):
        return []
