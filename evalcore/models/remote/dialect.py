"""Which parameters an endpoint takes. Only asking tells, so there is no list of model names."""

import re
from typing import Any

from evalcore.models.remote.completion import Request

TOP_LOGPROBS = 20
LIMITS = frozenset({"max_tokens", "max_completion_tokens"})
_MENTIONS = {
    "max_tokens": r"max_tokens",
    "max_completion_tokens": r"max_completion_tokens",
    "temperature": r"temperature",
    "top_p": r"top_p\b",
    "seed": r"\bseed\b",
    "logprobs": r"log.?prob",
    "response_format": r"response.format|json.schema|structured.output|grammar",
}
_TOO_LONG = re.compile(r"too (large|long)|context (length|size|window)|exceed|must be <=|less than or equal")


def parameters(request: Request, refused: frozenset[str], room: int = 0) -> dict[str, Any]:
    """What to send besides the model and the messages. `room` is extra tokens for thinking."""
    # Ollama ignores the newer name without a word, so the older one goes first.
    limit = "max_completion_tokens" if "max_tokens" in refused else "max_tokens"
    schema = request.schema and {
        "type": "json_schema",
        "json_schema": {"name": "reply", "schema": request.schema, "strict": _closed(request.schema)},
    }
    wanted = {
        limit: request.max_tokens + room,
        "temperature": request.temperature,
        "top_p": request.top_p if request.top_p != 1 else None,
        "seed": request.seed,
        "logprobs": request.logprobs or None,
        "response_format": schema or None,
    }
    sent = {name: value for name, value in wanted.items() if value is not None and name not in refused}
    return sent | ({"top_logprobs": TOP_LOGPROBS} if "logprobs" in sent else {})


def refused_in(complaint: str, sent: dict[str, Any]) -> str | None:
    """The first of the parameters sent that an error's text names."""
    complaint = complaint.lower()
    named = [
        (found.start(), name)
        for name, pattern in _MENTIONS.items()
        if name in sent and (found := re.search(pattern, complaint))
        # A limit that does not fit after this prompt is not an unknown parameter.
        if not (name in LIMITS and overflows(complaint))
    ]
    return min(named)[1] if named else None


def overflows(complaint: str) -> bool:
    """Whether an error's text says that the prompt and the token limit do not fit."""
    return bool(_TOO_LONG.search(complaint.lower()))


def _closed(schema: Any) -> bool:
    """OpenAI enforces a schema only if every object requires all its properties and allows no others."""
    if isinstance(schema, list):
        return all(map(_closed, schema))
    if not isinstance(schema, dict):
        return True
    if schema.get("type") == "object":
        optional = set(schema.get("required", ())) != set(schema.get("properties", ()))
        if optional or schema.get("additionalProperties") is not False:
            return False
    return _closed(list(schema.values()))
