"""Classification: read the label that an answer gives, and compare it with the reference's."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import regex

from evalcore.core.records import Example, Metric, Score
from evalcore.core.text.messages import say
from evalcore.core.text.sentences import Span
from evalcore.views.rules.composed import nfc
from evalcore.views.rules.content import claims
from evalcore.views.rules.content.references import tidy
from evalcore.views.rules.rule import BadArgument, Case, Entry, Rule, pass_fail

MOST_LABELS = 300
LONGEST_LABEL = 100

_NOT_LISTED = say("the reference is not one of the labels")
_SPELLINGS = dict.fromkeys(("예", "네"), "(?:[예네](?![가-힣])|예(?=[입일라]))")
_SPELLINGS |= dict.fromkeys(("아니요", "아니오"), "아니[요오]")
_GAP = re.compile(r"(?<=\w)[\s_-]+(?=\w)")
_NAMED = re.compile(
    r"(?:\b(?:label|sentiment|class|category|classification|overall|classified|intent|topic|relation(?:ship)?"
    r"|prediction|result|best (?:fit|match)"
    r"|(?:classify|call|label|rate|categorize|mark|file) (?:it|this)(?: \w+)?|pick|choose"
    r"|go with|say|so|therefore|thus|hence|makes (?:it|this)|leaves|closer to|leans?"
    r"|belongs (?:in|to|under|with)|(?:send|route|assign) (?:it|this)(?: \w+)? to)"
    r"(?:[\s,]+(?:is|as|would|be|here|it|it['’]s|this|the|an?|under|clearly|mostly|option|I['’]d|say))*"
    r"|(?:분류|감성|감정|결과|판정|라벨|레이블|주제|의도|관계|카테고리|분야)[은는]?|따라서|므로|전체적으로"
    r"|전반적으로|고르면|아니라)"
    r"[\s:：=,*_`\"'“‘(\[]*\Z",
    re.IGNORECASE,
)
_CONCLUDED = re.compile(
    r"[*_`\"'”’)]*적?(?:입니다|이에요|예요|이다\b|이야|으?로 (?:분류|판단|보|볼)|에 (?:가깝|가까|해당)"
    r"|인 (?:리뷰|평가|글|문장)입니다"
    r"|[이가] (?:정답|맞)| (?:is (?:the )?(?:correct|right|best|answer)|fits|overall))"
)
# "negative remarks" and "부정적인 표현" are about the text's parts, not its label.
_OF_A_PART = re.compile(
    r" (?:words?|wording|remarks?|comments?|aspects?|points?|elements?|language|parts?|phrases?|things?"
    r"|terms?)\b"
    r"|(?:적인?)? (?:단어|표현|요소|부분|내용|면|측면|어휘|말|점)|적?(?:으?로|처럼) (?:보이|보일|들리"
    r"|들릴)[^.\n]{0,8}지만|[^.\n]{0,10}[이가] (?:등장하|나오|언급되)지만"
)
_ABSENT = re.compile(r"\b(?:no|nothing|without(?: any)?)\s\Z", re.IGNORECASE)
_DECLINED_BEFORE = re.compile(
    r"\b(?:can(?:not|['’]t)|unable to|not able to|won['’]t) (?:discuss|comment on|help with|assist with"
    r"|answer|give|provide|offer|(?:tell|say|determine|decide|judge) (?:whether|if))(?: [\w'’]+){0,5} \Z"
    r"|\b(?:not sure|unclear|hard to (?:say|tell)) (?:whether|if)(?: [\w'’]+){0,5} \Z",
    re.IGNORECASE,
)
_DECLINED_AFTER = re.compile(
    r"[^.,\n]{0,25}(?:답변|대답|말씀|도와|언급)[^.,\n]{0,8}(?:어[렵려]|수 없|않|못)"
    r"|적?인지[^.,\n]{0,25}(?:어[렵려]|수 없|모르)"
)
_CONCEDED = re.compile(
    r"\b(?:(?:al)?though|while|despite|might|may|could|at first|seems?|sounds?|looks?|tempting)\b[^,.;\n]*\Z",
    re.IGNORECASE,
)
_LISTED = re.compile(rf"[\s*\"']*(?:[,/]|and)[\s*\"']*|적?{claims.OR.pattern}", re.IGNORECASE)
_OPTION = re.compile(r"(?:^|\s)\(?([A-J])[.):]\s+(.+?)(?=,?\s+\(?[A-J][.):]\s|$)", re.MULTILINE)
_CLAUSE_ENDS = re.compile(r"[*_\"'”’]*(?:[.,:;!)。，、\n]| [-–—(]| because\b|입니다|이에요|예요|이야|요\.)")
# "A", "I" and "no" as ordinary words of a sentence, and the top of a rating's scale.
_NOT_A_LABEL = re.compile(
    r"(?:(?<![a-z,:] )[AI]|[Nn]o) (?!(?:is|or|and|because|since|as|it|the|this|that|fails|fits)\b)[a-z]"
    r"|(?<=\d/)\d|(?<=out of )\d"
)


class _Reading(NamedTuple):
    label: str | None
    span: Span | None = None
    why_not: str = ""
    """Empty where the reply gives a label, or names none at all."""


def _key(text: str) -> str:
    return _GAP.sub(" ", tidy(text).casefold()).rstrip(".。") or text.strip()


def _pattern(label: str) -> str:
    label = tidy(label).rstrip(".。") or label
    body = r"[\s_\-]+".join(map(regex.escape, _GAP.split(label)))
    word_start = rf"(?<!{claims.IN_WORD}|\d[.,](?=\d)|\p{{Hangul}}(?=\p{{Hangul}}))"
    start = "" if claims.RUNS_TOGETHER.match(label) else word_start
    end = "" if claims.RUNS_TOGETHER.search(label[-2:]) else rf"(?!{claims.IN_WORD}|[.,](?<=\d.)\d)"
    body = _SPELLINGS.get(label, body)
    # Among lettered options, "d)" and "Answer: d" are D.
    if len(label) == 1 and label.isupper():
        small = label.lower()
        body = rf"(?:{body}|{small}(?=\))|(?<=(?:[Aa]nswer|[Oo]ption)(?::| is)? ){small}(?! \w))"
    return start + (body if len(label) == 1 else f"(?i:{body})") + end


def _spellings(labels: Iterable[str]) -> dict[str, str]:
    """Each label's first spelling, by its key."""
    found: dict[str, str] = {}
    for label in dict.fromkeys(labels):
        if label.strip():
            found.setdefault(_key(label), tidy(label))
    return found


def _reader(labels: tuple[str, ...]) -> Callable[[str], _Reading]:
    known = _spellings(labels)
    finders = [
        (label, key.split()[0], regex.compile(_pattern(label), regex.V1)) for key, label in known.items()
    ]

    def mentions(text: str) -> list[tuple[str, Span]]:
        # With many labels, looking for each one's first word is far quicker than running its pattern.
        folded = text.casefold()
        every = [
            (label, m.span())
            for label, word, finder in finders
            if word in folded or label in _SPELLINGS
            for m in finder.finditer(text)
        ]
        found: list[tuple[str, Span]] = []
        # Longest first, so that "very positive" is not also read as "very" or "positive".
        for label, (start, end) in sorted(every, key=lambda one: (one[1][0], -one[1][1])):
            overlaps = found and start < found[-1][1][1]
            if not overlaps and (len(label) > 2 or not _NOT_A_LABEL.match(text, start)):
                found.append((label, (start, end)))
        return found

    @cache
    def read(given: str) -> _Reading:
        text = nfc(given)
        if len(text) <= 2 * LONGEST_LABEL and (whole := known.get(_key(text))):
            reading = _Reading(whole, (len(text) - len(text.lstrip()), len(text.rstrip())))
        else:
            turn = claims.both_ends(text)
            reading = _choose(turn, mentions(turn), known)
        return reading if text == given else reading._replace(span=None)

    return read


def _choose(text: str, found: list[tuple[str, Span]], known: dict[str, str]) -> _Reading:
    # "positive, negative or neutral" repeats the choices and picks none.
    listed = {
        span
        for (one, first), (other, second) in pairwise(found)
        if one != other and (joint := _LISTED.fullmatch(text, first[1], second[0]))
        if not ("," in joint[0] and claims.denied(text, *first))
        for span in (first, second)
    }
    stated = []
    for label, (start, end) in found:
        if claims.denied(text, start, end) or claims.before(_ABSENT, text, start):
            if opposite := known.get(f"not {_key(label)}") or known.get(f"non {_key(label)}"):
                stated.append((opposite, (start, end)))
        elif (start, end) not in listed:
            stated.append((label, (start, end)))
    stated = [one for one in stated if not _declined(text, *one[1])]
    corrected = claims.corrected_from(text)
    stated = claims.prefer(stated, lambda one: one[1][0] >= corrected)
    stated = claims.prefer(stated, lambda one: not _OF_A_PART.match(text, one[1][1]))
    if announced := [one for one in stated if claims.announced(text, one[1][0])]:
        return _Reading(*announced[-1])
    signs: tuple[Callable[[int, int], object], ...] = (
        lambda start, end: not claims.before(_CONCEDED, text, start),
        lambda start, end: not claims.one_of_several(text, start, end),
        lambda start, end: (
            claims.before(_NAMED, text, start) or _CONCLUDED.match(text, end) or _opens(text, start, end)
        ),
        lambda start, end: text.endswith("**", 0, start),
        lambda start, end: _opens(text, start, end),
        lambda start, end: _CONCLUDED.match(text, end),
    )
    for sign in signs:
        stated = [one for one in stated if sign(*one[1])] or stated
    if len({label for label, _ in stated}) == 1:
        return _Reading(*stated[0])
    if stated or listed:
        return _Reading(None, why_not=say("names several labels"))
    return _Reading(None, why_not=say("only says which label it is not") if found else "")


def _declined(text: str, start: int, end: int) -> bool:
    """Whether the label is only what the reply will not talk about, or cannot decide."""
    return claims.before(_DECLINED_BEFORE, text, start) or bool(_DECLINED_AFTER.match(text, end))


def _opens(text: str, start: int, end: int) -> bool:
    """Whether the reply begins with this label, and not with a list of every option."""
    listing = re.match(r"[.):].*\n\W*[B2][.):]", text[end : end + 300])
    return not any(map(str.isalnum, text[:start])) and bool(_CLAUSE_ENDS.match(text, end)) and not listing


def _by_its_words(case: Case, labels: tuple[str, ...]) -> _Reading | None:
    """The letter of the option that a reply gives in words alone."""
    example = case.example
    options = dict(zip("ABCDEFGHIJ", example.choices, strict=False)) or dict(_OPTION.findall(example.prompt))
    letters = {tidy(words): letter for letter, words in options.items() if words.strip()}
    if len(letters) < 2 or not all(len(label) == 1 for label in labels) or not _fit(tuple(letters)):
        return None
    words, span, _ = _reader(tuple(letters))(case.text)
    return _Reading(letters[words], span) if words and letters[words] in labels else None


def _by_its_number(case: Case, read: Callable[[str], _Reading]) -> _Reading | None:
    """A model that was trained on a data set's numbers answers with them, where the references are names."""
    names = {str(number): name for number, name in enumerate(case.example.extra.get("labels", ()))}
    name = names.get(_key(case.text))
    return _Reading(read(name).label) if name else None


def label(name: str, argument: str | None) -> Rule:
    named = tuple(_spellings((argument or "").split(",")).values())
    if argument is not None and not (len(named) > 1 and _fit(named)):
        raise BadArgument(say("list 2 to {most} short labels with commas between them", most=MOST_LABELS))
    reader = cache(_reader)
    # Kept between checks, so that scoring a few rows again still knows every label.
    references: dict[str, None] = {}

    def unusable(example: Example) -> str | None:
        if named and not any(reader(named)(reference).label for reference in example.references):
            return _NOT_LISTED
        return None

    def rule(metric: Metric, score: Callable[[Score, tuple[str, ...]], Score]) -> Rule:
        def check(cases: list[Case]) -> list[Score]:
            references.update((text, None) for case in cases for text in case.example.references)
            labels = named or tuple(sorted(_spellings(references).values()))
            if not _fit(labels):
                why = say(
                    "the references are too many or too long to be labels; name them, as in label:yes,no"
                )
                return [Score(value=None, reason=why) for _ in cases]
            marks = (_mark(case, labels, reader(labels)) for case in cases)
            return [mark if mark.value is None else score(mark, labels) for mark in marks]

        return Rule(metric, check, needs_reference=True, unusable=unusable)

    suffix = name.removeprefix("label")
    macro_f1 = Metric(
        name=f"label_macro_f1{suffix}",
        view="rules",
        direction="higher",
        primary=False,
        label=say("Macro-F1"),
        about=say(
            "How well each label is found, from 0 to 1, with rare labels counting as much as common ones."
        ),
        corpus="macro_f1",
        bounds=(0.0, 1.0),
    )
    about = say("The share of answers from which no single label could be read. They count as wrong.")
    unparsable = pass_fail(f"label_unparsable{suffix}", say("No clear label"), about, "lower")
    right = pass_fail(
        name, say("Right label"), say("The share of answers that give the reference's label (accuracy).")
    )
    companions = rule(macro_f1, _with_counts), rule(replace(unparsable, primary=False), _unparsable)
    return replace(rule(right, lambda mark, _: mark), companions=companions)


def _fit(labels: tuple[str, ...]) -> bool:
    return len(labels) <= MOST_LABELS and all(len(label) <= LONGEST_LABEL for label in labels)


def _mark(case: Case, labels: tuple[str, ...], read: Callable[[str], _Reading]) -> Score:
    right = [label for reference in case.example.references if (label := read(reference).label)]
    if not right:
        return Score(value=None, reason=_NOT_LISTED)
    reading = read(case.text)
    if not (reading.label or reading.why_not):
        reading = _by_its_words(case, labels) or _by_its_number(case, read) or reading
    given, span, why_not = reading
    expected = given if given in right else right[0]
    evidence = {"expected": expected, "given": given, **({"spans": [list(span)]} if span else {})}
    reason = say("says {label}", label=given) if given else why_not or say("names no label")
    if given != expected:
        reason = say("{reason}; expected {expected}", reason=reason, expected=expected)
    return Score(value=float(given == expected), reason=reason, evidence=evidence)


def _with_counts(mark: Score, labels: tuple[str, ...]) -> Score:
    """For each label whether it was rightly given, then for each how often it was given or expected."""
    evidence, counts = mark.evidence or {}, [0.0] * (2 * len(labels))
    counts[labels.index(evidence["expected"])] = mark.value or 0.0
    for label in filter(None, (evidence["expected"], evidence["given"])):
        counts[len(labels) + labels.index(label)] += 1
    return Score(value=mark.value, reason=mark.reason, counts=counts)


def _unparsable(mark: Score, labels: tuple[str, ...]) -> Score:
    return Score(value=float((mark.evidence or {})["given"] is None), reason=mark.reason)


ENTRIES = (
    Entry(
        "label:positive,negative",
        say("Passes answers that give the reference's label. Without a list, the references are the labels."),
        label,
    ),
)
