"""Whether two formulas say the same: expressions, equations, intervals, tuples, sets and matrices."""

import cmath
import re
from fractions import Fraction
from typing import NamedTuple

from evalcore.views.rules.content.latex import LONGEST, NOISE, Value, latex_value, plain, value
from evalcore.views.rules.content.quantities import Quantity, equal

_POINTS = (1, 2, 3)
_COMMA = r"(?:[,;∪]|\b(?:or|and)\b|또는|그리고|이고|[와과])"
_LIST = re.compile(rf"{_COMMA}(?:\s*{_COMMA})?")
_RELATION = re.compile("([=<>≤≥∈])")
_THOUSANDS = re.compile(r"(?<![\d,.])[1-9]\d{0,2}(?:,\d{3})+(?![\d,])")
_MATRIX = re.compile(r"[(\[]?\s*begin\{(?:[pb]?matrix|array\}\{\w+)\}(.*?)end\{\w+\}\s*[)\]]?", re.DOTALL)
_NAME = re.compile(r"[a-zA-Z][a-zA-Z ]*(?:_\w+|\^\{-1\}|')?(?:\([\w, ]+\))?")
_OPTION = re.compile(r"\(\s*([A-E])\s*\)\s*(.*)|([A-E])(?:[.:)]\s+(.+))?", re.DOTALL)
_IN_BASE = re.compile(r"(\d[\dA-F.]*)_\(?(\d+)\)?")


class Group(NamedTuple):
    kind: str
    """Its brackets, or "," for a list in any order, or the sign of an equation or inequality."""
    parts: list["Group | str"]


def same(given: str, wanted: str) -> bool:
    if max(len(given), len(wanted)) > LONGEST:
        return given.split() == wanted.split()
    (letter, given), (wanted_letter, wanted) = option(given), option(wanted)
    if letter and wanted_letter:
        return letter == wanted_letter
    return bool(given) and _same(_whole(given), _whole(wanted))


def option(formula: str) -> tuple[str, str]:
    """Its option letter, if it has one, and the rest, made plain: "(B) 12" gives B and 12."""
    found = _OPTION.fullmatch(plain(formula))
    return (found[1] or found[3], found[2] or found[4] or "") if found else ("", plain(formula))


def is_compound(formula: str, equations: bool = True) -> bool:
    """Whether it is more than one value. x = 3 is one, and x + y = 3 too unless `equations` count."""
    found = _whole(plain(formula)) if len(formula) <= LONGEST else ""
    if isinstance(found, Group) and found.kind == "=":
        left = str(found.parts[0])
        return equations and not _is_name(left) and value(left) is None and value(left, 1) is not None
    return isinstance(found, Group)


def _whole(formula: str) -> Group | str:
    # Inside brackets, (12,102) is a pair.
    if not re.search(r"[(\[⦃]", formula):
        formula = _THOUSANDS.sub(lambda number: number[0].replace(",", ""), formula)
    return _read(_MATRIX.sub(_bracketed, formula))


def _bracketed(matrix: re.Match[str]) -> str:
    rows = [row.replace("&", ",") for row in matrix[1].split("\\\\") if row.strip()]
    if len(rows) == 1 or "&" not in matrix[1]:
        return f"({','.join(rows)})"
    return f"[[{'],['.join(rows)}]]"


def _split(formula: str, sign: re.Pattern[str]) -> list[str]:
    """As `sign.split`, outside brackets only."""
    parts, start = [], 0
    for found in sign.finditer(formula):
        if not _depth(formula[: found.start()]):
            parts += [formula[start : found.start()], *found.groups()]
            start = found.end()
    return [part.strip() for part in [*parts, formula[start:]]]


def _depth(text: str) -> int:
    return sum(map(text.count, "([{⦃")) - sum(map(text.count, ")]}⦄"))


def _read(formula: str) -> Group | str:
    formula = formula.strip()
    if len(items := _split(formula, _LIST)) > 1:
        return _list([_read(item) for item in items if item])
    if len(sides := _split(formula, _RELATION)) > 1:
        return _relation(sides)
    if len(formula) > 2 and all(_depth(formula[:end]) > 0 for end in range(1, len(formula))):
        kind, items = formula[0] + formula[-1], _split(formula[1:-1], _LIST)
        if kind in ("⦃⦄", "{}"):
            return _read(formula[1:-1])
        if len(items) > 1:
            return Group(kind if len(items) == 2 else "()", [_read(item) for item in items])
    if "±" in formula:
        return Group(",", [formula.replace("±", sign) for sign in "+-"])
    return formula


def _list(items: list[Group | str]) -> Group | str:
    named = {str(one.parts[0]): one.parts[1] for one in items if isinstance(one, Group) and one.kind == "="}
    # x = 1, y = 2 is a point, where x = 1, x = 2 and x_1 = 1, x_2 = 2 are roots.
    if len({name[:1] for name in named}) == len(items) > 1 and all(map(_is_name, named)):
        return Group("()", [named[name] for name in sorted(named)])
    parts = [part for one in items for part in _members(one)]
    return parts[0] if len(parts) == 1 else Group(",", parts)


def _members(one: Group | str) -> list[Group | str]:
    return one.parts if isinstance(one, Group) and one.kind == "," else [one]


def _relation(sides: list[str]) -> Group | str:
    terms, signs = sides[::2], "".join(sides[1::2])
    if signs[-1] == "∈":
        return _read(terms[-1])
    if signs[-1] == "=":
        right = _read(terms[-1])
        return Group("=", [terms[0], right]) if isinstance(right, str) else right
    if signs[0] in ">≥":
        terms, signs = terms[::-1], signs[::-1].replace(">", "<").replace("≥", "≤")
    if len(terms) == 2 and _is_name(terms[0]) != _is_name(terms[1]):
        terms, signs = (["-∞", *terms], "<" + signs) if _is_name(terms[0]) else ([*terms, "∞"], signs + "<")
    if len(terms) == 3 and _is_name(terms[1]):
        return Group("(["[signs[0] == "≤"] + ")]"[signs[1] == "≤"], [terms[0], terms[2]])
    return Group(signs, [*terms])


def _is_name(formula: str) -> bool:
    return bool(_NAME.fullmatch(formula)) and value(formula) is None


def _same(given: Group | str, wanted: Group | str) -> bool:
    if isinstance(given, str):
        if isinstance(wanted, str):
            return _same_value(given, wanted)
        return wanted.kind == "=" and _is_name(str(wanted.parts[0])) and _same(given, wanted.parts[1])
    if given.kind == "=" and (isinstance(wanted, str) or wanted.kind != "="):
        return _same(given.parts[1], wanted)
    if isinstance(wanted, str):
        return given.kind == "," and all(_same(one, wanted) for one in given.parts)
    if given.kind == wanted.kind == ",":
        found = [[_same(one, other) for other in wanted.parts] for one in given.parts]
        return all(map(any, found)) and all(map(any, zip(*found, strict=True)))
    if given.kind == wanted.kind and given.kind in "=<≤" and _same_relation(given, wanted):
        return True
    alike = given.kind == wanted.kind or {given.kind, wanted.kind} == {",", "()"}
    return alike and len(given.parts) == len(wanted.parts) and all(map(_same, given.parts, wanted.parts))


def _same_relation(given: Group, wanted: Group) -> bool:
    names = [str(one.parts[0]) for one in (given, wanted)]
    # f(x) = 2x is y = 2x, though x = 3 is not y = 3.
    if all(map(_is_name, names)) and max(map(len, names)) > 1:
        return _same(given.parts[1], wanted.parts[1])
    ratio = "(({})-({}))/(({})-({}))".format(*given.parts, *wanted.parts)
    first, *others = (value(ratio, point) for point in _POINTS)
    return bool(first and all(_close(first, one) for one in others) and (given.kind == "=" or first.real > 0))


def _same_value(given: str, wanted: str) -> bool:
    bases = [_IN_BASE.fullmatch(one) for one in (given, wanted)]
    if any(bases) and not all(bases):
        given, wanted = given.partition("_")[0], wanted.partition("_")[0]
    if "".join(given.split()).lstrip("+") == "".join(wanted.split()).lstrip("+"):
        return True
    first, second = _quantity(given), _quantity(wanted)
    if first.value is not None and second.value is not None:
        return equal(first, second)
    points = (*_POINTS, -1) if re.search(r"\||abs", given + wanted) else _POINTS
    return all(_close(value(given, point), value(wanted, point)) for point in points)


def _quantity(formula: str) -> Quantity:
    decimals = re.fullmatch(r"-?\d*\.(\d+)", formula)
    return Quantity(latex_value(formula), 0, 0, places=len(decimals[1]) if decimals else None)


def _close(first: Value | None, second: Value | None) -> bool:
    if first is None or second is None or (isinstance(first, Fraction) and isinstance(second, Fraction)):
        return first is not None and first == second
    try:
        return cmath.isclose(first, second, rel_tol=100 * NOISE)
    except OverflowError:
        return False
