"""Every rule by name, and the reading of `NAME[:ARG]`."""

from dataclasses import replace
from difflib import get_close_matches
from types import ModuleType

from evalcore.core.errors import InputError
from evalcore.core.records import Aspect
from evalcore.views.rules.content import fields, labels, numbers, overlap, references, short_answers
from evalcore.views.rules.form import (
    answer_only,
    formality,
    formats,
    ifeval,
    language_match,
    lengths,
    patterns,
    phrases,
    refusal,
    schemas,
)
from evalcore.views.rules.health import checks
from evalcore.views.rules.rule import BadArgument, Rule

CATALOGUE = (
    *formality.ENTRIES,
    *refusal.ENTRIES,
    *formats.ENTRIES,
    *schemas.ENTRIES,
    *phrases.ENTRIES,
    *patterns.ENTRIES,
    *lengths.ENTRIES,
    *language_match.ENTRIES,
    *ifeval.ENTRIES,
    *references.ENTRIES,
    *labels.ENTRIES,
    *numbers.ENTRIES,
    *short_answers.ENTRIES,
    *fields.ENTRIES,
    *answer_only.ENTRIES,
    *overlap.ENTRIES,
    *checks.ENTRIES,
)
_BY_NAME = {entry.name: entry for entry in CATALOGUE}
_MODULES: dict[Aspect, tuple[ModuleType, ...]] = {
    "content": (labels, numbers, short_answers, fields),
    "form": (formality, formats, schemas, phrases, patterns, lengths, language_match, ifeval, answer_only),
    "wording": (overlap,),
}
_ASPECTS = {e.name: aspect for aspect, modules in _MODULES.items() for one in modules for e in one.ENTRIES}


def is_rule(typed: str) -> bool:
    return typed.partition(":")[0] in _BY_NAME


def parse_rule(typed: str) -> Rule:
    """The rule for `NAME[:ARG]`. ARG is everything after the first colon, verbatim."""
    name, colon, argument = typed.partition(":")
    if name not in _BY_NAME:
        close = get_close_matches(name.lower(), _BY_NAME, n=1)
        fix = f"did you mean {close[0]}?" if close else f"choose one of {', '.join(_BY_NAME)}."
        raise InputError(f"There is no rule named {_quote(name)}; {fix}")
    entry = _BY_NAME[name]
    try:
        rule = entry.build(typed, argument if colon else None)
    except BadArgument as error:
        raise InputError(f"Rule {_quote(typed)}: {error}; for example, type '{entry.example}'.") from None
    return replace(rule, metric=replace(rule.metric, aspect=_ASPECTS.get(name, "")))


def _quote(typed: str) -> str:
    # Not repr, which would double the backslashes of a pattern.
    line = " ".join(typed.splitlines())
    return f"'{line}'" if len(line) <= 60 else f"'{line[:60]}…'"
