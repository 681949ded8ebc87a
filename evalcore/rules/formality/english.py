"""English formality: casual cues weighed against the marks of written prose.

English has no grammar of politeness, so this is a small linear model whose every term can be pointed at.
docs/rules-tone.md says how the weights were set.
"""

import re
from collections import Counter
from collections.abc import Iterator

from evalcore.rules.formality.tone import Tone
from evalcore.rules.rule import Span

_WEIGHTS = {
    "slang": -3.4,
    "missing capitals": -3.2,
    "exclamation marks": -3.0,
    "emoji": -3.0,
    "trailing dots": -2.3,
    "shouting": -1.5,
    "chatty openings": -1.4,
    "questions": -1.3,
    "contractions": -1.1,
    "everyday words": -0.9,
    "first person": -0.5,
    "commands": -0.4,
    "past forms": 0.4,
    "written grammar": 0.4,
    "long words": 0.9,
    "formal words": 2.0,
}

_VOCABULARY = {
    "slang": """gonna wanna gotta kinda sorta dunno lemme gimme ain't y'all ya yeah yea yep yup nope nah hey
        hiya yo ok okay alright lol lmao omg btw idk imo tbh haha hahaha hehe wow whoa oh ooh ugh oops yay huh
        hmm um umm uh dude bro buddy guy guys folks awesome stuff totally crazy stupid dumb sucks damn crap
        shit fuck fucking cuz coz thx plz pls ur im dont cant didnt doesnt isnt thats whats anyway anyways
        weird gotcha basically""",
    "everyday words": """just really pretty maybe lot lots bit thing things get gets got getting big huge tiny
        little nice good great bad fun cool love hate like too thanks hi kid kids mom dad go try sure way out
        up think so some""",
    "first person": "i me my",
    "written grammar": "the of by which in as an has was were because than between its",
    "formal words": """however therefore furthermore moreover additionally consequently thus whereas regarding
        including various several approximately primarily typically refer refers referred provide provides
        assist apologise apologize sincerely kindly dear shall may please upon within cannot unable""",
}
_CUE_OF_WORD = {word: cue for cue, words in _VOCABULARY.items() for word in words.split()}
_CUE_OF_OPENING = {
    **dict.fromkeys(("so", "and", "but", "plus"), "chatty openings"),
    **dict.fromkeys(("get", "go", "imagine", "just", "look", "picture", "tell", "think", "try"), "commands"),
}
_WORD = re.compile(r"[A-Za-z]+(?:'[A-Za-z]+)?")
_CONTRACTION = re.compile(r"\w+(?:n't|'(?:re|ve|ll|d|m))|(?:it|that|there|here|what|he|she|who|let)'s")
# Chat assistants put these around answers of any tone.
_STOCK_PHRASE = re.compile(
    r"(?:Sure|Certainly|Of course|Absolutely|Hello|Great question)[!,.]|Here's (?=an?\b|the|how)"
    r"|I'm sorry(?:, but| for)|I (?:can't|don't have)(?= [a-z])|I(?:'d be|'m) happy to help[!.]?"
    r"|I hope this helps[!.]|How (?:can|may) I (?:help|assist) you(?: today)?\?"
)
_PATTERNS = {
    "slang": re.compile(
        r"\b(?:[Pp]retty much|[Nn]o (?:worries|biggie|sweat)|got this|a bunch|[Ee]asy (?:one|peasy)"
        r"|[Yy]ou know,|I (?:mean,|guess)|[Hh]eads up|(?:so|pretty|really|[Hh]ow) (?:cool|neat|wild)\b"
        r"|super (?=[a-z])|u(?= [a-z]{3}))"
    ),
    "formal words": re.compile(r"such as|known as|[Aa]s an AI"),
    "missing capitals": re.compile(r"\A[a-z]+(?=[ ,'])|(?<= )i(?= [a-z]{2}|'[a-z])"),
    # 5! and != are notation.
    "exclamation marks": re.compile(r"!(?<![0-9!]!)!*(?![=\[])"),
    "emoji": re.compile(r"[\U0001f300-\U0001faff\u263a\u2728\u2764]|[:;](?<!\w.)-?[)DP](?!\w)"),
    "trailing dots": re.compile(r"\.(?: ?\.)+|…"),
    "shouting": re.compile(r"\b[A-Z]{2,20}(?: [A-Z]{1,20}){2,}\b"),
    "chatty openings": re.compile(r"Well,"),
    "questions": re.compile(r"\?+"),
    # Before an article, 's is "is" and not a possessive.
    "contractions": re.compile(r"'s(?= (?:an?|the) )|' (?:re|ve|ll|m)\b"),
}


def read_tone(text: str) -> Tone:
    cues = list(_cues(_STOCK_PHRASE.sub(lambda stock: " " * len(stock[0]), text.replace("’", "'"))))
    weight: Counter[str] = Counter()
    for cue, _ in cues:
        weight[cue] += round(10 * _WEIGHTS[cue])  # In whole tenths, so that a tie is exact.
    casual = sorted((cue for cue in weight if weight[cue] < 0), key=weight.__getitem__)[:3]
    # A plain statement with no cue either way is written prose.
    if weight.total() >= 0:
        return Tone(True, "written prose outweighs the casual cues" if casual else "no casual cues")
    return Tone(False, ", ".join(casual), [span for cue, span in cues if cue in casual])


def _cues(text: str) -> Iterator[tuple[str, Span]]:
    for name, pattern in _PATTERNS.items():
        for match in pattern.finditer(text):
            yield name, match.span()
    for match in _WORD.finditer(text):
        word = match[0].lower()
        if match[0].istitle() and word in _CUE_OF_OPENING:
            yield _CUE_OF_OPENING[word], match.span()
        if cue := _CUE_OF_WORD.get(word):
            yield cue, match.span()
        elif "'" in word:
            if _CONTRACTION.fullmatch(word):
                yield "contractions", match.span()
        else:
            if len(word) >= 8:
                yield "long words", match.span()
            if len(word) >= 5 and word.endswith("ed"):
                yield "past forms", match.span()
