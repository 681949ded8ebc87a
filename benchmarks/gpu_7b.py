"""A random model of Llama-2-7B's shape in 4-bit: peak GPU memory, and time for loss beside a plain loop.

Run `python -m benchmarks.gpu_7b` from the checkout. It needs a CUDA card with 16 GB and 14 GB of disk.
"""

import gc
import os
import random
import sys
import tempfile
import time
from pathlib import Path

import torch

from evalcore.engine.run import evaluate
from tests.models import plain, tiny
from tests.models.helpers import Conversation, conversation, loss_of, loss_run, spec_for, write_chats

SHAPE = {
    "vocab_size": 32000,
    "hidden_size": 4096,
    "intermediate_size": 11008,
    "num_hidden_layers": 32,
    "num_attention_heads": 32,
    "num_key_value_heads": 32,
    "max_position_embeddings": 4096,
    "initializer_range": 0.02,
}
EXAMPLES = 200
NEW_TOKENS = 64
MOST_GB = 16
FREE_ON_SMALL_CARD = 15 * 10**9
MOST_DIFFERENCE = 0.005
"""Between the two mean losses, in nats per token: bfloat16 rounds a batch differently."""


def build(folder: Path) -> tuple[Path, Path]:
    from transformers import AutoModelForCausalLM, LlamaConfig

    words = tiny.tokenizer()
    torch.manual_seed(0)
    with torch.device("cuda"):
        config = LlamaConfig(**SHAPE, eos_token_id=words.eos_token_id)
        model = AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16)
    model.save_pretrained(folder / "base")
    words.save_pretrained(folder / "base")
    return folder / "base", tiny.save_adapter(folder / "tuned", model, spread=0.005, r=16, lora_alpha=32)


def make_chats() -> list[Conversation]:
    draw = random.Random(0)

    def text(most: int) -> str:
        return " ".join(draw.choices(["the", "class", "is", "of", "two", "colour"], k=draw.randint(20, most)))

    return [conversation(text(150), text(200)) for _ in range(EXAMPLES)]


def start() -> float:
    gc.collect()
    torch.cuda.empty_cache()
    torch.cuda.reset_peak_memory_stats()
    return time.perf_counter()


def plain_losses(base: Path, adapter: Path, chats: list[Conversation]) -> list[list[tuple[float, int]]]:
    from peft import PeftModel

    model, words = plain.load(base, "4bit", device="cuda"), tiny.tokenizer()
    before = plain.losses(model, words, chats)
    return [before, plain.losses(PeftModel.from_pretrained(model, adapter).eval(), words, chats)]


def main(folder: Path) -> int:
    os.environ["EVALCORE_HOME"] = str(folder / "home")
    base, adapter = build(folder)
    chats = make_chats()
    data = write_chats(folder / "chats.jsonl", chats)
    # Neither side should pay for the first read of the files or the kernels' start.
    plain_losses(base, adapter, chats[:2])

    # What a 16 GB card would have free, so that batches halve as they would there.
    start()
    ballast = torch.empty(
        max(0, torch.cuda.mem_get_info()[0] - FREE_ON_SMALL_CARD), dtype=torch.uint8, device="cuda"
    )

    def cost(started: float) -> tuple[float, float, float]:
        """Seconds, and the peak GB in tensors and held by the allocator."""
        torch.cuda.synchronize()
        used, held = torch.cuda.max_memory_allocated(), torch.cuda.max_memory_reserved()
        return time.perf_counter() - started, (used - len(ballast)) / 1e9, (held - len(ballast)) / 1e9

    costs = {}
    started = start()
    expected = plain_losses(base, adapter, chats)
    costs["plain loop, loss"] = cost(started)
    started = start()
    run = loss_run(data, base, adapter, quant="4bit")
    costs["evalcore, loss"] = cost(started)
    started = start()
    asked = {"views": ["rules"], "rules": ["max_words:35"], "max_new_tokens": NEW_TOKENS}
    evaluate(spec_for(base, adapter, data=str(data), quant="4bit", **asked))
    costs[f"evalcore, {NEW_TOKENS}-token answers"] = cost(started)

    means = [row.mean or 0.0 for row in run.summary if row.metric == "loss"]
    gap = max(abs(mean - plain.mean(theirs)) for mean, theirs in zip(means, expected, strict=True))
    worst = max(
        abs((ours or 0.0) - theirs)
        for system, rows in zip(run.systems, expected, strict=True)
        for (ours, _), (theirs, _) in zip(loss_of(run, system), rows, strict=True)
    )
    print(f"{torch.cuda.get_device_name()}, {run.provenance['versions']}")
    print(
        f"{EXAMPLES} examples, {sum(n for _, n in expected[0])} answer tokens; two systems, loading included"
    )
    for name, (seconds, used, held) in costs.items():
        print(f"{name:30} {seconds:6.1f} s   peak {used:5.2f} GB in tensors, {held:5.2f} GB held")
    print(f"losses {means}; difference from the plain loop: {gap:.1e} in the mean, {worst:.1e} at most")
    checks = {
        f"peak memory under {MOST_GB} GB": max(used for _, used, _ in costs.values()) < MOST_GB,
        f"mean loss within {MOST_DIFFERENCE}": gap < MOST_DIFFERENCE,
        "faster than the plain loop": costs["evalcore, loss"][0] < costs["plain loop, loss"][0],
    }
    for name, met in checks.items():
        print("met:" if met else "MISSED:", name)
    return 0 if all(checks.values()) else 1


if __name__ == "__main__":
    if not torch.cuda.is_available():
        sys.exit("This benchmark needs a CUDA card.")
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(Path(scratch)))
