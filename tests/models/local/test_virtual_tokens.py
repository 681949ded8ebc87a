"""Prompt tuning, p-tuning, prefix tuning and IA3, against PEFT itself on one row at a time."""

import json
import shutil
from pathlib import Path

import pytest

pytest.importorskip("torch")

import peft
import torch
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

import evalcore
from evalcore.core.errors import InputError, ModelError
from evalcore.core.records import no_progress
from evalcore.models.local.streaming import side_by_side
from evalcore.models.system import Chat, Continuation
from evalcore.models.systems import open_systems
from tests.docs_examples import run_python
from tests.models import plain, tiny
from tests.models.helpers import (
    CHATS,
    QUESTIONS,
    REQUESTS,
    likelihoods,
    loss_of,
    loss_run,
    replies,
    spec_for,
    write_chats,
)

PAGE = "fine-tunes.md"
VIRTUAL, MOST = 6, 8
KINDS = {
    "prompt": lambda task: peft.PromptTuningConfig(task_type=task, num_virtual_tokens=VIRTUAL),
    "p": lambda task: peft.PromptEncoderConfig(task_type=task, num_virtual_tokens=VIRTUAL),
    "prefix": lambda task: peft.PrefixTuningConfig(task_type=task, num_virtual_tokens=VIRTUAL),
    "ia3": lambda task: peft.IA3Config(task_type=task),
}


def perturbed(base, kind):
    torch.manual_seed(1)
    task = "SEQ_2_SEQ_LM" if base.config.is_encoder_decoder else "CAUSAL_LM"
    model = peft.get_peft_model(base, KINDS[kind](task))
    for weight in model.parameters():
        if weight.requires_grad:
            weight.data += (2 if kind == "prefix" else 0.3) * torch.randn_like(weight)
    return model


def saved(folder, base, kind):
    perturbed(plain.load(base), kind).save_pretrained(folder / kind)
    return folder / kind


def peft_answers(model, words):
    answers = []
    for question in QUESTIONS:
        chat = [{"role": "user", "content": question.prompt}]
        inputs = words.apply_chat_template(chat, add_generation_prompt=True, return_tensors="pt")
        written = model.generate(**inputs, max_new_tokens=MOST, do_sample=False)[0]
        answers.append(
            words.decode(written[inputs["input_ids"].shape[1] :]).removesuffix("<|im_end|>").strip()
        )
    return answers


@pytest.fixture(scope="module")
def adapters(tiny_base, tmp_path_factory):
    folder = tmp_path_factory.mktemp("virtual")
    return {kind: saved(folder, tiny_base, kind) for kind in KINDS}


@pytest.fixture(scope="module")
def chats(tmp_path_factory):
    return write_chats(tmp_path_factory.mktemp("chats") / "chats.jsonl", CHATS)


@pytest.fixture(scope="module")
def words(tiny_base):
    return AutoTokenizer.from_pretrained(tiny_base)


@pytest.mark.parametrize("quant", ["none", pytest.param("4bit", marks=pytest.mark.slow)])
def test_losses_and_answers_are_pefts_among_other_adapters(
    tiny_base, tiny_adapter, adapters, words, chats, quant
):
    order = [adapters["prompt"], tiny_adapter, adapters["prefix"], adapters["ia3"], adapters["p"]]
    run = loss_run(chats, tiny_base, *order, quant=quant)
    with open_systems(spec_for(tiny_base, *order, quant=quant, max_new_tokens=MOST)) as systems:
        # Backwards, so that the base answers after every adapter has been on it.
        written = {s.name: [r.text for r in s.generate(QUESTIONS, no_progress)] for s in reversed(systems)}
    for name, adapter in zip(run.systems, [None, *order], strict=True):
        model = plain.load(tiny_base, quant, adapter)
        expected = [pytest.approx(row, rel=1e-4) for row in plain.losses(model, words, CHATS)]
        assert loss_of(run, name) == expected
        assert written[name] == peft_answers(model, words)
    assert len(set(map(tuple, written.values()))) == len(written)
    assert [finding.code for finding in run.findings] == ["few_examples"]


@pytest.mark.parametrize("kind", ["prompt", "prefix"])
@pytest.mark.parametrize(
    "family", [{"kind": "gpt2", "num_key_value_heads": 4}, {"kind": "mistral", "sliding_window": 24}], ids=str
)
def test_padding_moves_neither_a_position_nor_a_window(tmp_path, words, family, kind):
    base = tiny.save_model(tmp_path / "base", **family)
    adapter = saved(tmp_path, base, kind)
    model = plain.load(base, adapter=adapter)
    expected = [plain.greedy(model, words, question.prompt, MOST) for question in QUESTIONS]
    assert [reply.text for reply in replies(spec_for(base, adapter, max_new_tokens=MOST))[1]] == expected


@pytest.mark.parametrize("kind", ["prompt", "prefix"])
def test_choices_drift_and_streaming(tiny_base, adapters, words, kind):
    before, after = plain.load(tiny_base), plain.load(tiny_base, adapter=adapters[kind])
    text, choices = "The capital of France is Paris.", [" A", " B", " Yes"]
    with open_systems(spec_for(tiny_base, adapters[kind])) as (base, tuned):
        requests = [Continuation("Answer:", choice, end_of_turn=False) for choice in choices]
        chosen = [sum(result.logprobs) for result in tuned.likelihood(requests, no_progress)]
        drifts = [a.divergence(b, [text], no_progress)[0].nats for a, b in [(tuned, base), (base, tuned)]]
        *_, (_, streamed) = side_by_side(base, tuned, QUESTIONS[1], 1, MOST)
    start = len(words.encode("Answer:"))
    expected = [sum(plain.logprobs(after, words.encode("Answer:" + c), start)[0]) for c in choices]
    assert chosen == pytest.approx(expected, abs=1e-4)
    p, q = (plain.distributions(model, words.encode(text)) for model in (before, after))
    assert drifts == pytest.approx([float((a.exp() * (a - b)).sum()) for a, b in [(p, q), (q, p)]], rel=1e-4)
    assert streamed.text == peft_answers(after, words)[1]


@pytest.mark.parametrize("kind", KINDS)
def test_an_encoder_decoder(tmp_path, kind):
    base = tiny.save_encoder_decoder(tmp_path / "base", "t5" if kind == "ia3" else "bart")
    perturbed(AutoModelForSeq2SeqLM.from_pretrained(base), kind).save_pretrained(tmp_path / kind)
    model = peft.PeftModel.from_pretrained(
        AutoModelForSeq2SeqLM.from_pretrained(base), tmp_path / kind
    ).eval()
    words, spec = AutoTokenizer.from_pretrained(base), spec_for(base, tmp_path / kind, max_new_tokens=MOST)
    (untuned, scored), written = likelihoods(spec), replies(spec)[1]
    for request, result, reply in zip(REQUESTS, scored, written, strict=True):
        inputs = words(request.after.prompt, return_tensors="pt")
        labels = words(text_target=request.text, return_tensors="pt").input_ids
        logits = model(**inputs, labels=labels).logits[0]
        nats = torch.nn.functional.cross_entropy(logits, labels[0], reduction="none")[-result.tokens :]
        assert -sum(result.logprobs) == pytest.approx(nats.sum().item(), rel=1e-4)
        opening = torch.tensor([[1] if kind == "ia3" else [1, 0]])
        ids = model.generate(**inputs, decoder_input_ids=opening, max_new_tokens=MOST)[0, opening.shape[1] :]
        assert reply.text == words.decode(ids).removesuffix("<|im_end|>").strip()
    assert sum(untuned[0].logprobs) != pytest.approx(sum(scored[0].logprobs), rel=1e-3)
    with open_systems(spec) as (first, second):
        assert list(side_by_side(first, second, QUESTIONS[1], 1, MOST))[-1][1].text == written[1].text


def test_virtual_tokens_count_against_the_context(tmp_path):
    base = tiny.save_model(tmp_path / "base", kind="gpt2", max_position_embeddings=32)
    spec = spec_for(base, saved(tmp_path, base, "prompt"), max_new_tokens=100, template="none")
    [fits], [cut] = likelihoods(spec, [Continuation("\n", "%" * 28, end_of_turn=False)])
    assert not fits.error
    assert cut.error == "the answer would be cut off: 29 tokens, and the limit is 26"
    [reply] = replies(spec, [Chat((), "Hi")])[1]
    assert reply.prompt_tokens + reply.answer_tokens == 26


def edited(adapter, folder, **changes):
    file = shutil.copytree(adapter, folder / "edited") / "adapter_config.json"
    file.write_text(json.dumps(json.loads(file.read_bytes()) | changes), "utf-8")
    return file.parent


def test_the_tokenizer_that_began_a_prompt_is_not_fetched(tiny_base, adapters, tmp_path):
    begun = {"prompt_tuning_init": "TEXT", "prompt_tuning_init_text": "Be kind.", "inference_mode": False}
    adapter = edited(adapters["prompt"], tmp_path, tokenizer_name_or_path=str(tmp_path / "gone"), **begun)
    _, same, usual = likelihoods(spec_for(tiny_base, adapter, adapters["prompt"]))
    assert same == usual


@pytest.mark.parametrize(
    ("kind", "other"),
    [("prompt", {"hidden_size": 32}), ("prefix", {"hidden_size": 32}), ("prefix", {"num_hidden_layers": 3})],
)
def test_virtual_tokens_for_another_base(tiny_base, tmp_path, kind, other):
    adapter = saved(tmp_path, tiny.save_model(tmp_path / "other", **other), kind)
    with pytest.raises(ModelError, match=f"{kind} does not fit tiny-base; its config names .*other"):
        likelihoods(spec_for(tiny_base, adapter))


def test_virtual_tokens_that_need_a_task_number_are_refused(tiny_base, adapters, tmp_path):
    adapter = edited(adapters["prompt"], tmp_path, peft_type="MULTITASK_PROMPT_TUNING")
    with pytest.raises(InputError, match="has virtual tokens that cannot be run here"):
        likelihoods(spec_for(tiny_base, adapter))


@pytest.mark.parametrize("kind", ["p", "prefix", "ia3"])
def test_a_model_in_memory_scores_as_its_saved_adapter(tiny_base, adapters, words, chats, kind):
    model = perturbed(plain.load(tiny_base), kind).train()
    run = evalcore.evaluate(chats, (model, words), views=["loss"])._record
    for name, adapter in [("base", None), ("tuned", adapters[kind])]:
        expected = plain.losses(plain.load(tiny_base, adapter=adapter), words, CHATS)
        assert loss_of(run, name) == [pytest.approx(row, rel=1e-4) for row in expected]


def test_the_recipe(tiny_base, adapters, words, monkeypatch):
    monkeypatch.chdir(adapters["prompt"].parent)
    write_chats(Path("heldout.jsonl"), CHATS[:1])
    run = run_python(PAGE, "Prompt tuning, prefix tuning and IA3", base=str(tiny_base))["run"]
    assert run.systems == ["tiny-base", "prompt", "prefix", "ia3"]
    [loss] = run.summary.query("metric == 'loss' and system == 'prefix'")["mean"]
    model = plain.load(tiny_base, "4bit", adapters["prefix"])
    assert loss == pytest.approx(plain.losses(model, words, CHATS[:1])[0][0], rel=1e-4)
