"""Every rule by name, and the reading of `[LABEL =] NAME[:ARG]`."""

from dataclasses import replace
from difflib import get_close_matches
from types import ModuleType
from typing import Any

from evalcore.core.errors import InputError
from evalcore.core.records import Aspect
from evalcore.core.text.messages import say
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
from evalcore.views.rules.naming import split_name
from evalcore.views.rules.programs.code import rule as code
from evalcore.views.rules.programs.sql import rule as sql
from evalcore.views.rules.rule import BadArgument, Rule

_ASPECTS: dict[ModuleType, Aspect] = {
    formality: "form",
    refusal: "",
    formats: "form",
    schemas: "form",
    phrases: "form",
    patterns: "form",
    lengths: "form",
    language_match: "form",
    ifeval: "form",
    references: "",
    labels: "content",
    numbers: "content",
    short_answers: "content",
    fields: "content",
    sql: "content",
    code: "content",
    answer_only: "form",
    overlap: "wording",
    checks: "",
}
CATALOGUE = tuple(entry for module in _ASPECTS for entry in module.ENTRIES)
_BY_NAME = {entry.name: entry for entry in CATALOGUE}
_ASPECT_OF = {entry.name: aspect for module, aspect in _ASPECTS.items() for entry in module.ENTRIES}


def is_rule(typed: str) -> bool:
    return split_name(typed)[1].partition(":")[0] in _BY_NAME


def names_a_file(typed: str) -> bool:
    """No other rules read one."""
    return schemas.names_a_file(typed) or sql.names_a_database(typed)


def carrying_file(typed: str) -> str:
    """The rule as a run records it, so that it can be scored again."""
    return sql.carrying_place(typed) if sql.names_a_database(typed) else schemas.carrying_schema(typed)


def parse_rule(typed: str) -> Rule:
    """ARG is everything after the first colon, verbatim. A label is what pages show, and no more."""
    label, bare = split_name(typed)
    # "contains=thanks" is a slip for "contains:thanks", and the message should be about that.
    if is_rule(bare) or label not in _BY_NAME:
        typed = bare
    name, colon, argument = typed.partition(":")
    if name not in _BY_NAME:
        if close := get_close_matches(name.lower(), _BY_NAME, n=1):
            raise InputError(
                say("There is no rule named {name}; did you mean {close}?", name=_quote(name), close=close[0])
            )
        raise InputError(
            say(
                "There is no rule named {name}; choose one of {rules}.",
                name=_quote(name),
                rules=", ".join(_BY_NAME),
            )
        )
    entry = _BY_NAME[name]
    try:
        rule = entry.build(typed, argument if colon else None)
    except BadArgument as error:
        raise InputError(
            say(
                "Rule {rule}: {problem}; for example, type '{example}'.",
                rule=_quote(typed),
                problem=error,
                example=entry.example,
            )
        ) from None
    metric = replace(rule.metric, aspect=_ASPECT_OF[name], label=label or rule.metric.label)
    return replace(rule, metric=metric)


def proposed(typed: str, why: str, **changes: Any) -> Rule:
    """The rule with the reason for which it was chosen, and any other changes to its metric."""
    rule = parse_rule(typed)
    return replace(rule, metric=replace(rule.metric, why=why, **changes))


def rule_title(typed: str) -> str:
    """A rule's plain name. One that cannot be used has none, and is shown as typed."""
    label, bare = split_name(typed)
    try:
        return label or parse_rule(bare).metric.title
    except InputError:
        return typed


def _quote(typed: str) -> str:
    # Not repr, which would double the backslashes of a pattern.
    line = " ".join(typed.splitlines())
    return f"'{line}'" if len(line) <= 60 else f"'{line[:60]}…'"
