"""The rules that run when none is named: the task is worked out from the references."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

from evalcore.core.records import Answer, Example
from evalcore.core.text.messages import say
from evalcore.core.text.prose import own_prose, word_count
from evalcore.views.rules.catalogue import parse_rule, proposed
from evalcore.views.rules.composed import nfc
from evalcore.views.rules.content.fields import reference_json
from evalcore.views.rules.content.final_answers import BOX, HASHES
from evalcore.views.rules.content.final_number import reference_number
from evalcore.views.rules.content.labels import MOST_LABELS
from evalcore.views.rules.content.maths_task import maths_rules
from evalcore.views.rules.content.quantities import quantities
from evalcore.views.rules.content.short_answers import core_of
from evalcore.views.rules.language import NAMES, language_of
from evalcore.views.rules.programs.code import rule as code
from evalcore.views.rules.programs.code.problem import has_python_tests
from evalcore.views.rules.programs.sql import rule as sql
from evalcore.views.rules.programs.sql.finding import is_query
from evalcore.views.rules.rule import Case, Rule

T = TypeVar("T")

_SAMPLE = 200
_MOST = 0.8
"""The share of the references that must be of one kind for that to be the task."""
_SHORT_WORDS = 5
_FEWEST_FOR_A_HABIT = 4
_USUAL_LABEL = re.compile(
    r"\(?(?:([A-J])(?:[.):]|$)|((?i:yes|no|true|false|positive|negative|neutral)|긍정|부정|중립)(?:[.,:\n]|$))"
)
_CODE = re.compile(
    r"```|\A\s*(?i:select\s.+\sfrom\s|with \w+ as \(|insert into |update \w+ set |delete from |create table )"
    r"|^\s*(?:def \w+\(|class \w+[:(]|import \w+$|return\b.*[\w)\]]$|function \w+\(|#include)",
    re.DOTALL | re.MULTILINE,
)
_REWRITE = re.compile(r"summar|tl;?dr|translat|tradu[zcic]|요약|번역|要約|翻訳|翻译|摘要", re.IGNORECASE)
_ASKS_WHEN = re.compile(r"\b(?:when|(?:what|which) year)\b|언제|연도|년도|몇 년에|해는", re.IGNORECASE)
_NO_AMOUNT = re.compile(r"(?!.*(?:\d|how m(?:any|uch)|몇|얼마)).", re.IGNORECASE | re.DOTALL)
_WORKING = re.compile(r"\d ?= ?\D?\d|answer is \D?\d|답[은:] ?\d", re.IGNORECASE)
_SENTENCE = re.compile(r"(?:\S+\s){3}.*[.!?]$|[가-힣](?:니다|[어아해세]요|[했었았한는]다)[.!?]?$|[!?]$")
_WRITTEN_KOREAN = re.compile(r"(?<!니)다\.?$")
_USUAL_ENDING = re.compile(
    r"(?:[습입합됩]?니다|[이에예어아해세]?요|[했었았한된있이]?다|이?야|[어아해지])[.!?]*"
)


def propose(examples: Sequence[Example], answers: Sequence[Answer] = ()) -> list[Rule]:
    """The first is the main one. Each metric's `why` says what it was chosen for."""
    if programs := _programs(_sample(examples)):
        return programs
    known = [example for example in examples if example.references and example.references[0].strip()]
    if not known:
        return _from_answers(answers)
    every = [nfc(example.references[0]).strip() for example in known]
    references, prompts = _sample(every), [example.prompt for example in _sample(known)]
    if _mostly(references, lambda text: reference_json(text) is not None):
        return _content("json_match", say("The references are JSON."))
    if maths := maths_rules(references, prompts):
        return maths
    if _mostly(references, _CODE.search):
        why = say("The references are code. To run Python code, add a column named tests.")
        return [_describing("rouge_l", why)]
    if labels := _labels(every, prompts):
        return _content(labels, say("The references are labels from a small set."))
    pairs = list(zip(references, prompts, strict=True))
    if _mostly(pairs, lambda pair: _is_number(*pair)):
        return _content("number", say("Each reference comes to one number."))
    habits = _fixed_ends(references)
    asked_in, language = prompt_language(_sample(known)), _main_language(references)
    habits += _speech_level(references, language, polite_too=not habits and asked_in in (None, language))
    if rejected := [e.extra["rejected"] for e in _sample(known, 40) if "rejected" in e.extra]:
        # What the rejected answers do as well is not what the pairs teach.
        habits = [h for h in habits if _passes(h.metric.name, rejected).count(1) < len(rejected) / 2]
    rewritten = _mostly(pairs, lambda pair: _is_rewritten(*pair))
    if not rewritten and _mostly(references, lambda text: _is_short(text, styled=bool(habits))):
        right, only = _content("answer", say("The references are short answers."))
        return [right, *(habits or [only])]
    if not habits and language and language in NAMES and (language != "en" or asked_in not in ("en", None)):
        habits = [
            proposed(
                f"language:{language}", say("The references are in {language}.", language=NAMES[language])
            )
        ]
    why = say("The references are free text, where a rule can only compare wording.")
    if rewritten or not habits:
        # A summary or a translation is there for what it says, so no gain in style makes it better.
        return [_describing("rouge_l", why), *(_describing(h.metric.name, h.metric.why) for h in habits)]
    return [*habits, _describing("rouge_l", why, primary=False)]


def _programs(examples: list[Example]) -> list[Rule]:
    """The rule that runs the answers. Where this machine cannot, one that describes them and says why."""
    solved = [example for example in examples if "".join(example.references).strip()]
    if _mostly(solved, lambda example: is_query(example.references[0])):
        name, lack = "sql", sql.lacks(solved)
        if any(map(sql.tables_of, solved)):
            why = say("The references are SQL, and the rows have tables to run it on.")
        else:
            why = say("The references are SQL. With no tables to run it on, the queries are parsed.")
    elif _mostly(examples, has_python_tests, 0.5):
        name, lack, why = "code", code.refusal(), say("The rows have tests in Python.")
    else:
        return []
    if not lack:
        return _content(name, why) if solved else [proposed(name, why)]
    why = say("Only wording is compared. {lack}", lack=lack) if solved else lack
    return [_describing("rouge_l" if solved else "length", why, primary=True)]


def prompt_language(examples: Sequence[Example]) -> str | None:
    """The language of most of the prompts, if there is one."""
    return _main_language([example.prompt for example in examples if example.prompt])


def _describing(typed: str, why: str, **changes: Any) -> Rule:
    return proposed(typed, why, direction="neither", **changes)


def _content(typed: str, why: str) -> list[Rule]:
    form = say("A right answer may come with chat around it, so its form is counted apart.")
    return [proposed(typed, why), proposed("answer_only", form)]


def _sample(items: Sequence[T], size: int = _SAMPLE) -> list[T]:
    """Evenly through them, as a file may be sorted by kind."""
    return list(items[:: max(len(items) // size, 1)])


def _mostly(items: Sequence[T], test: Callable[[T], object], share: float = _MOST) -> bool:
    return bool(items) and sum(bool(test(item)) for item in items) >= share * len(items)


def _labels(references: list[str], prompts: list[str]) -> str | None:
    """The label rule, with the labels listed where the references hold more than the label."""
    cores = [core_of(text) for text in references]
    heads = [found[1] or found[2].lower() for text in cores if (found := _USUAL_LABEL.match(text))]
    usual = len(heads) == len(cores)
    names = heads if usual else cores
    counts = Counter(name.casefold() for name in names)
    short = all(_is_short(name, styled=False) for name in _sample(names))
    if not (short and 2 <= len(counts) <= MOST_LABELS):
        return None
    # Sums have small results that come up again and again, so numbers are labels only where they are few,
    # or where they count up from 0 and the prompts ask for no amount.
    numeric = all(name.lstrip("-").replace(".", "").isdigit() for name in counts)
    numbered = set(counts) == set(map(str, range(len(counts)))) and _mostly(prompts, _NO_AMOUNT.match, 0.5)
    if numeric and ((len(counts) > 6 and not numbered) or len(counts) > len(names) / 3):
        return None
    # Short answers come up twice by chance, so a long list must repeat more to pass for labels.
    if not usual and len(counts) > len(names) / (2 if len(counts) <= 100 else 4):
        return None
    if [name.casefold() for name in names] == [text.casefold().rstrip(".") for text in references]:
        return "label"
    listed = sorted({name.casefold(): name for name in names}.values())
    return None if any("," in name for name in listed) else f"label:{','.join(listed)}"


def _is_number(reference: str, prompt: str) -> bool:
    if HASHES.search(reference) or BOX.search(reference):
        return True
    core = core_of(reference)
    found = quantities(core) if len(core) < 60 else []
    opens = len(found) == 1 and not core[: found[0].start].strip("$\\( ")
    if opens and word_count(core[found[0].end :]) <= 2:
        # A reply about a date names other years on the way, and its last is not its answer.
        return not (_ASKS_WHEN.search(prompt) and re.match(r"\d{3,4}(?:년|$)", core))
    return bool(_WORKING.search(reference) and reference_number(reference, prompt))


def _is_short(reference: str, styled: bool) -> bool:
    """Where the references share a speech level, "서울이야." gives an answer and "몰라." does not."""
    core = core_of(reference)
    if styled and core == reference.rstrip("."):
        return False
    spoken = reference if core == reference.rstrip(".") else core
    return word_count(core) <= _SHORT_WORDS and "\n" not in core and not _SENTENCE.search(spoken)


def _is_rewritten(reference: str, prompt: str) -> bool:
    if _REWRITE.search(prompt[:200] + prompt[-200:]):
        return True
    stems = [word[:4] for word in reference.casefold().split()]
    return (
        len(stems) > _SHORT_WORDS
        and len(prompt) > 2 * len(reference)
        and _mostly(stems, prompt.casefold().__contains__, 0.5)
    )


def _passes(typed: str, texts: Iterable[str]) -> list[float | None]:
    return [score.value for score in parse_rule(typed).check([Case(Example(id=""), text) for text in texts])]


def _main_language(texts: Sequence[str]) -> str | None:
    found = Counter(language_of(own_prose(text)) for text in _sample(texts, 30))
    language, count = found.most_common(1)[0] if found else (None, 0)
    return language if count >= 0.7 * found.total() else None


def _speech_level(references: list[str], language: str | None, polite_too: bool) -> list[Rule]:
    """Polite speech is what a model writes untrained, so it is the goal only where nothing else is."""
    texts = _sample(references, 40)
    # Formal English and Korean's written style (한다) are how anything is written, and no sign of a goal.
    if language == "ko" and _mostly(texts, _WRITTEN_KOREAN.search, 0.6):
        return []
    if language not in ("ko", "ja", "en"):
        return []
    for level in ("informal", "formal") if polite_too and language != "en" else ("informal",):
        typed = f"formality:{level}" if language == "en" else f"formality:{level},{language}"
        values = _passes(typed, texts)
        if values.count(1) >= 0.6 * len(values) and values.count(1) >= 4 * values.count(0):
            return [proposed(typed, _spoken_in(level == "formal", language))]
    return []


def _spoken_in(formal: bool, language: str) -> str:
    if language == "ko":
        return (
            say("The references are in formal Korean.")
            if formal
            else say("The references are in informal Korean.")
        )
    if formal:
        return say("The references are in formal {language}.", language=NAMES[language])
    return say("The references are in informal {language}.", language=NAMES[language])


def _fixed_ends(references: list[str]) -> list[Rule]:
    texts = list(dict.fromkeys(references))
    if len(texts) < _FEWEST_FOR_A_HABIT:
        return []
    rules = []
    # Cut back to a mark, or else to a whole word: "Answer: The" opens with "Answer:".
    shared = _shared_start(texts)
    opening = re.match(r".*(?:[:,!.\])>~]|[^\w\s'’])(?=\s)|(?:\S+ ){2,}\S+(?= )", shared)
    if opening:
        rules.append(proposed(f"opening:{opening[0]}", say("The references all open in the same way.")))
    shared = _shared_start([text[::-1] for text in texts])[::-1]
    closing = re.search(
        r"(?:(?<=[.!?~]\s)|(?<=\n))\s*\S.*|(?<=\s)\S+(?: \S+)+$|[~^♡♥☀-➿😀-🫿✨🌀-🗿]\W*$|[가-힣]+\W*$",
        shared,
    )
    if closing and not _USUAL_ENDING.fullmatch(closing[0].strip()):
        rules.append(
            proposed(f"closing:{closing[0].strip()}", say("The references all close in the same way."))
        )
    return rules


def _shared_start(texts: list[str]) -> str:
    """The longest that nine in ten of them have."""
    shared = ""
    for size in range(1, 120):
        start, count = Counter(text[:size] for text in texts).most_common(1)[0]
        if count < 0.9 * len(texts) or len(start) < size:
            break
        shared = start
    return shared


def _from_answers(answers: Sequence[Answer]) -> list[Rule]:
    """Without references there is no goal, so these rules only describe how the answers differ."""
    by_system: dict[str, list[str]] = {}
    for answer in answers:
        if answer.text and answer.text.strip():
            by_system.setdefault(answer.system, []).append(nfc(answer.text))
    sides = [_sample(texts, 40) for texts in by_system.values()]

    def some_side(test: Callable[[str], object]) -> bool:
        return any(_mostly(texts, test, 0.5) for texts in sides)

    rules = []
    if some_side(lambda text: reference_json(text) is not None):
        rules.append(_describing("json", say("There are no references, and many answers are JSON.")))
    elif not some_side(_CODE.search):
        languages = [_main_language(texts) for texts in sides]
        tones = (_passes("formality", texts) for texts in sides)
        if sides and all(_mostly(values, lambda value: value is not None, 0.5) for values in tones):
            rules.append(
                _describing(
                    "formality", say("There are no references, and the answers are prose with a tone.")
                )
            )
        if len(set(languages)) > 1 and (last := languages[-1]) in NAMES:
            why = say("There are no references, and the systems answer in different languages.")
            rules.append(_describing(f"language:{last}", why))
    return [
        *rules,
        _describing("length", say("There are no references, and any answer has a length."), primary=True),
    ]
