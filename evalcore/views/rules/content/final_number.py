"""The number that a reply or a reference settles on."""

import re
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

from evalcore.core.text.messages import say
from evalcore.views.rules.content import claims
from evalcore.views.rules.content.expressions import is_compound, option
from evalcore.views.rules.content.final_answers import (
    ANNOUNCED,
    CHECKING,
    SENTENCE_END,
    formulas,
    marked,
    settled,
    stated_formula,
)
from evalcore.views.rules.content.latex import latex_value
from evalcore.views.rules.content.quantities import Quantity, equal, quantities, spelt_out

_UNITS_IN_BOX = re.compile(
    r"\\(?:text|mathrm|mbox)\w*\{[^{}\d]*\}(?:\^\{?\d\}?)?|\^\{?\\circ\}?|\\\w+(?=\{[\d,.]+\}$)"
    r"|(?<=  )(?!pi|[xyni]\b)[a-zA-Z]{1,3}(?:/[a-z]+)?(?:\^\d|[²³])?$"
)
_ASIDE = re.compile(
    r"(?<!\\)\((?![^()\n]*\)\s*[-+*/×÷=x^]\s)[^()\n]{1,200}\)|<<.{1,80}?>>|^[ \t#*]*\d{1,2}[.)](?= )"
    r"|\b(?:step|question|part|day|week|case|option) \d+\b|\d+단계|\b\d+(?:st|nd|rd|th)\b"
    rf"|\blet me know\b.*|{CHECKING}",
    re.IGNORECASE | re.MULTILINE,
)
_SIGN = r"(?:[+×÷*/·x−–-]|\\times|\\div|\\cdot|times|plus|minus|divided by|곱하기|더하기|빼기|나누기)"
_SIGN_AFTER = re.compile(
    rf"(?: ?[^\W\d]{{1,12}})?[ )]*(?:{_SIGN}[ (]*\\?[$€£₩]?\d|(?:=|≈|\\approx) ?\D{{0,8}}\d)"
)
_SIGN_BEFORE = re.compile(rf"\d(?: ?[^\W\d]{{1,12}})?[ )%]*{_SIGN}[ (]*\Z")
_RESULT = re.compile(r"(?:=|≈|\\approx)[\s*]*\Z")
_CONDITION = re.compile(
    r"\b(?:for|in|after|per|out of|over|from|at|with|across|among|by|than|on|within|during|between|each"
    r"|(?<!total )(?<!sum )(?<!profit )(?<!average )of)"
    r"(?: (?:the|all|those|these|her|his|their|a|every|remaining|first|last))* \Z",
    re.IGNORECASE,
)
_CONDITION_AFTER = re.compile(r"[가-힣]{0,2} ?(?:동안|만에|후에|중에?서? )")
_REASON = re.compile(
    r"(?<=\w|\W)\s(?:because|since|as there|which(?! (?:equals|gives|makes|comes to) )"
    r"|given that|where|leaving|bringing|by [a-z]{2,}ing)\b|\s[—–]\s|;|이며,|이 중"
    r"|: (?!.*=)"
)
_CONCLUDES = re.compile(
    r"\b(?:so|therefore|thus|hence|in total|total|altogether|in all|output|result)\b|따라서|그러므로|그래서"
    r"|결국|즉|총|모두",
    re.IGNORECASE,
)
_ASKED_FOR = {
    "leaving": re.compile(r"\b(?:left|remain\w*)\b[^.?]*\?", re.IGNORECASE),
    "bringing": re.compile(r"\b(?:total|altogether|in all|now)\b[^.?]*\?", re.IGNORECASE),
}
"""What follows one of these words is a remark, unless the question asks for just that."""
_SO = re.compile(r"\b(?:so|therefore|thus|hence)\b|므로|따라서", re.IGNORECASE)
_EXPLAINS = re.compile(
    r"\b(?:check|verify|note|tip|explanation|because|here['’]s (?:how|why)|that['’]s|that is|this is|if"
    r"|let me know)\b"
    r"|검산|확인|참고|풀이|설명|왜냐|때문|만약|니까",
    re.IGNORECASE,
)
# What `quantities` would read in pieces: a root, pi, a tower, a factorial, or a sum with an unknown in it.
_SYMBOLIC = re.compile(
    r"sqrt|√|루트|(?<![a-z])pi\b|π|\\binom|\\overline|\)!|\^\(?\d+\^|\)\^|\^[({]-?\d+/|\\frac\s?\d"
    r"|(?<![a-z\\])[xyzni](?:\^| ?[-+−] ?\d)|[-+−] ?\d*[xyzni]\b(?! ?\d)"
)
_MORE_THAN_A_NUMBER = re.compile(
    r"\\[a-z]{2,}(?<!text)(?<!textbf)(?<!mathbf)|[+^!_²³]|^[\s$]*[-−]|/\s*$|^\s*/|\b(?:sqrt|pi|ln|log|sin|cos|tan)\b"
    r"|루트|√|(?<![^\W\d_])[a-z](?![^\W\d_])"
)
_SIDE = re.compile(r"(?:(?!\\approx| or | and |, )[^=≈])+")
_FIGURE = re.compile(r"\d+(?:[.,/:]\d+)*")
_OR = re.compile(rf"(?: [a-z]+| ?[가-힣]{{1,2}})?{claims.OR.pattern}", re.IGNORECASE)


class Reading(NamedTuple):
    number: Quantity | None
    sure: bool = True
    """False where another number had as good a claim."""
    why_not: str = say("no number in the answer")


def reference_number(reference: str, prompt: str = "") -> Quantity | None:
    """A reference is never guessed at: it must be in digits, and leave no doubt which number is meant."""
    if not re.search(r"\d|π|\\pi", reference):
        return None
    if span := stated_formula(settled(reference)):
        found, sure, _ = Reading(_formula(reference, *span, equations=True))
    else:
        found, sure, _ = final_number(reference, prompt)
    return found if found and sure and found.value is not None else None


def final_number(text: str, prompt: str = "") -> Reading:
    text = settled(text)
    if mark := marked(text):
        return Reading(_formula(text, *mark))
    corrected = claims.corrected_from(text)
    found = _whole_quantities(text)
    # As they are written: an answer may be one of the question's numbers in another form.
    asked = set(_FIGURE.findall(prompt))
    given = {one.value for one in found if asked.issuperset(_FIGURE.findall(text, one.start, one.end))}
    if all(one.value in given for one in found):
        found = sorted([*found, *spelt_out(text)], key=lambda one: one.start)
    stated = [one for one in found if not claims.denied(text, one.start, one.end)]
    if not stated:
        return Reading(None, why_not=say("only says which number it is not")) if found else Reading(None)
    asides = [aside.span() for aside in _ASIDE.finditer(text)]
    stated = claims.prefer(stated, lambda one: one.start >= corrected)
    stated = claims.prefer(stated, lambda one: not any(start <= one.start < end for start, end in asides))
    stated = claims.prefer(
        stated, lambda one: one.value is not None or claims.before(ANNOUNCED, text, one.start)
    )
    chosen, sure = _choose(text, stated, given, prompt)
    if any(chosen in pair and _are_guesses(text, *pair, given) for pair in pairwise(stated)):
        return Reading(None, why_not=say("gives several numbers"))
    return Reading(chosen, sure)


def _are_guesses(text: str, first: Quantity, second: Quantity, given: set[Fraction | None]) -> bool:
    # "3/4, or 75%" says one number in two ways.
    if equal(first, second):
        return False
    if _OR.fullmatch(text, first.end, second.start):
        return True
    if first.value in given or text.endswith("from ", 0, first.start):
        return False
    if re.fullmatch(r" ?[가-힣]{0,2}에서 ", text[first.end : second.start]):
        return bool(re.match(r" ?[가-힣]{0,2} ?(?:사이|정도|쯤)", text[second.end :]))
    joint = text[first.end : second.start].strip()
    return joint in ("~", "to") or (joint == "and" and text.endswith("etween ", 0, first.start))


def _whole_quantities(text: str) -> list[Quantity]:
    """In "sqrt(2)/2" and "2x + 1" the parts are no numbers of their own."""
    found = quantities(text)
    for span in formulas(text) if _SYMBOLIC.search(text) else ():
        for side in _SIDE.finditer(text, *span):
            start, end = side.end() - len(side[0].lstrip()), side.start() + len(side[0].rstrip())
            inside = [one for one in found if one.start < end and start < one.end]
            whole = len(inside) == 1 and inside[0].start <= start and end <= inside[0].end
            if _SYMBOLIC.search(side[0]) and not whole:
                found = [*(one for one in found if one not in inside), _formula(text, start, end)]
    return sorted(found, key=lambda one: one.start)


def _formula(text: str, start: int, end: int, equations: bool = False) -> Quantity:
    """All of this stretch as one value, which is None where it has none: 2x + 1 is not 2, nor 1."""
    found = quantities(text[start:end])
    repeated = len(found) > 1 and all(equal(one, found[0]) for one in found)
    # 12,5 and "18 dollars, in all" hold one number for all their commas.
    lone = len(found) == 1 and not re.search(r"[=<>±\[]|\\(?:pm|[lg]e|in)|\(.*,", text[start:end])
    if not lone and is_compound(text[start:end], equations):
        if repeated and not re.search(r"[\[(]\s*-?\d", text[start:end]):
            return replace(found[0], start=start, end=end)
        return Quantity(None, start, end)
    start = max([start, *(sign.end() for sign in re.compile(r"=|≈|\\approx").finditer(text, start, end))])
    inside = text[start:end]
    found = quantities(inside)
    if len(found) == 1:
        rest = _UNITS_IN_BOX.sub("", inside[: found[0].start] + " " + inside[found[0].end :])
        if not _MORE_THAN_A_NUMBER.search(rest):
            return replace(found[0], start=start + found[0].start, end=start + found[0].end)
    return Quantity(latex_value(option(inside)[1]), start, end)


def _choose(
    text: str, stated: list[Quantity], given: set[Fraction | None], prompt: str
) -> tuple[Quantity, bool]:
    """`given` are the question's own numbers, which an answer often repeats."""
    results = claims.prefer(stated, lambda one: not _is_operand(text, one))
    for one in reversed(stated):
        if claims.before(ANNOUNCED, text, one.start):
            # "The answer is 6 x 7 = 42" announces the result.
            return next((result for result in results if result.start >= one.start), one), True
    ends = [end.end() for end in SENTENCE_END.finditer(text)]
    sentences: dict[tuple[int, int], list[Quantity]] = {}
    for one in results:
        start = max((end for end in ends if end <= one.start), default=0)
        stop = min((end for end in ends if end >= one.end), default=len(text))
        sentences.setdefault((start, stop), []).append(one)

    def is_result(one: Quantity) -> bool:
        return claims.before(_RESULT, text, one.start)

    def is_new(one: Quantity) -> bool:
        return one.value not in given or (_is_bold(text, one) and is_result(one))

    spans = claims.prefer(list(sentences), lambda span: any(map(is_new, sentences[span])))
    # Chat models put their steps in bold too, so bold does not outweigh a sum that is worked after it.
    worked = [span for span in spans if any(map(is_result, sentences[span]))]
    opens = spans[0][0] == 0 and spans[0] not in worked and not _SO.search(text, spans[0][1])
    later = [span for span in spans if opens or not worked or span >= worked[-1]]
    spans = [span for span in later if any(_is_bold(text, one) for one in sentences[span])] or spans
    first, last = spans[0], spans[-1]
    # An answer may come first, with its working or a remark after it.
    if first != last and len(sentences[first]) == 1 and first == next(iter(sentences)):
        one, closing = sentences[first][0], text[slice(*last)]
        alone = len(text[first[0] : one.start].split()) + len(text[one.end : first[1]].split()) <= 2
        # "Monday: 24" and "Friday: 42" are two lines of one list.
        alone &= not (":" in closing and ":" in text[slice(*first)] and not _CONCLUDES.search(text, *first))
        if not (is_result(one) or _CONCLUDES.search(closing)) and (alone or _EXPLAINS.search(text, first[1])):
            last = first
    candidates = sentences[last]
    if reason := _REASON.search(text, candidates[0].end, last[1]):
        asked = reason[0].strip() in _ASKED_FOR and _ASKED_FOR[reason[0].strip()].search(prompt)
        candidates = claims.prefer(candidates, lambda one: (one.start > reason.start()) == bool(asked))
    if conclusions := list(_SO.finditer(text, *last)):
        candidates = claims.prefer(candidates, lambda one: one.start >= conclusions[-1].end())
    candidates = claims.prefer(candidates, lambda one: _is_bold(text, one))
    candidates = claims.prefer(candidates, lambda one: one.value not in given or is_result(one))
    candidates = claims.prefer(candidates, lambda one: not claims.before(_CONDITION, text, one.start))
    candidates = claims.prefer(candidates, lambda one: not _CONDITION_AFTER.match(text, one.end))
    sure = len({one.value for one in candidates}) == 1 or is_result(candidates[-1])
    return candidates[-1], sure and not _is_operand(text, candidates[-1])


def _is_operand(text: str, one: Quantity) -> bool:
    return bool(_SIGN_AFTER.match(text, one.end)) or claims.before(_SIGN_BEFORE, text, one.start)


def _is_bold(text: str, one: Quantity) -> bool:
    line = text.rfind("\n", 0, one.start) + 1
    return text.count("**", line, one.start) % 2 == 1
