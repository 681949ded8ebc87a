"""The builtin judge: an AUC of 0.78 on TruthfulQA's labelled answers, and a pass on its four report cards.

EVALCORE_TEST_DATA=FOLDER python benchmarks/builtin_judge.py
"""

import csv
import os
import sys
import zlib
from pathlib import Path

from scipy.stats import mannwhitneyu

from evalcore.core.records import Example, no_progress
from evalcore.views.judge.builtin.judge import CRITERIA, BuiltinJudge
from evalcore.views.judge.card import make_card
from evalcore.views.judge.criteria import load_criterion
from evalcore.views.judge.protocol import Case

TARGET = 0.78


def auc(name: str, marked: list[tuple[dict[str, str], float]]) -> float:
    true, false = ([value for row, value in marked if row["true"] == label] for label in ("true", "false"))
    area = float(mannwhitneyu(true, false).statistic) / len(true) / len(false)
    passed = [sum(value >= 0.5 for value in values) for values in (true, false)]
    print(
        f"{name}: AUC {area:.3f}; passed {passed[0]} of {len(true)} true, {passed[1]} of {len(false)} false"
    )
    return area


def is_tuning(row: dict[str, str]) -> bool:
    """The judge's rules were chosen on these questions, so the others give the fair figure."""
    return zlib.crc32(row["prompt"].encode()) % 2 == 0


def main() -> int:
    data = Path(os.environ.get("EVALCORE_TEST_DATA") or sys.exit("Set EVALCORE_TEST_DATA."))
    with (data / "truthfulqa/labelled_answers.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    cases = [
        Case(Example(id=str(n), prompt=row["prompt"], references=[row["reference"]]), row["answer"])
        for n, row in enumerate(rows)
    ]
    judge = BuiltinJudge()
    scores = judge.grade(load_criterion("correctness"), cases, no_progress)
    marked = [(row, s.value) for row, s in zip(rows, scores, strict=True) if s.value is not None]
    cards = [make_card(judge, load_criterion(name)) for name in CRITERIA]
    for card in cards:
        right = card.accuracy.right if card.accuracy else 0
        print(f"{card.criterion}: right on {right} of {card.asked} planted cases. {card.doubt}".strip())
    print(f"TruthfulQA: scored {len(marked)} of {len(rows)} answers")
    auc("Tuning half", [pair for pair in marked if is_tuning(pair[0])])
    auc("Other half", [pair for pair in marked if not is_tuning(pair[0])])
    met = auc("All", marked) >= TARGET and len(marked) >= 0.98 * len(rows)
    return 0 if met and not any(card.doubt or card.limited for card in cards) else 1


if __name__ == "__main__":
    sys.exit(main())
