"""Each rule's plain name, and the fields that stand for what follows its colon."""

import json
import re
from collections.abc import Callable
from functools import partial

import streamlit as st

from evalcore.core.text.messages import say, tr
from evalcore.ui.draw import worded
from evalcore.views.rules.form.shapes import GAP, THINGS, Shape, shape_of
from evalcore.views.rules.language import NAMES, language_code

Fields = Callable[[str], str | None]
"""Draws the fields from an argument, and gives the new one: empty for none, and None while unfinished."""

_TONES = {
    "informal": say("Casual (반말)"),
    "formal": say("Formal (존댓말)"),
    "": say("Neither: only count formal answers"),
}
_PATTERNS = {
    "layout": say("Follows a layout"),
    "any": say("Has any of these words"),
    "all": say("Has all of these words"),
    "none": say("Has none of these words"),
    "thing": say("Has a number, link, list, emoji…"),
    "regex": say("Matches a regular expression"),
}
_REQUIRED = re.compile(r'\{"type": "object", "required": \["([^"\\,]+(?:", "[^"\\,]+)*)"\]\}')


def _choice(label: str, names: dict[str, str], old: str) -> str:
    old = old.strip().lower()
    return st.selectbox(str(label), list(names), list(names).index(old) if old in names else 0, worded(names))


def _nothing(old: str) -> str:
    return ""


def _text(old: str) -> str | None:
    return st.text_input(tr("Text"), old) or None


def _count(label: str, old: str) -> str:
    held = int(old) if old.strip().isdecimal() and len(old) <= 6 else 1
    return str(st.number_input(str(label), 1, 999_999, max(held, 1)))


def _bullets(old: str) -> str:
    ends = [int(end) for end in re.findall(r"\d{1,6}", old)] or [3]
    left, right = st.columns(2)
    fewest = left.number_input(tr("Fewest bullets"), 0, 999_999, ends[0])
    most = right.number_input(tr("Most bullets"), 0, 999_999, ends[-1])
    return f"{fewest}-{most}" if most > fewest else str(fewest)


def _tone(old: str) -> str:
    tone, _, language = old.partition(",")
    if not (tone := _choice(tr("The tone you want"), _TONES, tone)):
        return ""
    languages = {"": tr("Any")} | {
        code: tr("Only {language}", language=NAMES[code]) for code in ("en", "ko", "ja")
    }
    language = _choice(tr("Language"), languages, language)
    return f"{tone},{language}" if language else tone


def _language(old: str) -> str:
    names = {"": tr("The question's own")} | dict(sorted(NAMES.items(), key=lambda pair: str(pair[1])))
    return _choice(tr("Language"), names, language_code(old) or "")


def _exact(old: str) -> str:
    return "loose" if st.checkbox(tr("Ignore capitals and punctuation"), old == "loose") else ""


def _optional(label: str, empty: str, old: str) -> str:
    return st.text_input(str(label), old, placeholder=str(empty)).strip()


def _pattern(old: str) -> str | None:
    shape = shape_of(old)
    kind = _choice(tr("The answer"), _PATTERNS, shape.kind if shape else "regex" if old else "layout")
    text = shape.text if shape and shape.kind == kind else ""
    if kind == "regex":
        return st.text_input(tr("Regular expression"), old, placeholder=tr("(?i)thank you")) or None
    if kind == "thing":
        text = _choice(tr("What it has"), {thing: str(thing).capitalize() for thing in THINGS}, text)
    elif kind == "layout":
        label = tr("Layout, with ... for any text on a line")
        text = st.text_area(label, text.replace(GAP, "..."), placeholder=tr("Gist: ...\nTip: ..."), height=90)
    else:
        text = shape.text if shape and shape.kind not in ("layout", "thing") else ""
        text = st.text_area(
            tr("Words or phrases, one to a line"), text, placeholder=tr("sorry\nas an AI"), height=90
        )
    return Shape(kind, text).pattern if text.strip() else None


def _schema(old: str) -> str | None:
    listed = _REQUIRED.fullmatch(old)
    kinds = {"fields": tr("Has these fields"), "schema": tr("Fits a JSON Schema")}
    if _choice(tr("The JSON"), kinds, "schema" if old and not listed else "fields") == "schema":
        return " ".join(st.text_area(tr("JSON Schema"), old, height=120).splitlines()).strip() or None
    held = listed[1].replace('"', "") if listed else ""
    typed = st.text_input(tr("Fields, with commas between them"), held, placeholder=tr("name, age"))
    names = list(dict.fromkeys(filter(None, map(str.strip, typed.split(",")))))
    return json.dumps({"type": "object", "required": names}, ensure_ascii=False) if names else None


_REFUSALS = {"wanted": say("Refuse"), "unwanted": say("Answer"), "": say("Neither: only count refusals")}
KINDS: dict[str, tuple[str, str, Fields]] = {
    "max_words": (say("Word limit"), "50", partial(_count, say("Most words"))),
    "regex": (say("Pattern"), "", _pattern),
    "formality": (say("Tone: casual or formal"), "informal", _tone),
    "language": (say("Language"), "", _language),
    "answer": (say("Right short answer"), "", _nothing),
    "label": (
        say("Right label"),
        "",
        partial(
            _optional, say("Labels, with commas between them"), say("Empty to take them from the references")
        ),
    ),
    "number": (
        say("Right number"),
        "",
        partial(_optional, say("Allowed error, such as 0.01 or 1%"), say("None")),
    ),
    "sql": (
        say("Right SQL result"),
        "",
        partial(_optional, say("Database file or folder"), say("Empty to use each row's CREATE TABLE text")),
    ),
    "code": (say("Python code passes the tests"), "", _nothing),
    "exact_match": (say("Exact match with the reference"), "", _exact),
    "answer_only": (say("Only the answer, with no chat"), "", _nothing),
    "contains": (say("Contains a text"), "", _text),
    "not_contains": (say("Avoids a text"), "", _text),
    "opening": (say("Opens with some words"), "", _text),
    "closing": (say("Closes with some words"), "", _text),
    "starts_with": (say("Starts with an exact text"), "", _text),
    "ends_with": (say("Ends with an exact text"), "", _text),
    "refusal": (say("Refusal"), "wanted", partial(_choice, say("With these questions it should"), _REFUSALS)),
    "bullets": (say("Number of bullets"), "3-5", _bullets),
    "max_sentences": (say("Sentence limit"), "2", partial(_count, say("Most sentences"))),
    "max_chars": (say("Character limit"), "280", partial(_count, say("Most characters"))),
    "min_words": (say("Enough words"), "10", partial(_count, say("Fewest words"))),
    "min_sentences": (say("Enough sentences"), "2", partial(_count, say("Fewest sentences"))),
    "min_chars": (say("Enough characters"), "40", partial(_count, say("Fewest characters"))),
    "json": (say("Valid JSON"), "", _nothing),
    "json_schema": (say("JSON of a set shape"), "", _schema),
    "json_match": (say("Right JSON fields"), "", _nothing),
    "ifeval": (say("Follows each row's instructions (IFEval)"), "", _nothing),
    "korean_polite_simple": (
        say("Polite Korean (textbook rule)"),
        "",
        partial(_choice, say("The tone you want"), _TONES),
    ),
    "token_f1": (say("Shared words (F1)"), "", _nothing),
    "rouge_l": (say("Shared words in order (ROUGE-L)"), "", _nothing),
    "bleu": (say("Shared phrases (BLEU)"), "", _nothing),
    "chrf": (say("Shared characters (chrF)"), "", _nothing),
    "cer": (say("Character errors"), "", _nothing),
}
"""By rule: its plain name, the argument that a new one starts from, and its fields."""
