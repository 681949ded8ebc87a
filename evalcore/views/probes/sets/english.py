"""What the hallucination probe can tell about English text without a model."""

import regex

from evalcore.core.text.english import key_words, words
from evalcore.core.text.statements import statement_spans

_OPENER = regex.compile(
    r"(?:\W*(?:oh|ok|okay|alright|hey|well|sure|certainly|so|basically|actually|honestly|easy one|okay so"
    r"|(?:good|great) question|answer|gist|summary|tl;dr|tip|note)\s*[,:!.][*_\s]*)+",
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
_CLOSED_QUESTION = regex.compile(
    r"(?:^|[.,:] )(?:is|are|was|were|do|does|did|can|could|will|would|should|has|have)\b", regex.IGNORECASE
)
_QUESTION_WORD = regex.compile(r"\b(?:what|who|where|when|why|how)\b", regex.IGNORECASE)


def first_claim(text: str) -> str:
    """After what claims nothing: courtesies, "Picture a slingshot", "Okay so,"."""
    for start, end in statement_spans(text):
        opener = _OPENER.match(text[start:end])
        said = text[start + (opener.end() if opener else 0) : end]
        if words(said) and not _COURTESY.fullmatch(said) and not _IMAGERY.match(said):
            return said
    return text.strip()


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
