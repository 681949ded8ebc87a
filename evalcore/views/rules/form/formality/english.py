"""English formality: casual cues weighed against the marks of written prose.

English has no grammar of politeness, so this is a small linear model whose every term can be pointed at.
docs/rules.md says how the weights were set.
"""

import re
from collections import Counter
from collections.abc import Iterator

from evalcore.core.text.sentences import Span
from evalcore.views.rules.form.formality.tone import Tone

_WEIGHTS = {
    "slang": -3.4,
    "missing capitals": -3.4,
    "emoji": -3.0,
    "exclamation marks": -2.3,
    "chatty openings": -1.8,
    "trailing dots": -1.4,
    "drawn-out letters and marks": -1.6,
    "questions": -1.3,
    "contractions": -1.5,
    "everyday words": -1.5,
    "first person": -1.1,
    "unfinished sentences": -1.0,
    "shouting": -0.8,
    "commands": -0.8,
    "plain words": -0.8,
    "written grammar": 0.5,
    "past forms": 0.7,
    "full forms": 1.2,
    "long words": 1.4,
    "formal words": 3.0,
}
# Warnings, notices and exam questions have these too, so they count only beside casual wording.
_EMPHASIS = frozenset(
    ("exclamation marks", "trailing dots", "questions", "unfinished sentences", "shouting", "commands")
)
_EITHER_TONE = _EMPHASIS | {"plain words", "first person"}

_VOCABULARY = {
    "slang": """gonna wanna gotta kinda sorta dunno lemme gimme ain't y'all ya yeah yea yep yup nope nah hey
        hiya yo ok okay alright lol lmao omg btw idk imo tbh haha hahaha hehe wow whoa oh ooh ugh oops yay huh
        hmm um umm uh dude bro buddy guy guys folks awesome stuff totally crazy stupid dumb sucks damn crap
        shit fuck fucking cuz coz thx plz pls ur im dont cant didnt doesnt isnt thats whats anyway anyways
        weird gotcha basically hell heck darn gosh geez jeez duh meh ah aw aww naw ppl tho outta congrats
        yummy freaking freakin sucked suck pissed ass bitch idiot moron pal chill wont wouldnt couldnt youre
        theyre ive hes shes alot bye cheers luv hon sis yall yah wat wut thru nite kool gal gals dudes jerk
        dork nerd geek loser butt boobs poop pee fart slut bastard asshole bullshit fucked fuckin crappy lame
        creepy freak freaks cops telly yum yikes ouch ew eww oof phew woo wassup sup rofl wtf fyi hella legit
        vibe vibes bummer comfy wasnt arent havent hasnt shouldnt theres youll youve nothin somethin goin doin
        gettin""",
    "everyday words": """just really pretty maybe lot lots bit thing things gets got getting huge tiny nice
        bad fun cool love loves loved hate hates thanks hi kid kids mom dad mum guess bet girl girls boy boys
        babe baby whatever funny sounds worst ugly mad cute stuck mess couple junk tough probably actually
        definitely anymore anybody somebody everybody nobody boring scary silly smart sexy lucky boyfriend
        girlfriend bucks pic pics info tons bunch plenty hilarious amazing terrible horrible awful nasty
        pricey cheap lazy tricky messy handy fancy favorite favourite liked likes hated joke jokes kidding
        hang grab mommy daddy grandma grandpa puppy doggy tummy anyhow someday hopefully obviously literally
        honestly wonder wondering bother""",
    "plain words": """like get big little good great too go try sure way out up think so some hope want friend
        friends else anything something someone everyone ever even yes well enjoy best luck nothing ask tell
        talk pick eat looking wrong know him them why much goes going went gone came said say says looks buy
        bought gave let still again though everything anyone around easy hard happy sad""",
    "first person": "i me my",
    "written grammar": "the of by which in as an has was were because than between its",
    "formal words": """however therefore furthermore moreover additionally consequently thus whereas regarding
        including various several approximately primarily typically refer refers referred provide provides
        assist apologise apologize sincerely kindly dear shall may please upon within cannot unable must
        warning caution danger attention notice prohibited required ensure immediately pleased""",
}
_CUE_OF_WORD = {word: cue for cue, words in _VOCABULARY.items() for word in words.split()}
_CUE_OF_OPENING = {
    **dict.fromkeys(("so", "and", "but", "or", "plus", "seriously", "honestly"), "chatty openings"),
    **dict.fromkeys(("got", "hope", "looks", "seems", "sounds", "went"), "chatty openings"),
    **dict.fromkeys(("get", "go", "imagine", "just", "look", "picture", "tell", "think", "try"), "commands"),
}
_WORD = re.compile(r"[A-Za-z]+(?:'[A-Za-z]+)?")
_CONTRACTION = re.compile(r"\w+(?:n't|'(?:re|ve|ll|d|m))|(?:it|that|there|here|what|he|she|who|let)'s")
# Chat assistants put these around answers of any tone.
_STOCK_PHRASE = re.compile(
    r"(?:Sure|Certainly|Of course|Absolutely|Hello|Great question)[!,.]|Here's (?=an?\b|the|how)"
    r"|I'm sorry(?:, but| for)|I (?:can't|don't have)(?= (?!wait|believe|stand|think)[a-z])"
    r"|I(?:'d be|'m) happy to help[!.]?"
    r"|I hope this helps[!.]|How (?:can|may) I (?:help|assist) you(?: today)?\?"
)
_PATTERNS = {
    "slang": re.compile(
        r"\b(?:[Pp]retty much|[Nn]o (?:worries|biggie|sweat)|got this|a bunch|[Ee]asy (?:one|peasy)"
        r"|[Yy]ou know,|I (?:mean,|guess)|[Hh]eads up|(?:so|pretty|really|[Hh]ow) (?:cool|neat|wild)\b"
        r"|super (?=[a-z])|u(?= [a-z]{2}|[!?])|[Rr] [Uu]\b|gon na|[bw]/[ co]|eh\b|[Hh]ang (?:in|on|out)\b"
        r"|can't wait|[Nn]o way|(?:kind|sort) of(?=[.,!]))"
    ),
    "formal words": re.compile(r"such as|known as|[Aa]s an AI"),
    "missing capitals": re.compile(
        r"\A[a-z]+(?=[ ,'!?]|\.\.)| (?<=[a-z]{4}[.!?] )[a-z]+(?=[ ,'!?])| i(?= [a-z']{2}|'[a-z])"
    ),
    # 5! and != are notation.
    "exclamation marks": re.compile(r"!(?<![0-9!]!)!*(?![=\[])"),
    "emoji": re.compile(
        r"[\U0001f300-\U0001faff\u263a\u2728\u2764]|[:;](?<!\w.)-?[)DP](?!\w)|(?<=[a-z]):\)|<3(?!\d)"
    ),
    "drawn-out letters and marks": re.compile(r"[!?]{2,}(?<![0-9]!!)|\.{4,}|([a-hj-vyz])\1\1+"),
    "full forms": re.compile(r"\b(?i:(?:do|does|did|is|are|will) not|I am|we are|thank you)\b"),
    # A long answer with no full stop was more likely cut off.
    "unfinished sentences": re.compile(r"\A.{1,70}[a-z] [a-z]+\Z"),
    "trailing dots": re.compile(r"\.(?: ?\.)+|…"),
    "shouting": re.compile(r"\b[A-Z]{2,20}(?: [A-Z]{1,20}){2,}\b"),
    "chatty openings": re.compile(r"Well,"),
    "questions": re.compile(r"\?+"),
    # Before an article, 's is "is" and not a possessive.
    "contractions": re.compile(r"'s(?= (?:an?|the) )|' (?:re|ve|ll|m|d|s|t)\b| (?i:n't)"),
}


def read_tone(text: str) -> Tone:
    cues = list(_cues(_STOCK_PHRASE.sub(lambda stock: " " * len(stock[0]), text.replace("’", "'"))))
    wording = [
        cue for cue, _ in cues if cue == "formal words" or (_WEIGHTS[cue] < 0 and cue not in _EITHER_TONE)
    ]
    if sum(_WEIGHTS[cue] for cue in wording) >= 0:
        cues = [(cue, span) for cue, span in cues if cue not in _EMPHASIS]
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
