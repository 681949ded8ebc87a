"""From one request to its completion: within the budget, and with the parameters that the endpoint takes."""

import re
import threading
import time
from dataclasses import replace
from typing import Any

from evalcore.errors import ModelError
from evalcore.models import dialect
from evalcore.models.completion import CUT, Completion, Request, read_completion, thought_apart, usage
from evalcore.models.connections import OPENAI, Connection
from evalcore.models.meter import Meter, total
from evalcore.models.prices import cost_of
from evalcore.models.tool_calls import on_the_wire
from evalcore.models.transport import NOT_A_COMPLETION, Fault, Transport

THINKING_ROOM = 8192
GIVE_UP_AFTER = 16
"""Failed calls in a row."""
_THINKING = re.compile(r"\s*[<\[]think|.*</think", re.I | re.S)


class Caller:
    """Holds what has been learnt about one model at one endpoint."""

    def __init__(self, name: str, connection: Connection, model: str, meter: Meter) -> None:
        self.name, self.connection, self.model, self.meter = name, connection, model, meter
        self.refused: frozenset[str] = frozenset()
        self.room = 0
        self.has_answered = False
        self.fatal = ""
        """Why the endpoint cannot be used at all."""
        self._reached = False
        self._failures: list[Fault] = []
        self._lock = threading.Lock()

    def cost(self, prompt_tokens: int, answer_tokens: int, reused: int = 0) -> float | None:
        return cost_of(self.name, self.connection, self.model, prompt_tokens, answer_tokens, reused)

    def call(self, transport: Transport, request: Request, must_finish: bool) -> Completion:
        """A reply that thinking left no room for is asked for once more, with room."""
        room = self.room
        reply, apart = self._negotiate(transport, request, room)
        starved = apart or (must_finish and _THINKING.match(reply.text or ""))
        if room or reply.error != CUT or not starved:
            return reply
        again, _ = self._negotiate(transport, request, THINKING_ROOM)
        if again.stop is None:
            return reply
        self.room = THINKING_ROOM
        return replace(again, cost=total(reply.cost, again.cost))

    def _negotiate(self, transport: Transport, request: Request, room: int) -> tuple[Completion, bool]:
        """The completion, and whether the model thought apart from its text."""
        most = self.cost(request.estimated_tokens, request.max_tokens + room) or 0.0
        with self.meter.admitting(most) as admitted:
            if not admitted:
                return Completion(None, f"not asked: the budget of ${self.meter.budget:g} is spent"), False
            if self.fatal or len(self._failures) >= GIVE_UP_AFTER:
                return Completion(None, "not asked: the endpoint had stopped answering"), False
            refused = self.refused
            while True:
                sent = dialect.parameters(request, refused, room)
                if self.connection.at_openai:
                    sent["store"] = False
                try:
                    result = self._exchange(transport, request, sent, most)
                except Fault as fault:
                    if parameter := dialect.refused_in(fault.complaint, sent):
                        refused |= {parameter}
                        continue
                    self.meter.count(0, 0, 0.0)
                    self._note(fault)
                    return Completion(None, fault.reason, parameters=sent), False
                # Only success without a parameter shows that the parameter was the trouble.
                with self._lock:
                    self.refused |= refused
                    self.has_answered = self._reached = True
                    self._failures.clear()
                return result

    def _exchange(
        self, transport: Transport, request: Request, sent: dict[str, Any], most: float
    ) -> tuple[Completion, bool]:
        messages = [{"role": message.role, "content": message.content} for message in request.messages]
        messages += map(on_the_wire, request.later)
        tools = {"tools": list(request.tools)} if request.tools else {}
        start = time.perf_counter()
        body = transport.chat(model=self.model, messages=messages, **sent, **tools)
        try:
            reply = read_completion(body, request)
        except (AttributeError, LookupError, TypeError, ValueError):
            raise Fault("request", NOT_A_COMPLETION) from None
        reply.parameters, reply.seconds = sent, round(time.perf_counter() - start, 3)
        if reply.prompt_tokens is not None and reply.answer_tokens is not None:
            reused = min(usage(body, "prompt_tokens_details", "cached_tokens") or 0, reply.prompt_tokens)
            reply.cost = self.cost(reply.prompt_tokens, reply.answer_tokens, reused)
        elif self.cost(1, 1) == 0:
            reply.cost = 0.0
        self.meter.count(reply.prompt_tokens, reply.answer_tokens, reply.cost, guess=most)
        return reply, thought_apart(body)

    def _note(self, fault: Fault) -> None:
        """Tell a fault of one request from a fault of the endpoint."""
        with self._lock:
            if fault.kind == "request" and self.has_answered:
                return
            self._failures.append(fault)
            timeouts = sum(failure.kind == "timeout" for failure in self._failures)
            hopeless = fault.kind in ("unreachable", "key", "credit", "model") and not self._reached
            silent = not self.has_answered and (timeouts >= 2 or len(self._failures) >= GIVE_UP_AFTER)
            if hopeless or silent:
                self.fatal = self.fatal or str(explain(fault, self.name, self.connection, self.model))


def explain(fault: Fault, name: str, connection: Connection, model: str) -> ModelError:
    where = f"The endpoint {name} at {connection.address}"
    url = "OPENAI_BASE_URL" if name == OPENAI else "its url in Settings"
    variable = connection.key_variable
    sentences = {
        "unreachable": f"does not answer; check that it is running, and {url}",
        "timeout": f"is too slow ({fault.reason}); raise its timeout or lower its concurrency in Settings",
        "key": f"refused the key; check {variable}" if variable else "wants a key; name one in Settings",
        "credit": "has no credit left for this key; top it up, and the finished calls are reused",
        "model": f"has no model {model}; check its name and {url}, which usually ends in /v1",
    }
    other = f"keeps failing ({fault.reason}); check {url} and the server's log"
    return ModelError(f"{where} {sentences.get(fault.kind, other)}.")
