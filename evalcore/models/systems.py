"""The systems that a spec names: local models, endpoints, or both."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass, field
from typing import Any

from evalcore.errors import InputError
from evalcore.models.endpoint import Endpoint, Request, is_endpoint, open_endpoint
from evalcore.models.local import distinct_names, local_systems
from evalcore.models.meter import Meter
from evalcore.models.system import Chat, Continuation, Decoding, Likelihood, Reply, System
from evalcore.records import Message, Progress
from evalcore.spec import Spec

NO_LIKELIHOOD = "an endpoint does not say how likely a given text is"


@dataclass
class EndpointSystem:
    name: str
    endpoint: Endpoint
    spec: Spec
    local: bool = False
    _sent: list[dict[str, Any]] = field(default_factory=list)
    _warnings: list[str] = field(default_factory=list)

    def describe(self) -> dict[str, Any]:
        """After `generate`, also the parameters that were really sent, and any doubts about the prompts."""
        return self.endpoint.describe() | {
            "system_prompt": self.spec.system_prompt,
            "decoding": asdict(Decoding.of(self.spec)),
            "sent": list(self._sent),
            "warnings": list(self._warnings),
        }

    def generate(
        self, chats: Sequence[Chat], progress: Progress, max_new_tokens: int | None = None
    ) -> list[Reply]:
        decoding = Decoding.of(self.spec, max_new_tokens)
        replies = self.endpoint.answer([self._request(chat, decoding) for chat in chats], progress)
        for reply in replies:
            if not reply.error and reply.parameters not in self._sent:
                self._sent.append(reply.parameters)
        self._warnings += [reply.warning for reply in replies if reply.warning]
        return [
            Reply(None, r.error)
            if r.error
            else Reply(r.text, "", r.stop, r.prompt_tokens, r.answer_tokens, r.seconds, r.cost)
            for r in replies
        ]

    def likelihood(self, requests: Sequence[Continuation], progress: Progress) -> list[Likelihood]:
        progress(len(requests), len(requests))
        return [Likelihood(error=NO_LIKELIHOOD) for _ in requests]

    def _request(self, chat: Chat, decoding: Decoding) -> Request:
        messages = [*chat.history, Message("user", chat.prompt)]
        if self.spec.system_prompt and messages[0].role != "system":
            messages.insert(0, Message("system", self.spec.system_prompt))
        return Request(
            messages,
            max_tokens=decoding.max_new_tokens,
            temperature=decoding.temperature,
            top_p=decoding.top_p,
            seed=decoding.seed if decoding.temperature else None,
        )


def needs_torch(spec: Spec) -> bool:
    """Whether any of the spec's systems is a local model."""
    return not spec.ready and (bool(spec.adapters) or not all(map(is_endpoint, [spec.base, *spec.tuned])))


@contextmanager
def open_systems(spec: Spec, meter: Meter | None = None) -> Iterator[list[System]]:
    """The baseline, then each adapter, then each tuned model. Endpoints count their calls on `meter`."""
    if misplaced := next(filter(is_endpoint, spec.adapters), None):
        raise InputError(f"{misplaced} is an endpoint, not an adapter; give it as a tuned model (--tuned).")
    if is_endpoint(spec.base) and spec.adapters:
        raise InputError(
            f"An adapter cannot be put on the endpoint {spec.base}; give the model that it was trained on as "
            "the base, and the endpoint as a tuned model (--tuned)."
        )
    sources = [spec.base, *spec.adapters, *spec.tuned]
    endpoints = {source: open_endpoint(source, meter) for source in sources if is_endpoint(source)}
    with ExitStack() as stack:
        local: list[System] = []
        if needs_torch(spec):
            base, *tuned = [source for source in (spec.base, *spec.tuned) if source not in endpoints]
            local += stack.enter_context(
                local_systems(spec.model_copy(update={"base": base, "tuned": tuned}))
            )
        systems: list[System] = []
        for source, name in zip(sources, distinct_names(["base", *sources[1:]]), strict=True):
            systems.append(
                EndpointSystem(name, endpoints[source], spec) if source in endpoints else local.pop(0)
            )
            systems[-1].name = name
        yield systems
