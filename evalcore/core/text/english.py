"""The words of an English text that carry its meaning."""

import regex

_WORD = regex.compile(r"\p{N}+(?:[.,]\p{N}+)*|\p{L}+(?:['’]\p{L}+)?")
FUNCTION_WORDS = frozenset(
    regex.split(
        r"\s+",
        """a an the and or but so if then than that this these those there here it its he she they them his
        her their we us our you your i me my is are was were be been being am do does did has have had can
        could will would shall should may might must of in on at to for from by with as into about what which
        who whom whose when where why how because also just very really pretty much quite like such some
        any other thing things something someone stuff kinda get gets got""",
    )
)
_NUMBERS = regex.split(" ", "zero one two three four five six seven eight nine ten eleven twelve")
_DIGITS = {word: str(number) for number, word in enumerate(_NUMBERS)}
_ENDING = regex.compile(r"(?<=\p{L}{3})(?:ing|ed|es|(?<!s)s|e)$")


def words(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


def key_words(text: str) -> set[str]:
    """Rough stems of the words that carry meaning."""
    bare = (regex.split("['’]", word)[0] for word in words(text))
    return {_DIGITS.get(w) or _ENDING.sub("", w) for w in bare if w not in FUNCTION_WORDS}
