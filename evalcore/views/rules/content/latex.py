"""The value of a formula, in LaTeX or plain text. Nothing is run as code, and every step is bounded."""

import cmath
import math
import operator
import re
from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache
from random import Random
from typing import Any

Value = Fraction | complex
"""Exact for as long as it can be."""

BRACED = r"\{(?:[^{}]|\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\})*+\})*+\}"
LONGEST = 400
NOISE = 1e-12
_MOST_BITS = 20_000
_LARGEST_FACTORIAL = 1000
_FUNCTIONS: dict[str, Callable[[Any], Any]] = {
    "arcsin": cmath.asin, "arccos": cmath.acos, "arctan": cmath.atan, "sin": cmath.sin, "cos": cmath.cos,
    "tan": cmath.tan, "cot": lambda x: 1 / cmath.tan(x), "sec": lambda x: 1 / cmath.cos(x),
    "csc": lambda x: 1 / cmath.sin(x), "ln": cmath.log, "log": cmath.log10, "exp": cmath.exp, "abs": abs,
}  # fmt: skip
NAMES = "|".join([*_FUNCTIONS, "sqrt", "pi"])
_CONSTANTS = {"pi": complex(math.pi), "e": complex(math.e), "i": 1j}
_SIGNS = {
    "*": r"\\times|\\cdot|[×·⋅]|(?<=\d) x (?=\d)", "/": r"\\div|÷", "-": "[−–－]", "±": r"\\pm|\+/-",
    "≤": r"\\leq?(?:slant)?|<=", "≥": r"\\geq?(?:slant)?|>=", "<": r"\\lt", ">": r"\\gt",
    "∞": r"\\infty|\binf(?:inity)?\b", "∈": r"\\in", "∪": r"\\cup|(?<=[)\]]) ?U(?= ?[(\[])",
    "=": r"\\approx|≈", "(": r"\\langle", ")": r"\\rangle", "⦃": r"\\\{", "⦄": r"\\\}",
    "°": r"\^\s?(?:\\circ|\{\\circ\})|\\degree", "^": r"(?<=[\w)])\*\*(?=[\w(])", " pi ": "π",
    " sqrt ": "√|루트", "frac": r"\\[dtc]frac", "binom": r"\\[dt]binom", " theta ": "θ",
}  # fmt: skip
_RAISED = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻₀₁₂₃₄₅₆₇₈₉", "0123456789-0123456789")
_TEXT = r"\\(?:text|mbox|mathrm)\w*\s?"
_UNIT = _TEXT + r"\{(?!\s*[ie]\s*\})[^{}\d]*\}(?:\^\{?\d\}?)?"
_REWRITES: list[tuple[str, Any]] = [
    (r"(?<=\d)(?:,\\!\s?|\{,\}|\\,)(?=\d{3})", ""),
    (r"(?<!\\)\\[,;:! ]|\\q?quad|~", " "),
    (r"\\(?:left|right|displaystyle|[bB]igg?[lr]?)(?![a-z])|(?<!\\)\\[()\[\]]|\\?[$%]", ""),
    # A command must end there: \in is not the start of \infty.
    *((rf"(?:{written})(?!(?<=[a-z])[a-z])", sign) for sign, written in _SIGNS.items()),
    (rf"(?<=[\w)}}])\s*{_UNIT}(?=\s*(?:[,)}}]|$))", ""),
    (rf"(?:{_TEXT}|\\(?:math\w+|operatorname))\{{([^{{}}]*)\}}", r" \1 "),
    (rf"(?:\\(?:boxed|fbox)|{_TEXT})\s?({BRACED})", lambda found: found[1][1:-1]),
    (r"\\(?=[a-zA-Z])(?<!\\\\)|\*\*", " "),
    ("[⁰¹²³⁴⁵⁶⁷⁸⁹⁻]+", lambda found: f"^{{{found[0].translate(_RAISED)}}}"),
    ("[₀-₉]+", lambda found: f"_{found[0].translate(_RAISED)}"),
    (r"_\{(\w+)\}", r"_\1"),
    (r"(frac|binom)\s*(\d)", r"\1{\2}"),
    (r"(frac\{\w+\})\s*(\d)", r"\1{\2}"),
    (r"(?<![\w.^])(\d+)(?:\s*frac\{(\d+)\}\{(\d+)\}| (\d+)/(\d+))", r"(\1+\2\4/\3\5)"),
    (r"(\d+) ?분의 ?(\d+)", r"(\2/\1)"),
    (r"(\d*\.(\d*)) ?overline\{(\d+)\}", lambda m: f"({m[1]}0+{m[3]}/{'9' * len(m[3])}{'0' * len(m[2])})"),
]  # fmt: skip
_GREEK = "alpha|beta|gamma|theta|lambda|omega|phi"
_TOKEN = re.compile(rf"\d*\.\d+|\d+|{NAMES}|frac|binom|{_GREEK}|[a-zA-Z](?:_\w)?|\S")
_WORD = re.compile(rf"\b(?![a-z]?(?:{NAMES}|frac|binom|{_GREEK}))[a-zA-Z]{{4}}")
_CLOSING = {"(": ")", "{": "}", "[": "]"}


@lru_cache(maxsize=4096)
def plain(formula: str) -> str:
    """One spelling for each sign, without spacing commands, dollars or units."""
    if len(formula) > LONGEST:
        return formula
    for pattern, replacement in _REWRITES:
        formula = re.sub(pattern, replacement, formula)
    return formula.strip(" .\n")


def latex_value(formula: str) -> Fraction | None:
    """None unless it has a real value and no unknown."""
    found = value(plain(formula))
    if not isinstance(found, complex):
        return found
    if abs(found.imag) > NOISE * abs(found.real):
        return None
    near = Fraction(found.real).limit_denominator(1000)
    return near if math.isclose(near, found.real, rel_tol=NOISE / 100) else Fraction(found.real)


@lru_cache(maxsize=4096)
def value(formula: str, point: int | None = None) -> Value | None:
    """Of a `plain` formula. Each `point` gives the unknowns other values, below zero if it is."""
    if len(formula) > LONGEST or _WORD.search(formula):
        return None
    reader = _Reader(formula, point)
    try:
        found = reader.sum()
    except (ArithmeticError, ValueError, RecursionError):
        return None
    return None if reader.next else found


def _apply(function: Callable[..., Any], *values: Value) -> Value:
    found = function(*values)
    if isinstance(found, Fraction | int):
        if _bits(Fraction(found)) > _MOST_BITS:
            raise OverflowError
        return Fraction(found)
    if not cmath.isfinite(found):
        raise OverflowError
    return complex(found)


def _bits(number: Fraction) -> int:
    return max(abs(number.numerator), number.denominator).bit_length()


def _add(first: Value, second: Value) -> Value:
    total = first + second
    cancelled = isinstance(total, complex) and abs(total) < NOISE * abs(complex(first))
    return Fraction(0) if cancelled else total


def _power(base: Value, exponent: Value) -> Value:
    if isinstance(base, Fraction) and isinstance(exponent, Fraction):
        if (_bits(base) - 1) * abs(exponent) > _MOST_BITS:
            raise OverflowError
        if base < 0 and exponent.denominator % 2:
            return (-1) ** (exponent.numerator % 2) * (-base) ** exponent
    return base**exponent


def _factorial(number: Value) -> Any:
    if isinstance(number, complex) or number > _LARGEST_FACTORIAL:
        raise OverflowError
    return math.factorial(int(number)) if number.denominator == 1 else math.gamma(number + 1)


def _choose(among: Value, count: Value) -> Value:
    if isinstance(count, complex) or count.denominator > 1 or not 0 <= count <= _LARGEST_FACTORIAL:
        raise OverflowError
    ways: Value = Fraction(1)
    for taken in range(int(count)):
        ways = _apply(operator.mul, ways, (among - taken) / (taken + 1))
    return ways


class _Reader:
    """Recursive descent. What is no formula raises ValueError, and what is too large OverflowError."""

    def __init__(self, formula: str, point: int | None) -> None:
        # Degrees are only a unit, except inside a sine.
        formula = formula.replace("°", " frac{pi}{180}" if re.search("sin|cos|tan", formula) else "")
        self.tokens = ["", *reversed(_TOKEN.findall(formula))]
        self.point = point
        self.in_bars = False

    @property
    def next(self) -> str:
        return self.tokens[-1]

    def take(self, *wanted: str) -> str:
        return self.tokens.pop() if self.next in wanted else ""

    def at_factor(self) -> bool:
        return self.next[:1].isalnum() or self.next in _CLOSING or (self.next == "|" and not self.in_bars)

    def sum(self) -> Value:
        total = self.product()
        while self.next in ("+", "-"):
            total = _apply(_add, total, self.product())
        return total

    def product(self) -> Value:
        total = self.factor()
        while (sign := self.take("*", "/")) or (self.at_factor() and not self.next[0].isdigit()):
            total = _apply(operator.truediv if sign == "/" else operator.mul, total, self.factor())
        return total

    def factor(self) -> Value:
        if sign := self.take("+", "-"):
            return -self.factor() if sign == "-" else self.factor()
        found = self.atom()
        if self.take("!"):
            found = _apply(_factorial, found)
        return _apply(_power, found, self.factor()) if self.take("^") else found

    def enclosed(self, closing: str) -> Value:
        found = self.sum()
        if not self.take(closing):
            raise ValueError
        return found

    def atom(self) -> Value:
        token = self.next and self.tokens.pop()
        if token in _CLOSING:
            return self.enclosed(_CLOSING[token])
        if token == "|":
            self.in_bars = True
            found, self.in_bars = self.enclosed("|"), False
            return _apply(abs, found)
        if token in ("frac", "binom"):
            return _apply(operator.truediv if token == "frac" else _choose, self.atom(), self.atom())
        if token == "sqrt":
            degree = self.enclosed("]") if self.take("[") else Fraction(2)
            return _apply(_power, self.atom(), 1 / degree)
        if token in _FUNCTIONS:
            return self.call(token)
        if token in _CONSTANTS:
            return _CONSTANTS[token]
        if token[:1].isalpha() and token.isascii() and self.point is not None:
            size = Fraction(Random(f"{token}{self.point}").randrange(1100, 3000), 1009)
            return -size if self.point < 0 else size
        return Fraction(token)

    def call(self, name: str) -> Value:
        base = self.atom() if name == "log" and self.take("_") else None
        exponent = self.atom() if self.take("^") else Fraction(1)
        if self.next in _CLOSING:
            argument = self.atom()
        else:
            argument = self.factor()
            while self.next.isalpha() and self.next not in _FUNCTIONS:
                argument = _apply(operator.mul, argument, self.factor())
        found = _apply(_FUNCTIONS[name], argument) if base is None else _apply(cmath.log, argument, base)
        return _apply(_power, found if abs(complex(found)) > NOISE else Fraction(0), exponent)
