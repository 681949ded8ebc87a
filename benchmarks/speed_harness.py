"""lm-evaluation-harness's side of speed.py, which runs this in the harness's environment.

It reads a job from the file named first, and writes the seconds and results to the file named second.
"""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from lm_eval.api.instance import Instance
from lm_eval.models.huggingface import HFLM
from peft import PeftModel
from transformers import AutoModelForCausalLM, AutoTokenizer, BitsAndBytesConfig


def load(job: dict[str, Any]) -> Any:
    four = BitsAndBytesConfig(
        load_in_4bit=True,
        bnb_4bit_quant_type="nf4",
        bnb_4bit_use_double_quant=True,
        bnb_4bit_compute_dtype=torch.float32,
    )
    options = {"quantization_config": four} if job["quant"] == "4bit" else {}
    model = AutoModelForCausalLM.from_pretrained(
        job["base"], dtype=torch.float32, device_map="cpu", **options
    )
    for layer in model.modules():
        if hasattr(layer, "support_avx512bf16_for_cpu"):
            layer.support_avx512bf16_for_cpu = job["bfloat16"]
    return model


def loss(harness: HFLM, rows: list[Any]) -> list[float]:
    # As token ids, because from text the harness would also score the line break that ends the prompt.
    requests = [(None, prompt, answer) for prompt, answer in rows]
    return [-value for value, _ in harness._loglikelihood_tokens(requests, disable_tqdm=True)]


def mmlu(harness: HFLM, prompts: list[Any]) -> list[str]:
    requests = [Instance("loglikelihood", {}, (prompt, f" {x}"), 0) for prompt in prompts for x in "ABCD"]
    values = [value for value, _ in harness.loglikelihood(requests, disable_tqdm=True)]
    return ["ABCD"[best] for best in torch.tensor(values).view(-1, 4).argmax(-1)]


def generation(harness: HFLM, rows: list[Any]) -> list[str]:
    requests = [
        Instance("generate_until", {}, (prompt, {"until": [], "max_gen_toks": most, "do_sample": False}), 0)
        for prompt, most in rows
    ]
    return [text.strip() for text in harness.generate_until(requests, disable_tqdm=True)]


def main(job: dict[str, Any]) -> dict[str, Any]:
    model, words = load(job), AutoTokenizer.from_pretrained(job["base"])

    def timed(work: Callable[..., list[Any]], rows: list[Any], size: int) -> dict[str, Any]:
        harness = HFLM(model, tokenizer=words, batch_size=size)
        start = time.perf_counter()
        results = work(harness, rows)
        return {"seconds": time.perf_counter() - start, "size": size, "results": results}

    work, rows, sizes = (
        {"loss": loss, "mmlu": mmlu, "generation": generation}[job["work"]],
        job["rows"],
        job["sizes"],
    )
    before = timed(work, rows, sizes[0])["results"] if job.get("base_too") else []
    model = PeftModel.from_pretrained(model, job["adapter"]).eval()
    if len(sizes) > 1:
        timed(work, rows[:1], 1)
    trial = rows[: job.get("trial")]
    tried = [timed(work, trial, size) for size in sizes]
    best = min(tried, key=lambda outcome: outcome["seconds"])
    whole = best if trial == rows else timed(work, rows, best["size"])
    return whole | {
        "results": before + whole["results"],
        "tried": {t["size"]: round(t["seconds"], 1) for t in tried},
    }


if __name__ == "__main__":
    Path(sys.argv[2]).write_text(json.dumps(main(json.loads(Path(sys.argv[1]).read_bytes()))), "utf-8")
