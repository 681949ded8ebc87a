"""What one Korean word shows of a speech level.

Spelling settles most words. Kiwi is slow to start, so it is kept for those that could be either a verb or a
noun, such as 적어 and 영어.
"""

import re
from functools import cache, lru_cache
from typing import Any

DEFERENTIAL, POLITE, PLAIN, WRITTEN = "합쇼체", "해요체", "반말", "한다체"

_VOWELS = "ㅏㅐㅑㅒㅓㅔㅕㅖㅗㅘㅙㅚㅛㅜㅝㅞㅟㅠㅡㅢㅣ"
_FINALS = "-ㄱㄲㄳㄴㄵㄶㄷㄹㄺㄻㄼㄽㄾㄿㅀㅁㅂㅄㅅㅆㅇㅈㅊㅋㅌㅍㅎ"


def _syllables(finals: str, vowels: str = _VOWELS) -> str:
    """Every syllable with one of these final consonants ("-" for none) and one of these vowels."""
    return "".join(
        chr(0xAC00 + 588 * initial + 28 * _VOWELS.index(vowel) + _FINALS.index(final))
        for initial in range(19)
        for vowel in vowels
        for final in finals
    )


_B, _L, _N = _syllables("ㅂ"), _syllables("ㄹ"), _syllables("ㄴ")
# Nouns almost never hold these, so what follows one is a verb's ending.
_STEM = (
    _syllables("ㅆ", "ㅏㅐㅓㅕㅘㅙㅝㅣㅔ")
    + "없좋많않싫같싶맞찮렇겠먹받찾넣놓앉읽씻듣걷쉽렵럽춥덥맵높낮짧넓늦괜"
)
# A stem fused with the ending 아 or 어, as in 봐, 줘 and 마셔.
_FUSED = _syllables("-", "ㅏㅐㅓㅕㅘㅙㅝ")
_DRAWN_OUT = "[오옹요용옷우]{0,4}"

_DEFERENTIAL = re.compile(
    # Without the ㅂ before them, 니다 and 니까 are plain: 아니다, 오니까.
    rf"[{_B}]니[다까당닷깡]|[{_B}](?:시[다당오]|쇼)$|[슴함임감됨림삼]니?[다당](?:만|아*)$(?<!책임다)|[하으]시오$"
)
_POLITE = re.compile(
    rf"(?:[어아해세에예네데래게까나돼봐와줘워려져쳐셔든구]|[{_STEM}][지고군]|^가|라고|다고|[파뻐빠겨켜]|몰라|잘자|진짜|[깐시]만|^왜|^저|감사|죄송|^[하바]이)"
    rf"[요용염욤여영욥욧욘유]{_DRAWN_OUT}$|.?[죠죵쥬숑]{_DRAWN_OUT}$|[{_STEM}]져$|^그러?[쵸쳐]$|^아뇽$|.?[요욤욥욧]{_DRAWN_OUT}$"
    # Typed without spaces.
    rf"|(?:[{_STEM}][어아네나]|[하으주보마]세|[이거]에|예)요(?!이?[라란를가도는와체]|하고|처럼|보다|대신)"
)
_POLITE_LOOKALIKE = re.compile(
    r"(?:필요|중요|담요|대중가요|[유영]아용|[가기도연축야농배탁]구용|(?:참치|치킨|스팸|명란)마요|[영국]어용|[구해]여)$"
    r"|^(?:주요|수요|동요|민요|강요|소요|고요|풍요|긴요|아유|어유|에유|나영|세영|아용|어용|어여)$"
)
_PLAIN = re.compile(
    rf"(?:[{_STEM}](?:으?[니냐나노]|[어아다지네대군자고엉앙당넹징쥐]|구[나만먼]|더[라군]|[어아]라|[는은]데)"
    rf"|[{_N}][다대당]|[{_L}][까게께래걸겡]|[이거꺼뭐니디구제]야|[이하되]?(?:잖아|거든|더라|는구나|는군|냐)"
    r"|[하되보이][다지네니자라]|아니[다지]|[거뭐]지|[하보으주]렴|[하보으주가오]셈|[돼봐줘워뻐빠져쳐셔겨켜혀]"
    r"|[요분능각랑근심복절단조용안편]해|(?:어때|그래|몰라|알아|어떡해|뭐해|좋아해|싫어해|들어|보여|그치|가자|말자|그러게|그랭|[뭐안]행|웡)"
    rf"|[{_L}]어|[알몰]지|..해|못해|[나어아려]와|보내|[눠려뤄쒀춰꿔]|.야|갠차나|^조아|^시러|글쿤|뭐람"
    r"|^[가와자써해둬놔마사타켜꺼야다지봥행])$"
)
_PLAIN_LOOKALIKE = re.compile(
    r"(?:사이다|[판혼완소]다|우간다|[샤타파]워|[오아]빠|[최현군반순운]대|[식정]당|[빨술]래|피겨|[분시평심광]야|히말라야"
    r"|[배고우격염장]려|[골글]어|지중해)$"
)
_MAY_END_A_VERB = re.compile(rf"(?:[{_FUSED}지니게데걸군렴셈삼엉앙당징]|.[네넹])$(?<![하허]{{2}})")
# Before a verb, and seldom before a noun: an object, a clause or an adverb.
_LEADS_TO_A_VERB = re.compile(
    r"(?:.[를면게]|[으]로|에서|부터|[어아해]서|^(?:잘|안|못|꼭|좀|너무|빨리|같이|얼른|많이|다))$"
)
# A sentence left unfinished, or cut down to a noun as in 했음 and 우산 필요.
_CLIPPED = re.compile(
    rf"(?:[{_STEM}]음|[{_N}]데|니까|[어아해라]서|[하되이으다라][고면며]|지만|[{_L}]?듯|[함됨봄줌옴큼름픔쁨]|.임|아님|웃김|^감|^거|^중"
    r"|필요|중요|가능|추천|최고|대박|인정|감사|축하|[파화]이팅|땡큐|수고|노노)$"
)
_CLIPPED_LOOKALIKE = re.compile(r"(?:[게모책타]임|프레임|[이여구기주]름|포함|^봄|^라면)$")


@lru_cache(maxsize=50_000)
def polite_ending(word: str) -> tuple[str, int, int] | None:
    """The polite level that the word ends in, and where in the word that shows."""
    if match := _DEFERENTIAL.search(word):
        return DEFERENTIAL, *match.span()
    if (match := _POLITE.search(word)) and not _POLITE_LOOKALIKE.search(word):
        return POLITE, *match.span()
    return None


@lru_cache(maxsize=50_000)
def surely_plain(word: str, before: str = "") -> bool:
    """Whether spelling alone shows a 반말 ending. `before` is the word in front."""
    # A clause in -서 can trail a polite sentence, and 와 on its own is "wow".
    if _PLAIN_LOOKALIKE.search(word) or word.endswith("서") or (word == "와" and not before):
        return False
    return bool(_PLAIN.search(word) or (may_be_plain(word) and _LEADS_TO_A_VERB.search(before)))


def may_be_plain(word: str) -> bool:
    return bool(_MAY_END_A_VERB.search(word))


def clipped(word: str) -> bool:
    """Whether a sentence that stops at this word has dropped its ending, as polite speech does not."""
    return bool(_CLIPPED.search(word)) and not _CLIPPED_LOOKALIKE.search(word)


def ends_in_a_verb(tail: str) -> bool:
    """Whether a sentence's last words close with a verb's ending."""
    return _last_tag(tail) in ("EF", "EC")


def ends_in_a_remark(tail: str) -> bool:
    """Whether they close as only speech does: with a verb in any form, a cry, an adverb or a pronoun."""
    return _last_tag(tail) in ("EF", "EC", "ETN", "IC", "MAG", "NP")


@lru_cache(maxsize=50_000)
def _last_tag(tail: str) -> str:
    # Kiwi tells a final ending from a connective by the full stop after it.
    tags = [token.tag for token in _kiwi().tokenize(f"{tail}.") if token.tag != "SF"]
    return str(tags[-1]) if tags else ""


@cache
def _kiwi() -> Any:
    from kiwipiepy import Kiwi

    # The dictionaries of names and misspellings are slow to load and hold no endings.
    return Kiwi(num_workers=1, load_default_dict=False, load_typo_dict=False, load_multi_dict=False)
