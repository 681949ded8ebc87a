"""What the Judge view adds to the usual results."""

from evalcore.records import Run
from evalcore.report import judge_card


def card_lines(run: Run) -> list[str]:
    """For the terminal: each criterion's report card, and what follows from it."""
    lines = []
    for name, card in judge_card.cards(run).items():
        lines.append(f"Report card, {name}: {judge_card.outcome(card)}: {judge_card.summary(card)}.")
        lines += filter(None, [judge_card.caution(card)])
    return lines
