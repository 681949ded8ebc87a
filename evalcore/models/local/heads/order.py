"""Which of a head's outputs is which label. PEFT does not save that, so it may have to be worked out."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations

from evalcore.core.errors import InputError
from evalcore.core.text.messages import joined, say
from evalcore.core.text.prose import shortened
from evalcore.models.local.heads.saved import Head

_GAP = re.compile(r"(?<=\w)[\s_-]+(?=\w)")
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?")
_CLEAR = 1.645
"""In standard errors: what chance exceeds one time in twenty."""
_SHOWN = 12

Tally = Counter[tuple[int, str]]
"""How often each output was the highest on a text with each reference, by its key."""


@dataclass(frozen=True)
class Order:
    labels: list[str]
    """One for each output, spelt as the references spell it."""
    source: str
    guessed: bool = False


def key(label: str) -> str:
    plain = _GAP.sub(" ", unicodedata.normalize("NFC", label).strip().casefold())
    return plain.removesuffix(".0") if is_number(plain) else plain


def is_number(label: str) -> bool:
    return bool(_NUMBER.fullmatch(label))


def spellings(labels: Iterable[str]) -> dict[str, str]:
    """Each label's first spelling, by its key, in the order of first appearance."""
    found: dict[str, str] = {}
    for label in dict.fromkeys(labels):
        found.setdefault(key(label), label.strip())
    return found


def orders(
    head: Head, references: list[str], training: list[str], typed: list[str], own: list[str]
) -> list[Order]:
    """The one that is known, or else guesses for `settled` to check.

    `typed` is the label rule's list, and `own` the data set's.
    """
    counts = Counter(map(key, references))
    if counts.keys().isdisjoint(map(key, training)):
        # One file has names where the other has numbers.
        training = []
    known = spellings(references + training)

    def spelt(labels: Sequence[str]) -> list[str]:
        return [known.get(key(label), label) for label in labels]

    def share(labels: Sequence[str]) -> float:
        keys = set(map(key, labels))
        return (
            sum(counts[one] for one in keys) / counts.total() if len(keys) == len(labels) == head.size else 0
        )

    for stated, source in (
        (head.names, say("as it was saved")),
        (typed, say("as the label rule lists them")),
        (own, say("as the data set numbers them")),
    ):
        if share(stated) > 0.5:
            return [Order(spelt(stated), source)]
    numbers, guesses = list(map(str, range(head.size))), []
    if share(numbers) == 1:
        # With no 0 among them, they may be counted from 1.
        guesses.append(Order(spelt(numbers), say("by the references' numbers"), guessed="0" not in known))
    elif len(known) == head.size:
        labels = sorted(known.values(), key=float if all(map(is_number, known)) else str)
        guesses.append(Order(labels, say("in sorted order"), guessed=True))
        if len(trained := spellings(training)) == head.size:
            guesses.append(
                Order(spelt(list(trained)), say("as they first appear in the training data"), True)
            )
    if guesses:
        return guesses
    problem = say(
        "{name} has {size} outputs, and the number of different references is {count} ({labels}).",
        name=head.name,
        size=head.size,
        count=len(known),
        labels=listed(list(known.values())),
    )
    fix = say(
        "Check that the references are its labels, and list them all in the order of training, in a rule "
        "such as label:a,b,c."
    )
    raise InputError(joined([problem, fix]))


def settled(name: str, candidates: list[Order], tally: Tally) -> tuple[Order, str]:
    """The order to use, and a warning if the head's answers speak against it. A guess must bear out."""
    order = max(candidates, key=lambda candidate: _hits(candidate.labels, tally))
    doubt = _best_exchange(list(map(key, order.labels)), tally)[0]
    refused = order.guessed and (doubt > _CLEAR or not _beats_chance(order.labels, tally))
    if not refused and doubt <= (1 if order.guessed else _CLEAR):
        return order, ""
    better = _rearranged(order.labels, tally) if doubt > 1 else order.labels
    other = say(
        "Its answers would be right more often ({more:,} against {fewer:,} of {total:,}) if its outputs were "
        "label:{labels}.",
        more=_hits(better, tally),
        fewer=_hits(order.labels, tally),
        total=tally.total(),
        labels=",".join(better),
    )
    if not refused:
        return order, joined([other, say("Check that the labels are numbered as they were in training.")])
    unknown = say(
        "{name} does not say which output is which label, and its answers do not confirm the usual order "
        "({labels}).",
        name=name,
        labels=listed(order.labels),
    )
    fix = say(
        "List the labels in the order of training, in a rule such as label:{labels}.", labels=",".join(better)
    )
    raise InputError(joined([unknown, *([other] if better != order.labels else []), fix]))


def listed(labels: Sequence[str]) -> str:
    shown = [shortened(label, 40) for label in labels[:_SHOWN]]
    return ", ".join(shown + ["…"] * (len(labels) > _SHOWN))


def _hits(labels: list[str], tally: Tally) -> int:
    return sum(tally[output, key(label)] for output, label in enumerate(labels))


def _best_exchange(keys: list[str], tally: Tally) -> tuple[float, int, int]:
    """The clearest gain, in standard errors, from exchanging the labels of two outputs, and the two."""

    def gain(one: int, other: int) -> float:
        now = tally[one, keys[one]] + tally[other, keys[other]]
        then = tally[one, keys[other]] + tally[other, keys[one]]
        return (then - now) / math.sqrt(then + now or 1)

    return max((gain(*pair), *pair) for pair in combinations(range(len(keys)), 2))


def _rearranged(labels: list[str], tally: Tally) -> list[str]:
    """With two labels exchanged for as long as that gains right answers."""
    keys, spelling = list(map(key, labels)), spellings(labels)
    while (best := _best_exchange(keys, tally))[0] > 0:
        _, one, other = best
        keys[one], keys[other] = keys[other], keys[one]
    return [spelling[one] for one in keys]


def _beats_chance(labels: list[str], tally: Tally) -> bool:
    """Whether it is right more often than the same answers would be, shuffled."""
    given, wanted, total = Counter[int](), Counter[str](), tally.total() or 1
    for (output, reference), count in tally.items():
        given[output] += count
        wanted[reference] += count
    chance = sum(given[output] * wanted[key(label)] for output, label in enumerate(labels)) / total**2
    return _hits(labels, tally) - total * chance > _CLEAR * math.sqrt(total * chance * (1 - chance))
