"""Telling maths problems by their references, whatever code or repeated results those hold."""

import re
from collections.abc import Sequence

from evalcore.core.records import Example, Score
from evalcore.core.text.messages import say
from evalcore.views.rules.catalogue import parse_rule, proposed
from evalcore.views.rules.content.final_answers import BOX, ENDINGS
from evalcore.views.rules.content.numbers import reference_answers
from evalcore.views.rules.rule import Case, Rule

_MOST = 0.8
_SOME = 0.1
_BARE_LENGTH = 80
_SUM = re.compile(r"\d[^\W\d]{0,8} ?(?:[-+*/×÷x]|\\times|\\div) ?\$?\d[^=\n]{0,30}= ?\D{0,2}\d")
_FORMULA = re.compile(
    r"\\(?:[dt]?frac|sqrt|pi|left|begin|circ|infty|cdot|times)|[\w)]\^|sqrt|[√π]|\b\d*[xyni] ?[-+=] ?\d"
    r"|\d ?[-+] ?\d*[xyni]\b|^[(\[]-?\d+, ?-?\d+[)\]]$"
)
_ASKS = re.compile(
    r"how (?:many|much|old|far|long)|what(?:['’]s| is)|find|compute|calculate|evaluate|solve|="
    r"|몇|얼마|구하|계산",
    re.IGNORECASE,
)


def maths_rules(references: Sequence[str], prompts: Sequence[str]) -> list[Rule]:
    """The rules to propose, or none if this is not maths."""
    marked = [any(ending.search(text) for ending in ENDINGS) for text in references]
    worked = [mark or bool(_SUM.search(text)) for mark, text in zip(marked, references, strict=True)]
    if _share(worked) < _MOST and _share([len(text) <= _BARE_LENGTH for text in references]) < _MOST:
        return []
    finals = list(map(reference_answers, references, prompts))
    written = [found[0][1] if found else "" for found in finals]
    # Letters and words in a box are labels.
    if _share(written) < _MOST or _share(list(map(_has_value, written))) < 0.5:
        return []
    formulas = _share([_FORMULA.search(one) for one in written]) >= _SOME
    if not (_share(worked) >= _MOST or formulas or _are_sums(references, prompts, written)):
        return []
    if formulas:
        right = proposed(
            "number",
            why=say("Each reference comes to one number or expression."),
            label=say("Right final answer"),
            about=say("The share of answers whose final number or expression equals a reference's."),
        )
    else:
        right = proposed("number", why=say("Each reference comes to one number."))
    if _share(marked) >= _MOST:
        why = say("The references mark their final answer, so that form is counted apart.")
        about = say(
            "The share of answers, right or wrong, that mark their final answer as the references do."
        )
        return [
            right,
            proposed("answer_only", why=why, label=say("Ends in the references' form"), about=about),
        ]
    if _share(worked) >= 0.5:
        return [right]
    why = say("The references give only the result, and showing the working is no fault.")
    return [right, proposed("answer_only", why=why, direction="neither", primary=False)]


def by_value(example: Example, answer: str) -> Score | None:
    """The `number` rule's score, where a reference is plainly a worked solution or a formula."""

    def is_maths(reference: str) -> bool:
        marked = BOX.search(reference) or any(end.search(reference.rpartition("\n")[2]) for end in ENDINGS)
        if not (marked or "\\" in reference):
            return False
        written = "".join(text for _, text in reference_answers(reference, example.prompt)[:1])
        if marked:
            return _has_value(written)
        return written in (reference, reference.strip("$")) and bool(_FORMULA.search(written))

    if not any(is_maths(reference.strip()) for reference in example.references):
        return None
    return parse_rule("number").check([Case(example, answer)])[0]


def _has_value(written: str) -> bool:
    return bool(re.search(r"\d", written) or _FORMULA.search(written))


def _are_sums(references: Sequence[str], prompts: Sequence[str], written: list[str]) -> bool:
    """Small results repeat as labels do, but a sum's own figures differ from one question to the next."""
    bare = [len(text) - len(one) < 12 for text, one in zip(references, written, strict=True)]
    figures = [tuple(re.findall(r"\d+", prompt)) for prompt in prompts]
    asks = [len(found) > 1 and _ASKS.search(prompt) for found, prompt in zip(figures, prompts, strict=True)]
    return _share(bare) >= _MOST and _share(asks) >= 0.7 and len(set(figures)) > len(figures) / 2


def _share(found: Sequence[object]) -> float:
    return sum(map(bool, found)) / max(len(found), 1)
