"""The tools. Built-in ones and the user's own are alike: a function, described by its docstring."""

import ast
import inspect
import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, PydanticUserError, ValidationError, create_model

from evalcore.core import user_calls
from evalcore.core.errors import InputError, ModelError, first_line
from evalcore.core.records import Step
from evalcore.core.text.prose import shortened
from evalcore.documents.retrieval import Index
from evalcore.models.remote.completion import storable
from evalcore.models.tool_calls import Call, Json, described
from evalcore.views.probes.tools.sandbox import NOW, BeyondSandbox, ToolError, parse, run_python

Function = Callable[..., Any]
LONGEST_RESULT = 1500
_NAME = re.compile(r"[A-Za-z_]\w{0,63}", re.ASCII)
_MATHS = ("sqrt", "floor", "ceil", "log", "log10", "exp", "sin", "cos", "tan", "factorial", "pi", "e")
_ARITHMETIC = (ast.Module, ast.Expr, ast.BinOp, ast.UnaryOp, ast.operator, ast.unaryop, ast.Call, ast.Load)
_SIGNS = str.maketrans({"^": "**", "×": "*", "÷": "/", "−": "-"})


@dataclass
class Tool:
    name: str
    about: str
    function: Function
    arguments: type[BaseModel]

    @classmethod
    def of(cls, function: Function) -> Self:
        name = getattr(function, "__name__", "")
        if not (callable(function) and _NAME.fullmatch(name)):
            raise InputError("A tool is a function with a name in Latin letters; define it with def.")
        if not (about := " ".join((inspect.getdoc(function) or "").split())):
            raise InputError(f"The tool {name} has no docstring; write one, as the model knows only that.")
        try:
            parameters = inspect.signature(function, eval_str=True).parameters.values()
            # Under aliases, so that a parameter may have any name.
            fields: dict[str, Any] = {
                f"field{place}": (
                    Any if p.annotation is p.empty else p.annotation,
                    Field(... if p.default is p.empty else p.default, alias=p.name),
                )
                for place, p in enumerate(parameters)
                if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)
            }
            config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)
            arguments = create_model(name, __config__=config, **fields)
            arguments.model_json_schema()
        except (NameError, PydanticUserError, TypeError, ValueError) as error:
            raise InputError(
                f"The parameters of the tool {name} cannot be described ({first_line(error)[:80]}); "
                "give them types that JSON has, such as str, int, float, bool and list."
            ) from None
        return cls(name, about, function, arguments)

    @property
    def parameters(self) -> list[str]:
        return [str(field.alias) for field in self.arguments.model_fields.values()]

    @property
    def schema(self) -> Json:
        schema = self.arguments.model_json_schema()
        # Some templates read a type and a description from every property.
        properties = {
            name: {"description": name} | {key: value for key, value in part.items() if key != "title"}
            for name, part in schema["properties"].items()
        }
        rest = {key: value for key, value in schema.items() if key != "title"}
        return described(self.name, self.about, rest | {"properties": properties})


def use(tools: dict[str, Tool], call: Call) -> Step:
    """A call that fits its tool is valid, even if the tool then fails."""
    written = json.dumps(call.arguments, ensure_ascii=False)
    step = Step(tool=storable(call.name), arguments=storable(written))
    if (tool := tools.get(call.name)) is None:
        problem = f"there is no tool {shortened(call.name)!r}. The tools are {', '.join(tools)}."
    else:
        try:
            checked = tool.arguments.model_validate(call.arguments)
        except ValidationError as error:
            first = error.errors()[0]
            what = f"{first['loc'][0]}: {first['msg'].lower()}" if first["loc"] else "not a JSON object"
            problem = f"wrong input for {tool.name} ({what}). It takes {', '.join(tool.parameters) or '{}'}."
        else:
            _run(tool, checked, step)
            return step
    step.malformed, step.result = True, storable(f"Error: {problem}")
    return step


def _run(tool: Tool, checked: BaseModel, step: Step) -> None:
    arguments = dict(zip(tool.parameters, vars(checked).values(), strict=True))
    try:
        given = user_calls.call(tool.function, **arguments)
        result = given if isinstance(given, str) else json.dumps(given, ensure_ascii=False, default=str)
    except ModelError:
        raise
    except ToolError as error:
        result, step.beyond_sandbox = f"Error: {error}", isinstance(error, BeyondSandbox)
    except Exception as error:
        result = f"Error: it {user_calls.raised(error)}"
    step.result = storable(shortened(result, LONGEST_RESULT))


def toolbox(index: Callable[[], Index], own: Sequence[Function] = ()) -> dict[str, Tool]:
    def look_up(query: str) -> str:
        """Searches the documents and gives the passages that match best."""
        return "\n\n".join(passage.text for passage in index().search(query, 2)) or "Nothing was found."

    tools: dict[str, Tool] = {}
    functions: list[Function] = [calculator, today, look_up, python, *own]
    for tool in map(Tool.of, functions):
        if tools.setdefault(tool.name, tool) is not tool:
            raise InputError(f"There is a tool named {tool.name} already; rename your function.")
    return tools


def calculator(expression: str) -> str:
    """Works out arithmetic, such as (2 + 3) * 4.5."""
    plain = re.sub(r"(?<=\d),(?=\d{3}(?!\d))", "", expression.translate(_SIGNS)).strip().rstrip("=")
    tree = parse(plain)
    if len(tree.body) != 1 or not all(map(_is_arithmetic, ast.walk(tree))):
        raise ToolError(
            "the calculator takes only numbers, + - * / ** %, brackets and functions such as sqrt"
        )
    result = run_python(f"from math import {', '.join(_MATHS)}\n{plain}")
    # 0.1 + 0.2 is 0.3 on any calculator.
    return f"{float(result):.15g}" if re.fullmatch(r"-?\d+\.\d+", result) else result


def _is_arithmetic(node: ast.AST) -> bool:
    if isinstance(node, ast.Constant):
        return isinstance(node.value, int | float)
    if isinstance(node, ast.Name):
        return node.id in (*_MATHS, "abs", "round")
    return isinstance(node, _ARITHMETIC)


def today() -> str:
    """Gives today's date. No other date that you have seen or remember is today's."""
    # Not strftime, whose names follow the locale.
    return f"Wednesday, {NOW.day} March {NOW.year} ({NOW.date()})"


def python(code: str) -> str:
    """Runs Python, with the standard library alone, and gives what it prints."""
    fenced = re.fullmatch(r"\s*```(?:py\w*)?\s(.*?)```\s*", code, re.DOTALL)
    return run_python(fenced[1] if fenced else code.strip()) or "It printed nothing."
