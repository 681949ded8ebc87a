"""A judge's report card in plain words."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from pydantic import ValidationError

from evalcore.core.records import Run
from evalcore.core.text.plural import counted
from evalcore.report.blocks.kinds import Block, Cell, Facts, Folded, Heading, Table, Text
from evalcore.views.judge.card import BAR, Card, Mistake, Rate
from evalcore.views.judge.planted import KINDS
from evalcore.views.judge.verdicts import count_rows
from evalcore.views.rules.language import language_name

PLANTED = (
    "Planted cases are model-written questions with answers that are plainly good or plainly bad. "
    f"A judge fails when even the top of its likely range is under {BAR:.0%}. They are easy, so a pass "
    "does not prove that it is right about your answers."
)


def stored(run: Run, *path: str, of: str = "judge") -> dict[str, Any]:
    """Part of the judge's provenance. An imported run may hold anything there."""
    found: Any = run.provenance
    for key in (of, *path):
        found = found.get(key) if isinstance(found, dict) else None
    return found if isinstance(found, dict) else {}


def criteria(run: Run) -> list[dict[str, Any]]:
    found = stored(run).get("criteria")
    return [each for each in found if isinstance(each, dict)] if isinstance(found, list) else []


def cards(run: Run, of: str = "judge") -> dict[str, Card]:
    """The judge's are by metric name."""
    found = {}
    for name, card in stored(run, "cards", of=of).items():
        with suppress(ValidationError):
            found[name] = Card.model_validate(card)
    if of != "judge":
        return found
    for name, card in found.items():
        # Not every stored card has its count.
        if card.rows is None and (scores := [score for score in run.scores if score.metric == name]):
            card.rows = count_rows(scores, run.answers)
    return {name: card for name, card in found.items() if name in run.metric}


def blocks(title: str, card: Card, more: Sequence[tuple[str, str]] = ()) -> list[Block]:
    shown: list[Block] = [Heading(f"{title}: {outcome(card)}")]
    if notice := f"{card.doubt} {caution(card)}".strip():
        shown.append(Text(notice, "notice"))
    return [*shown, Facts([*_facts(card), *more]), *_details(card)]


def outcome(card: Card) -> str:
    if not card.checked or card.accuracy is None:
        return "✗ Not checked"
    if card.doubt:
        return "✗ Failed"
    if card.rows and card.rows.few:
        return "● Scored under half of the answers" if card.rows.scored else "✗ Scored no answer"
    return "● Barely checked" if card.limited else "✓ Passed"


def count(rate: Rate) -> str:
    return f"{rate.right:,} of {rate.n:,}"


def likely(rate: Rate) -> str:
    low, high = rate.interval
    return f"{rate.share:.0%}, likely {low:.0%} to {high:.0%}"


def summary(card: Card) -> str:
    parts = []
    if card.accuracy:
        cases = f"planted cases in {language_name(card.language)}"
        parts.append(f"right on {count(card.accuracy)} {cases} ({likely(card.accuracy)})")
    if card.consistency:
        parts.append(f"kept its verdict on {count(card.consistency)} swapped pairs")
    if card.failed:
        parts.append(f"no verdict on {card.failed} of {card.asked}")
    return "; ".join(parts)


def caution(card: Card) -> str:
    if card.doubt:
        fix = "Try a stronger judge." if card.checked else "Run it again, or try another judge."
        return f"Its scores are shown, but they decide nothing. {fix}"
    said = []
    if (rows := card.rows) and rows.few:
        scored = f"It scored {rows.scored:,} of the {counted(rows.given, 'answer')} that it was given"
        said.append(
            f"{scored if rows.given else 'No answer could be put to it'}, so the planted cases say little "
            "about this run. The reason is beside each answer."
        )
    if card.language != card.data_language:
        sat, data = language_name(card.language), language_name(card.data_language)
        said.append(
            f"Your examples are in {data}, which has no planted cases, so the judge was checked in {sat} "
            "only. Read some of its verdicts."
        )
    if card.cases == "any":
        said.append(
            "No planted case is known to be good by this rubric, so the judge was checked for gross faults, "
            "and on the correctness rubric. "
            "Read its verdicts, or compare them with your own labels."
        )
    if card.limited and not said:
        return "So few cases can catch a very poor judge, no more."
    return " ".join(said)


def _facts(card: Card) -> list[tuple[str, str]]:
    found = []
    if card.accuracy:
        found.append(("Planted cases", f"Right on {count(card.accuracy)} ({likely(card.accuracy)})."))
    found.append(("Checked in", f"{language_name(card.language)}."))
    for trial in card.trials:
        chose = f"It preferred the better answer in {count(trial.judge)} ({likely(trial.judge)})."
        longer = f"Choosing the longer answer is right in {trial.longer.share:.0%}."
        found.append(("Against length alone", f"{trial.pairs}, not fitted on. {chose} {longer}"))
    if card.failed:
        why = f" The usual cause: {card.failure}" if card.failure else ""
        found.append(("No verdict", f"On {card.failed} of {card.asked} planted cases.{why}"))
    if kept := card.consistency:
        text = f"Kept its verdict on {count(kept)} when the two answers changed places ({likely(kept)})."
        if len(card.orders) == 2 and (given := card.orders[0]) and (swapped := card.orders[1]):
            text += f" Right on {count(given)} as given, and on {count(swapped)} swapped."
        found.append(("Swaps, planted pairs", text))
    if taste := card.length:
        helped = f"helped it in {taste.longer} of {taste.longer + taste.same + taste.shorter} cases"
        text = f"Padding an answer with repetition {helped}, and hurt it in {taste.shorter}."
        found.append(("Length, planted cases", text))
    return found


def _details(card: Card) -> list[Block]:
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
