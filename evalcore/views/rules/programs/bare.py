"""Telling programs from prose, for the parts that would otherwise read one as the other."""

import ast
import re
import textwrap
from collections.abc import Iterator

from evalcore.core.records import Answer, Example, Finding, Score
from evalcore.core.text.messages import say
from evalcore.views.rules.programs.code.problem import has_python_tests
from evalcore.views.rules.programs.code.reading import parsed
from evalcore.views.rules.programs.fences import LONGEST, blocks
from evalcore.views.rules.programs.sql.finding import is_bare, is_query, query_in


def wants_program(example: Example) -> bool:
    return any(map(is_query, example.references[:1])) or has_python_tests(example)


def only_program(example: Example, reference: str, reply: str) -> Score | None:
    """Whether a reply is SQL or Python and nothing else, however long. None for any other kind of task."""
    if not wants_program(example):
        return None
    text = reply[:LONGEST]
    if "```" in text:
        if "```" not in reference:
            return Score(value=0.0, reason=say("has markup"))
        # Where the reference explains its code, so may the reply.
        if not _one_block(reference):
            return Score(value=1.0, reason=say("only an answer"))
        text = blocks(text)[0].code if _one_block(text) else ""
    bare = is_program(text, sql=is_query(reference))
    return Score(value=float(bare), reason=say("only an answer") if bare else say("is not just code"))


def is_program(text: str, sql: bool) -> bool:
    if sql:
        return is_bare(text)
    forms = (text, f"def f():\n{text}", f"def f():\n    {text}", f"def f():\n{textwrap.indent(text, ' ')}")
    # A word of prose is Python too.
    return bool(re.search(r"[(=]|return", text)) and any(isinstance(parsed(f), ast.Module) for f in forms)


def is_asked_program(example: Example, reply: str) -> bool:
    """Such a reply has no language and no sentences, whatever English words it holds."""
    return wants_program(example) and is_program(reply[:LONGEST], sql=not has_python_tests(example))


def unasked_queries(rows: list[tuple[Example, Answer]]) -> Iterator[Finding]:
    """The usual data sets give only a question and its tables, which a chat model answers in words."""
    for system in dict.fromkeys(answer.system for _, answer in rows):
        own = [(example, answer.text) for example, answer in rows if answer.system == system and answer.text]
        worded = [example.id for example, text in own if not (_asks_for_sql(example) or query_in(text))]
        if 2 * len(worded) > len(own) > 2:
            message = say(
                "{marked:,} of {total:,} answers hold no SQL query, and their questions do not ask for one. "
                "Unless a system prompt or a template asked, this score says little about skill in SQL.",
                marked=len(worded),
                total=len(own),
            )
            yield Finding(code="unasked", system=system, message=message, examples=worded)


def _asks_for_sql(example: Example) -> bool:
    told = " ".join([example.prompt, *example.context, *(turn.content for turn in example.history)])
    return bool(re.search("(?i:sql|query)|쿼리|SELECT", told))


def _one_block(text: str) -> bool:
    return text.strip().startswith("```") and text.strip().endswith("```") and len(blocks(text)) == 1
