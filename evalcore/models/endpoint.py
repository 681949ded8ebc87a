"""A chat model behind an OpenAI-compatible endpoint: many requests at once, each asked only once."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from queue import SimpleQueue
from typing import Any

from evalcore.errors import InputError, ModelError
from evalcore.models import dialect
from evalcore.models.caller import Caller
from evalcore.models.completion import CUT, Completion, Request
from evalcore.models.connections import NAME, Connection, connections
from evalcore.models.meter import Meter
from evalcore.models.transport import Transport, key_for
from evalcore.records import Progress, digest, no_progress
from evalcore.spec import local_path
from evalcore.store.cache import cached

__all__ = ["Completion", "Endpoint", "Request", "is_endpoint", "open_endpoint"]

REHEARSED = "not asked: this is an estimate"
TYPICAL_REPLY_TOKENS = 150
Usable = Callable[[Request, Completion], bool]


def is_endpoint(name: str) -> bool:
    """Whether the name has the form ENDPOINT:MODEL. `open_endpoint` refuses an endpoint that is unknown."""
    prefix, colon, model = name.strip().partition(":")
    return bool(colon and NAME.fullmatch(prefix) and not model.startswith("//") and not local_path(name))


def open_endpoint(name: str, meter: Meter | None = None) -> "Endpoint":
    """Makes no call, and refuses what can be seen to fail without one."""
    prefix, _, model = name.strip().partition(":")
    prefix, model, known = prefix.lower(), model.strip(), connections()
    if prefix not in known:
        raise InputError(
            f"{name} names no known endpoint; start it with one of {', '.join(f'{n}:' for n in known)} "
            "or add the endpoint on the Settings page or in settings.yaml."
        )
    if not model:
        raise InputError(f"{name} names no model; write it as {prefix}:MODEL.")
    return Endpoint(prefix, known[prefix], model, meter or Meter())


class Endpoint:
    def __init__(self, name: str, connection: Connection, model: str, meter: Meter) -> None:
        self.name, self.connection, self.model, self.meter = name, connection, model, meter
        self._key = key_for(name, connection)
        self._caller = Caller(name, connection, model, meter)
        self._tried: set[frozenset[str]] = set()
        self._rehearsed: set[str] = set()
        if meter.budget is not None and self._caller.cost(1, 1) is None:
            raise InputError(
                f"The price of {name}:{model} is unknown, so a budget cannot be kept; give the endpoint's "
                "prices on the Settings page or in settings.yaml (0 if it is free), or drop the budget."
            )

    def describe(self) -> dict[str, Any]:
        return {"endpoint": self.name, "url": self.connection.address, "model": self.model}

    def complete(
        self,
        requests: Sequence[Request],
        progress: Progress = no_progress,
        usable: Usable = lambda request, reply: True,
    ) -> list[Completion]:
        """One completion each. Errors, and replies that are not `usable`, are asked for again next time."""
        return self._cached(requests, progress, usable, must_finish=True)

    def answer(self, requests: Sequence[Request], progress: Progress = no_progress) -> list[Completion]:
        """For a system under evaluation, whose cut, refused or empty reply is its answer and no error."""
        return self._cached(requests, progress, lambda request, reply: True, must_finish=False)

    def _cached(
        self, requests: Sequence[Request], progress: Progress, usable: Usable, must_finish: bool
    ) -> list[Completion]:
        kept: set[int] = set()

        def compute(missing: list[Request]) -> Iterator[dict[int, Completion]]:
            if self.meter.rehearsal:
                yield dict(enumerate(map(self._rehearse, missing)))
                return
            for batch in self._call_all(missing, must_finish):
                kept.update(id(r) for i, r in batch.items() if not r.error and usable(missing[i], r))
                yield batch

        stored: list[int] = []

        def watch(done: int, of: int) -> None:
            if not stored:
                stored.append(done)
                self.meter.count_cached(done)
                # Then what is left are the requests that failed before, and they may well fail again.
                self._caller.has_answered |= done > 0
            progress(done, of)

        scope = ("complete", self.connection.address, self.model, must_finish)
        return cached(scope, requests, Completion, compute, watch, keep=lambda reply: id(reply) in kept)

    def _rehearse(self, request: Request) -> Completion:
        if (key := digest(repr(request))) in self._rehearsed:
            self.meter.count_cached(1)
        else:
            self._rehearsed.add(key)
            tokens = request.estimated_tokens, min(request.max_tokens, TYPICAL_REPLY_TOKENS)
            self.meter.count(*tokens, self._caller.cost(*tokens))
        return Completion(None, REHEARSED)

    def _call_all(self, requests: list[Request], must_finish: bool) -> Iterator[dict[int, Completion]]:
        def call(position: int) -> dict[int, Completion]:
            reply = self._caller.call(transport, requests[position], must_finish)
            answered = reply.stop is not None and (reply.text or reply.error != CUT)
            return {position: replace(reply, error="") if answered and not must_finish else reply}

        with Transport(self.name, self.connection, self._key) as transport:
            together = []
            for position, request in enumerate(requests):
                # The first of each kind goes alone, so a bad key or a refused parameter costs one call.
                kind = frozenset(dialect.parameters(request, frozenset()))
                if kind in self._tried:
                    together.append(position)
                else:
                    self._tried.add(kind)
                    yield call(position)
            yield from _as_they_finish(call, together, self.connection.concurrency)
        if self._caller.fatal:
            raise ModelError(self._caller.fatal)


def _as_they_finish(
    call: Callable[[int], dict[int, Completion]], positions: list[int], concurrency: int
) -> Iterator[dict[int, Completion]]:
    """Whatever has finished since the last batch, so that a slow disk never holds the calls up."""
    finished: SimpleQueue[Future[dict[int, Completion]]] = SimpleQueue()
    pool, left = ThreadPoolExecutor(concurrency), len(positions)
    try:
        for position in positions:
            pool.submit(call, position).add_done_callback(finished.put)
        while left:
            batch = finished.get().result()
            while not finished.empty():
                batch |= finished.get().result()
            left -= len(batch)
            yield batch
    finally:
        pool.shutdown(cancel_futures=True)
