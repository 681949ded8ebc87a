"""Every rule by name, and the reading of `NAME[:ARG]`."""

from collections.abc import Callable
from dataclasses import dataclass, field
from difflib import get_close_matches

from evalcore.errors import InputError
from evalcore.rules import formats, lengths, patterns, references
from evalcore.rules.formality import formality
from evalcore.rules.rule import BadArgument, Rule


@dataclass(slots=True, frozen=True)
class Entry:
    name: str
    example: str
    help: str
    build: Callable[[str, str | None], Rule] = field(repr=False)
    """Takes the rule as typed and its argument, which is None where there is no colon."""


CATALOGUE = (
    Entry(
        "formality",
        "formality:informal",
        "Whether English, Korean or Japanese answers are formal or informal; name the tone that you "
        "want, and add a language (formality:informal,ko) to fail answers in any other.",
        formality,
    ),
    Entry(
        "regex",
        "regex:^Gist: ",
        "Passes answers in which the regular expression finds a match.",
        patterns.matches_regex,
    ),
    Entry("json", "json", "Passes answers that are valid JSON and nothing else.", formats.valid_json),
    Entry("max_words", "max_words:50", "Passes answers of at most this many words.", lengths.max_words),
    Entry("min_words", "min_words:10", "Passes answers of at least this many words.", lengths.min_words),
    Entry("length", "length", "Counts the words in each answer, and always runs.", lengths.length),
    Entry(
        "exact_match",
        "exact_match",
        "Passes answers that equal a reference; exact_match:loose also ignores case and punctuation.",
        references.exact_match,
    ),
)
_BY_NAME = {entry.name: entry for entry in CATALOGUE}


def parse_rule(typed: str) -> Rule:
    """The rule for `NAME[:ARG]`. ARG is everything after the first colon, verbatim."""
    name, colon, argument = typed.partition(":")
    if name not in _BY_NAME:
        close = get_close_matches(name.lower(), _BY_NAME, n=1)
        fix = f"did you mean {close[0]}?" if close else f"choose one of {', '.join(_BY_NAME)}."
        raise InputError(f"There is no rule named {_quote(name)}; {fix}")
    entry = _BY_NAME[name]
    try:
        return entry.build(typed, argument if colon else None)
    except BadArgument as error:
        raise InputError(f"Rule {_quote(typed)}: {error}; for example, type '{entry.example}'.") from None


def _quote(typed: str) -> str:
    # Not repr, which would double the backslashes of a pattern.
    line = " ".join(typed.splitlines())
    return f"'{line}'" if len(line) <= 60 else f"'{line[:60]}…'"
