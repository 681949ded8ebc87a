"""Classification: read the label that an answer gives, and compare it with the reference's."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import regex

from evalcore.records import Example, Metric, Score
from evalcore.rules.references import tidy
from evalcore.rules.rule import BadArgument, Case, Check, Entry, Rule, Span, pass_fail

MOST_LABELS = 100
LONGEST_LABEL = 100

_NOT_LISTED = "the reference is not one of the labels"
_NEARBY = 40
_GAP = re.compile(r"(?<=\w)[\s_-]+(?=\w)")
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_RUNS_ON = regex.compile(rf"[{_UNSPACED}]")
# Korean particles and endings are written on to the word before them.
_IN_WORD = rf"[[\p{{L}}\p{{N}}\p{{M}}]--[{_UNSPACED}\p{{Hangul}}]]"
_DENIED_BEFORE = re.compile(
    r"(?:(?:\b(?:not|never|neither|nor|non|hardly|rather than|instead of)|n['’]t)"
    r"(?:\s+(?:an?|be|very|really|so|too|that|quite|at all|exactly|entirely|particularly|considered|seem))*"
    r"[\s*_\"'“‘-]*|不是|[不非]|ไม่(?:ใช่)?|\b안 )\Z",
    re.IGNORECASE,
)
_DENIED_AFTER = re.compile(
    r"[*\"'”’」]*(?:적?(?:[이가은는도]|인 것[이은])? ?(?:아[니닙닌님냐녜]|(?:이|하)?지[는도]? ?않)"
    r"|的?(?:では|じゃ)(?:な[いく]|ありません)| नहीं)"
)
_ANNOUNCED = re.compile(
    r"(?:\b(?:answer|label|sentiment|class|category|classification|verdict|overall|classified|intent)"
    r"(?:\s+(?:is|as|would be))?|정답|결론|분류|答案|答え)[은는は是]?[\s:：=,*_\"'“‘(\[]*\Z",
    re.IGNORECASE,
)
_LISTED = re.compile(r"[\s*\"']*(?:,|/|,? ?or|또는|或|か)[\s*\"']*", re.IGNORECASE)
_CLAUSE_ENDS = re.compile(r"[*_\"'”’]*(?:[.,:;!)。，、\n]| [-–—(]| because\b|입니다)")
# "A", "I" and "no" as ordinary words of a sentence, and the top of a rating's scale.
_NOT_A_LABEL = re.compile(
    r"(?:(?<![a-z,:] )[AI]|[Nn]o) (?!(?:is|or|because|since|as|it|the|this|that)\b)[a-z]"
    r"|(?<=\d/)\d|(?<=out of )\d"
)


class _Reading(NamedTuple):
    label: str | None
    span: Span | None = None
    why_not: str = ""


def _key(text: str) -> str:
    return _GAP.sub(" ", tidy(text).casefold()).rstrip(".。") or text.strip()


def _pattern(label: str) -> str:
    label = tidy(label).rstrip(".。") or label
    body = r"[\s_\-]+".join(map(regex.escape, _GAP.split(label)))
    start = "" if _RUNS_ON.match(label) else rf"(?<!{_IN_WORD}|\d[.,](?=\d)|\p{{Hangul}}(?=\p{{Hangul}}))"
    end = "" if _RUNS_ON.search(label[-2:]) else rf"(?!{_IN_WORD}|[.,](?<=\d.)\d)"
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
            if word in folded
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
        text = unicodedata.normalize("NFC", given)
        if len(text) <= 2 * LONGEST_LABEL and (whole := known.get(_key(text))):
            reading = _Reading(whole, (len(text) - len(text.lstrip()), len(text.rstrip())))
        else:
            reading = _choose(text, mentions(text), known)
        return reading if text == given else reading._replace(span=None)

    return read


def _choose(text: str, found: list[tuple[str, Span]], known: dict[str, str]) -> _Reading:
    def before(pattern: re.Pattern[str], start: int) -> bool:
        return bool(pattern.search(text, max(start - _NEARBY, 0), start))

    # "positive, negative or neutral" repeats the choices and picks none.
    listed = {
        span
        for (one, first), (other, second) in pairwise(found)
        if one != other and (joint := _LISTED.fullmatch(text, first[1], second[0]))
        if not ("," in joint[0] and before(_DENIED_BEFORE, first[0]))
        for span in (first, second)
    }
    stated = []
    for label, (start, end) in found:
        if before(_DENIED_BEFORE, start) or _DENIED_AFTER.match(text, end):
            if opposite := known.get(f"not {_key(label)}") or known.get(f"non {_key(label)}"):
                stated.append((opposite, (start, end)))
        elif (start, end) not in listed:
            stated.append((label, (start, end)))
    if len({label for label, _ in stated}) == 1:
        return _Reading(*stated[0])
    if announced := [one for one in stated if before(_ANNOUNCED, one[1][0])]:
        return _Reading(*announced[-1])
    if stated:
        start, end = stated[0][1]
        if not any(map(str.isalnum, text[:start])) and _CLAUSE_ENDS.match(text, end):
            return _Reading(*stated[0])
    if stated or listed:
        return _Reading(None, why_not="names several labels")
    return _Reading(None, why_not="only says which label it is not" if found else "names no label")


def label(name: str, argument: str | None) -> Rule:
    named = tuple(_spellings((argument or "").split(",")).values())
    if argument is not None and not (len(named) > 1 and _fit(named)):
        raise BadArgument(f"list 2 to {MOST_LABELS} short labels with commas between them")
    reader = cache(_reader)
    # Kept between checks, so that scoring a few rows again still knows every label.
    references: dict[str, None] = {}

    def unusable(example: Example) -> str | None:
        if named and not any(reader(named)(reference).label for reference in example.references):
            return _NOT_LISTED
        return None

    def checking(score: Callable[[Score, tuple[str, ...]], Score]) -> Check:
        def check(cases: list[Case]) -> list[Score]:
            references.update((text, None) for case in cases for text in case.example.references)
            labels = named or tuple(sorted(_spellings(references).values()))
            if not _fit(labels):
                why = "the references are too many or too long to be labels; name them, as in label:yes,no"
                return [Score(value=None, reason=why) for _ in cases]
            marks = (_mark(case, reader(labels)) for case in cases)
            return [mark if mark.value is None else score(mark, labels) for mark in marks]

        return check

    suffix = name.removeprefix("label")
    macro_f1 = Metric(
        name=f"label_macro_f1{suffix}",
        view="rules",
        direction="higher",
        primary=False,
        label="Macro-F1",
        about="How well each label is found, from 0 to 1, with rare labels counting as much as common ones.",
        corpus="macro_f1",
        bounds=(0.0, 1.0),
    )
    about = "The share of answers from which no single label could be read. They count as wrong."
    unparsable = replace(
        pass_fail(f"label_unparsable{suffix}", "No clear label", about, "lower"), primary=False
    )
    return Rule(
        pass_fail(name, "Right label", "The share of answers that give the reference's label (accuracy)."),
        checking(lambda mark, _: mark),
        needs_reference=True,
        unusable=unusable,
        companions=(
            Rule(macro_f1, checking(_with_counts), needs_reference=True, unusable=unusable),
            Rule(unparsable, checking(_unparsable), needs_reference=True, unusable=unusable),
        ),
    )


def _fit(labels: tuple[str, ...]) -> bool:
    return len(labels) <= MOST_LABELS and all(len(label) <= LONGEST_LABEL for label in labels)


def _mark(case: Case, read: Callable[[str], _Reading]) -> Score:
    right = [label for reference in case.example.references if (label := read(reference).label)]
    if not right:
        return Score(value=None, reason=_NOT_LISTED)
    given, span, why_not = read(case.text)
    expected = given if given in right else right[0]
    evidence = {"expected": expected, "given": given, **({"spans": [list(span)]} if span else {})}
    reason = f"says {given}" if given else why_not
    reason += "" if given == expected else f"; expected {expected}"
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
        "label",
        "label:positive,negative",
        "Passes answers that give the reference's label. Without a list, the references are the labels.",
        label,
    ),
)
