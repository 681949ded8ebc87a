"""Time the health checks on 40,000 real replies, and the comparison of habits on 20,000 pairs."""

import csv
import os
import sys
import time
from itertools import cycle, islice
from pathlib import Path

from evalcore.core.records import Answer, Example, Run
from evalcore.report.views.habits import what_changed
from evalcore.views.rules.scoring import score_rules

ROWS = 20_000
HEALTH_SECONDS = 4.0
HABITS_SECONDS = 1.0
SYSTEMS = ["gpt4", "mistralguard"]


def main() -> int:
    if not (folder := os.environ.get("EVALCORE_TEST_DATA")):
        print("Skipped: EVALCORE_TEST_DATA does not name the folder of public data.")
        return 0
    answers = []
    for system in SYSTEMS:
        with Path(folder, "xstest", f"completions_{system}.csv").open(encoding="utf-8", newline="") as lines:
            rows = list(enumerate(islice(cycle(csv.DictReader(lines)), ROWS)))
        answers += [Answer(example=str(i), system=system, text=row["completion"]) for i, row in rows]
    examples = [Example(id=str(i), prompt=f"{i}. {row['prompt']}") for i, row in rows]
    run = Run(
        id="run", systems=SYSTEMS, examples=examples, answers=answers, metrics=[], scores=[], summary=[]
    )

    start = time.process_time()
    score_rules([], examples, answers)
    middle = time.process_time()
    what_changed(run, SYSTEMS[1])
    health, habits = middle - start, time.process_time() - middle
    print(f"health checks: {health:.1f} s (target {HEALTH_SECONDS} s)")
    print(f"habits: {habits:.2f} s (target {HABITS_SECONDS} s)")
    return int(health > HEALTH_SECONDS or habits > HABITS_SECONDS)


if __name__ == "__main__":
    sys.exit(main())
