"""How a reply treats something that it names: as its answer, as one guess of several, or only to deny it."""

import re
from collections.abc import Callable
from typing import TypeVar

import regex

from evalcore.core.text.prose import BLANK

T = TypeVar("T")

_NEARBY = 80
_READ = 2500
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
RUNS_TOGETHER = regex.compile(rf"[{UNSPACED}]")
IN_WORD = rf"[[\p{{L}}\p{{N}}\p{{M}}]--[{UNSPACED}\p{{Hangul}}]]"
"""A character that would continue a word. Korean is left out: its particles are written on to the word."""

_OPEN = r"""[\s*_`"'“‘「(\[$]*"""
_CLOSE = r"""[*_`"'”’」)\]$]*(?: ?\([^()\n]{1,30}\))?[*_]*"""
_NEXT_TURN = re.compile(
    r"\n[ \t]*[#*]*[ \t]*(?:next |다음 )?"
    r"(?:question|q|problem|user|human|instruction|input|review|text|sentence|tweet|message|premise"
    r"|질문|문제|리뷰|입력|문장|사용자)(?: ?\d+)?\**[ \t]*[:：]"
    r"|\n\[(?:question|problem)\]|<\|\w+\|>|</s>|\[INST\]|<end_of_turn>",
    re.IGNORECASE,
)
_CORRECTION = re.compile(
    r"\b(?:wait|oops|sorry|my mistake|i mean[t]?|on second thoughts?|on reflection|i was wrong|scratch that)"
    r"\s*[,.:!…—–-]|(?:^|[.!?…—–\n]\s*)(?:(?:no|hmm|well|oh|so|but),? )?actually\b|\bcorrect(?:ion"
    r"|ed)\b[^\n.:]{0,20}:"
    r"|\blet me (?:correct|fix|re-?check|redo|recalculate|reconsider)|\bno,? wait\b"
    r"|(?<![가-힣])(?:아,? (?:아니|아닙|죄송|잠깐)|잠깐만?요?[,.!]|앗|(?<!로 )(?:정정|수정[합하])|틀렸네"
    r"|잘못 (?:계산|봤|보았|읽|말|알|생각)|아니(?:다"
    r"|네요|요)?[,.] |다시 (?:보|계산|생각|확인|읽))",
    re.IGNORECASE,
)
_FILLER = (
    r"an?|the|be|been|being|is|it|it['’]s|this|that|as|to|very|really|so|too|quite|at all|exactly|entirely"
    r"|particularly|necessarily|actually|truly|considered|seems?|sounds?|looks?|reads?|feels?|like|about|in"
    r"|by|of|option|call|called|say|think|believe|consider|describe|described|classify|classified|label"
    r"|labell?ed|count|counts|qualify|would|could|was|answer|review|text|sentiment|written|related"
)
_DENIED_BEFORE = re.compile(
    r"(?:(?:\b(?:not(?! only)|cannot|never|neither|nor|non|hardly|rather than|instead of|far from"
    r"|anything but|opposite of|nowhere near|no way|no longer|unlike|other than|hard to|wrong to"
    r"|doubt that|rules? out|mistaken for|confused with)|n['’]t)"
    # One word of any kind may come between, where an article follows it: "did not take the ferry".
    rf"(?:\s+(?:{_FILLER}|(?!just|only|forget|deny)[a-z]+(?<!ly)(?= (?:the|an?|any) )|any))*[\s*_\"'“‘(-]*"
    rf"|不是|[不非]|ไม่(?:ใช่)?|\b안 )\Z",
    re.IGNORECASE,
)
_DENIED_AFTER = re.compile(
    _CLOSE
    + r"(?:(?: ?(?:장군|대왕|왕|작가|시인|선생|분야|기사|리뷰|문의|관련))?(?:적인 (?:리뷰|평가|글|문장))?적?"
    r"(?:(?:[이가은는도]|인 것[이은]|인 [건게])? ?(?:전혀 |결코 |절대 )?아[니닙닌님냐녜]|(?:이"
    r"|하)?지[는도]? ?[않못]"
    r"|(?:이?라고?|으?로)[는도]? (?:보|볼|하|할|말|판단|분류)[가-힣]*(?: 수[는가]?)? (?:어[렵려]|힘[들듭든]"
    r"|없|않)"
    r"|(?:이?라기)?보다|[과와]는? 거리가|[이가]? ?말고|[은는] (?:오답|틀))"
    r"|的?(?:では|じゃ)(?:な[いく]|ありません)| नहीं"
    r"| (?:is|was|would be) (?:wrong|incorrect|out\b|ruled out|a common (?:mistake|misconception)"
    r"|not (?:it|right|correct|the)\b)| (?:isn|wasn)['’]t (?:it|right|correct|the)\b"
    r"| (?:is not|isn['’]t|was not|did not|didn['’]t|does not|doesn['’]t)(?: fit| apply| work|[.,;])| fails\b"
    r"|\? (?:no|not|hardly)\b)",
    re.IGNORECASE,
)
ANNOUNCEMENT = (
    r"(?:\b(?:answer|conclusion|verdict|correct (?:option|choice|one))"
    r"(?:\s+(?:is|was|would be|should be|must be|here is))?(?:\s+(?:therefore|option|actually|the|an?))*"
    r"|(?<![가-힣])(?:정답|답|결론)[은는]?|答案是?|答えは?)" + r"""[\s:：=,*_`"'“‘(\[$]*"""
)
_ANNOUNCED = re.compile(rf"(?:{ANNOUNCEMENT}|\\boxed\{{(?:\s*\\\w+\{{)*[\s(]*)\Z", re.IGNORECASE)
_OR = (
    r"(?:,? ?\(?\b(?:or|and/or)\b(?: (?:maybe|perhaps|possibly|else|even|it (?:is|was|could be|might be)))*,?"
    r"|, (?:maybe|perhaps|possibly)|,? ?(?:또는|혹은|아니면)|(?:이?거나|이?나(?= )|일 수도 있고|일지"
    r"|인지),?|或者?|か)"
)
OR = re.compile(rf"{_CLOSE}{_OR}{_OPEN}", re.IGNORECASE)
_OR_BEFORE = re.compile(rf"\w{_CLOSE}{_OR}(?: (?:the|an?|in|by|on))?\s{_OPEN}\Z", re.IGNORECASE)
_OR_AFTER = re.compile(
    rf"{_CLOSE}(?:\? [^.?!\n]{{1,30}}\?|\? (?:or|maybe|perhaps)\b"
    rf"|(?:, [^\s,.]+(?: [^\s,.]+){{0,2}}){{0,4}}{_OR}\s|(?:, [^\s,.]+){{0,4}} 중 ?(?:의 )?하나"
    rf"|(?:, [^\s,.]+){{1,4}} 등|일 수도)",
    re.IGNORECASE,
)


def own_turn(text: str) -> str:
    """Up to where the model runs on into a question of its own making."""
    start = len(text) - len(text.lstrip())
    # A reply that opens by repeating its question has not answered yet.
    found = _NEXT_TURN.search(text, start + 1)
    return text[: found.start()] if found and not text[: found.start()].rstrip().endswith(":") else text


def both_ends(text: str) -> str:
    """The reply's own turn, with the middle of a very long one blanked: an answer stands at one end."""
    text = own_turn(text)
    middle = len(text) - 2 * _READ
    return text[:_READ] + BLANK * middle + text[-_READ:] if middle > 0 else text


def corrected_from(text: str) -> int:
    """Where the reply last takes back what it said, or 0."""
    return max((found.end() for found in _CORRECTION.finditer(text) if found.start()), default=0)


def before(pattern: re.Pattern[str], text: str, start: int) -> bool:
    """Whether `pattern`, which ends in `\\Z`, leads up to this place."""
    return bool(pattern.search(text, max(start - _NEARBY, 0), start))


def denied(text: str, start: int, end: int) -> bool:
    return before(_DENIED_BEFORE, text, start) or bool(_DENIED_AFTER.match(text, end))


def announced(text: str, start: int) -> bool:
    return before(_ANNOUNCED, text, start)


def one_of_several(text: str, start: int, end: int) -> bool:
    return before(_OR_BEFORE, text, start) or bool(_OR_AFTER.match(text, end))


def prefer(items: list[T], keep: Callable[[T], object]) -> list[T]:
    """Those that pass, or all of them if none does."""
    return [item for item in items if keep(item)] or items
