"""Korean speech levels, read from the ending of each sentence."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from evalcore.rules.formality import endings
from evalcore.rules.formality.endings import PLAIN, POLITE
from evalcore.rules.formality.tone import Tone
from evalcore.rules.rule import Span

Mark = tuple[str, Span]

_WORD = re.compile(r"[가-힣]{1,40}")
_LAST_WORD = re.compile(
    r"(?<![가-힣])(?:(?P<before>[가-힣]{1,40}) )?(?P<word>[가-힣]{1,40})(?=[ \t*_)\r]{0,5}"
    r"(?:(?P<stop>[.!?~…。！？～ㄱ-ㅣ^;♡♥\u2600-\u27bf\U0001f300-\U0001faff]|:[)D])|:\s{0,5}\Z|\(|\Z))"
)
_LINE = re.compile(r".+")
_LIST_ITEM = re.compile(r"\s*(?:[-*•·] |\d{1,3}[.)] |\|)")
_HEADING = re.compile(r"\s*#+ ")
# Speech that is reported without quotation marks, and 좋아요 as the name of a button.
_REPORTED = re.compile(
    r"[.!?~]{0,3} ?(?:이?라[고는며]|(?:하고|하면서|하며) (?![싶있계나]))"
    r"|(?<=좋아요) (?:[누눌]|버튼|수[가는를 ])"
)
# 개요 is an outline unless it is counted (두 개요), 가요 can be pop music, and 요 can mean "this".
_NOUN_IN_PLACE = re.compile(
    r"(?<![0-9한두세네몇섯열] )(?<![0-9])개요|(?<=대중 |인기 |최신 )가요|(?<!\S)요 [가-힣]"
)
# 네 also means "your" and "four", and 예 "example", so these count only on their own.
_POLITE_WORD = re.compile(
    r"(?<!\w)(?:(?:네+|예)(?! ?[\w:)](?<![ㄱ-ㅣ]))"
    r"|(?:[넵넹옙넴]+|네네|네엡|예예|아니오|아뇨|저[는도희]|제가|당신[은이의을도]?)(?![가-힣]))"
)
_PLAIN_WORD = re.compile(
    r"(?<![가-힣])(?:[응웅엉]+|어|아니|아냐|그래|그럼|그냥|글쎄|야|안녕|안뇽|하이|미안|헐|왜|뭐|진짜|정말"
    r"|별로|싫|오케이|오키|콜|굿|잘자"
    r"|[나너][는도랑]?|[난넌]|[내네니]가)(?![가-힣])"
)
_CHAT_LETTERS = re.compile(r"[ㄱ-ㅎㅠㅜ]{2,}|[ㅋㅠㅜ]")


def read_tone(text: str) -> Tone:
    composed = unicodedata.normalize("NFC", text)
    if len(composed) != len(text):
        # Some systems save a syllable as its letters. Positions in the composed text would be wrong.
        return replace(read_tone(composed), spans=[])
    marks = _endings(text) or _hints(text)
    if not marks:
        return Tone(None, "no sentence ending shows a speech level")
    counts = Counter(level for level, _ in marks)
    lead = len(marks) - 2 * counts[PLAIN]
    formal = lead > 0 if lead else max(marks, key=lambda mark: mark[1])[0] != PLAIN
    tally = ", ".join(f"{level} {count}" for level, count in counts.most_common())
    detail = marks[0][0] if len(counts) == 1 else f"mixed ({tally})"
    return Tone(formal, detail, [span for _, span in marks])


def _endings(text: str) -> list[Mark]:
    polite = list(_polite(text))
    plain: list[Mark] = []
    doubtful = []
    for line in _LINE.finditer(text):
        if _HEADING.match(line[0]):
            continue
        listed = _LIST_ITEM.match(line[0])
        for last in _LAST_WORD.finditer(text, *line.span()):
            word = last["word"]
            # Polite prose also lists steps in the written style: 물을 끓인다.
            if (
                endings.polite_ending(word)
                or _REPORTED.match(text, last.end())
                or (listed and word[-1] == "다")
            ):
                continue
            # With no full stop, -니까 and -는데 are more often a sentence that was cut off.
            if not last["stop"] and endings.clipped(word):
                continue
            if endings.surely_plain(word, last["before"] or ""):
                plain.append((PLAIN, last.span("word")))
            elif endings.may_be_plain(word) and last["stop"] and last[0] != "와":
                doubtful.append(last)
    # More 반말 changes nothing in an answer that is all 반말, so Kiwi need not start for it.
    if polite or not plain:
        plain += [(PLAIN, last.span("word")) for last in doubtful if endings.ends_in_a_verb(last[0])]
    return polite + plain


def _polite(text: str) -> Iterator[Mark]:
    """Polite endings count wherever they stand, because chat runs its sentences together."""
    for word in _WORD.finditer(text):
        if found := endings.polite_ending(word[0]):
            level, start, end = found
            if not _REPORTED.match(text, word.start() + end) and not _NOUN_IN_PLACE.match(text, word.start()):
                yield level, (word.start() + start, word.start() + end)


def _hints(text: str) -> list[Mark]:
    """For a fragment such as "응" or "좋긴 한데": the strongest kind of sign that it has."""
    if polite := [(POLITE, word.span()) for word in _POLITE_WORD.finditer(text)]:
        return polite
    lasts = [last for line in _LINE.finditer(text) for last in _LAST_WORD.finditer(text, *line.span())]
    spans = (
        [last.span("word") for last in lasts if endings.clipped(last["word"])]
        or [word.span() for word in _WORD.finditer(text) if word[0][1:] and endings.surely_plain(word[0])]
        or [word.span() for word in _PLAIN_WORD.finditer(text)]
        or [letters.span() for letters in _CHAT_LETTERS.finditer(text)]
        or [last.span("word") for last in lasts[-1:] if endings.ends_in_a_remark(last[0])]
    )
    return [(PLAIN, span) for span in spans]
