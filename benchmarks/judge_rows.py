"""The marked rows that the builtin judge is fitted, calibrated and tested on. No question is in two parts.

Those in benchmarks/data/judge are model-written and model-labelled. EVALCORE_TEST_DATA holds the public ones.
"""

import json
import os
import sys
import zlib
from pathlib import Path
from typing import Any

from evalcore.core.records import Example, Message

Row = dict[str, Any]

WRITTEN = Path(__file__).parent / "data" / "judge"
ANSWER_FILES = ("short_en", "long_en", "mixed_ko", "mixed_other")
HARDER_FILES = ("detail_en", "detail_ko", "open_en", "real")
"""References with side details, loosely marked search queries, and what small models really wrote."""
_PUBLIC_LOTS = {"calibration": {0}, "fit": {2, 4, 6}, "test": {1, 3, 5, 7}}


def public(name: str) -> Path:
    return Path(os.environ.get("EVALCORE_TEST_DATA") or sys.exit("Set EVALCORE_TEST_DATA.")) / name


def read(path: Path) -> list[Row]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def written(part: str, *names: str) -> list[Row]:
    """`part` is fit, calibration or test. An eighth of the fit folder is kept for calibration."""
    folder = WRITTEN / ("test" if part == "test" else "fit")
    rows = [row for name in names for row in read(folder / f"{name}.jsonl")]
    return [row for row in rows if part == "test" or (_lot(row) == 0) == (part == "calibration")]


def nq301(part: str) -> list[Row]:
    rows = [row for row in read(public("nq301/answers.jsonl")) if _lot(row) in _PUBLIC_LOTS[part]]
    return [row | {"right": row["acceptable"], "language": "en"} for row in rows]


def klue(part: str) -> list[Row]:
    """As an answer and its context. The adapter is trained on none of it."""
    return [
        {"passage": row["premise"], "answer": row["hypothesis"], "right": row["gold_label"] == "entailment"}
        for row in read(public("klue/nli.jsonl"))
        if _lot(row) in _PUBLIC_LOTS[part]
    ]


def example_of(row: Row) -> Example:
    return Example(
        id="",
        prompt=row.get("prompt", ""),
        history=[Message(**turn) for turn in row.get("history", [])],
        references=row.get("references", []),
        context=[row["passage"]] if "passage" in row else row.get("context", []),
    )


def _lot(row: Row) -> int:
    return zlib.crc32(next(row[key] for key in ("prompt", "premise", "better") if key in row).encode()) % 8
