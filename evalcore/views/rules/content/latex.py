"""The value of a formula, by math-verify."""

import logging
import re
from fractions import Fraction
from functools import lru_cache

_LONGEST = 120
_LARGEST = 1e100
_DIGITS = 30
_SPACING = re.compile(r"\\(?:left|right|displaystyle|[,;! ])|\$")
# Arithmetic alone: an integral or a factorial could take any time, and a letter has no value.
_ARITHMETIC = re.compile(r"(?:\\(?:[dt]?frac|sqrt|pi|times|cdot|div)(?![a-z])|[\d\s.+*/^(){}\[\]-])+")


@lru_cache(maxsize=4096)
def latex_value(formula: str) -> Fraction | None:
    """None unless it is arithmetic with a real value. An irrational one is cut to 30 digits."""
    formula = re.sub(r"√\(?(\d+)\)?", r"\\sqrt{\1}", _SPACING.sub("", formula)).replace("π", r"\pi ")
    if len(formula) > _LONGEST or not _ARITHMETIC.fullmatch(formula):
        return None
    import sympy
    from math_verify import LatexExtractionConfig, parse

    # Its own time limit is a signal, which only the main thread may use, and it warns when that is off.
    logging.getLogger("math_verify").setLevel(logging.ERROR)
    found = parse(
        f"${formula}$", [LatexExtractionConfig()], fallback_mode="no_fallback", parsing_timeout=None
    )
    if not found or not isinstance(found[0], sympy.Expr):
        return None
    # From the inside out, so that a tower of powers is refused before it is worked out.
    for part in sympy.postorder_traversal(found[0]):
        try:
            value = part.evalf(_DIGITS + 10)
        except ArithmeticError:
            return None
        real = value.is_Number and value.is_finite
        if not (real and (value.is_zero or 1 / _LARGEST < abs(value) < _LARGEST)):
            return None
    return Fraction(str(value.evalf(_DIGITS)))
