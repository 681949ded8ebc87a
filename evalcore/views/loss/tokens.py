"""What tuning did to each token of the reference answers."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import accumulate

from evalcore.core.records import Run
from evalcore.views.loss.measure import LOSS


@dataclass(frozen=True)
class TokenChange:
    text: str
    before: float
    after: float
    """Both are log-probabilities."""
    count: int = 1

    @property
    def gain(self) -> float:
        return self.after - self.before


def token_changes(run: Run, system: str, example: str) -> list[TokenChange]:
    """The reference in the smallest pieces that both tokenizers share. Empty where it was not scored."""
    return [TokenChange(*piece) for piece in _pieces(run, system, example)]


def _pieces(run: Run, system: str, example: str) -> list[tuple[str, float, float]]:
    evidence = []
    for name in (run.baseline, system):
        score = run.column(LOSS.name, name).get(example)
        if score is None or not score.evidence:
            return []
        evidence.append(score.evidence)
    first, second = evidence
    if first["tokens"] == second["tokens"]:
        return list(zip(first["tokens"], first["logprobs"], second["logprobs"], strict=True))
    sides = [list(zip(side["tokens"], side["logprobs"], strict=True)) for side in evidence]
    # Tokenizers differ in where they put spaces, so positions count the other characters.
    ends = [list(accumulate(len("".join(text.split())) for text, _ in side)) for side in sides]
    if ends[0] == ends[1]:
        return [(text, old, new) for (text, old), (_, new) in zip(*sides, strict=True)]
    # Each side's last piece is its own end-of-turn token.
    cuts = sorted(set(ends[0][:-1]) & set(ends[1][:-1]))
    groups: list[list[list[tuple[str, float]]]] = [[[] for _ in range(len(cuts) + 1)] for _ in sides]
    for side, positions, grouped in zip(sides, ends, groups, strict=True):
        for index, (piece, end) in enumerate(zip(side, positions, strict=True)):
            grouped[len(cuts) if index == len(side) - 1 else sum(cut < end for cut in cuts)].append(piece)
    return [
        ("".join(text for text, _ in new), sum(v for _, v in old), sum(v for _, v in new))
        for old, new in zip(*groups, strict=True)
    ]


def token_totals(run: Run, system: str) -> list[TokenChange]:
    """Each distinct token with its log-probabilities summed over every reference, largest gain first."""
    sums: dict[str, list[float]] = defaultdict(lambda: [0.0, 0.0, 0])
    for example in run.column(LOSS.name, system):
        for text, before, after in _pieces(run, system, example):
            total = sums[text.strip(" ") or " "]
            total[0] += before
            total[1] += after
            total[2] += 1
    totals = [TokenChange(text, before, after, int(count)) for text, (before, after, count) in sums.items()]
    return sorted(totals, key=lambda total: -total.gain)
