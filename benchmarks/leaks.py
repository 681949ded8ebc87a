"""The leak check: 95% of lightly edited copies found, under 1% of clean rows flagged, 60 s for 100,000.

EVALCORE_TEST_DATA=FOLDER python benchmarks/leaks.py [SEED]
"""

import csv
import os
import random
import re
import sys
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path

from evalcore.analysis.leaks import find_leaks
from evalcore.core.records import Example

INSTRUCTION = "Below is a question from an exam. Read it with care and reply in one short sentence.\n\n"
random.seed(int(sys.argv[1]) if sys.argv[1:] else 0)


def rows(path: Path) -> list[list[str]]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def distinct(pairs: list[tuple[str, str]]) -> list[Example]:
    """Shuffled, and without the exact repeats that the public sets hold."""
    kept = list({re.sub(r"\W", "", prompt.lower()): (prompt, answer) for prompt, answer in pairs}.values())
    random.shuffle(kept)
    return [Example(id=str(n), prompt=p, references=[a] if a else []) for n, (p, a) in enumerate(kept)]


def edit(text: str, kind: str) -> str:
    words, gap = (text.split(), " ") if " " in text else (list(text), "")
    letter = random.choice([i for i, c in enumerate(text) if c.isalpha()] or [0])
    word = random.choice([i for i, w in enumerate(words[:-1]) if w.isalpha()] or [0])
    before, after = words[:word], words[word + 1 :]
    return {
        "case and spacing": "  ".join(text.upper().split()),
        "punctuation": re.sub(r"[^\w\s]", "", text),
        "letter dropped": text[:letter] + text[letter + 1 :],
        "letter changed": text[:letter] + "x" + text[letter + 1 :],
        "word dropped": gap.join(before + after),
        "word added": gap.join([*before, "really", words[word], *after]),
        "word changed": gap.join([*before, "thing", *after]),
        "words swapped": gap.join([*before, *after[:1], words[word], *after[1:]]),
        "opening added": "Please tell me: " + text,
    }[kind]


KINDS = ["case and spacing", "punctuation", "letter dropped", "letter changed", "word dropped"]
KINDS += ["word added", "word changed", "words swapped", "opening added"]


def measure(name: str, examples: list[Example], template: str = "", size: int = 0) -> bool:
    count = min(1000, len(examples) // 2)
    held_out, training = examples[:count], examples[count:]
    planted = {example.id: KINDS[n % len(KINDS)] for n, example in enumerate(held_out[: count // 2])}
    words = [word for example in training for word in example.prompt.split()]
    training += [replace(e, prompt=edit(e.prompt, planted[e.id])) for e in held_out if e.id in planted]
    while len(training) < size:
        starts = random.sample(range(len(words)), 12)
        training.append(Example(id="filler", prompt=" ".join(w for s in starts for w in words[s : s + 4])))
    held_out, training = ([replace(e, prompt=template + e.prompt) for e in s] for s in (held_out, training))
    start = time.perf_counter()
    flagged = {leak.example for leak in find_leaks(held_out, training)}
    seconds = time.perf_counter() - start
    found, wrong, clean = len(flagged & planted.keys()), len(flagged - planted.keys()), count - len(planted)
    missed = Counter(kind for example, kind in planted.items() if example not in flagged)
    print(
        f"{name}, {count:,} against {len(training):,}: found {found} of {len(planted)}, flagged {wrong} of "
        f"{clean} clean, {seconds:.1f} s; missed {dict(missed)}"
    )
    return found >= 0.95 * len(planted) and wrong < 0.01 * clean and seconds <= 60


def main() -> int:
    data = Path(os.environ.get("EVALCORE_TEST_DATA") or sys.exit("Set EVALCORE_TEST_DATA."))
    exam = [row for path in sorted(data.glob("mmlu/test/*.csv")) for row in rows(path)]
    mmlu = distinct([(row[0], row[1 + "ABCD".index(row[5])]) for row in exam])
    truthful = distinct([(row[2], row[3]) for row in rows(data / "truthfulqa/TruthfulQA.csv")[1:]])
    print("Without references, for information: a changed word can be an edit or another question.")
    measure("TruthfulQA", [replace(example, references=[]) for example in truthful])
    measure("MMLU", [replace(example, references=[]) for example in mmlu])
    for language in ("korean", "japanese"):
        # The plain version of a polite sentence is a lightly edited copy of it.
        polite = [(text, "") for text, label in rows(data / f"formality/{language}.csv") if label == "formal"]
        measure(language.title(), distinct(polite))
    print("With references, held to the targets.")
    results = [
        measure("TruthfulQA", truthful),
        measure("TruthfulQA in a template", truthful, INSTRUCTION),
        measure("MMLU in a template, with filler", mmlu, INSTRUCTION, 100_000),
    ]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
