"""Time and peak memory as the examples grow, with a 150,000-token vocabulary: python -m benchmarks.scaling

The model is a small random Llama, so that logits are the largest thing in memory. Each case is a process of
its own, on Linux or macOS.
"""

import multiprocessing
import os
import random
import resource
import sys
import tempfile
import time
from pathlib import Path

VOCABULARY, PROMPT_TOKENS, FEW = 150_000, 2048, 20
ONE_ROW_MB = 4 * VOCABULARY * PROMPT_TOKENS / 1e6
MOST_TIME_RATIO, MOST_GROWTH_MB = 11, 100


def peak_mb() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def build(folder: Path) -> None:
    from tests.models import tiny

    base = tiny.save_model(folder / "base", vocab_size=VOCABULARY, max_position_embeddings=4096)
    tiny.save_adapter(folder / "tuned", base)


def measure(folder: Path, examples: int, score_prompt: bool) -> tuple[float, float]:
    """Seconds, and megabytes above the peak of a run on one short example."""
    from evalcore.engine.run import evaluate
    from tests.models.helpers import conversation, spec_for, write_chats

    def run(count: int, tokens: int) -> None:
        draw = random.Random(count)
        # The tokenizer spends one token on each digit.
        chats = [conversation("".join(draw.choices("0123456789", k=tokens)), "7" * 32) for _ in range(count)]
        data = write_chats(folder / "chats.jsonl", chats)
        os.environ["EVALCORE_HOME"] = tempfile.mkdtemp(dir=folder)
        asked = {"views": ["loss", "rules"], "max_new_tokens": 4, "score_prompt": score_prompt}
        done = evaluate(spec_for(folder / "base", folder / "tuned", data=str(data), **asked))
        assert all(score.value is not None for score in done.scores if score.metric.startswith("loss"))

    run(1, 8)
    before, start = peak_mb(), time.perf_counter()
    run(examples, PROMPT_TOKENS)
    return time.perf_counter() - start, peak_mb() - before


def main(folder: Path) -> int:
    os.environ["CUDA_VISIBLE_DEVICES"] = ""
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        pool.apply(build, (folder,))
        cases = [(FEW, False), (10 * FEW, False), (2, True)]
        few, many, whole = (pool.apply(measure, (folder, *case)) for case in cases)
    ratio = many[0] / few[0]
    times = f"{FEW} examples take {few[0]:.1f} s and {10 * FEW} take {many[0]:.1f} s"
    growth = f"they add {few[1]:.0f} MB and {many[1]:.0f} MB to the peak"
    logits = f"scoring the prompts too adds {whole[1]:.0f} MB"
    checks = {
        f"{times}: {ratio:.1f} times as long (at most {MOST_TIME_RATIO})": ratio <= MOST_TIME_RATIO,
        f"{growth} (at most {MOST_GROWTH_MB} MB apart)": many[1] <= few[1] + MOST_GROWTH_MB,
        f"{logits} (one row's logits would be {ONE_ROW_MB:.0f} MB)": max(whole[1], many[1]) < ONE_ROW_MB / 2,
    }
    for text, met in checks.items():
        print("OK:" if met else "MISS:", text)
    return int(not all(checks.values()))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(Path(scratch)))
