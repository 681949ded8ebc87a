"""The numbers in a text, each read whole: with its sign, fraction, power, scale word and unit."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction

from evalcore.views.rules.content.latex import BRACED, NOISE, latex_value

_LONGEST = 200
_SCALES = {
    "hundred": 10**2, "thousand": 10**3, "k": 10**3, "lakh": 10**5, "million": 10**6, "crore": 10**7,
    "billion": 10**9, "bn": 10**9, "trillion": 10**12, "dozen": 12,
}  # fmt: skip
_EASTERN = {
    "십": 10, "백": 100, "천": 1000, "만": 10**4, "억": 10**8, "조": 10**12,
    "十": 10, "百": 100, "千": 1000, "万": 10**4, "萬": 10**4, "億": 10**8, "亿": 10**8, "兆": 10**12,
}  # fmt: skip
_UNITS = {
    name: (kind, Fraction(size))
    for kind, sizes in {
        "length": {
            "0.001": "mm millimeter millimetre 밀리미터", "0.01": "cm centimeter centimetre 센티미터",
            "1": "m meter metre 미터", "1000": "km kilometer kilometre 킬로미터",
            "0.0254": "inch inche", "0.3048": "ft foot feet", "1609.344": "mile",
        },
        "mass": {"0.001": "mg milligram", "1": "g gram 그램", "1000": "kg kilogram 킬로그램"},
        "volume": {"0.001": "ml cm³ cm^3 milliliter millilitre 밀리리터", "1": "l liter litre 리터"},
        "time": {
            "1": "sec second 초", "60": "min minute 분", "3600": "h hr hour 시간",
            "86400": "day", "604800": "week",
        },
        "speed": {"1": "km/h kph", "3.6": "m/s", "1.609344": "mph"},
        "area": {"0.0001": "cm² cm^2", "1": "m² m^2", "1000000": "km² km^2"},
        "energy": {"1": "j joule", "1000": "kj kilojoule", "3600000": "kwh"},
        "power": {"1": "w watt", "1000": "kw kilowatt"},
        "force": {"1": "n newton", "1000": "kn kilonewton"},
        "pressure": {"1": "pa pascal", "100": "hpa", "1000": "kpa"},
        "frequency": {"1": "hz hertz", "1000": "khz", "1000000": "mhz", "1000000000": "ghz"},
        "voltage": {"0.001": "mv", "1": "v volt", "1000": "kv"},
        "current": {"0.001": "ma", "1": "a amp ampere"},
        "celsius": {"1": "°c ℃ celsius"},
        "fahrenheit": {"1": "°f ℉ fahrenheit"},
        "dollars": {"1": "$ dollar 달러", "0.01": "cent 센트"},
        "share": {"0.01": "% ％ \\% percent 퍼센트"},
    }.items()
    for size, names in sizes.items()
    for name in names.split()
}  # fmt: skip
_UNIT = re.compile(
    rf"(?:\s|\\[,; ]"
    rf"|\\text\{{|\*\*|degrees){{0,3}}({'|'.join(map(re.escape, sorted(_UNITS, key=len, reverse=True)))})"
    r"(?:(?<=[a-z]{2})s)?(?![a-z/^²³])",
    re.IGNORECASE,
)
_GROUP = r"(?:,(?:\\!)?|\{,\}|\\,|[\u00a0\u2009\u202f])"
_DIGITS = (
    r"(?:(?P<european>\d{1,3}(?:\.\d{3})++,\d++|\d{1,3}(?:\.\d{3}){2,}+(?!\d)"
    r"|(?<![\d,])(?:\d++,(?:\d{1,2}|\d{4,})|0,\d++)(?![\d]|,\d))"
    rf"|(?:\d{{1,3}}(?:{_GROUP}\d{{3}}(?!\d))++|\d{{1,2}}(?:,\d\d)++,\d{{3}}|\d{{1,3}}(?: 000"
    rf"| \d{{3}}(?= \d{{3}}\b))(?: \d{{3}})*+(?!\d)"
    r"|\d++)(?:[.．]\d++)?|(?<![\w.])\.\d++)"
)
_PLAIN = re.compile(_DIGITS)
_SUPERSCRIPT = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻", "0123456789-")
_POWER = r"(?:\s?(?:\^|\*\*(?=\d))\s?[{(]?(?P<%s>[-−+]?\d{1,3})(?!\d)[})]?|(?P<%s>⁻?[⁰¹²³⁴⁵⁶⁷⁸⁹]{1,3}))"
_VULGAR = dict(zip("½⅓⅔¼¾⅕⅛", map(Fraction, ("1/2", "1/3", "2/3", "1/4", "3/4", "1/5", "1/8")), strict=True))
_SYMBOL = (
    rf"(?:\\sqrt(?:\[\d\])?(?:{BRACED}|\s?\d)|\\pi\b|π|√\(?\d++\)?|\\[dt]?frac(?:{BRACED}{BRACED}|\d\d))"
)
_NUMBER = re.compile(
    # A dash that follows a digit, a Latin letter or a bracket is a range, a name or a subtraction.
    r"(?P<minus>(?<![\dA-Za-z)\]}%-])[-−–－]|\b(?:minus|negative) |영하 |마이너스 )?(?P<currency>\\?[$€£¥₩])?"
    r"(?:(?P<mixed>\d++)\s?\\[dt]?frac\{(?P<over>\d++)\}\{(?P<under>\d++)\}"
    r"|\\[dt]?frac\{(?P<top>-?\d++)\}\{(?P<bottom>\d++)\}(?!\s?\\(?:pi|sqrt))"
    rf"|(?P<latex>(?:\d++(?:\.\d++)?\s?)?(?:{_SYMBOL}\s?)++(?:/\d++)?)"
    r"|(?P<half>오전|오후|저녁|밤)? ?(?<![\d:.])(?P<hour>\d{1,2})"
    r"(?::(?P<minute>\d\d?)(?::(?P<second>\d\d))?(?!\d)|시(?!간)(?: ?(?:(?P<bun>\d\d?)분|(?P<ban>반)))?"
    r"|(?= ?(?:[ap]\.?m\b|o['’]clock)))(?: ?(?P<meridiem>[ap])\.?m\b)?"
    r"|(?P<of>\d++) ?분의 ?(?P<parts>\d++)"
    rf"|(?P<entire>\d++)?\s?(?P<vulgar>[{''.join(_VULGAR)}])"
    r"|(?<![\dA-Za-z^_])(?:(?P<whole>\d++)(?: and | |[과와] )(?=\d\d?/\d))?"
    rf"(?P<digits>{_DIGITS})(?:[eE](?P<e>[-+]?\d{{1,3}})(?!\d)"
    rf"|\s?(?:[x×*·]|\\times|\\cdot)\s?10{_POWER % ('ten', 'raised_ten')}|{_POWER % ('power', 'raised')}"
    r"|/(?P<divisor>\d++)(?!/\d))?)",
    re.IGNORECASE,
)
_SCALE = re.compile(rf"(?:\s|\\text\{{|\\ ){{0,3}}({'|'.join(_SCALES)})(?<! k)s?(?![a-z])", re.IGNORECASE)
# 만 is also "only" and 조 a team, so a scale word must be followed by more of the number or by its counter.
_EASTERN_TAIL = re.compile(rf"(?:[{''.join(_EASTERN)}]++(?!큼|점|분율)(?: ?{_PLAIN.pattern})?)++")
_EASTERN_PART = re.compile(rf"[{''.join(_EASTERN)}]|\d[\d,.]*")
_BELOW_ZERO = re.compile(r" ?(?:degrees?|°[CF]?)(?: Celsius| Fahrenheit)? below (?:zero|freezing)")
_JOINT = re.compile(r"s?(?:,? and |,? )?")

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen"
)
_WORDS = {word: value for value, word in enumerate(_SMALL.split())} | {
    "twenty": 20, "thirty": 30, "forty": 40, "fifty": 50, "sixty": 60, "seventy": 70,
    "eighty": 80, "ninety": 90,
}  # fmt: skip
_NATIVE = {
    "하나": 1, "한": 1, "둘": 2, "두": 2, "셋": 3, "세": 3, "넷": 4, "네": 4, "다섯": 5, "여섯": 6,
    "일곱": 7, "여덟": 8, "아홉": 9, "열": 10, "스물": 20, "스무": 20, "서른": 30, "마흔": 40,
    "쉰": 50, "예순": 60, "일흔": 70, "여든": 80, "아흔": 90,
}  # fmt: skip
_SINO = {digit: value for value, digit in enumerate("일이삼사오육칠팔구", 1)}
_WORD = (
    f"(?:{'|'.join(sorted([*_WORDS, 'hundred', 'thousand', 'million', 'billion'], key=len, reverse=True))})"
)
_SPELT = re.compile(
    rf"\b(?<!no )(?<!the )(?<!this )(?<!that )(?P<english>{_WORD}(?:(?:[ -]|(?<=d) and ){_WORD})*)\b"
    r"(?![ -](?:of|half|third|quarter|fourth|fifth))"
    rf"|(?<![가-힣\d])(?:(?P<native>(?:{'|'.join(_NATIVE)}){{1,2}})(?= (?:개|명|권|마리|살|장|번|잔|대|병"
    rf"|자루|시간|송이))"
    r"|(?P<sino>(?:[일이삼사오육칠팔구십백천만억]|(?<=[만억]) (?!원)){2,}|[십백천만])(?= ?원))",
    re.IGNORECASE,
)


@dataclass(slots=True, frozen=True)
class Quantity:
    value: Fraction | None
    """None where it is written as a number and has no value, as 1/0. A time of day is in minutes."""
    start: int
    end: int
    kind: str = ""
    """What its unit measures, or "clock"."""
    unit: Fraction = Fraction(1)
    """The unit's size. For a time of day, the minutes after which it comes round again."""
    places: int | None = None
    """How many decimals it was written with."""


def quantities(text: str) -> list[Quantity]:
    """Those written with digits. "2 hours 30 minutes" is one."""
    found: list[Quantity] = []
    place = 0
    while match := _NUMBER.search(text, place):
        one = _quantity(text, match)
        place = one.end
        last = found[-1] if found else None
        if (
            last
            and last.kind == one.kind != "clock"
            and one.unit < last.unit
            and last.value is not None
            and one.value is not None
            and _JOINT.fullmatch(text, last.end, one.start)
        ):
            found[-1] = replace(last, value=last.value + one.value * one.unit / last.unit, end=one.end)
        else:
            found.append(one)
    return found


def spelt_out(text: str) -> Iterator[Quantity]:
    """Whole numbers in English or Korean words."""
    for match in _SPELT.finditer(text):
        if match["native"]:
            value = Fraction(sum(_NATIVE[word] for word in re.findall("|".join(_NATIVE), match[0])))
        elif match["sino"]:
            value = _eastern([_EASTERN.get(c) or Fraction(_SINO[c]) for c in match[0].replace(" ", "")])
        else:
            total = group = 0
            for word in re.findall(_WORD, match[0].lower()):
                if word in _WORDS:
                    group += _WORDS[word]
                elif word == "hundred":
                    group = (group or 1) * 100
                else:
                    total, group = total + (group or 1) * _SCALES[word], 0
            value = Fraction(total + group)
        yield _with_unit(text, Quantity(value, *match.span()))


def _quantity(text: str, match: re.Match[str]) -> Quantity:
    start, end = match.start() + len(match[0]) - len(match[0].lstrip()), match.end()
    if match["hour"]:
        return _clock(match, start)
    value = _value(match) if len(match[0]) <= _LONGEST else None
    if value is None:
        return Quantity(None, start, end)
    places = len(match["digits"].partition(".")[2]) if match["digits"] == match[0].lstrip("-$") else None
    if (tail := _EASTERN_TAIL.match(text, end)) and len(tail[0]) <= _LONGEST:
        parts = [_EASTERN.get(part) or _decimal(part) for part in _EASTERN_PART.findall(tail[0])]
        value, end, places = _eastern([value, *parts]), tail.end(), None
    elif scale := _SCALE.match(text, end):
        value, end, places = value * _SCALES[scale[1].lower()], scale.end(), None
    elif match["currency"] and re.match(r"[MB]\b", text[end : end + 2]):
        value, end, places = value * (10**6 if text[end] == "M" else 10**9), end + 1, None
    negative = match["minus"] or _BELOW_ZERO.match(text, end)
    one = Quantity(-value if negative else value, start, end, places=places)
    # Between two dollar signs stands a formula, not a price.
    if (match["currency"] or "").endswith("$") and not text.startswith("$", end):
        return replace(one, kind="dollars")
    return _with_unit(text, one)


def _with_unit(text: str, one: Quantity) -> Quantity:
    unit = _UNIT.match(text, one.end)
    if not unit or unit[1] in ("$", "a", "n") or unit[1].lower() not in _UNITS:
        return one
    kind, size = _UNITS[unit[1].lower()]
    return replace(one, end=unit.end(), kind=kind, unit=size)


def _value(match: re.Match[str]) -> Fraction | None:
    if match["latex"]:
        return latex_value(match["latex"])
    whole = int(match["mixed"] or match["whole"] or match["entire"] or 0)
    if match["vulgar"]:
        return whole + _VULGAR[match["vulgar"]]
    value = _decimal(match["over"] or match["top"] or match["parts"] or match["digits"])
    if divisor := match["under"] or match["bottom"] or match["of"] or match["divisor"]:
        return whole + value / int(divisor) if int(divisor) else None
    if tens := match["e"] or match["ten"] or match["raised_ten"]:
        return value * Fraction(10) ** _exponent(tens)
    if power := match["power"] or match["raised"]:
        return value ** _exponent(power) if value else None
    return value


def _exponent(written: str) -> int:
    return int(written.translate(_SUPERSCRIPT).replace("−", "-"))


def _decimal(written: str) -> Fraction:
    if (plain := _PLAIN.fullmatch(written)) and plain["european"]:
        written = written.replace(".", "").replace(",", ".")
    whole, _, decimals = re.sub(r"[^\d.-]", "", written.replace("．", ".")).partition(".")
    decimals = decimals.replace(".", "")
    return Fraction(int(whole + decimals), 10 ** len(decimals))


def _eastern(parts: list[Fraction | int]) -> Fraction:
    """Numbers are fractions here, and scale words integers: 2천5백만 is 2, 1000, 5, 100, 10**4."""
    total = group = pending = Fraction(0)
    for part in parts:
        if isinstance(part, Fraction):
            pending = part
        elif part < 10**4:
            group, pending = group + (pending or 1) * part, Fraction(0)
        else:
            total, group, pending = total + (group + pending or 1) * part, Fraction(0), Fraction(0)
    return total + group + pending


def _clock(match: re.Match[str], start: int) -> Quantity:
    hour, minute = int(match["hour"]), 30 if match["ban"] else int(match["minute"] or match["bun"] or 0)
    half = (match["meridiem"] or match["half"] or "").lower()
    if half:
        hour = hour % 12 + (0 if half in ("a", "오전") else 12)
    # "3:15" may be morning or afternoon, and is the same time as either.
    cycle = Fraction(24 * 60 if half or hour > 12 else 12 * 60)
    # 15:4 is a ratio or a score, which never comes round.
    if len(match["minute"] or "00") == 1 or hour > 24 or minute > 59:
        cycle = Fraction(0)
    value = hour * 60 + minute + Fraction(int(match["second"] or 0), 60)
    return Quantity(value, start, match.end(), "clock", cycle)


def equal(given: Quantity, wanted: Quantity, margin: Fraction = Fraction(0)) -> bool:
    """`margin` is in the unit of `wanted`. A unit that only one of the two has is not held against it."""
    if given.value is None or wanted.value is None:
        return False
    if "clock" in (given.kind, wanted.kind):
        first = given.value * (1 if given.kind == "clock" else 60)
        second = wanted.value * (1 if wanted.kind == "clock" else 60)
        if any(one.kind == "clock" and not one.unit for one in (given, wanted)):
            return given.kind == wanted.kind and first == second
        cycle = min(one.unit if one.kind == "clock" else Fraction(720) for one in (given, wanted))
        return (first - second) % cycle == 0
    # A speed is also written around a length: 18 miles an hour, 시속 60km.
    if {given.kind, wanted.kind} == {"length", "speed"}:
        values = [given.value]
    elif given.kind and wanted.kind:
        values = [given.value * given.unit / wanted.unit] if given.kind == wanted.kind else []
    elif "share" in (given.kind, wanted.kind):
        values = [given.value, given.value * given.unit / wanted.unit]
    else:
        values = [given.value]
    # A third or a root has no end in decimals, so two places or more, rightly rounded, are the same number.
    for rounded, exact in ((given, wanted.value), (wanted, given.value)):
        if (rounded.places or 0) >= 2 and (exact * 10**12).denominator > 1:
            margin = max(margin, Fraction(1, 2 * 10 ** (rounded.places or 0)))
    # Two ways to one root differ in the last digits.
    if min(given.value.denominator, wanted.value.denominator) > 10**9:
        margin = max(margin, abs(wanted.value) * Fraction(NOISE))
    return any(abs(value - wanted.value) <= margin for value in values)
