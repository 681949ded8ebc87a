"""What each process but the first does, where several share a run."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from evalcore.core.errors import ModelError
from evalcore.core.text.messages import say
from evalcore.models.local import ranks
from evalcore.models.local.adapters.saved import Adapter, find_adapter
from evalcore.models.local.locate import find_model
from evalcore.models.local.system import LocalSystem, Shared
from evalcore.models.system import Decoding


def follow() -> int:
    """Compute shares of the first process's work until it is finished, and say how many requests."""
    shared = Shared()
    systems: dict[str, LocalSystem] = {}

    def work(order: tuple[tuple[Any, ...], Decoding | None], requests: list[Any]) -> Iterator[dict[int, Any]]:
        (name, checkpoint, placement, spec, *adapters), decoding = order
        if (key := repr(order[0])) not in systems:
            if checkpoint.gguf:
                checkpoint = replace(find_model(str(checkpoint.gguf)), original=checkpoint.original)
            own, like = (_found_again(adapter) if adapter else None for adapter in adapters)
            systems[key] = LocalSystem(name, checkpoint, placement, spec, own, like, shared, settled=True)
        return systems[key].work(decoding, requests)

    return ranks.follow(work)


def _found_again(adapter: Adapter) -> Adapter:
    here = find_adapter(adapter.source)
    if (here.identity, here.tokenizer_identity) != (adapter.identity, adapter.tokenizer_identity):
        raise ModelError(
            say("{name} differs from the first machine's; copy the same files to each.", name=adapter.name)
        )
    return here
