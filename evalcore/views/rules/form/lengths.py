"""Rules on how long an answer is."""

from collections.abc import Callable
from functools import partial

from evalcore.core.records import Metric, Score
from evalcore.core.text.prose import counted, word_count, word_spans
from evalcore.core.text.sentences import Span, bullet_spans, sentence_spans
from evalcore.views.rules.composed import each_text
from evalcore.views.rules.rule import BadArgument, Entry, Rule, highlight, no_argument, pass_fail

Measure = Callable[[str, int], tuple[int, Span | None]]
"""Takes a text and a limit, and gives the count and the stretch that lies past the limit."""


def length(name: str, argument: str | None) -> Rule:
    no_argument(argument)

    def check(text: str) -> Score:
        count = word_count(text)
        return Score(value=float(count), reason=counted(count, "word"))

    metric = Metric(
        name=name,
        view="rules",
        direction="neither",
        primary=False,
        label="Length",
        about="The number of words in an answer.",
        unit="words",
        bounds=(0.0, None),
    )
    return Rule(metric, each_text(check))


def at_most(noun: str, measure: Measure, name: str, argument: str | None) -> Rule:
    limit = _limit(argument)

    def check(text: str) -> Score:
        count, excess = measure(text, limit)
        reason = counted(count, noun)
        if excess is None:
            return Score(value=1.0, reason=reason)
        return Score(value=0.0, reason=f"{reason}, {count - limit:,} too many", evidence=highlight([excess]))

    size = counted(limit, noun)
    metric = pass_fail(name, f"At most {size}", f"The share of answers of at most {size}.")
    return Rule(metric, each_text(check))


def at_least(noun: str, measure: Measure, name: str, argument: str | None) -> Rule:
    limit = _limit(argument)

    def check(text: str) -> Score:
        count, _ = measure(text, limit)
        reason = counted(count, noun)
        if count >= limit:
            return Score(value=1.0, reason=reason)
        return Score(value=0.0, reason=f"{reason}, {limit - count:,} too few")

    size = counted(limit, noun)
    metric = pass_fail(name, f"At least {size}", f"The share of answers of at least {size}.")
    return Rule(metric, each_text(check))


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


def _limit(argument: str | None) -> int:
    if not (limit := _whole_number(argument or "")):
        raise BadArgument("it needs a whole number from 1 to 999999 after a colon")
    return limit


def _limits(unit: str, noun: str, measure: Measure, most: int, fewest: int) -> tuple[Entry, Entry]:
    return (
        Entry(
            f"max_{unit}",
            f"max_{unit}:{most}",
            f"Passes answers of at most this many {noun}s.",
            partial(at_most, noun, measure),
        ),
        Entry(
            f"min_{unit}",
            f"min_{unit}:{fewest}",
            f"Passes answers of at least this many {noun}s.",
            partial(at_least, noun, measure),
        ),
    )


ENTRIES = (
    *_limits("words", "word", partial(_parts, word_spans), 50, 10),
    *_limits("chars", "character", _characters, 280, 40),
    *_limits("sentences", "sentence", partial(_parts, sentence_spans), 2, 2),
    Entry("bullets", "bullets:3-5", "Passes answers with this many bullets: a number or a range.", bullets),
    Entry("length", "length", "Counts the words in each answer, and always runs.", length),
)
