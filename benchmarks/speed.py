"""Our time beside lm-evaluation-harness's and a plain loop's: python -m benchmarks.speed --mmlu FOLDER

FOLDER holds MMLU in the original layout; benchmarks/harness.py says how to install the harness. The model is
the demo's base with its `sensible` adapter, on the CPU. Each timing starts from an empty store.

On a CPU with AVX-512 BF16, bitsandbytes multiplies 4-bit weights in bfloat16 although float32 is asked for.
The harness then runs both ways. The targets hold for both, and equal results are required in float32.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from benchmarks.harness import find_python
from evalcore.core.records import no_progress
from evalcore.core.spec import Quant, Spec
from evalcore.engine.presets import demo
from evalcore.models.kernels import cpu_kernel
from evalcore.models.local.system import LocalSystem, local_systems
from evalcore.models.system import Chat, Continuation
from evalcore.views.probes.sets.mmlu import mmlu

BASE, ADAPTER = "HuggingFaceTB/SmolLM2-135M-Instruct", demo.FOLDER / "sensible"
TARGETS = {"loss": 2, "process": 2, "mmlu": 5, "generation": 2}
"""How many times faster than the harness, in 4-bit."""
ROUNDS = {"loss": 3, "generation": 3}
"""Work of a few seconds is raced several times, and the round with the median ratio counts."""
LOSS_EXAMPLES, PROMPTS, NEW_TOKENS = 96, 32, 48
NATS_PER_TOKEN = 1e-4


@dataclass
class Outcome:
    title: str
    ours: float
    theirs: dict[str, Any]
    agreement: str
    agrees: bool

    @property
    def ratio(self) -> float:
        return float(self.theirs["seconds"] / self.ours)


@dataclass
class Race:
    python: str
    quant: Quant
    bfloat16: bool
    data: Path
    subject: str
    scratch: Path
    batch_size: int = 16

    @cached_property
    def rows(self) -> list[dict[str, str]]:
        files = (demo.FOLDER / name for name in ("heldout.jsonl", "train.jsonl"))
        return [json.loads(line) for file in files for line in file.read_text("utf-8").splitlines()]

    @cached_property
    def words(self) -> Any:
        from transformers import AutoTokenizer

        return AutoTokenizer.from_pretrained(BASE)

    @cached_property
    def spec(self) -> Spec:
        # The copy is the default, except on CPUs where bitsandbytes has a bfloat16 kernel.
        settings = {"max_new_tokens": NEW_TOKENS, "mmlu_data": str(self.data), "dense_copy": True}
        return Spec.of({"base": BASE, "adapters": [str(ADAPTER)], "quant": self.quant, **settings})

    def prompt(self, row: dict[str, str]) -> str:
        chat = [{"role": "user", "content": row["prompt"]}]
        return str(self.words.apply_chat_template(chat, add_generation_prompt=True, tokenize=False))

    def ids(self, rows: list[dict[str, str]]) -> list[tuple[list[int], list[int]]]:
        encode, end = self.words.encode, self.words.eos_token
        return [(encode(self.prompt(row)), encode(row["reference"] + end)) for row in rows]

    def empty_store(self) -> None:
        os.environ["EVALCORE_HOME"] = tempfile.mkdtemp(dir=self.scratch)

    def ours(self, work: Callable[[LocalSystem], Any]) -> tuple[float, Any]:
        """Loading is not counted, on either side. Merging the adapter is."""
        self.empty_store()
        with local_systems(self.spec) as (_, tuned):
            tuned.describe()
            start = time.perf_counter()
            results = work(tuned)
            return time.perf_counter() - start, results

    def theirs(self, **job: Any) -> dict[str, Any]:
        asked, answered = self.scratch / "job.json", self.scratch / "outcome.json"
        model = {"base": BASE, "adapter": str(ADAPTER), "quant": self.quant, "bfloat16": self.bfloat16}
        asked.write_text(json.dumps(job | model), "utf-8")
        start = time.perf_counter()
        script = Path(__file__).with_name("speed_harness.py")
        subprocess.run([self.python, script, asked, answered], check=True, stdout=sys.stderr)
        return {"process": time.perf_counter() - start, **json.loads(answered.read_bytes())}

    @cached_property
    def plain_loop(self) -> tuple[float, list[float]]:
        from tests.models import plain

        load = plain.load if self.bfloat16 else plain.load_unfused
        ids, model = self.ids(self.rows[:LOSS_EXAMPLES]), load(BASE, self.quant, ADAPTER)
        start = time.perf_counter()
        losses = [plain.loss_after(model, prompt, answer) for prompt, answer in ids]
        return time.perf_counter() - start, losses

    def loss(self) -> Outcome:
        rows = self.rows[:LOSS_EXAMPLES]
        ids, requests = self.ids(rows), [Continuation(Chat((), r["prompt"]), r["reference"]) for r in rows]
        theirs = self.theirs(work="loss", rows=ids, sizes=[4, 8, 16, 32])
        self.batch_size = theirs["size"]
        seconds, results = self.ours(lambda system: system.likelihood(requests, no_progress))
        slow, looped = self.plain_loop
        title = f"Loss, {len(rows)} chats (a plain loop takes {slow:.1f} s)"
        gap = max(
            max(abs(ours.nats - nats) / ours.tokens, abs(ours.nats / ours.tokens - loop))
            for ours, nats, loop in zip(results, theirs["results"], looped, strict=True)
        )
        return Outcome(title, seconds, theirs, f"within {gap:.0e} nats a token", gap < NATS_PER_TOKEN)

    def process(self) -> Outcome:
        theirs = self.theirs(work="loss", rows=self.ids(self.rows), sizes=[self.batch_size], base_too=True)
        file = self.scratch / "chats.json"
        file.write_text(json.dumps([{k: r[k] for k in ("prompt", "reference")} for r in self.rows]), "utf-8")
        self.empty_store()
        command = (
            f"-m evalcore run --base {BASE} --quant {self.quant} --dense-copy --views loss --json".split()
        )
        start = time.perf_counter()
        run = json.loads(
            subprocess.check_output([sys.executable, *command, "--data", file, "--adapter", ADAPTER])
        )
        seconds = time.perf_counter() - start
        scores = [
            s
            for name in run["systems"]
            for s in run["scores"]
            if (s["system"], s["metric"]) == (name, "loss")
        ]
        gap = max(
            abs(s["value"] - nats / s["weight"]) for s, nats in zip(scores, theirs["results"], strict=True)
        )
        title = f"Loss of base and adapter, {len(self.rows)} chats, the whole process"
        theirs["seconds"] = theirs["process"]
        return Outcome(title, seconds, theirs, f"within {gap:.0e} nats a token", gap < NATS_PER_TOKEN)

    def mmlu(self) -> Outcome:
        (probe,) = mmlu(self.subject, self.spec)
        prompts: dict[Any, None] = {}

        def work(system: Any) -> Any:
            def noting(requests: list[Continuation], progress: Any) -> Any:
                prompts.update(dict.fromkeys(request.after for request in requests))
                return LocalSystem.likelihood(system, requests, progress)

            assert probe.measure
            system.likelihood = noting
            return probe.measure(probe.examples, system, system, no_progress)

        seconds, scored = self.ours(work)
        # A subject may ask a question twice, which is then computed once on either side.
        letters = list(
            {
                e.prompt + str(e.choices): a.text for e, a in zip(probe.examples, scored.answers, strict=True)
            }.values()
        )
        theirs = self.theirs(work="mmlu", rows=list(prompts), sizes=[1, 2, 4, 8], trial=8)
        return _compared(f"MMLU {self.subject}, 5-shot", seconds, letters, theirs)

    def generation(self) -> Outcome:
        rows = self.rows[:PROMPTS]
        theirs = self.theirs(
            work="generation", rows=[(self.prompt(r), NEW_TOKENS) for r in rows], sizes=[16, 32]
        )
        chats = [Chat((), row["prompt"]) for row in rows]
        seconds, replies = self.ours(lambda system: system.generate(chats, no_progress))
        title = f"Generation, {PROMPTS} prompts, {NEW_TOKENS} tokens"
        return _compared(title, seconds, [reply.text for reply in replies], theirs)


def _compared(title: str, seconds: float, texts: list[str | None], theirs: dict[str, Any]) -> Outcome:
    same = sum(a == b for a, b in zip(texts, theirs["results"], strict=True))
    return Outcome(title, seconds, theirs, f"{same} of {len(texts)} equal", same == len(texts))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mmlu", type=Path, required=True)
    parser.add_argument("--subject", default="astronomy")
    parser.add_argument("--python", help="the Python that has lm-eval installed (or LM_EVAL_PYTHON)")
    parser.add_argument("--quant", choices=["4bit", "none"], action="append", help="default: both")
    parser.add_argument("--only", choices=list(TARGETS), action="append")
    options = parser.parse_args()
    os.environ["CUDA_VISIBLE_DEVICES"] = ""
    python, lines, missed = find_python(options.python), [], False
    ways = [(quant, False) for quant in options.quant or ("4bit", "none")]
    if ("4bit", False) in ways and cpu_kernel.available():
        ways.append(("4bit", True))
    with tempfile.TemporaryDirectory() as scratch:
        for quant, bfloat16 in ways:
            race = Race(python, quant, bfloat16, options.mmlu.resolve(), options.subject, Path(scratch))
            way = f"{quant}, the harness in bfloat16" if bfloat16 else quant
            for name in options.only or TARGETS:
                rounds: list[Outcome] = [getattr(race, name)() for _ in range(ROUNDS.get(name, 1))]
                outcome = sorted(rounds, key=lambda each: each.ratio)[len(rounds) // 2]
                theirs, target = outcome.theirs, TARGETS[name] if quant == "4bit" else 0
                met = (bfloat16 or all(each.agrees for each in rounds)) and outcome.ratio >= target
                ratios = ", ".join(f"{each.ratio:.2f}" for each in rounds)
                missed |= not met
                lines.append(
                    f"{'OK' if met else 'MISS'} [{way}] {outcome.title}: {outcome.ours:.1f} s; the harness "
                    f"{theirs['seconds']:.1f} s at batch size {theirs['size']} (tried {theirs['tried']}); "
                    f"{outcome.ratio:.2f}x{f' (at least {target}x)' if target else ''}; by round {ratios}; "
                    + " and ".join(dict.fromkeys(each.agreement for each in rounds))
                )
                print(lines[-1], file=sys.stderr, flush=True)
    print("\n".join(lines))
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
