"""The two ways to talk about tools: the model's own calls, and plain text that any model can write."""

import ast
import json
import re
import warnings
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from evalcore.core.records import Example, Message, Step
from evalcore.models.system import Chat
from evalcore.models.tool_calls import Call, ToolChat, exchange, read_calls
from evalcore.views.probes.tools.toolbox import Tool

_FORM = """To use a tool, reply with these three lines and stop:
Thought: what you need
Action: the tool's name
Action Input: its input, as JSON
When you know the answer, reply:
Final Answer: the answer"""
_WORKED = (
    Message(
        "assistant",
        'Thought: I need to multiply.\nAction: calculator\nAction Input: {"expression": "58 * 73"}',
    ),
    Message("user", "Observation: 4234"),
    Message("assistant", "Final Answer: 4234"),
)
_LABEL = re.compile(
    r"(?:^[ \t>#*-]*(action[ _]input|action|observation|thought|question)|\**(final answer))[ *]*:[ *]*",
    re.IGNORECASE | re.MULTILINE,
)
_FENCED = re.compile(r"```(?:json)?\s*(\{.*\})\s*```", re.DOTALL)


@dataclass
class Move:
    """What a reply asks for. With neither calls nor a final answer, it is malformed."""

    said: str
    """The part that stays in the conversation."""
    calls: list[Call] = field(default_factory=list)
    final: str | None = None
    problem: str = ""
    begun: bool = False
    """Whether a malformed reply is an attempt at a call."""


@dataclass
class TextProtocol:
    tools: dict[str, Tool]

    def start(self, example: Example) -> Chat:
        # In a user's turn, since some templates refuse a system prompt and the run may have its own.
        listed = "\n".join(f"- {t.name} {_inputs(t)}: {t.about}" for t in self.tools.values())
        rules = (
            f"Answer each question with these tools.\n{listed}\n\n{_FORM}\n\nQuestion: What is 58 times 73?"
        )
        history = (*example.history, Message("user", rules), *_WORKED)
        return Chat(history, f"Question: {Chat.of(example).prompt}")

    def read(self, reply: str) -> Move:
        marks = list(_LABEL.finditer(reply))
        ends = [*(mark.start() for mark in marks[1:]), len(reply)]
        parts = [
            ((mark[1] or mark[2]).lower().replace("_", " "), reply[mark.end() : end].strip(), end)
            for mark, end in zip(marks, ends, strict=False)
        ]
        for place, (label, text, end) in enumerate(parts):
            if label == "final answer":
                return Move(reply, final=text)
            if label == "action":
                # What follows is dropped: models go on to make up the tool's result.
                inputs = [part for part in parts[place + 1 : place + 2] if part[0] == "action input"]
                _, written, end = inputs[0] if inputs else ("", "", end)
                name = text.partition("\n")[0].removesuffix("()").strip("`*\"'[]. ")
                return Move(reply[:end].strip(), [Call(name, self._arguments(name, written))])
        return Move(reply, problem=f"Error: the reply has no Action and no Final Answer.\n{_FORM}")

    def extend(self, chat: Chat, move: Move, steps: list[Step]) -> Chat:
        history = (*chat.history, Message("user", chat.prompt), Message("assistant", move.said or "…"))
        return Chat(history, f"Observation: {steps[0].result}")

    def _arguments(self, name: str, written: str) -> Any:
        """JSON, or for a tool with one input that input by itself."""
        fenced = _FENCED.match(written)
        text = fenced[1] if fenced else written
        parameters = self.tools[name].parameters if name in self.tools else []
        if not text or (not parameters and text.strip("`\"'. ").lower() in ("", "none", "null", "n/a")):
            return {}
        value = _literal(text) if text[0] in "{\"'" else text
        if isinstance(value, dict) or len(parameters) != 1 or text[0] == "{":
            return value
        return {parameters[0]: value if "```" in value else value.strip("`")}


@dataclass
class NativeProtocol:
    tools: dict[str, Tool]

    def start(self, example: Example) -> Chat:
        schemas = tuple(tool.schema for tool in self.tools.values())
        return ToolChat(tuple(example.history), Chat.of(example).prompt, tools=schemas)

    def read(self, reply: str) -> Move:
        said, calls = read_calls(reply)
        if calls is None:
            return Move(reply, final=reply.strip())
        if not calls:
            problem = "Error: the tool call is not JSON with a name and arguments. Make the call again."
            return Move(reply, problem=problem, begun=True)
        return Move(said, calls)

    def extend(self, chat: Chat, move: Move, steps: list[Step]) -> Chat:
        assert isinstance(chat, ToolChat)
        later = list(chat.later)
        if not move.calls:
            later += [{"role": "assistant", "content": move.said}, {"role": "user", "content": move.problem}]
        # One call to a turn, which is all that some templates take.
        for place, (call, step) in enumerate(zip(move.calls, steps, strict=False)):
            # Templates and servers refuse a conversation that holds a call of another shape.
            name = re.sub(r"[^\w-]", "_", call.name, flags=re.ASCII)[:64] or "unnamed"
            fit = Call(name, json.loads(step.arguments) if isinstance(call.arguments, dict) else {})
            later += exchange(len(later), "" if place else move.said, fit, step.result)
        return replace(chat, later=tuple(later))


def _inputs(tool: Tool) -> str:
    properties = tool.schema["function"]["parameters"]["properties"]
    kinds = {name: part.get("enum") or part.get("type", "any") for name, part in properties.items()}
    return json.dumps(kinds, ensure_ascii=False)


def _literal(text: str) -> Any:
    """The object or string that the text opens with, in JSON or as Python writes it; else the text."""
    with suppress(ValueError, RecursionError):
        value, end = json.JSONDecoder(strict=False, parse_constant=str).raw_decode(text)
        if isinstance(value, dict) or not text[end:].strip():
            return value
    errors = (ValueError, SyntaxError, TypeError, RecursionError, MemoryError)
    with suppress(*errors), warnings.catch_warnings(action="ignore"):
        if isinstance(value := ast.literal_eval(text[:20_000]), dict | str):
            return json.loads(json.dumps(value), parse_constant=str)
    return text
