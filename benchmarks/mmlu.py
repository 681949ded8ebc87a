"""Our MMLU predictions beside lm-evaluation-harness's: python benchmarks/mmlu.py --data FOLDER

FOLDER holds MMLU in the original layout; benchmarks/harness.py says how to install the harness. It takes
far longer than we do, so `--keep FOLDER` stores its output and uses it again.
"""

import argparse
import os
import sys
import tempfile
import time
from pathlib import Path

import harness

from evalcore.core.records import Scored, no_progress
from evalcore.core.spec import Spec
from evalcore.models.local.system import local_systems
from evalcore.views.probes.sets.mmlu import LETTERS, mmlu

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
SUBJECTS = ("astronomy", "high_school_computer_science")
SHOTS, AGREEMENT = 5, 0.99


def ours(data: Path) -> Scored:
    spec = Spec(base=MODEL, quant="none", mmlu_data=str(data), mmlu_shots=SHOTS)
    (probe,) = mmlu(",".join(SUBJECTS), spec)
    assert probe.measure
    with local_systems(spec) as (system,):
        return probe.measure(probe.examples, system, system, no_progress)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--python", help="the Python that has lm-eval installed (or LM_EVAL_PYTHON)")
    parser.add_argument("--keep", type=Path, help="a folder for the harness's output")
    options = parser.parse_args()
    python, data = harness.find_python(options.python), options.data.resolve()
    tasks = [harness.mmlu_task(python, subject, data) for subject in SUBJECTS]
    arguments = ["--model_args", f"pretrained={MODEL},dtype=float32", "--device", "cpu"]
    arguments += ["--num_fewshot", str(SHOTS), "--batch_size", "1"]
    with tempfile.TemporaryDirectory() as scratch:
        os.environ |= {"EVALCORE_HOME": scratch, "CUDA_VISIBLE_DEVICES": ""}
        reference = harness.run(python, tasks, arguments, options.keep or Path(scratch) / "harness")
        start = time.perf_counter()
        scored = ours(data)
        seconds = time.perf_counter() - start

    samples = [sample for task in reference.samples.values() for sample in task]
    same, gaps = 0, []
    for sample, answer, score in zip(samples, scored.answers, scored.scores, strict=True):
        theirs = [float(response[0]) for response in sample["filtered_resps"]]
        same += answer.text == LETTERS[theirs.index(max(theirs))]
        if score.evidence:
            gaps += [abs(a - b) for a, b in zip(score.evidence["logprobs"], theirs, strict=True)]
    met = same >= AGREEMENT * len(samples)
    earlier = ", in an earlier run" if reference.kept else ""
    print(f"With loading: {seconds:.0f} s; the harness at batch size 1: {reference.seconds:.0f} s{earlier}")
    print(
        f"Right: {sum(score.value == 1 for score in scored.scores)}; "
        f"the harness: {sum(sample['acc'] == 1 for sample in samples)}"
    )
    print(
        f"{'OK' if met else 'MISS'}: {same} of {len(samples)} predictions equal (at least {AGREEMENT:.0%}); "
        f"log-probabilities differ by at most {max(gaps, default=float('nan')):.1e}"
    )
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
