"""Several processes on one run, started by torchrun or `accelerate launch`.

The first process runs the command, and is the only one to read the data, write the store or print results.
The others wait for shares of its model work, and send back what they computed.
"""

import os
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import partial
from typing import Any

from evalcore.core.errors import EvalcoreError, ModelError

Work = Callable[[list[Any]], Iterator[dict[int, Any]]]

ROUND = 256
"""The most requests that a process gets at a time. Results are stored after each round."""
# The others wait through all that the first does alone, such as a slow judge. A death is noticed at once.
_PATIENCE = timedelta(days=7)
_leading = False


def count() -> int:
    # A cluster may set WORLD_SIZE for a whole shell. Only a launcher sets LOCAL_RANK.
    return int(os.environ.get("WORLD_SIZE", 1)) if "LOCAL_RANK" in os.environ else 1


def on_this_machine() -> int:
    return int(os.environ.get("LOCAL_WORLD_SIZE", 1)) if count() > 1 else 1


def rank() -> int:
    return int(os.environ["RANK"]) if count() > 1 else 0


def is_leading() -> bool:
    return _leading


@contextmanager
def leading() -> Iterator[None]:
    """For the first process, around its whole command."""
    global _leading
    with _group() as distributed:
        _leading = True
        try:
            yield
        finally:
            _leading = False
            distributed.scatter_object_list([None], [None] * count())


def follow(work: Callable[[Any, list[Any]], Iterator[dict[int, Any]]]) -> int:
    """For every other process, until the first is finished. Gives the number of requests that it computed."""
    done = 0
    with _group() as distributed:
        while True:
            received: list[Any] = [None]
            distributed.scatter_object_list(received, src=0)
            if received[0] is None:
                return done
            order, share = received[0]
            distributed.gather_object(_attempt(partial(work, order), share), dst=0)
            done += len(share)


def share_out(order: Any, requests: list[Any], own: Work, tally: Counter[int]) -> Iterator[dict[int, Any]]:
    """`own(requests)`, computed by all. The others make their `own` from `order`. `tally` counts by rank."""
    from torch import distributed

    processes = count()
    for start in range(0, len(requests), ROUND * processes):
        size = min(ROUND * processes, len(requests) - start)
        # Neighbours stay together, as they often begin with the same tokens.
        cuts = [start + size * part // processes for part in range(processes + 1)]
        shares = [requests[cuts[part] : cuts[part + 1]] for part in range(processes)]
        distributed.scatter_object_list([None], [(order, share) for share in shares])
        outcomes: list[Any] = [None] * processes
        distributed.gather_object(_attempt(own, shares[0]), outcomes)
        for part, (results, _) in enumerate(outcomes):
            tally[part] += len(results)
            yield {cuts[part] + position: result for position, result in results.items()}
        for part, (_, error) in enumerate(outcomes):
            if error:
                raise ModelError(f"Process {part}: {error}")


def _attempt(work: Work, share: list[Any]) -> tuple[dict[int, Any], str]:
    """What was finished, and why the rest was not. Raising would leave the other processes waiting."""
    results: dict[int, Any] = {}
    try:
        for batch in work(share) if share else ():
            results |= batch
    except Exception as error:
        return results, str(error) if isinstance(error, EvalcoreError) else repr(error)
    return results, ""


@contextmanager
def _group() -> Iterator[Any]:
    import torch
    from torch import distributed

    if torch.cuda.is_available():
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]) % torch.cuda.device_count())
    # Only requests and results travel, never tensors, so Gloo serves on GPUs too.
    distributed.init_process_group("gloo", timeout=_PATIENCE)
    try:
        yield distributed
    finally:
        distributed.destroy_process_group()
