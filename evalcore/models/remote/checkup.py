"""The connection test: whether an endpoint answers, and what it supports. Nothing comes from the cache."""

import json
from contextlib import suppress

from evalcore.core.errors import ModelError
from evalcore.core.records import Message
from evalcore.models.remote.caller import Caller, explain
from evalcore.models.remote.completion import Request
from evalcore.models.remote.connections import Connection
from evalcore.models.remote.meter import Meter
from evalcore.models.remote.transport import Fault, Transport, key_for

# The message does not describe this form, so a reply can have it only if the schema was enforced.
_SCHEMA = {
    "type": "object",
    "properties": {"test_word": {"type": "string", "enum": ["ready"]}},
    "required": ["test_word"],
    "additionalProperties": False,
}
_REQUEST = Request([Message("user", "Reply with one word.")], _SCHEMA, logprobs=True, max_tokens=32)


def list_models(name: str, connection: Connection) -> list[str]:
    """Empty where the endpoint answers but gives no list."""
    with Transport(name, connection, key_for(name, connection), retries=0) as transport:
        try:
            return sorted(str(model["id"]) for model in transport.models()["data"])
        except (LookupError, TypeError):
            return []
        except Fault as fault:
            if fault.kind in ("model", "request"):
                return []
            raise explain(fault, name, connection, "") from None


def check_up(name: str, connection: Connection, model: str) -> list[tuple[str, str]]:
    """Labelled sentences from one short call. Raises ModelError if the model gives no reply."""
    caller = Caller(name, connection, model, Meter())
    with Transport(name, connection, key_for(name, connection), retries=0) as transport:
        reply = caller.call(transport, _REQUEST, must_finish=True)
    if reply.stop is None:
        raise ModelError(caller.fatal or f"The test of {name}:{model} failed ({reply.error}); check its url.")
    shaped = False
    with suppress(ValueError):
        shaped = json.loads(reply.text or "") == {"test_word": "ready"}
    supports = [
        (
            "Token probabilities",
            reply.tokens,
            "A score weighs each level by how likely the judge found it.",
            "A score is the plain level that the judge wrote.",
        ),
        (
            "Fixed reply format",
            shaped,
            "The server keeps a verdict in the form asked for.",
            "A verdict that cannot be read is left unscored.",
        ),
        (
            "Temperature",
            "temperature" in reply.parameters,
            "A judge is asked for its most likely reply.",
            "Replies can differ from one call to the next.",
        ),
        ("Token counts", reply.prompt_tokens, "They are shown after a run.", "A run's tokens are unknown."),
    ]
    facts = [("Connection", f"Works: {name}:{model} replied in {reply.seconds:.1f} s.")]
    facts += [(label, f"Yes. {yes}" if has else f"No. {no}") for label, has, yes, no in supports]
    if caller.room:
        facts.append(("Thinking", "It thinks before it replies, which takes extra tokens."))
    return [*facts, ("Price", _price(caller))]


def _price(caller: Caller) -> str:
    # Some prices rise with the length of the prompt, so ask about a short one.
    reading, writing = caller.cost(1000, 0), caller.cost(0, 1000)
    if reading is None or writing is None:
        return "Unknown. Give the endpoint's prices to see costs and set a budget."
    if not reading + writing:
        return "Free."
    return f"${reading * 1000:.4g} for a million tokens read, ${writing * 1000:.4g} for a million written."
