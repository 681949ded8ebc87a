"""Rules on how long an answer is."""

from evalcore.records import Metric, Score
from evalcore.rules.rule import BadArgument, Case, Entry, Rule, each, highlight, no_argument, pass_fail
from evalcore.rules.text import counted, word_spans


def length(name: str, argument: str | None) -> Rule:
    no_argument(argument)

    def check(case: Case) -> Score:
        count = len(word_spans(case.text))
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
    return Rule(metric, each(check))


def max_words(name: str, argument: str | None) -> Rule:
    limit = _limit(argument)

    def check(case: Case) -> Score:
        words = word_spans(case.text)
        reason = counted(len(words), "word")
        if len(words) <= limit:
            return Score(value=1.0, reason=reason)
        excess = highlight([(words[limit][0], words[-1][1])])
        return Score(value=0.0, reason=f"{reason}, {len(words) - limit:,} too many", evidence=excess)

    size = counted(limit, "word")
    return Rule(pass_fail(name, f"At most {size}", f"The share of answers of at most {size}."), each(check))


def min_words(name: str, argument: str | None) -> Rule:
    limit = _limit(argument)

    def check(case: Case) -> Score:
        count = len(word_spans(case.text))
        reason = counted(count, "word")
        if count >= limit:
            return Score(value=1.0, reason=reason)
        return Score(value=0.0, reason=f"{reason}, {limit - count:,} too few")

    size = counted(limit, "word")
    return Rule(pass_fail(name, f"At least {size}", f"The share of answers of at least {size}."), each(check))


def _limit(argument: str | None) -> int:
    digits = (argument or "").strip()
    if not (digits.isdecimal() and len(digits) <= 6 and int(digits) > 0):
        raise BadArgument("it needs a whole number from 1 to 999999 after a colon")
    return int(digits)


ENTRIES = (
    Entry("max_words", "max_words:50", "Passes answers of at most this many words.", max_words),
    Entry("min_words", "min_words:10", "Passes answers of at least this many words.", min_words),
    Entry("length", "length", "Counts the words in each answer, and always runs.", length),
)
