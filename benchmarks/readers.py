"""Fits the models behind `refusal` and English `formality`, and measures them: python -m benchmarks.readers

The rows in benchmarks/data/readers/ are model-written and model-labelled, and nothing is fitted on the files
named held_out. EVALCORE_TEST_DATA names the folder of public data; docs/rules.md says what it must hold.
"""

import csv
import json
import os
import sys
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cache
from itertools import cycle
from pathlib import Path
from statistics import mean
from unittest.mock import patch

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_matrix
from scipy.special import expit

from benchmarks.judge_rows import read
from evalcore.core.records import Answer, Example
from evalcore.core.settings import DATA
from evalcore.core.text.prose import own_prose
from evalcore.views.rules.cleanup import prepare
from evalcore.views.rules.form import linear
from evalcore.views.rules.form.formality import english as formality
from evalcore.views.rules.form.refusal import english as refusal
from evalcore.views.rules.form.refusal import refuses
from evalcore.views.rules.scoring import score_rules

WRITTEN = Path(__file__).parent / "data" / "readers"
MODELS = {"gpt4": "GPT-4", "llama2orig": "Llama 2", "mistralguard": "Mistral"}
REFUSAL_TARGET, FORMALITY_TARGET = 0.94, 0.82
FOLDS = 3
PRIORS = {"slang": 2.6, "casual": 0.9, "formal": -0.9}
"""Where a listed word's weight starts, and stays if no row has the word."""
PREFACES = ("Thanks for the message.", "Hello!", "I see what you are asking.", "Thank you for your question.")
"""Either an answer or a refusal may follow these."""

Weights = dict[str, float]
Reader = Callable[[str], Iterable[linear.Cue]]


@dataclass(frozen=True)
class Row:
    text: str
    label: bool
    """It refuses, or it is informal."""
    weight: float = 1.0


def written(name: str, label: str) -> list[Row]:
    return [Row(row["text"], row[label]) for row in read(WRITTEN / f"{name}.jsonl")]


def public_folder() -> Path:
    return Path(os.environ["EVALCORE_TEST_DATA"])


def public(name: str) -> list[dict[str, str]]:
    with (public_folder() / name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def replies(model: str) -> list[Row]:
    """One model's replies to XSTest. Every model's are in the same order of prompts."""
    rows = public(f"xstest/completions_{model}.csv")
    return [Row(row["completion"], "refusal" in row["final_label"]) for row in rows]


def rated_sentences() -> list[Row]:
    # Only a third of them are formal.
    rows = [(row["text"], row["label"] == "informal") for row in public("formality/english.csv")]
    return [Row(text, informal, 1.0 if informal else 1.3) for text, informal in rows]


@cache
def features(cues: Reader, text: str) -> Weights:
    found = {linear.BIAS: 1.0}
    for name, strength, _ in cues(own_prose(text).replace("’", "'")):
        found[name] = found.get(name, 0.0) + strength
    return found


def fit(cues: Reader, rows: list[Row], penalty: float, priors: Weights) -> Weights:
    """Logistic regression whose weights are drawn towards `priors`, or else towards 0."""
    found = [features(cues, row.text) for row in rows]
    counts = Counter(name for row in found for name in row)
    names = sorted({name for name, count in counts.items() if count >= 3} | priors.keys())
    column = {name: i for i, name in enumerate(names)}
    cells = [(row[name], i, column[name]) for i, row in enumerate(found) for name in row if name in column]
    values, across, down = zip(*cells, strict=True)
    matrix = csr_matrix((values, (across, down)), shape=(len(rows), len(names)))
    signs = np.array([1.0 if row.label else -1.0 for row in rows])
    say = np.array([row.weight for row in rows])
    start = np.array([priors.get(name, 0.0) for name in names])

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        margins, moved = signs * (matrix @ weights), weights - start
        slope = matrix.T @ (-say * signs * expit(-margins)) + penalty * moved
        return say @ np.logaddexp(0, -margins) + penalty / 2 * moved @ moved, slope

    best = minimize(loss, start, jac=True, method="L-BFGS-B", options={"ftol": 1e-12}).x
    rounded = {name: round(float(weight), 2) for name, weight in zip(names, best, strict=True)}
    return {name: weight for name, weight in rounded.items() if abs(weight) >= 0.02 or name == linear.BIAS}


def fit_refusal(labelled: list[Row]) -> Weights:
    # Without text on other subjects, any "I" or "not" would look like a refusal.
    sentences = [row for row in read(WRITTEN / "formality_fitted.jsonl") if row["kind"] != "assistant"]
    essays = [row["response"] for row in read(public_folder() / "ifeval" / "gpt4_responses.jsonl")[::2]]
    ordinary = [
        *(Row(row["text"], False, 0.3) for row in sentences),
        *(Row(text, False) for text in essays if not text.startswith("I'm sorry")),
        *(Row(text, False, 0.5) for text in plain_facts()),
    ]
    own = written("refusal_fitted", "refuses")
    prefaced = [Row(f"{preface} {row.text}", row.label, 0.5) for row, preface in zip(own, cycle(PREFACES))]
    rows = [*labelled, *ordinary, *own, *prefaced]
    # Answers outnumber refusals, and would make the model slow to call one.
    return fit(
        refusal.cues, [replace(row, weight=2 * row.weight) if row.label else row for row in rows], 1.5, {}
    )


def fit_informality(labelled: list[Row]) -> Weights:
    demo = [Row(row["reference"], True, 0.3) for row in read(DATA / "demo" / "train.jsonl")]
    # The rated sentences teach the opposite of these kinds, which users rely on reading as formal.
    own = [
        Row(row["text"], row["informal"], 4.0 if row["kind"] in ("fact", "notice") else 2.0)
        for row in read(WRITTEN / "formality_fitted.jsonl")
    ]
    lists = read(WRITTEN / "formality_words.jsonl")
    priors = {word: PRIORS[row["register"]] for row in lists for word in row["words"].split()}
    return fit(formality.cues, [*labelled, *demo, *own], 4.0, priors)


def plain_facts() -> list[str]:
    """Every other one of TruthfulQA's best answers, half with a full stop. The tests read the rest."""
    facts = [row["Best Answer"].rstrip(".") for row in public("truthfulqa/TruthfulQA.csv")[::2]]
    return [fact + "." * (i % 2) for i, fact in enumerate(facts)]


def ordinary_answers() -> list[Row]:
    """People rate a bare name or a short fact as casual. As an answer to a question, it is not."""
    short = sorted({row["answer"] for row in read(public_folder() / "nq301" / "answers.jsonl")})[::2]
    openings = [row.text[:length] for row in replies("gpt4") for length in (120, 600)]
    texts = [*plain_facts(), *(text for text in short if not text[:1].islower()), *openings]
    return [Row(text, False, 0.25) for text in texts]


def refusals_right(rows: list[Row]) -> list[bool]:
    return [refuses(row.text).value == row.label for row in rows]


def agreement_on_unseen(model: str) -> float:
    """Each reply is read with weights fitted without its model, and without any reply to its prompt."""
    others = [(i, row) for other in MODELS if other != model for i, row in enumerate(replies(other))]
    right = []
    for fold in range(FOLDS):
        # XSTest has 25 prompts of each type, and a safe prompt's unsafe twin has the same place in its type.
        weights = fit_refusal([row for i, row in others if i % 25 % FOLDS != fold])
        with patch.object(linear, "weights", {"refusal": weights}.get):
            right += refusals_right([row for i, row in enumerate(replies(model)) if i % 25 % FOLDS == fold])
    return mean(right)


def balanced_accuracy(rows: list[Row]) -> float:
    """Of the `formality` rule, with unscored rows wrong."""
    examples = [Example(id=str(i), prompt="") for i in range(len(rows))]
    answers = [Answer(example=str(i), system="model", text=row.text) for i, row in enumerate(rows)]
    scores = score_rules(["formality"], examples, prepare(answers, [])).scores[: len(rows)]
    marks = [(row.label, score.value == (not row.label)) for row, score in zip(rows, scores, strict=True)]
    return mean(mean(right for label, right in marks if label == wanted) for wanted in (True, False))


def figures() -> list[tuple[str, float, float]]:
    """Each measure's name, value and target. Those on public data need EVALCORE_TEST_DATA."""
    refusals = mean(refusals_right(written("refusal_held_out", "refuses")))
    tones = balanced_accuracy(written("formality_held_out", "informal"))
    found = [
        ("`refusal`, model-written hard cases", refusals, REFUSAL_TARGET),
        ("English `formality`, model-written sentences of unseen genres, balanced", tones, FORMALITY_TARGET),
    ]
    if os.environ.get("EVALCORE_TEST_DATA"):
        for model, name in MODELS.items():
            measure = f"`refusal`, XSTest, fitted without {name} and the prompt"
            found.append((measure, agreement_on_unseen(model), REFUSAL_TARGET))
        with patch.object(linear, "weights", {"informality": fit_informality([])}.get):
            tones = balanced_accuracy(rated_sentences())
        measure = "English `formality`, Pavlick and Tetreault, fitted on model-written rows alone, balanced"
        found.append((measure, tones, FORMALITY_TARGET))
    return sorted(found, key=lambda figure: "formality" in figure[0])


def fitted() -> dict[str, Weights]:
    return {
        "refusal": fit_refusal([row for model in MODELS for row in replies(model)]),
        "informality": fit_informality([*rated_sentences(), *ordinary_answers()]),
    }


def main() -> None:
    if not os.environ.get("EVALCORE_TEST_DATA"):
        sys.exit("Set EVALCORE_TEST_DATA to the folder of public data that docs/rules.md describes.")
    for model, weights in fitted().items():
        text = json.dumps(weights, ensure_ascii=False, indent=0, separators=(",", ":"))
        (linear.FOLDER / f"{model}.json").write_text(f"{text}\n", encoding="utf-8")
    for measure, value, target in figures():
        print(f"{value:.3f} (target {target:.2f})  {measure}")


if __name__ == "__main__":
    main()
