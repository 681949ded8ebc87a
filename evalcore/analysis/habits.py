"""How one system's way of writing differs from the baseline's. It needs no references and no rules."""

import random
import re
import unicodedata
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from math import sqrt
from statistics import median

from evalcore.core.records import TASK, Run
from evalcore.core.text.prose import word_count

SAMPLE = 1_000
MAX_PHRASES = 3
MAX_WORDS = 6
MAX_CHARACTERS = 2_000
"""Words are looked for in this much of an answer, half from each end."""
_EDGE = 80
_MAX_UNITS = 6

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
# `\w` leaves out the vowel signs of Indic scripts and Thai, and so would split their words.
_LETTER = rf"(?:[^\W{_UNSPACED}]|[\u0300-\u036f\u0900-\u0963\u0966-\u0e7f])"
_WORD = rf"{_LETTER}+(?:['’]{_LETTER}+)?"
_UNIT = re.compile(rf"{_WORD}|[{_UNSPACED}]|[^\w\s]+")
# Korean marks its style in a sentence's last syllables, whatever the verb.
_END_UNIT = re.compile(rf"[가-힣{_UNSPACED}]|{_WORD}|[^\w\s]+")
_ASCII_TERM = re.compile(r"[a-z]+(?:'[a-z]+)?")
_TERM = re.compile(rf"{_WORD}|[\u2600-\u27bf\U0001f300-\U0001faff]")
_PAIR = re.compile(rf"(?=([{_UNSPACED}]{{2}}))")
_KOREAN_ENDING = re.compile(r"(니다|니까|[가-힣]요)(?=[.!?~]|\s*$)")


@dataclass(slots=True, frozen=True)
class Habit:
    """A phrase, and how many answers of the baseline and of the other system have it."""

    text: str
    before: int
    after: int

    @property
    def change(self) -> int:
        return self.after - self.before


@dataclass(slots=True, frozen=True)
class Habits:
    n: int
    """The examples that were read: a seeded sample where there are more than `SAMPLE`."""
    total: int
    """The task examples that both systems answered."""
    identical: int
    words_before: float
    words_after: float
    """Medians."""
    longer: int
    shorter: int
    openings: list[Habit]
    endings: list[Habit]
    came: list[Habit]
    went: list[Habit]


def compare_habits(run: Run, system: str) -> Habits | None:
    """None for the baseline itself, and where no task example has an answer from both."""
    old, new = (
        {a.example: a.text for a in run.answers if a.system == name and a.text is not None}
        for name in (run.baseline, system)
    )
    ids = [e.id for e in run.examples if e.set == TASK and e.id in old and e.id in new]
    if system == run.baseline or not ids:
        return None
    read = random.Random(0).sample(ids, SAMPLE) if len(ids) > SAMPLE else ids
    before, after = ([unicodedata.normalize("NFC", side[i]).strip() for i in read] for side in (old, new))
    sizes = [(word_count(a), word_count(b)) for a, b in zip(before, after, strict=True)]
    bodies = [_body(text) for text in before], [_body(text) for text in after]
    ratio = (sum(map(len, bodies[1])) + 1) / (sum(map(len, bodies[0])) + 1)
    terms = [habit for habit in _count(_terms, *bodies) if _beyond_length(habit, len(read), ratio)]
    return Habits(
        n=len(read),
        total=len(ids),
        identical=sum(a == b for a, b in zip(before, after, strict=True)),
        words_before=median(a for a, _ in sizes),
        words_after=median(b for _, b in sizes),
        longer=sum(b > a for a, b in sizes),
        shorter=sum(b < a for a, b in sizes),
        openings=_typical(_count(_openings, before, after), len(read), str.startswith),
        endings=_typical(_count(_endings, before, after), len(read), str.endswith),
        came=_words([habit for habit in terms if habit.change > 0], *bodies),
        went=_words([habit for habit in terms if habit.change < 0], *bodies),
    )


def _count(features: Callable[[str], set[str]], before: list[str], after: list[str]) -> list[Habit]:
    """What at least two answers of one system share, the largest change first."""
    old, new = Counter[str](), Counter[str]()
    for counts, texts in ((old, before), (new, after)):
        for text in texts:
            counts.update(features(text))
    shared = {key for counts in (old, new) for key, count in counts.items() if count > 1}
    habits = [Habit(key, old[key], new[key]) for key in shared]
    return sorted(habits, key=lambda habit: (-abs(habit.change), habit.before + habit.after, habit.text))


def _stands_out(habit: Habit, n: int) -> bool:
    """A filter for noise and not a test: three answers against none is the least that passes it."""
    change, both = abs(habit.change), habit.before + habit.after
    return change == n or change >= max(1.7 * sqrt(both), 0.05 * n, 0.2 * both)


def _beyond_length(habit: Habit, n: int, ratio: float) -> bool:
    """Shorter answers hold every word less often, so "the" and "and" must lose more than that explains."""
    more, fewer = max(habit.before, habit.after), min(habit.before, habit.after)
    shrink = min(1, 1 / ratio if habit.change > 0 else ratio)
    expected = n * (1 - (1 - more / (n + 0.5)) ** shrink)
    return _stands_out(habit, n) and 2 * fewer < expected


def _openings(text: str) -> set[str]:
    head = " ".join(text[:_EDGE].split())
    return {head[: unit.end()] for unit in list(_UNIT.finditer(head))[:_MAX_UNITS]}


def _endings(text: str) -> set[str]:
    tail = " ".join(text[-_EDGE:].split())
    return {tail[unit.start() :] for unit in list(_END_UNIT.finditer(tail))[-_MAX_UNITS:]}


def _typical(habits: list[Habit], n: int, extends: Callable[[str, str], bool]) -> list[Habit]:
    """The phrases that changed most, then those common in either system, each at its fullest."""
    common = [h for h in habits if max(h.before, h.after) >= 0.2 * n and any(map(str.isalnum, h.text))]
    common.sort(key=lambda habit: -max(habit.before, habit.after))
    chosen: list[Habit] = []
    for habit in [*(h for h in habits if _stands_out(h, n)), *common]:
        if len(chosen) == MAX_PHRASES:
            break
        related = [c for c in chosen if extends(c.text, habit.text) or extends(habit.text, c.text)]
        # "!" may go while "thanks!" comes, and then both are news.
        if any(c.change * habit.change >= 0 or not _stands_out(habit, n) for c in related):
            continue
        most = max(habit.before, habit.after)
        fuller = [
            h
            for h in habits
            if extends(h.text, habit.text)
            and (h.after if habit.after == most else h.before) >= 0.8 * most
            and h not in chosen
        ]
        chosen.append(max(fuller, key=lambda h: len(h.text), default=habit))
    return chosen


def _body(text: str) -> str:
    half = MAX_CHARACTERS // 2
    if len(text) > MAX_CHARACTERS:
        text = f"{text[:half]}\n{text[-half:]}"
    return text.lower().replace("’", "'")


def _terms(text: str) -> set[str]:
    if text.isascii():
        return set(_ASCII_TERM.findall(text))
    words = {term for term in _TERM.findall(text) if not term.isdigit()}
    return words | set(_PAIR.findall(text)) | {f"…{ending}" for ending in _KOREAN_ENDING.findall(text)}


def _words(habits: list[Habit], before: list[str], after: list[str]) -> list[Habit]:
    chosen: list[Habit] = []
    for habit in habits:
        if len(chosen) == MAX_WORDS:
            break
        if not _PAIR.match(habit.text):
            chosen.append(habit)
        elif not any(habit.text in other.text for other in chosen):
            phrase = _grown(habit.text, after if habit.change > 0 else before)
            chosen.append(Habit(phrase, sum(phrase in t for t in before), sum(phrase in t for t in after)))
    return chosen


def _grown(phrase: str, texts: list[str]) -> str:
    """Chinese and Japanese have no spaces: a pair of characters grows into the phrase that it comes in."""
    texts = [text for text in texts if phrase in text]
    for shape in (f"{{}}[{_UNSPACED}]", f"[{_UNSPACED}]{{}}"):
        while len(phrase) < 12:
            longer = re.compile(shape.format(phrase))
            counts = Counter(found for text in texts for found in sorted(set(longer.findall(text))))
            if not counts or counts.most_common(1)[0][1] < 0.9 * len(texts):
                break
            phrase = counts.most_common(1)[0][0]
    return phrase
