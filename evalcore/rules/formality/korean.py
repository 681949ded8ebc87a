"""Korean speech levels, read from the ending of each sentence."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cache
from typing import Any

from evalcore.rules.formality.tone import Tone
from evalcore.rules.rule import Span
from evalcore.rules.text import BLANK

DEFERENTIAL, POLITE, PLAIN = "합쇼체", "해요체", "반말"

# Kiwi writes the ㅂ of 갑니다 as the final consonant ᆸ. Without it, 니까 and 니다 are plain (오니까, 아니다).
_DEFERENTIAL_ENDING = re.compile(r"[ᆸ습읍]니[다까]|[ᆸ읍]시[다오]|시오$")
_POLITE_ENDING = re.compile(r"(?:요|죠|죵|쥬|용|염|욤|[어아세에네]여)$")
# Headings and notes end in a noun form (했음, 먹기), whoever they are written for.
_NOUN_ENDINGS = {"음", "ᆷ", "기"}
_POLITE_WORDS = {"네", "예", "넵", "넹", "아니요", "아니오", "아뇨", "저", "저희"}
_PLAIN_WORDS = {"응", "웅", "어", "아니", "그래", "야", "안녕", "미안", "헐", "나", "너", "왜", "뭐"}
_WORD_TAGS = {"IC", "NP", "MAG", "NNG"}  # Interjection, pronoun, adverb, noun.
_CHAT_LETTERS = re.compile(r"[ㄱ-ㅎㅠㅜ]{2,}")
_SENTENCE_BREAK = re.compile(r"[ \t*_)]{0,5}(?:[.!?~…\nㅋㅎㅠㅜ^。\u2600-\u27bf\U0001f300-\U0001faff]|\Z)")
_PIECE = re.compile(r".{1,2000}(?:\s|\Z)|.{1,2000}", re.DOTALL)


def read_tone(text: str) -> Tone:
    marks = list(_marks(text))
    # Endings decide. A fragment such as "응" or "좋긴 한데" has only weaker signs.
    levels = [(level, span) for level, span, final in marks if final] or [mark[:2] for mark in marks]
    if not levels:
        return Tone(None, "no sentence ending shows a speech level")
    counts = Counter(level for level, _ in levels)
    lead = len(levels) - 2 * counts[PLAIN]
    formal = lead > 0 if lead else levels[-1][0] != PLAIN
    tally = ", ".join(f"{level} {count}" for level, count in counts.most_common())
    detail = levels[0][0] if len(counts) == 1 else f"mixed ({tally})"
    return Tone(formal, detail, [span for _, span in levels])


def _marks(text: str) -> Iterator[tuple[str, Span, bool]]:
    """Each sign of a speech level: the level, its place and whether it is a sentence ending."""
    # A stand-in noun keeps the grammar whole around a quotation. Kiwi cannot take a lone surrogate.
    readable = text.replace(BLANK, "X").encode(errors="replace").decode()
    # In pieces, because Kiwi slows down sharply on a long text with no sentence breaks.
    for piece in _PIECE.finditer(readable):
        for token in _kiwi().tokenize(piece[0]):
            form, tag = token.form, token.tag
            span = (piece.start() + token.start, piece.start() + token.end)
            if tag in ("EF", "EC", "JX"):
                ends = bool(_SENTENCE_BREAK.match(readable, span[1]))
                if _DEFERENTIAL_ENDING.search(form):
                    yield DEFERENTIAL, span, True
                elif _POLITE_ENDING.search(form):
                    yield POLITE, span, True
                elif tag == "EF" and form not in _NOUN_ENDINGS:
                    # Inside a sentence, a plain ending is often reported speech or a thought.
                    yield PLAIN, span, ends
                elif tag == "EC" and ends:
                    yield PLAIN, span, False
            # Kiwi takes the particle in 그럼요 for a determiner.
            elif form == "요" or (tag in ("IC", "NP") and form in _POLITE_WORDS):
                yield POLITE, span, False
            elif (tag in _WORD_TAGS and form in _PLAIN_WORDS) or _CHAT_LETTERS.fullmatch(form):
                yield PLAIN, span, False


@cache
def _kiwi() -> Any:
    from kiwipiepy import Kiwi

    # The dictionaries of names and misspellings are slow to load and hold no endings.
    return Kiwi(num_workers=1, load_default_dict=False, load_typo_dict=False, load_multi_dict=False)
