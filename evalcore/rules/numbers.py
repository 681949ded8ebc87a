"""The rule that compares an answer's final number with a reference's."""

import re
from collections import deque
from decimal import Decimal
from functools import cache
from typing import NamedTuple

from evalcore.records import Example, Score
from evalcore.rules.rule import BadArgument, Case, Entry, Rule, Span, each, highlight, pass_fail

_LONGEST = 200
_NUMBER = re.compile(
    # A dash that follows a digit, a Latin letter or a bracket is a range, a name or a subtraction.
    r"(?P<minus>(?<![\dA-Za-z)\]%-])[-−–－]\\?[$€£¥₩]?)?"
    r"(?:\\[dt]?frac\{(?P<top>-?\d++)\}\{(?P<bottom>\d++)\}"
    r"|(?<![\dA-Za-z^])(?P<digits>"
    r"(?:(?:\d{1,3}(?:(?:,|\{,\}|\\,|[\u00a0\u2009\u202f])\d{3}(?!\d))++|\d++)(?:[.．]\d++)?|(?<![\w.])\.\d++)"
    r"(?:[eE][-+]?\d{1,3}(?!\d))?)(?:/(?P<divisor>\d++))?)"
)
_SEPARATOR = re.compile(r"[,{}\\\s]")
# "#### 2. Add them up" is a Markdown heading, not a final answer.
_MARK = re.compile(r"####(?=[ \t]*+[-−$]{0,2}\d[\d,./]*+[ \t]*+\r?$)|\\boxed\{", re.MULTILINE)
_TOLERANCE = re.compile(r"(\d{1,20}(?:\.\d{1,20})?|\.\d{1,20})(%?)")


class _Found(NamedTuple):
    value: Decimal
    text: str
    span: Span


def number(name: str, argument: str | None) -> Rule:
    allowed = _TOLERANCE.fullmatch("0" if argument is None else argument.strip())
    if not allowed:
        raise BadArgument("only a tolerance, such as 0.01 or 1%, may follow the colon")
    tolerance, relative = Decimal(allowed[1]), bool(allowed[2])

    in_reference = cache(_final)

    def expected(example: Example) -> list[_Found]:
        return [found for reference in example.references if (found := in_reference(reference))]

    def unusable(example: Example) -> str | None:
        return None if expected(example) else "the reference holds no number"

    def check(case: Case) -> Score:
        wanted, given = expected(case.example), _final(case.text)
        if not given:
            return Score(value=0.0, reason=f"no number in the answer; expected {wanted[0].text}")
        evidence = highlight([given.span])
        for one in wanted:
            if abs(given.value - one.value) <= (abs(one.value) * tolerance / 100 if relative else tolerance):
                return Score(value=1.0, reason=f"{given.text} matches {one.text}", evidence=evidence)
        return Score(value=0.0, reason=f"{given.text}, expected {wanted[0].text}", evidence=evidence)

    within = f", within {allowed[0]}" if tolerance else ""
    about = f"The share of answers whose final number equals a reference's{within}."
    metric = pass_fail(name, f"Right number{within}", about)
    return Rule(metric, each(check), needs_reference=True, unusable=unusable)


def _final(text: str) -> _Found | None:
    """The number that follows the last `####` or `\\boxed{`, or else the last of all."""
    marks = deque(_MARK.finditer(text), maxlen=1)
    match = _NUMBER.search(text, marks[0].end()) if marks else None
    match = match or next(iter(deque(_NUMBER.finditer(text), maxlen=1)), None)
    if not match or len(match[0]) > _LONGEST:
        return None
    value = Decimal(_SEPARATOR.sub("", match["top"] or match["digits"]).replace("．", "."))
    if divisor := match["bottom"] or match["divisor"]:
        if not int(divisor):
            return None
        value /= Decimal(divisor)
    return _Found(value.copy_negate() if match["minus"] else value, match[0], match.span())


ENTRIES = (
    Entry(
        "number",
        "number:0.01",
        "Passes answers whose final number equals a reference's, within a tolerance if one is given.",
        number,
    ),
)
