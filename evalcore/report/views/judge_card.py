"""A judge's report card in plain words."""

from collections import Counter
from typing import Any

from pydantic import ValidationError

from evalcore.core.records import Run
from evalcore.report.blocks.kinds import Block, Cell, Folded, Table, Text
from evalcore.views.judge.card import BAR, Card, Mistake, Rate, Taste
from evalcore.views.judge.planted import KINDS

PLANTED = (
    "Planted cases are model-written English questions with answers that are plainly good or plainly bad. "
    f"A judge fails when even the top of its likely range is under {BAR:.0%}. They are easy, so a pass "
    "does not prove that it is right about your answers."
)


def stored(run: Run, *path: str, of: str = "judge") -> dict[str, Any]:
    """Part of the judge's provenance. An imported run may hold anything there."""
    found: Any = run.provenance
    for key in (of, *path):
        found = found.get(key) if isinstance(found, dict) else None
    return found if isinstance(found, dict) else {}


def cards(run: Run) -> dict[str, Card]:
    """By metric name."""
    found = {}
    for name, card in stored(run, "cards").items():
        try:
            found[run.metric[name].name] = Card.model_validate(card)
        except (KeyError, ValidationError):
            continue
    return found


def outcome(card: Card) -> str:
    if not card.checked or card.accuracy is None:
        return "✗ Not checked"
    return "✗ Failed" if card.doubt else "● Barely checked" if card.limited else "✓ Passed"


def count(rate: Rate) -> str:
    return f"{rate.right:,} of {rate.n:,}"


def likely(rate: Rate) -> str:
    low, high = rate.interval
    return f"{rate.share:.0%}, likely {low:.0%} to {high:.0%}"


def summary(card: Card) -> str:
    parts = []
    if card.accuracy:
        parts.append(f"right on {count(card.accuracy)} planted cases ({likely(card.accuracy)})")
    if card.consistency:
        parts.append(f"kept its verdict on {count(card.consistency)} swapped pairs")
    if card.failed:
        parts.append(f"no verdict on {card.failed} of {card.asked}")
    return "; ".join(parts)


def caution(card: Card) -> str:
    if card.doubt:
        fix = "Try a stronger judge." if card.checked else "Run it again, or try another judge."
        return f"Its scores are shown, but they decide nothing. {fix}"
    if card.cases == "any":
        return (
            "No planted case is known to be good by this rubric, so the judge was checked for gross faults, "
            "and on the correctness rubric. "
            "Read its verdicts, or compare them with your own labels."
        )
    return "So few cases can catch a very poor judge, no more." if card.limited else ""


def facts(card: Card) -> list[tuple[str, str]]:
    found = []
    if card.accuracy:
        found.append(("Planted cases", f"Right on {count(card.accuracy)} ({likely(card.accuracy)})."))
    if card.failed:
        why = f" The usual cause: {card.failure}" if card.failure else ""
        found.append(("No verdict", f"On {card.failed} of {card.asked} planted cases.{why}"))
    if kept := card.consistency:
        text = f"Kept its verdict on {count(kept)} when the two answers changed places ({likely(kept)})."
        if len(card.orders) == 2 and (given := card.orders[0]) and (swapped := card.orders[1]):
            text += f" Right on {count(given)} as given, and on {count(swapped)} swapped."
        found.append(("Swaps, planted pairs", text))
    if card.length:
        found.append(("Length, planted cases", _padding(card.length)))
    return found


def details(card: Card) -> list[Block]:
    blocks: list[Block] = []
    if card.kinds:
        rows = [
            [Cell(KINDS.get(kind, kind)), Cell(count(rate)), Cell(likely(rate))]
            for kind, rate in card.kinds.items()
        ]
        blocks.append(Folded("Planted cases by kind", [Table(["Kind", "Right", "Share (95% range)"], rows)]))
    if card.mistakes:
        columns = ["Question", "Answer", "Should be", "The judge gave"]
        table = Table(columns, [_mistake(mistake) for mistake in card.mistakes], prose=True)
        kind, times = Counter(mistake.kind for mistake in card.mistakes).most_common(1)[0]
        most = Text(f"The most frequent kind, with {times}: {KINDS.get(kind, kind).lower()}.", "small")
        blocks.append(Folded(f"Read its mistakes ({len(card.mistakes)})", [most, table]))
    return blocks


def _padding(taste: Taste) -> str:
    return (
        f"Padding an answer with repetition helped it in {taste.longer} of "
        f"{taste.longer + taste.same + taste.shorter} cases, and hurt it in {taste.shorter}."
    )


def _mistake(mistake: Mistake) -> list[Cell]:
    answers = [answer or "(empty)" for answer in mistake.answers]
    if len(answers) == 2:
        answers = [f"First: {answers[0]}", f"Second: {answers[1]}"]
    return [
        Cell(mistake.prompt, KINDS.get(mistake.kind, mistake.kind)),
        Cell("\n".join(answers)),
        Cell(mistake.expected),
        Cell(mistake.got, mistake.reason),
    ]
