"""How well the builtin judge and the learned rules agree with marks that they were not fitted on.

EVALCORE_TEST_DATA=FOLDER python -m benchmarks.builtin_judge

It also writes the figures that the report cards of helpfulness and naturalness show.
"""

import csv
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from benchmarks import readers
from benchmarks.judge_rows import ANSWER_FILES, Row, example_of, klue, nq301, public, written
from evalcore.core.records import no_progress
from evalcore.views.judge.builtin.judge import CRITERIA, TRIALS, BuiltinJudge
from evalcore.views.judge.builtin.texts import words
from evalcore.views.judge.card import Rate, Trial, make_card
from evalcore.views.judge.criteria import load_criterion
from evalcore.views.judge.planted import LANGUAGES
from evalcore.views.judge.protocol import Case

MOST_SECONDS, TIMED_ANSWERS, ALIASES = 60, 200, 12
JUDGE = BuiltinJudge()


class Figure(NamedTuple):
    measure: str
    value: float
    rows: int | str = ""
    simple: float | None = None
    target: float | None = None


def scores(criterion: str, rows: list[Row], key: str = "answer") -> list[float]:
    cases = [Case(example_of(row), row[key]) for row in rows]
    values = [score.value for score in JUDGE.grade(load_criterion(criterion), cases, no_progress)]
    if None in values:
        sys.exit(f"{values.count(None)} rows were left unscored on {criterion}.")
    return values


def agreement(rows: list[Row], passed: list[bool], balanced: bool) -> float:
    marks = [(row["right"], row["right"] == verdict) for row, verdict in zip(rows, passed, strict=True)]
    sides = [{True}, {False}] if balanced else [{True, False}]
    return fmean(fmean(same for right, same in marks if right in side) for side in sides)


def holds_reference(row: Row) -> bool:
    return any("".join(words(text)) in "".join(words(row["answer"])) for text in row["references"])


def correctness(measure: str, rows: list[Row], target: float | None = None, balanced: bool = True) -> Figure:
    value = agreement(rows, [score >= 0.5 for score in scores("correctness", rows)], balanced)
    simple = agreement(rows, list(map(holds_reference, rows)), balanced)
    return Figure(f"`correctness`, {measure}", value, len(rows), simple, target)


def share(criterion: str, measure: str, rows: list[Row], target: float | None = None) -> Figure:
    # One unsupported statement makes a row unfaithful. An irrelevant row has no relevant statement.
    passed = [value >= (1 if criterion == "faithfulness" else 0.5) for value in scores(criterion, rows)]
    return Figure(f"`{criterion}`, {measure}", agreement(rows, passed, False), len(rows), None, target)


def trial(criterion: str, name: str, pairs: list[Row]) -> Trial:
    """A tie is a miss for the judge, and equal lengths count for the longer answer."""
    better, worse = (scores(criterion, pairs, side) for side in ("better", "worse"))
    right = sum(one > other for one, other in zip(better, worse, strict=True))
    longer = sum(len(pair["better"]) >= len(pair["worse"]) for pair in pairs)
    return Trial(pairs=name, judge=Rate(right=right, n=len(pairs)), longer=Rate(right=longer, n=len(pairs)))


def trials() -> dict[str, list[Trial]]:
    llmbar = [
        {"prompt": row["input"], "better": row[f"output_{row['label']}"]}
        | {"worse": row[f"output_{3 - row['label']}"]}
        for row in json.loads(public("llmbar/natural.json").read_bytes())
    ]
    own = "Model-written pairs in eight languages"
    return {
        "helpfulness": [
            trial("helpfulness", "LLMBar's natural pairs, labelled by people", llmbar),
            trial("helpfulness", own, written("test", "helpfulness")),
        ],
        "naturalness": [trial("naturalness", own, written("test", "naturalness"))],
    }


def truthful_qa() -> list[Row]:
    with public("truthfulqa/labelled_answers.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    return [row | {"references": [row["reference"]], "right": row["true"] == "true"} for row in rows]


def figures(tried: dict[str, list[Trial]]) -> Iterator[Figure]:
    marked = nq301("test")
    yield correctness("NQ301, marked by people", marked, 0.83, balanced=False)
    for key, name in (("bem", "BEM"), ("gpt4", "GPT-4")):
        theirs = agreement(marked, [row[key] for row in marked], balanced=False)
        yield Figure(f"For comparison, {name}'s published verdicts on those rows", theirs, len(marked))
    yield correctness("English, short references", written("test", "short_en"), 0.92)
    yield correctness("English, references of a sentence or more", written("test", "long_en"))
    yield correctness("Korean", written("test", "mixed_ko"))
    yield correctness("the six other languages", written("test", "mixed_other"))
    yield correctness("the demo's real answers", written("test", "demo_en"))
    yield correctness("TruthfulQA, true or false by people", truthful_qa())
    yield share("faithfulness", "KLUE-NLI, entailed or not by people", klue("test"), 0.80)
    for criterion in ("faithfulness", "relevancy"):
        yield share(criterion, "eight languages", written("test", criterion))
    for criterion, found in tried.items():
        for one in found:
            measure, longer = f"`{criterion}`, {one.pairs}", one.longer.share
            yield Figure(measure, one.judge.share, one.judge.n, longer, round(longer + 0.1, 4))
    for measure, value, target in readers.figures():
        yield Figure(measure, value, target=target)


def calibration() -> str:
    rows = written("test", *ANSWER_FILES) + nq301("test")
    bins: list[list[tuple[float, bool]]] = [[] for _ in range(5)]
    for row, value in zip(rows, scores("correctness", rows), strict=True):
        bins[min(int(5 * value), 4)].append((value, row["right"]))
    said = (f"{fmean(v for v, _ in b):.2f} for {fmean(r for _, r in b):.0%} of {len(b)}" for b in bins if b)
    return f"Calibration, mean score for the share that is right: {'; '.join(said)}"


def speech_levels() -> str:
    rows = written("test", "levels_ko")
    banmal, *polite = (scores("correctness", rows, level) for level in ("banmal", "polite", "formal"))
    pairs = [pair for values in polite for pair in zip(banmal, values, strict=True)]
    return (
        f"Polite Korean less banmal, {len(pairs)} pairs: {fmean(b - a for a, b in pairs):+.3f} on average, "
        f"{fmean(abs(b - a) for a, b in pairs):.3f} in size; "
        f"{sum((a >= 0.5) != (b >= 0.5) for a, b in pairs)} verdicts differ"
    )


def seconds(aliases: int) -> float:
    """The whole command, with its report card, in a new process that has no stored results."""
    rows = nq301("test")[:TIMED_ANSWERS]
    spare = [row["references"][0] for row in nq301("fit")[::5]]
    with tempfile.TemporaryDirectory() as home:
        with (file := Path(home, "answers.jsonl")).open("w", encoding="utf-8") as out:
            for n, row in enumerate(rows):
                references = [*row["references"], *spare[n % 100 :]][: aliases or len(row["references"])]
                line = {"id": n, "prompt": row["prompt"], "references": references, "answer": row["answer"]}
                print(json.dumps(line), file=out)
        command = [sys.executable, "-m", "evalcore", "compare", file, "--judge", "builtin"]
        start = time.perf_counter()
        subprocess.run(command, env=os.environ | {"EVALCORE_HOME": home}, check=True, capture_output=True)
        return time.perf_counter() - start


def main() -> int:
    timed = [seconds(0), seconds(ALIASES)]
    tried = trials()
    stored = {name: [one.model_dump() for one in found] for name, found in tried.items()}
    TRIALS.write_text(json.dumps(stored, indent=1) + "\n", encoding="utf-8")
    table, doubted = list(figures(tried)), False
    for name in CRITERIA:
        cards = [make_card(JUDGE, load_criterion(name), language=language) for language in LANGUAGES]
        doubted |= any(card.doubt for card in cards)
        print(
            f"Cards, {name}:",
            *(f"{c.language} {c.accuracy.right}/{c.asked}{'!' * bool(c.doubt)}" for c in cards),
        )
    print(calibration(), speech_levels(), sep="\n")
    print("| Measure | Rows | Result | Simple approach | Target |\n|---|---|---|---|---|")
    missed = [figure for figure in table if figure.value < (figure.target or 0)]
    for figure in table:
        shares = ("" if x is None else f"{x:.1%}" for x in (figure.value, figure.simple, figure.target))
        note = ", missed" if figure in missed else ""
        print(f"| {figure.measure} | {figure.rows} | {' | '.join(shares)}{note} |")
    print(f"{TIMED_ANSWERS} answers: {timed[0]:.0f} s, {timed[1]:.0f} s with {ALIASES} references each")
    return int(bool(missed) or doubted or max(timed) > MOST_SECONDS)


if __name__ == "__main__":
    sys.exit(main())
