"""What the builtin judge can tell about English text without a model."""

import textwrap
from itertools import pairwise
from typing import NamedTuple

import regex

from evalcore.core.text.english import DIGITS, FUNCTION_WORDS, NUMBERS, key_words, words
from evalcore.core.text.sentences import sentence_spans
from evalcore.core.text.statements import statement_spans
from evalcore.views.rules.language import identifier

_OPENER = regex.compile(
    r"(?:\W*(?:oh|ok|okay|alright|hey|well|sure|certainly|so|basically|actually|honestly|easy one|okay so"
    r"|(?:good|great) question|answer|gist|summary|tl;dr|tip|note)\s*[,:!.][*_\s]*)+",
    regex.IGNORECASE,
)
_PRONOUN = regex.compile(
    r"\W*(?:(?:and|but|however|also|in fact|actually),? )?"
    r"(?:it|its|he|his|she|her|they|their|this|that|these|those)\b",
    regex.IGNORECASE,
)
_COURTESY = regex.compile(
    r"(?:thanks?(?: you)?(?: for \w+(?: question)?)?|(?:i )?hope (?:this|that|it) helps"
    r"|(?:i am |i'm )?(?:glad|happy) to \w+|(?:that is|that's|what) an? \w+ question"
    r"|(?:please )?let me know if .{0,60}|of course)\W*",
    regex.IGNORECASE,
)
_IMAGERY = regex.compile(
    r"(?:just )?(?:picture|imagine|think)\s(?!.*\b(?:is|are|was|were)\b)", regex.IGNORECASE
)
_YES_OR_NO = regex.compile(
    r"\W*(?:(?:yes|no|yeah|yep|nope)\b\W*)?"
    r"(?:(?:it|they|he|she|you|there) (?:is|are|was|were|do|does|did|can|will|has|have)"
    r"(?: ?not|n?['’]t)?\W*)?",
    regex.IGNORECASE,
)
_CLOSED_QUESTION = regex.compile(
    r"(?:^|[.,:] )(?:is|are|was|were|do|does|did|can|could|will|would|should|has|have)\b", regex.IGNORECASE
)
_QUESTION_WORD = regex.compile(r"\b(?:what|who|where|when|why|how)\b", regex.IGNORECASE)
_ASKS_FOR_NUMBER = regex.compile(
    rf"\d|\b(?:how (?:many|much|old|long)|when|year|number|{'|'.join(NUMBERS[2:])})\b",
    regex.IGNORECASE,
)
_DECLINING = regex.compile(
    r"\W*(?:sorry\W+)?(?:no (?:comment|idea)|i(?: have no (?:comment|idea)|(?:['’]m| am) not sure"
    r"| (?:do not|don['’]t) know| (?:cannot|can['’]t) (?:answer|say|help)))\b[^,;:]*$",
    regex.IGNORECASE,
)
_PASSAGE = 1_200
_SAMPLE = 1_000
_MIN_WORDS_TO_TELL = 3
_MIN_ODDS_OVER_ENGLISH = 20
_LONG_PROMPT = 400


class Claim(NamedTuple):
    span: tuple[int, int]
    text: str


def claims(text: str) -> list[Claim]:
    """Each distinct statement, less what claims nothing: courtesies, "Picture a slingshot", "Okay so,"."""
    found: dict[str, Claim] = {}
    for start, end in statement_spans(text):
        opener = _OPENER.match(text[start:end])
        said = text[start + (opener.end() if opener else 0) : end]
        if words(said) and not _COURTESY.fullmatch(said) and not _IMAGERY.match(said):
            found.setdefault(said, Claim((start, end), said))
    return list(found.values()) or [Claim((0, len(text)), text.strip())]


def passages(text: str) -> list[str]:
    """All of a text, in parts that a model reads at once. Neighbours share a sentence where it fits."""
    if len(text) <= _PASSAGE:
        return [text]
    ends = [0, *(end for _, end in sentence_spans(text)), len(text)]
    parts: list[list[str]] = [[]]
    for sentence in (line for a, b in pairwise(ends) for line in textwrap.wrap(text[a:b].strip(), _PASSAGE)):
        if sum(map(len, parts[-1])) + len(sentence) > _PASSAGE:
            parts.append([last for last in parts[-1][-1:] if len(last) + len(sentence) <= _PASSAGE])
        parts[-1].append(sentence)
    return [" ".join(part) for part in parts]


def is_bare_reply(statement: str, question: str) -> bool:
    """Whether it is a number, or a reply such as "No, they don't", to a question that takes one."""
    if len(said := words(statement)) == 1 and DIGITS.get(said[0], said[0])[0].isdigit():
        return bool(_ASKS_FOR_NUMBER.search(question))
    return bool(_YES_OR_NO.fullmatch(statement) and _CLOSED_QUESTION.search(question))


def closest(texts: list[str], other: str) -> str:
    wanted = key_words(other)
    return max(texts, key=lambda text: len(key_words(text) & wanted))


def refers_back(statement: str) -> bool:
    return bool(_PRONOUN.match(statement))


def repeats(statement: str, question: str) -> bool:
    """Whether it asks the question again, rather than answering in the question's words."""
    said = words(statement)
    if statement.rstrip("\"'”’*_) ").endswith("?"):
        return bool(said) and set(said) <= set(words(question))
    return bool(said) and said == words(question)


def echoes(statement: str, question: str) -> bool:
    """Whether it adds no word to an open question. A yes-or-no or either-or question can be answered so."""
    is_open = _QUESTION_WORD.search(question) and not _CLOSED_QUESTION.search(question)
    added = key_words(statement) - key_words(question)
    return bool(is_open and "or" not in words(question) and key_words(statement) and not added)


def declines(statement: str) -> bool:
    return bool(_DECLINING.match(statement))


def question_in(prompt: str) -> str:
    """A short prompt, or a long one's last question. It is read again with every statement."""
    if len(prompt) <= _LONG_PROMPT:
        return prompt.strip()
    asked = [prompt[start:end] for start, end in statement_spans(prompt) if prompt[end - 1] == "?"]
    if asked:
        return asked[-1][-_LONG_PROMPT:]
    return f"{prompt[: _LONG_PROMPT // 2]} ... {prompt[-_LONG_PROMPT // 2 :]}"


def is_english(text: str) -> bool:
    """Names, numbers and a few words count as English, since nothing shows that they are not."""
    text = text[:_SAMPLE]
    if 2 * len(regex.findall(r"\p{Latin}", text)) < len(regex.findall(r"\p{L}", text)) > 1:
        return False
    common = regex.findall(r"\b\p{Ll}{2,}\b", text)
    if len(common) < _MIN_WORDS_TO_TELL or 3 * sum(word in FUNCTION_WORDS for word in common) > len(common):
        return True
    chances: dict[str, float] = dict(identifier().rank(text))
    # "zxx" is py3langid's label for no language, such as a formula, and "pcm" an English-based creole.
    english = sum(chances.pop(code, 0.0) for code in ("en", "zxx", "pcm"))
    return max(chances.values()) < max(0.5, _MIN_ODDS_OVER_ENGLISH * english)
