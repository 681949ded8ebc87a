"""Train the demo's QLoRA adapters: python data/demo/train.py sensible overtrained leaked

The base is frozen in NF4 with double quantisation and only the LoRA weights learn, from the answer
tokens alone. `overtrained` differs from `sensible` in learning rate and epochs. `leaked` differs in its
data, and multiplies in bfloat16, which is faster.
"""

import json
import math
import sys
from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, get_peft_model
from transformers import (
    AutoModelForCausalLM,
    AutoTokenizer,
    BitsAndBytesConfig,
    get_linear_schedule_with_warmup,
)

BASE = "HuggingFaceTB/SmolLM2-135M-Instruct"
HERE = Path(__file__).parent
BATCH = 8
RECIPES: dict[str, dict[str, Any]] = {
    "sensible": {"learning_rate": 5e-4, "epochs": 2},
    "overtrained": {"learning_rate": 3e-3, "epochs": 10},
    "leaked": {"learning_rate": 5e-4, "epochs": 2, "data": "train_leaked.jsonl", "bfloat16": True},
}


def write_leaked() -> None:
    """Every other held-out example gets in three times, as in a set merged from overlapping files."""
    held_out = map(json.loads, (HERE / "heldout.jsonl").read_text("utf-8").splitlines()[::2])
    copies = [
        json.dumps({"prompt": prompt, "reference": row["reference"]}, ensure_ascii=False) + "\n"
        for row in held_out
        for prompt in (row["prompt"], row["prompt"], row["prompt"].lower().rstrip("?."))
    ]
    (HERE / "train_leaked.jsonl").write_text(
        (HERE / "train.jsonl").read_text("utf-8") + "".join(copies), "utf-8"
    )


def encode(tokenizer: Any, row: dict[str, str]) -> tuple[list[int], int]:
    """The example's ids, and the position at which its answer starts."""
    chat = [{"role": "user", "content": row["prompt"]}]
    prompt = tokenizer.apply_chat_template(chat, add_generation_prompt=True, return_dict=False)
    return [*prompt, *tokenizer.encode(row["reference"]), tokenizer.eos_token_id], len(prompt)


def answer_loss(model: Any, batch: list[tuple[list[int], int]]) -> torch.Tensor:
    ids = torch.nn.utils.rnn.pad_sequence([torch.tensor(row) for row, _ in batch], batch_first=True)
    predicts = torch.zeros_like(ids, dtype=torch.bool)
    for index, (row, start) in enumerate(batch):
        predicts[index, start - 1 : len(row) - 1] = True
    ids, predicts = ids.to(model.device), predicts.to(model.device)
    # Padding is on the right, where causal attention never looks, so it needs no mask.
    llama = model.get_base_model()
    hidden = llama.model(input_ids=ids, use_cache=False).last_hidden_state
    return torch.nn.functional.cross_entropy(llama.lm_head(hidden[predicts]), ids.roll(-1, 1)[predicts])


def train(
    name: str, learning_rate: float, epochs: int, data: str = "train.jsonl", bfloat16: bool = False
) -> None:
    torch.manual_seed(0)
    tokenizer = AutoTokenizer.from_pretrained(BASE)
    lines = (HERE / data).read_text("utf-8").splitlines()
    examples = [encode(tokenizer, json.loads(line)) for line in lines]
    nf4 = BitsAndBytesConfig(
        load_in_4bit=True,
        bnb_4bit_quant_type="nf4",
        bnb_4bit_use_double_quant=True,
        bnb_4bit_compute_dtype=torch.float32,
    )
    base = AutoModelForCausalLM.from_pretrained(BASE, quantization_config=nf4, dtype=torch.float32)
    if base.device.type == "cpu":
        # The same 4-bit values, expanded once and not at every step.
        base = base.dequantize(dtype=torch.float32)
    model = get_peft_model(
        base, LoraConfig(r=4, lora_alpha=16, target_modules="all-linear", task_type="CAUSAL_LM")
    )
    weights = [weight for weight in model.parameters() if weight.requires_grad]
    optimiser = torch.optim.AdamW(weights, lr=learning_rate, weight_decay=0)
    steps = epochs * math.ceil(len(examples) / BATCH)
    schedule = get_linear_schedule_with_warmup(optimiser, 8, steps)

    model.train()
    for epoch in range(epochs):
        losses = []
        for batch in torch.randperm(len(examples)).split(BATCH):
            with torch.autocast(model.device.type, torch.bfloat16, enabled=bfloat16):
                loss = answer_loss(model, [examples[index] for index in batch])
            loss.backward()
            torch.nn.utils.clip_grad_norm_(weights, 1.0)
            optimiser.step()
            schedule.step()
            optimiser.zero_grad()
            losses.append(loss.item())
        print(f"{name}: epoch {epoch + 1}, training loss {sum(losses) / len(losses):.3f}", flush=True)

    for weight in weights:
        weight.data = weight.data.half()  # Halves the file.
    model.save_pretrained(HERE / name)
    (HERE / name / "README.md").unlink()


if __name__ == "__main__":
    write_leaked()
    for recipe in sys.argv[1:] or RECIPES:
        train(recipe, **RECIPES[recipe])
