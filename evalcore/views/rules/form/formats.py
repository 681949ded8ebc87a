"""Rules on the form of an answer."""

import json
from typing import NoReturn

from evalcore.core.records import Score
from evalcore.views.rules.rule import Case, Rule, each, fixed, highlight, pass_fail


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
        reason = f"not JSON: {problem} at line {error.lineno}, column {error.colno}"
        return Score(value=0.0, reason=reason, evidence=highlight([(start, start + 1)]))
    except ValueError as error:
        return Score(value=0.0, reason=f"not JSON: {error}")
    except RecursionError:
        return Score(value=None, reason="nested too deeply to check")
    return Score(value=1.0, reason="valid JSON")


def _refuse_constant(constant: str) -> NoReturn:
    raise ValueError(f"{constant} is not a JSON number")


_ABOUT = "The share of answers that a program could read as JSON just as they are."
_RULE = Rule(pass_fail("json", "Valid JSON", _ABOUT), each(check_json))
ENTRIES = (fixed(_RULE, "Passes answers that are valid JSON and nothing else."),)
