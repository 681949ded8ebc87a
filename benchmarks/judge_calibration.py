"""Turn the builtin judge's logits into probabilities, on rows that its adapter was not trained on:

EVALCORE_TEST_DATA=FOLDER python -m benchmarks.judge_calibration
"""

import json

import numpy as np
from scipy.optimize import minimize

from benchmarks.judge_rows import ANSWER_FILES, HARDER_FILES, example_of, klue, nq301, written
from benchmarks.judge_training import harder, marked, plain_answers
from evalcore.core.records import no_progress
from evalcore.models.local.classifier import PairClassifier
from evalcore.views.judge.builtin.heads import ADAPTER, CALIBRATION, HEADS
from evalcore.views.judge.builtin.methods import best_reference, signs
from evalcore.views.judge.builtin.reading import read_all
from evalcore.views.judge.builtin.texts import for_support

Point = tuple[dict[str, float], bool]


def regression(points: list[Point], even: bool) -> dict[str, float]:
    """Logistic, with a light penalty. With `even`, right and wrong rows weigh the same in all."""
    x = np.array([[1, *terms.values()] for terms, _ in points])
    side = np.array([1 if right else -1 for _, right in points])
    say = 1 / (1 + side * side.mean() * even)
    best = minimize(lambda w: say @ np.logaddexp(0, -side * (x @ w)) + w @ w / 2, np.zeros(x.shape[1])).x
    return dict(zip(["bias", *points[0][0]], best.round(3).tolist(), strict=True))


def main() -> None:
    model, points = PairClassifier(ADAPTER, HEADS), {head: [] for head in HEADS}
    lessons = [*marked("calibration"), *harder("calibration"), *plain_answers("calibration")]
    for row in klue("calibration"):
        lessons.append((for_support(example_of(row), row["answer"])[0], {"supported": row["right"]}))
    for (_, marks), logits in zip(lessons, model.classify([pair for pair, _ in lessons]), strict=True):
        for head, right in marks.items():
            points[head].append(({"logit": logits[head]}, right))
    rows = written("calibration", *ANSWER_FILES, *HARDER_FILES) + nq301("calibration")
    found = read_all([best_reference(example_of(row), row["answer"]) for row in rows], model, no_progress)
    for row, (logit, reference) in zip(rows, found, strict=True):
        terms = {"logit": logit, **signs(example_of(row), row["answer"], reference)}
        points["correct"].append((terms, row["right"]))
    weights = {head: regression(points[head], even=head == "correct") for head in HEADS}
    CALIBRATION.write_text(json.dumps(weights, indent=1) + "\n", encoding="utf-8")
    for head in HEADS:
        print(f"{head}: {len(points[head])} rows, {weights[head]}")


if __name__ == "__main__":
    main()
