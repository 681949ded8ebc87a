"""Rules on the form of an answer."""

import json
from typing import NoReturn

from evalcore.core.records import Score
from evalcore.views.rules.rule import Case, Entry, Rule, each, highlight, no_argument, pass_fail


def valid_json(name: str, argument: str | None) -> Rule:
    no_argument(argument)
    about = "The share of answers that a program could read as JSON just as they are."
    return Rule(pass_fail(name, "Valid JSON", about), each(check_json))


def check_json(case: Case) -> Score:
    try:
        # Python refuses to convert very long integers, which JSON allows.
        json.loads(case.text, parse_int=str, parse_constant=_refuse_constant)
    except json.JSONDecodeError as error:
        if case.text.startswith("```", error.pos):
            fence = highlight([(error.pos, error.pos + 3)])
            return Score(value=0.0, reason="not JSON: it has a code fence", evidence=fence)
        problem = error.msg[0].lower() + error.msg[1:].removesuffix(" at")
        start = min(error.pos, len(case.text.rstrip()) - 1)
        return Score(
            value=0.0,
            reason=f"not JSON: {problem} at line {error.lineno}, column {error.colno}",
            evidence=highlight([(start, start + 1)]),
        )
    except ValueError as error:
        return Score(value=0.0, reason=f"not JSON: {error}")
    except RecursionError:
        return Score(value=None, reason="nested too deeply to check")
    return Score(value=1.0, reason="valid JSON")


def _refuse_constant(constant: str) -> NoReturn:
    raise ValueError(f"{constant} is not a JSON number")


ENTRIES = (Entry("json", "json", "Passes answers that are valid JSON and nothing else.", valid_json),)
