"""Whether an answer left its prompt's language. It says so only of clear prose, and is quick about it."""

import re

import regex

from evalcore.core.records import Example, Score
from evalcore.core.text.messages import say
from evalcore.core.text.prose import BLANK, own_prose
from evalcore.views.rules.composed import nfc
from evalcore.views.rules.language import language_name, language_of, same_language
from evalcore.views.rules.programs.bare import is_asked_program


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_SAMPLE = 400
_MIN_WORDS = 4
# Names, labels and formulas have none of these words, and a sentence nearly always has one.
_ENGLISH = _words(
    "the and that with you your this it its are from they their which what not she his were would about "
    "been there when if how why who where of is to can does did have has my be should could will please "
    "i'm it's don't can't for was i "
)
_FOREIGN = _words(
    "el la los las es una que por para con del y como qué cómo le les des est une et du je vous pas dans "
    "der die das und ist ein eine nicht ich sie wie zu il di che è non sono um uma não os é de en het een "
    "van yang dan ini untuk adalah và là của không bir ve bu için och är att på się nie jest na ya wa kwa "
    "ni "
)
_WORD = re.compile(r"[^\W\d_]+(?:'[a-z]+)?")
_HANGUL = re.compile("[가-힣]+")
_OTHER_SCRIPT = regex.compile(r"[\p{L}--[\p{Latin}\p{Common}]]", regex.V1)
_CODE = re.compile(r"[{};=]|^\s*(?:SELECT|def|import|from|class|function)\b", re.MULTILINE)
_ASKS = re.compile(
    r"translat|tradu[ciz]|übersetz|перев[ео]д|번역|영작|翻[译譯訳]|[英和]訳|[英中日韩韓]文|[英日韩韓汉][语語]|[国本]語|"
    r"(?:영|한국|일본|중국|프랑스|독일|스페인)어로|영문|한글로|\blanguage\b|"
    r"\b(?:english|korean|japanese|chinese|mandarin|spanish|french|german|italian|portuguese|russian|arabic|"
    r"hindi|thai|vietnamese|indonesian|turkish|dutch|polish|swedish|finnish|greek|hebrew|latin|persian|farsi|"
    r"urdu|bengali|tamil|telugu|marathi|gujarati|punjabi|kannada|nepali|swahili|bulgarian|ukrainian|"
    r"inglés|inglês|anglais|englisch)\b"
)


def drift(example: Example, answer: str, prompts: dict[str, str | None]) -> Score:
    """`prompts` remembers each prompt's language, since every system answers the same ones."""
    prompt = example.prompt
    if not prompt.strip():
        return Score(value=None, reason=say("no prompt to compare with"))
    if prompt not in prompts:
        prompts[prompt] = _language(prompt[:_SAMPLE])
    asked, given = prompts[prompt], _language(answer[:_SAMPLE])
    if asked and given != asked and (len(answer) > _SAMPLE or given):
        # The opening may be a quotation or code, so a difference gets a second, slower look.
        given = _language(own_prose(answer[: 10 * _SAMPLE]).replace(BLANK, "")[: 3 * _SAMPLE])
    if not asked:
        return Score(value=None, reason=say("too little prose in the prompt to tell"))
    if not given:
        return Score(value=None, reason=say("too little prose in the answer to tell"))
    if same_language(given, asked):
        return Score(value=0.0, reason=say("in the prompt's language"))
    if is_asked_program(example, answer):
        return Score(value=None, reason=say("too little prose in the answer to tell"))
    name = language_name(given)
    instructions = [prompt, *(turn.content for turn in example.history if turn.role != "assistant")]
    if any(_language(text[:_SAMPLE]) == given for text in [*example.references, prompt[-_SAMPLE:]]):
        return Score(
            value=0.0, reason=say("in {language}, like the reference or part of the prompt", language=name)
        )
    if any(_ASKS.search(text.lower()) for text in instructions):
        return Score(value=None, reason=say("the prompt may ask for another language"))
    return Score(
        value=1.0,
        reason=say("in {language}, but the prompt is in {asked}", language=name, asked=language_name(asked)),
    )


def _language(text: str) -> str | None:
    """None for names, numbers, labels and code, which belong to no language."""
    if not text.isascii():
        text = nfc(text)
        korean = len(_HANGUL.findall(text))
        if korean > 1 and 4 * korean > text.count(" "):
            return "ko"
        if (letters := len(_OTHER_SCRIPT.findall(text))) >= 7 and 4 * letters > len(text):
            return None if korean == 1 and " " not in text else language_of(text)
    words = text.lower().split()
    if len(words) < _MIN_WORDS:
        return None
    english, foreign = len(_ENGLISH.intersection(words)), len(_FOREIGN.intersection(words))
    if foreign > max(1, english) and len(_CODE.findall(text)) < 2:
        # Names such as "Rio de la Plata" are made of these words too, but are mostly capitalised.
        plain = [word for word in _WORD.findall(text) if word.islower()]
        return language_of(text) if len(plain) >= _MIN_WORDS else None
    if english <= foreign or (english < 5 and (_CODE.search(text) or _is_name(text))):
        return None
    short_sentence = text.isascii() and len(words) < 15 and text.rstrip()[-1] in ".?!"
    return "en" if english > 1 or short_sentence else None


def _is_name(text: str) -> bool:
    """As in "The Lord of the Rings", every word of any weight is capitalised."""
    return not any(len(word) > 3 and word.islower() for word in text.split())
