"""Where a worked solution gives its final answer, and the formulas in its prose."""

import re

from evalcore.core.text.prose import BLANK
from evalcore.core.text.sentences import Span
from evalcore.views.rules.content import claims
from evalcore.views.rules.content.latex import BRACED, NAMES

# "#### 2. Add them up" is a Markdown heading, not a final answer.
HASHES = re.compile(r"####[ \t]*+(?!\d+[.)] )((?:[-−$.*]{0,3}\d|\\).{0,40})$", re.MULTILINE)
BOX = re.compile(rf"\\(?:boxed|fbox)(?:\s?(?!\{{\s*\}}){BRACED}| -?[\w.]*\w)")
TAGGED = re.compile(
    r"<(answer|solution)>(?!\s*(?:\.\.\.\s*)?</)((?:(?!<\1>).)+?)(?:</\1>|\Z)", re.IGNORECASE | re.DOTALL
)
LAST_LINE = re.compile(r"^The (?:final )?answer is:? \S.*", re.MULTILINE)
ENDINGS = (TAGGED, LAST_LINE, HASHES, BOX)
ANNOUNCED = re.compile(
    claims.ANNOUNCEMENT + r"(?:(?:about|approximately|roughly|exactly|that|약|총|모두) |\\[(\[]|[*\s$])*\Z",
    re.IGNORECASE,
)
SENTENCE_END = re.compile(r"[.!?。](?=\s|\Z)|\n")
CHECKING = (
    r"(?:(?<![\w ])|(?<=[.!] ))[ *#]{0,12}(?:(?:quick |to |let['’]s |let us |we can )?"
    r"(?:double-)?(?:check|verify)"
    r"(?: (?:this|it|(?:the|our) (?:answer|result)))?|verification|검산|확인)(?:\**[:,]|\**$|(?<=검산)하면).*"
    r"(?:\n(?![^\n]*(?:\b(?:so|therefore|thus|answer)\b|따라서|답))(?=[^\n]*=).*)*"
)
_CHECKING = re.compile(CHECKING, re.IGNORECASE | re.MULTILINE)
_THINKING = re.compile(r"<(think|thinking|reasoning)>.*?</\1>", re.IGNORECASE | re.DOTALL)
_NEW_PROBLEM = re.compile(
    r"(?:^####|\bThe answer is)[: $]*-?\d.{0,20}(?=\n+(?=.*\d).{20,}\?\s*$)", re.MULTILINE
)
_CONFIRMS = re.compile(
    r"(?:\byes\b|(?:is|['’]s) (?:right|correct)|checks out|맞습니다|맞네요)\D*\Z", re.IGNORECASE
)
_CHANGES = re.compile(r"\b(?:so|therefore|answer|should be|actually|mistake)\b|따라서|답", re.IGNORECASE)
_BETWEEN_BOXES = re.compile(
    r"(?:[ $,]|\\[(), ]|\\q?quad|\\text\{|\}|\b(?:and|or)\b|또는|[와과]|[a-z](?:_\d)? ?=)++"
)
_PIECE = (
    r"(?:\\begin\{\w+\}[\s\S]{1,400}?\\end\{\w+\}|\$(?!\d[\d,.]* [a-z]{2})[^$\n]{1,400}\$(?!\d)"
    rf"|\\(?:text|mbox|math)\w*{BRACED}|\\[a-zA-Z]+|\\[^\w\n]|\d+ ?분의 ?\d+|\d*\.\d+|\d+|루트"
    rf"|(?<![a-zA-Z'’])(?:{NAMES}|inf(?:inity)?|(?![aAI] [\w$])[a-zA-Z]"
    r"|(?!i[snft]|o[frn]|to|so|a[nst]|and|b[ey]|we|the|[ck]m)(?:(?<=[\d)+{])[a-z]{2,3}|(?<=[+=] )[a-z]{2}"
    r"|[a-z]{2,3}(?= ?[+^]| - )))(?![a-zA-Z'’])"
    r"|(?<=\))!|(?<=\w)\*\*(?=[\w(])|(?<!\*)\*(?!\*)|[-+−–/^_=<>≤≥≈±×·÷()\[\]{}|√πθ∞∪∈°⁰¹²³⁴⁵⁶⁷⁸⁹⁻₀-₉])"
)
_RUN = re.compile(rf"(?![-*] ){_PIECE}(?:(?:,? (?:or|and|또는|그리고) |[와과] |, ?| *){_PIECE})*+")
_CONDITION = re.compile(r"\b(?:base|when|where|if|since|because|with \w+) \Z")
_LOOSE_END = re.compile(r"(?:[-+−–/=*(, ]|\b(?:or|and))+\Z")


def settled(text: str) -> str:
    """The text with all that cannot hold its final answer blanked, so that places stay as they are."""
    text = claims.both_ends(text)
    # A loop that the length limit cut may end halfway through its number.
    *earlier, last = map(str.strip, SENTENCE_END.split(text.rstrip()))
    if len(last) > 4 and last not in earlier and sum(line.startswith(last) for line in earlier) > 1:
        text = text.rstrip().removesuffix(last)
    if (ended := _NEW_PROBLEM.search(text)) and claims.corrected_from(text) < ended.end():
        text = text[: ended.end()]
    text = _THINKING.sub(lambda found: BLANK * len(found[0]), text)
    if tagged := list(TAGGED.finditer(text)):
        start, end = tagged[-1].span(2)
        return BLANK * start + text[start:end]
    return text


def marked(text: str) -> Span | None:
    """What follows #### or is boxed, unless it is taken back. Boxes side by side are one answer."""
    marks = sorted([*HASHES.finditer(text), *BOX.finditer(text)], key=re.Match.start)
    if not marks:
        return None
    last, corrected = marks[-1], claims.corrected_from(text)
    after = text[corrected:]
    confirmed = _CONFIRMS.search(after) and not _CHANGES.search(after)
    if last.start() < corrected and re.search(r"\d", after) and not confirmed:
        return None
    if last.re is HASHES:
        return last.span(1)
    start = last.start()
    for mark in reversed(marks[:-1]):
        if not _BETWEEN_BOXES.fullmatch(text, mark.end(), start):
            break
        start = mark.start()
    if start < last.start():
        return start, last.end()
    if last[0].endswith("}"):
        return text.index("{", start) + 1, last.end() - 1
    return text.index(" ", start) + 1, last.end()


def formulas(text: str) -> list[Span]:
    """The stretches that hold only mathematics. "2 or 3" is one."""
    spans = []
    for run in _RUN.finditer(text):
        found = _LOOSE_END.sub("", run[0]) if len(run[0]) < 1000 else run[0]
        # A bracket that opens a remark is not part of the formula before it.
        if found.count("(") > found.count(")") + found.count("]"):
            found = found[: found.rindex("(")].rstrip()
        if re.search(r"[^\W_]|[∞√]", found):
            spans.append((run.start(), run.start() + len(found)))
    return spans


def final_formula(text: str, prompt: str = "") -> Span | None:
    """The marked one, else the announced one, else the last that is not the question's own."""
    if mark := marked(text):
        return mark
    checks, corrected = [check.span() for check in _CHECKING.finditer(text)], claims.corrected_from(text)
    asked = _squeezed(prompt)
    found = [span for span in formulas(text) if not claims.denied(text, *span)]
    found = claims.prefer(found, lambda span: span[0] >= corrected)
    found = claims.prefer(found, lambda span: not any(start <= span[0] < end for start, end in checks))
    found = claims.prefer(found, lambda span: claims.before(ANNOUNCED, text, span[0]))
    found = claims.prefer(found, lambda span: not claims.before(_CONDITION, text, span[0]))
    found = claims.prefer(found, lambda span: not re.fullmatch(r"\W*[a-z]\W*", text[slice(*span)]))
    found = claims.prefer(found, lambda span: _squeezed(text[slice(*span)]) not in asked)
    if not found:
        return None
    sentence = max((end.end() for end in SENTENCE_END.finditer(text, 0, found[-1][0] + 1)), default=0)
    found = claims.prefer(found, lambda span: span[0] >= sentence)
    return claims.prefer(found, lambda span: not text[slice(*span)].isdigit())[-1]


def stated_formula(reference: str) -> Span | None:
    """A reference's final formula, where no guess is needed: it is marked, alone or announced last."""
    if mark := marked(reference):
        return mark
    bare = reference.strip(BLANK + " \n.")
    start = reference.find(bare)
    if (
        "\\" in bare
        and len(bare.split()) < 6
        and not re.search(r"(?:^| )[A-Za-z]{2,}:? ", bare.split("\\")[0])
    ):
        return start, start + len(bare)
    for first, end in formulas(reference)[-1:]:
        alone = first == start or claims.before(ANNOUNCED, reference, first)
        # Digits and signs alone may be a date, a range or a time.
        symbolic = re.search(r"[a-zA-Z\\√π^_,(\[]", re.sub(" (?:or|and) ", "", reference[first:end]))
        if alone and symbolic and reference[end : start + len(bare)] in ("", "입니다", "이다"):
            return first, end
    return None


def _squeezed(text: str) -> str:
    return re.sub(r"[\s$]|\\[()\[\]]", "", text)
