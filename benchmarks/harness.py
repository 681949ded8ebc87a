"""Calls lm-evaluation-harness, which lives in an environment of its own, for the benchmarks that compare.

python -m venv harness && harness/bin/pip install "lm-eval[hf]"
export LM_EVAL_PYTHON=harness/bin/python
"""

import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Task = dict[str, Any]
"""The settings of a task, as in the harness's YAML files."""


@dataclass
class Output:
    samples: dict[str, list[dict[str, Any]]]
    """By task, in the order of the data."""
    seconds: float
    """The whole process, with loading."""
    kept: bool
    """Whether it comes from an earlier run, whose time says little about this one."""


def find_python(given: str | None = None) -> str:
    python = given or os.environ.get("LM_EVAL_PYTHON")
    if not python:
        sys.exit("Name the Python that has lm-eval[hf] installed, with --python or LM_EVAL_PYTHON.")
    return python


def mmlu_task(python: str, subject: str, data: Path) -> Task:
    """The harness's own settings for a subject, reading `data` (the original layout) in place of the hub."""
    ask = "import importlib.util as u; print(u.find_spec('lm_eval').submodule_search_locations[0])"
    package = Path(subprocess.check_output([python, "-c", ask], text=True).strip())
    return {
        "include": str(package / "tasks" / "mmlu" / "default" / f"mmlu_{subject}.yaml"),
        "task": f"local_mmlu_{subject}",
        "tag": "local_mmlu",
        "dataset_path": "csv",
        "dataset_name": None,
        "dataset_kwargs": {
            "data_files": {split: str(data / split / f"{subject}_{split}.csv") for split in ("dev", "test")},
            "column_names": ["question", "A", "B", "C", "D", "answer"],
            "keep_default_na": False,
        },
        "doc_to_text": "{{question.strip()}}\nA. {{A}}\nB. {{B}}\nC. {{C}}\nD. {{D}}\nAnswer:",
        "doc_to_target": "{{'ABCD'.index(answer)}}",
    }


def run(python: str, tasks: list[Task], arguments: list[str], folder: Path) -> Output:
    """Run the tasks with the harness's `arguments`, unless `folder` holds the output of the same request."""
    request, record = {"tasks": tasks, "arguments": arguments}, folder / "request.json"
    earlier = json.loads(record.read_text("utf-8")) if record.exists() else {}
    kept = earlier.get("request") == request
    if not kept:
        (folder / "tasks").mkdir(parents=True, exist_ok=True)
        for task in tasks:
            (folder / "tasks" / f"{task['task']}.yaml").write_text(json.dumps(task), "utf-8")
        command = [python, "-m", "lm_eval", "--model", "hf", *arguments, "--log_samples"]
        command += ["--tasks", ",".join(task["task"] for task in tasks)]
        command += ["--include_path", str(folder / "tasks"), "--output_path", str(folder / "output")]
        start = time.perf_counter()
        subprocess.run(command, check=True, stdout=sys.stderr)
        earlier = {"request": request, "seconds": time.perf_counter() - start}
        record.write_text(json.dumps(earlier), "utf-8")
    return Output({task["task"]: _samples(folder, task["task"]) for task in tasks}, earlier["seconds"], kept)


def _samples(folder: Path, task: str) -> list[dict[str, Any]]:
    newest = max((folder / "output").rglob(f"samples_{task}_[0-9]*.jsonl"), key=lambda path: path.name)
    with newest.open(encoding="utf-8") as lines:
        return sorted(map(json.loads, lines), key=lambda sample: sample["doc_id"])
