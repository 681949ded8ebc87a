"""Rules on how long an answer is."""

from collections.abc import Callable
from functools import partial

from evalcore.core.records import Metric, Score
from evalcore.core.text.plural import counted
from evalcore.core.text.prose import word_count, word_spans
from evalcore.core.text.sentences import Span, bullet_spans, sentence_spans
from evalcore.views.rules.composed import each_text
from evalcore.views.rules.rule import BadArgument, Entry, Rule, fixed, highlight, pass_fail

Measure = Callable[[str, int], tuple[int, Span | None]]
"""Takes a text and a limit, and gives the count and the stretch that lies past the limit."""


LENGTH = Metric(
    name="length",
    view="rules",
    direction="neither",
    primary=False,
    label="Length",
    about="The number of words in an answer.",
    unit="words",
    bounds=(0.0, None),
)


def _length(text: str) -> Score:
    count = word_count(text)
    return Score(value=float(count), reason=counted(count, "word"))


def limited(side: str, noun: str, measure: Measure, name: str, argument: str | None) -> Rule:
    """`side` is "most" or "least"."""
    if not (limit := _whole_number(argument or "")):
        raise BadArgument("it needs a whole number from 1 to 999999 after a colon")

    def check(text: str) -> Score:
        count, excess = measure(text, limit)
        has = counted(count, noun)
        if side == "most" and excess:
            return Score(value=0.0, reason=f"{has}, {count - limit:,} too many", evidence=highlight([excess]))
        if side == "least" and count < limit:
            return Score(value=0.0, reason=f"{has}, {limit - count:,} too few")
        return Score(value=1.0, reason=has)

    size = f"{side} {counted(limit, noun)}"
    return Rule(pass_fail(name, f"At {size}", f"The share of answers of at {size}."), each_text(check))


def bullets(name: str, argument: str | None) -> Rule:
    ends = [_whole_number(end) for end in (argument or "").split("-")]
    fewest, most = ends[0], ends[-1]
    if len(ends) > 2 or fewest is None or most is None or fewest > most:
        raise BadArgument("it needs a whole number, or a range from low to high, after a colon")

    def check(text: str) -> Score:
        spans = bullet_spans(text)
        count, reason = len(spans), counted(len(spans), "bullet")
        if count > most:
            reason, spans = f"{reason}, {count - most:,} too many", spans[most:]
        elif count < fewest:
            reason = f"{reason}, {fewest - count:,} too few"
        return Score(value=float(fewest <= count <= most), reason=reason, evidence=highlight(spans))

    size = counted(most, "bullet") if fewest == most else f"{fewest:,} to {most:,} bullets"
    return Rule(pass_fail(name, f"Has {size}", f"The share of answers with {size}."), each_text(check))


def _parts(find: Callable[[str], list[Span]], text: str, limit: int) -> tuple[int, Span | None]:
    spans = find(text)
    return len(spans), (spans[limit][0], spans[-1][1]) if len(spans) > limit else None


def _characters(text: str, limit: int) -> tuple[int, Span | None]:
    count, end = len(text.strip()), len(text.rstrip())
    return count, (end - count + limit, end) if count > limit else None


def _whole_number(typed: str) -> int | None:
    digits = typed.strip()
    return int(digits) if digits.isdecimal() and len(digits) <= 6 else None


def _limits(unit: str, noun: str, measure: Measure, most: int, fewest: int) -> list[Entry]:
    return [
        Entry(typed, f"Passes answers of at {side} this many {noun}s.", partial(limited, side, noun, measure))
        for side, typed in (("most", f"max_{unit}:{most}"), ("least", f"min_{unit}:{fewest}"))
    ]


ENTRIES = (
    *_limits("words", "word", partial(_parts, word_spans), 50, 10),
    *_limits("chars", "character", _characters, 280, 40),
    *_limits("sentences", "sentence", partial(_parts, sentence_spans), 2, 2),
    Entry("bullets:3-5", "Passes answers with this many bullets: a number or a range.", bullets),
    fixed(Rule(LENGTH, each_text(_length)), "Counts the words in each answer, and always runs."),
)
