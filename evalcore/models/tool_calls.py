"""Tool calls in a model's own format. An endpoint's are written as text, so that one reader serves all."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

from evalcore.models.system import Chat

Json = dict[str, Any]
_MARK = re.compile(r'<\|?tool_call\|?>|\[TOOL_CALLS\]|<\|python_tag\|>|\{\s*"name"\s*:')
_MOST_CALLS = 8


@dataclass(frozen=True)
class Call:
    name: str
    arguments: Any
    """An object, where the call is well formed."""


@dataclass(frozen=True)
class ToolChat(Chat):
    """For a system whose `calls_tools` is true."""

    tools: tuple[Json, ...] = ()
    later: tuple[Json, ...] = ()
    """The turns after the prompt, as chat templates take them."""


@runtime_checkable
class CallsTools(Protocol):
    def calls_tools(self) -> bool:
        """Whether the tools of a `ToolChat` reach the model, and its calls can be read."""


def described(name: str, description: str, parameters: Json) -> Json:
    function = {"name": name, "description": description, "parameters": parameters}
    return {"type": "function", "function": function}


def exchange(number: int, said: str, call: Call, result: str) -> tuple[Json, Json]:
    """A call and its result, as two turns."""
    # Mistral's templates take only nine letters and digits.
    key = f"call{number:05}"
    made = {"id": key, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}
    return (
        {"role": "assistant", "content": said, "tool_calls": [made]},
        {"role": "tool", "tool_call_id": key, "content": result},
    )


def on_the_wire(turn: Json) -> Json:
    """An endpoint takes arguments as a string of JSON."""
    calls = [
        call | {"function": call["function"] | {"arguments": json.dumps(call["function"]["arguments"])}}
        for call in turn.get("tool_calls", [])
    ]
    return turn | {"tool_calls": calls} if calls else turn


def signed(message: Json) -> Json | None:
    """The parts of an endpoint's reply that it checks when the tool calls come back to it, if it has any."""
    calls = [_only(call, "id", "extra_content") for call in message.get("tool_calls") or []]
    own = _only(message, "extra_content", "reasoning_details")
    if calls and (own or any("extra_content" in call for call in calls)):
        return own | {"tool_calls": calls}
    return None


def as_signed(turns: Sequence[Json], parts: Json | None) -> list[Json]:
    """One reply's exchanges. A signature covers all of its calls, so signed ones go back as one turn."""
    if parts is None or not turns[0].get("tool_calls"):
        return list(turns)
    made = [turn["tool_calls"][0] for turn in turns[::2]]
    theirs: dict[int, Json] = dict(enumerate(parts["tool_calls"]))
    calls = [call | theirs.get(place, {}) for place, call in enumerate(made)]
    results = [turn | {"tool_call_id": call["id"]} for turn, call in zip(turns[1::2], calls, strict=True)]
    return [turns[0] | parts | {"tool_calls": calls}, *results]


def as_text(calls: list[Json]) -> str:
    """An endpoint's `tool_calls`."""
    written = [
        {"name": call["function"]["name"], "arguments": _parsed(call["function"].get("arguments") or {})}
        for call in calls
    ]
    return "".join(f"\n<tool_call>{json.dumps(call, ensure_ascii=False)}</tool_call>" for call in written)


def read_calls(reply: str) -> tuple[str, list[Call] | None]:
    """What is said before the calls, and the calls: None if none is begun, and [] if none can be read."""
    if not (mark := _MARK.search(reply)):
        return reply, None
    calls: list[Call] = []
    end = mark.start()
    while len(calls) < _MOST_CALLS and (start := reply.find("{", end)) >= 0:
        try:
            found, end = json.JSONDecoder(parse_constant=str).raw_decode(reply, start)
        except (ValueError, RecursionError):
            break
        if isinstance(found.get("name"), str):
            calls.append(Call(found["name"], _parsed(found.get("arguments", found.get("parameters", {})))))
    return reply[: mark.start()].strip(), calls


def _only(found: Json, *keys: str) -> Json:
    return {key: found[key] for key in keys if found.get(key)}


def _parsed(arguments: Any) -> Any:
    with suppress(TypeError, ValueError, RecursionError):
        return json.loads(arguments, parse_constant=str)
    return arguments


SAMPLE_CALL = Call("tide_table", {"harbour": "Orla"})
_HARBOUR = {"type": "object", "properties": {"harbour": {"type": "string", "description": "Its name."}}}
_TIDE_TABLE = described(SAMPLE_CALL.name, "Gives the time of high tide.", _HARBOUR)
SAMPLE = ToolChat((), "When is high tide?", tools=(_TIDE_TABLE,))
"""For finding out what a template or an endpoint does with tools."""
