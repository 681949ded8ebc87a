"""Checks that every answer gets, whatever the training goal. They describe and raise findings."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from statistics import mode
from typing import cast

from evalcore.core.records import Answer, Finding, Score
from evalcore.core.text.messages import joined, say, say_n
from evalcore.views.rules.health.cutoff import Cut, cuts
from evalcore.views.rules.health.drift import drift
from evalcore.views.rules.health.repetition import looped
from evalcore.views.rules.programs.bare import is_asked_program
from evalcore.views.rules.rule import Case, Check, Entry, Rule, each, fixed, highlight, pass_fail

MIN_SHARE_MID_SENTENCE = 0.05
"""Some whole answers lack a last full stop, so that sign counts only when this many show it."""

_TOKEN = re.compile(
    r"<[|｜][\w▁ ]{1,40}[|｜]>|\[/?INST\]|<</?SYS>>|<(?:start|end)_of_turn>|<(?:bos|eos|pad|unk)>|</?s>"
    r"|\[\|\w{1,20}\|\]|### (?:Instruction|Response|Human|Assistant):"
)
_CODE = re.compile(r"```.*?```|`[^`\n]{1,80}`|<s>[^<\n]{1,200}</s>(?=[^<])", re.DOTALL)


@dataclass(slots=True, frozen=True)
class Reply(Case):
    """A case with its whole answer, for a check that needs to know who wrote it and why it stopped."""

    answer: Answer


def _empty(case: Case) -> Score:
    if case.text.strip():
        return Score(value=0.0, reason=say("not empty"))
    return Score(value=1.0, reason=say("empty answer"))


def _repeats(case: Case) -> Score:
    piece = looped(case.text)
    if piece is None:
        stopped = cast(Reply, case).answer.stop == "loop"
        return Score(value=float(stopped), reason=say("was stopped in a loop") if stopped else say("no loop"))
    found = re.finditer(r"\s+".join(map(re.escape, piece.split())), case.text)
    evidence = highlight(match.span() for match in found)
    return Score(value=1.0, reason=say("keeps saying “{piece}”", piece=piece[:60]), evidence=evidence)


def _template_tokens(case: Case) -> Score:
    # In code a token is being talked about, and <s>…</s> inside a text is HTML's strike-through.
    if _TOKEN.search(case.text):
        prose = _CODE.sub(lambda code: " " * len(code[0]), case.text)
        if found := list(_TOKEN.finditer(prose)):
            evidence = highlight(token.span() for token in found)
            return Score(value=1.0, reason=say("holds {token}", token=found[0][0]), evidence=evidence)
    return Score(value=0.0, reason=say("no template tokens"))


def _cut_off(cases: list[Case]) -> list[Score]:
    return [
        Score(value=1.0, reason=_sign(cut))
        if cut and not (cut.sign == "mid_sentence" and is_asked_program(case.example, case.text))
        else Score(value=0.0, reason=say("no sign of a cut"))
        for case, cut in zip(cases, cuts([cast(Reply, case).answer for case in cases]), strict=True)
    ]


def _sign(cut: Cut) -> str:
    if cut.sign == "fixed":
        return say("ends at the same length as others, {characters:,} characters", characters=cut.characters)
    return say("reached the length limit") if cut.sign == "limit" else say("breaks off mid-sentence")


def _other_language(cases: list[Case]) -> list[Score]:
    prompts: dict[str, str | None] = {}
    return [drift(case.example, case.text, prompts) for case in cases]


def _entry(name: str, label: str, about: str, help: str, check: Check) -> Entry:
    return fixed(Rule(replace(pass_fail(name, label, about, "lower"), primary=False), check), help)


ENTRIES = (
    _entry(
        "empty",
        say("Empty"),
        say("The share of answers that are empty."),
        say("Marks answers that are empty, and always runs."),
        each(_empty),
    ),
    _entry(
        "repeats",
        say("Repeats itself"),
        say("The share of answers that are stuck in a loop."),
        say("Marks answers that are stuck in a loop, and always runs."),
        each(_repeats),
    ),
    _entry(
        "cut_off",
        say("Cut off"),
        say("The share of answers that were cut off before their end."),
        say("Marks answers that were cut off before their end, and always runs."),
        _cut_off,
    ),
    _entry(
        "template_tokens",
        say("Template tokens"),
        say("The share of answers that hold a chat template's tokens."),
        say("Marks answers that hold a chat template's tokens, and always runs."),
        each(_template_tokens),
    ),
    _entry(
        "other_language",
        say("Other language"),
        say("The share of answers that are not in the prompt's language."),
        say("Marks answers that are not in the prompt's language, and always runs."),
        _other_language,
    ),
)
CHECKS = tuple(entry.name for entry in ENTRIES)


def health_findings(scores: list[Score], answers: list[Answer]) -> list[Finding]:
    """`cut_off`, `degenerate` and `language_shift`, from the scores of the health checks."""
    totals = Counter(score.system for score in scores if score.metric == "empty" and score.value is not None)
    hits: dict[str, dict[str, list[Score]]] = defaultdict(lambda: defaultdict(list))
    for score in scores:
        if score.value and score.metric in CHECKS:
            hits[score.system][score.metric].append(score)
    # A score holds the sign of a cut only in words, so the answers are read again where any was cut.
    given = [a for a in answers if a.text is not None] if any(own["cut_off"] for own in hits.values()) else []
    signs = {(a.example, a.system): cut for a, cut in zip(given, cuts(given), strict=True) if cut}
    return [finding for system, n in totals.items() for finding in _findings(system, n, hits[system], signs)]


def _findings(
    system: str, total: int, hits: dict[str, list[Score]], signs: dict[tuple[str, str], Cut]
) -> Iterator[Finding]:
    def of(found: list[Score]) -> str:
        return say_n(
            "{marked:,} of {count:,} answer", "{marked:,} of {count:,} answers", total, marked=len(found)
        )

    def finding(code: str, message: str, found: list[Score]) -> Finding:
        ids = list(dict.fromkeys(score.example for score in found))
        return Finding(code=code, system=system, message=message, examples=ids)

    for sign in ("limit", "fixed", "mid_sentence"):
        cut = [score for score in hits["cut_off"] if signs[score.example, system].sign == sign]
        if len(cut) >= (max(2, MIN_SHARE_MID_SENTENCE * total) if sign == "mid_sentence" else 1):
            characters = mode(signs[score.example, system].characters for score in cut)
            yield finding("cut_off", _cut_message(sign, of(cut), characters), cut)
    if faults := [name for name in ("empty", "repeats", "template_tokens") if hits[name]]:
        message = joined(_fault_message(name, of(hits[name])) for name in faults)
        yield finding("degenerate", message, [score for name in faults for score in hits[name]])
    if strayed := hits["other_language"]:
        how = mode(score.reason for score in strayed)
        message = say(
            "{answers} left the prompt's language (most often {how}). Rules on style and wording then "
            "measure the change of language too; add the rule language to score it by itself.",
            answers=of(strayed),
            how=how,
        )
        yield finding("language_shift", message, strayed)


def _cut_message(sign: str, answers: str, characters: int) -> str:
    if sign == "limit":
        return say(
            "{answers} reached the length limit, and scores cover only that part. Allow more new tokens to "
            "see them whole.",
            answers=answers,
        )
    if sign == "fixed":
        return say(
            "{answers} stopped at one fixed length ({characters:,} characters), and scores cover only that "
            "part. Something shortened them before they were saved; save the whole answers and compare "
            "again.",
            answers=answers,
            characters=characters,
        )
    return say(
        "{answers} broke off mid-sentence, and scores cover only that part. Generate them again with more "
        "new tokens to see them whole.",
        answers=answers,
    )


def _fault_message(check: str, answers: str) -> str:
    if check == "empty":
        return say(
            "{answers} came back empty. Check that the prompts use the chat template that the model was "
            "trained on.",
            answers=answers,
        )
    if check == "repeats":
        return say(
            "{answers} got stuck in a loop. Try a repetition penalty; in training, end each answer with the "
            "end-of-turn token.",
            answers=answers,
        )
    return say(
        "{answers} showed chat-template tokens. Decode with skip_special_tokens=True, or cut them off with "
        "a stop: clean-up step.",
        answers=answers,
    )
