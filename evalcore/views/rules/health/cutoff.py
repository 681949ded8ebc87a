"""Which answers were cut off. A model says so itself; for uploaded answers the texts have to show it."""

import re
from collections import defaultdict
from operator import eq
from typing import Literal, NamedTuple

from evalcore.core.records import Answer
from evalcore.views.rules.health.unfinished import as_given

_MIN_FIXED_LENGTH = 50
# Spaces at the cut are often trimmed afterwards.
_SLACK = 1
_MIN_BYTES = 150
_LONGER_THAN_CHAT = 500
# No sentence ends on one of these words, particles or marks.
_DANGLING = re.compile(
    r"(?:[a-z,] (?:the|a|an|and|or|but|of|to|as|than|because|your|their|its)"
    r"|\w[,，、]|[가-힣][을를는]|[ ]및|\w[をはが])\Z"
)
_FULL_STOP = re.compile(r"[^\W\d]{2}[.।](?:\s|\Z)|。")
_SENTENCE_END = re.compile(r"[.!?।]\s|[。！？]")
_NOT_PROSE = re.compile(r"\s*(?:[-*•#>|]|\d+[.)]|P\.)")
# Korean and Japanese show the end of a sentence in its last syllable, with or without a full stop.
_FINAL_SYLLABLES = frozenset(
    "다요까죠네어아야지자래라게해돼봐줘워냐니군걸함음임됨ㅋㅎㅠㅜすたねよかだんいうるw"
)


class Cut(NamedTuple):
    sign: Literal["limit", "fixed", "mid_sentence"]
    characters: int


def cuts(answers: list[Answer]) -> list[Cut | None]:
    """For each answer, what shows that it was cut off."""
    # What a clean-up step cut was cut on purpose, so the replies are read as they were given.
    replies = [as_given(answer) or "" for answer in answers]
    unknown: dict[str, dict[int, str]] = defaultdict(dict)
    for index, answer in enumerate(answers):
        if answer.stop is None:
            unknown[answer.system][index] = replies[index]
    # One system may have been cut alone, and a small file may show the length only in all of them together.
    groups = [*unknown.values(), {index: text for group in unknown.values() for index, text in group.items()}]
    found = {i: Cut("limit", len(replies[i])) for i, answer in enumerate(answers) if answer.stop == "length"}
    found |= {i: Cut("mid_sentence", len(own[i])) for own in unknown.values() for i in _mid_sentence(own)}
    found |= {i: Cut("fixed", len(group[i])) for group in groups for i in _at_fixed_length(group)}
    return [found.get(index) for index in range(len(answers))]


def _at_fixed_length(replies: dict[int, str]) -> list[int]:
    """The replies that pile up, unfinished, at the greatest length."""
    longest = max(map(len, replies.values()), default=0)
    if longest < _MIN_FIXED_LENGTH:
        return []
    top = {i: text for i, text in replies.items() if len(text) >= longest - _SLACK}
    unfinished = {text for text in top.values() if text.endswith(("...", "…")) or _open_ended(text.rstrip())}
    just_below = {text for text in replies.values() if longest - 10 <= len(text) < longest - _SLACK}
    if len(unfinished) < max(3, len(set(top.values())) / 2, 2 * len(just_below)):
        return []
    # Hashes and filled-in templates have one length too, but are not prose that differs throughout.
    first, *others = sorted(unfinished)
    prose = all(" " in text or not text.isascii() for text in unfinished)
    differ = any(2 * sum(map(eq, first, other)) < longest for other in others)
    ends = {text[-10:] for text in unfinished}
    return list(top) if prose and differ and len(ends) >= 3 else []


def _mid_sentence(replies: dict[int, str]) -> list[int]:
    """One system's replies that break off. A limit on tokens cuts only the long ones."""
    sizes = {i: len(text.encode(errors="replace")) for i, text in replies.items()}
    least = sorted(sizes.values())[len(sizes) * 9 // 10] / 2
    long = {i: text.rstrip() for i, text in replies.items() if sizes[i] >= least}
    unfinished = {i: text for i, text in long.items() if len(text) >= 40 and _open_ended(text)}
    certain = {i for i, text in unfinished.items() if _DANGLING.search(text[-12:]) or text.count("```") % 2}
    likely = {i for i, text in unfinished.items() if sizes[i] >= _MIN_BYTES and _lacks_full_stop(text)}
    # Chat often drops its last full stop, but does not also stop at "the" or "and".
    if 10 * len(certain) < len(likely):
        likely = {i for i in likely if sizes[i] >= _LONGER_THAN_CHAT}
    return sorted(certain | likely)


def _open_ended(text: str) -> bool:
    return text[-1:].isalnum() or text.endswith((",", "，", "、", "-", "(", ":", ";"))


def _lacks_full_stop(text: str) -> bool:
    """That means something only from a writer who uses them, and not in a list, a signature or a tag."""
    if text[-1] in _FINAL_SYLLABLES or not _FULL_STOP.search(text[-600:]):
        return False
    line = text.rpartition("\n")[2]
    if not _SENTENCE_END.search(line) and (len(line) < 30 or _NOT_PROSE.match(line)):
        return False
    last = _SENTENCE_END.split(line[-200:])[-1]
    labelled = ":" in last[:-1] and len(last) < 40
    # A worked solution often ends on its bare result.
    return not (labelled or last[-1:].isdigit() or "#" in last or "://" in last)
