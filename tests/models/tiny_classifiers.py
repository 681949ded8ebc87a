"""Tiny classifiers, trained with the plain libraries on model-written texts where a word gives the label."""

import csv
import random
from pathlib import Path

import torch
from peft import LoraConfig, get_peft_model
from tokenizers import Tokenizer, models, pre_tokenizers, processors
from transformers import (
    AutoConfig,
    AutoModelForMaskedLM,
    AutoModelForSequenceClassification,
    AutoTokenizer,
    PreTrainedTokenizerFast,
)

WORDS = {"colour": ["blue", "sky"], "place": ["France", "Paris"], "sum": ["two", "four"]}
LABELS = list(WORDS)
_FILLER = ["the", "is", "of", "and", "class", "there"]


def rows(count, seed=0):
    """(text, label). One label in eight is drawn at random, so that no classifier is always right."""
    chance, made = random.Random(seed), []
    for number in range(count):
        label = chance.choice([*LABELS, "place"])
        words = [*chance.choices(_FILLER, k=chance.randint(1, 5)), chance.choice(WORDS[label])]
        made.append((" ".join(words), chance.choice(LABELS) if number % 8 == 7 else label))
    return made


def write(path, table, columns=("text", "label")):
    with Path(path).open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([columns, *table])
    return str(path)


def save_encoder(folder, kind="bert"):
    """As encoders are published: a masked language model, which for BERT here has no pooler."""
    known = [
        "[UNK]",
        "[PAD]",
        "[CLS]",
        "[SEP]",
        *_FILLER,
        *(word for both in WORDS.values() for word in both),
    ]
    core = Tokenizer(models.WordLevel({word: place for place, word in enumerate(known)}, "[UNK]"))
    core.pre_tokenizer = pre_tokenizers.Whitespace()
    core.post_processor = processors.TemplateProcessing(
        single="[CLS] $A [SEP]",
        pair="[CLS] $A [SEP] $B:1 [SEP]:1",
        special_tokens=[("[CLS]", 2), ("[SEP]", 3)],
    )
    inputs = ["input_ids", *(["token_type_ids"] if kind == "bert" else []), "attention_mask"]
    words = PreTrainedTokenizerFast(tokenizer_object=core, pad_token="[PAD]", model_input_names=inputs)
    shape = {"hidden_size": 64, "num_hidden_layers": 1, "num_attention_heads": 2, "initializer_range": 0.1}
    shape["hidden_dim" if kind == "distilbert" else "intermediate_size"] = 64
    config = AutoConfig.for_model(
        kind, vocab_size=len(known), max_position_embeddings=24, pad_token_id=1, **shape
    )
    torch.manual_seed(0)
    AutoModelForMaskedLM.from_config(config).save_pretrained(folder)
    words.save_pretrained(folder)
    return folder


def train(base, order=LABELS, steps=25, loading=None, **lora):
    """The model and its tokenizer. Without `lora`, every weight is trained."""
    words = AutoTokenizer.from_pretrained(base)
    torch.manual_seed(0)
    model = AutoModelForSequenceClassification.from_pretrained(base, num_labels=len(order), **loading or {})
    model.config.pad_token_id = words.pad_token_id
    if lora:
        model = get_peft_model(model, LoraConfig(**{"task_type": "SEQ_CLS"} | lora))
    texts, labels = zip(*rows(48, seed=1), strict=True)
    batch = words(list(texts), padding=True, return_tensors="pt")
    wanted = torch.tensor([order.index(label) for label in labels])
    optimiser = torch.optim.Adam([w for w in model.parameters() if w.requires_grad], 0.01 if lora else 0.002)
    for _ in range(steps):
        model(**batch, labels=wanted).loss.backward()
        optimiser.step()
        optimiser.zero_grad()
    return model.eval(), words


@torch.no_grad()
def probabilities(model, words, texts, **options):
    """One text or pair at a time, with no padding."""
    pairs = [text if isinstance(text, tuple) else (text,) for text in texts]
    logits = [model(**words(*pair, return_tensors="pt", **options)).logits[0] for pair in pairs]
    return torch.stack(logits).double().softmax(-1).numpy()
