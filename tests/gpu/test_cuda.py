"""The real CUDA kernels, on random models."""

import json
import shutil

import pytest
import torch
from transformers import AutoTokenizer

from evalcore.core.errors import ModelError
from evalcore.core.records import no_progress
from evalcore.models.kernels.generation import generate
from evalcore.models.kernels.trial import longest_packable
from evalcore.models.local import hardware
from evalcore.models.local.machine import examine
from evalcore.models.local.prompts import Prompter
from evalcore.models.local.system import local_systems
from evalcore.models.system import Chat, Continuation, Decoding
from tests.models import plain, tiny
from tests.models.helpers import (
    CHATS,
    QUESTIONS,
    likelihoods,
    loss_of,
    loss_run,
    replies,
    spec_for,
    write_chats,
)

pytestmark = pytest.mark.gpu
QUANTS = ["4bit", "8bit", "none"]
LAYERS = {"4bit": "Linear4bit", "8bit": "Linear8bitLt", "none": "Linear"}


@pytest.mark.parametrize("quant", QUANTS)
def test_the_quantised_layers_run_on_the_card(tiny_base, quant):
    with local_systems(spec_for(tiny_base, quant=quant)) as (system,):
        layer = system.model().model.layers[0].mlp.up_proj
        assert (type(layer).__name__, layer.weight.device.type) == (LAYERS[quant], "cuda")
        assert system.describe()["quantisation"]["quant"] == quant


@pytest.mark.parametrize("quant", QUANTS)
def test_loss_matches_a_plain_loop(tiny_base, tiny_adapter, tmp_path, quant):
    run = loss_run(write_chats(tmp_path / "chats.jsonl", CHATS), tiny_base, tiny_adapter, quant=quant)
    tokenizer = AutoTokenizer.from_pretrained(tiny_base)
    # A pack's other shapes round differently, and the 8-bit kernel magnifies a LoRA's rounding.
    within = 0.05 if quant == "8bit" else 0.01
    for system, adapter in zip(run.systems, (None, tiny_adapter), strict=True):
        expected = plain.losses(plain.load(tiny_base, quant, adapter, "cuda"), tokenizer, CHATS)
        assert loss_of(run, system) == [(pytest.approx(loss, abs=within), n) for loss, n in expected]


@pytest.mark.parametrize("quant", QUANTS)
def test_greedy_answers_match_plain_generate(tiny_base, tiny_adapter, quant):
    tokenizer = AutoTokenizer.from_pretrained(tiny_base)
    chat = [{"role": "user", "content": QUESTIONS[1].prompt}]
    inputs = tokenizer.apply_chat_template(chat, add_generation_prompt=True, return_tensors="pt").to("cuda")
    got = replies(spec_for(tiny_base, tiny_adapter, quant=quant, max_new_tokens=8), QUESTIONS[1:2])
    for (reply,), adapter in zip(got, (None, tiny_adapter), strict=True):
        output = plain.load(tiny_base, quant, adapter, "cuda").generate(**inputs, max_new_tokens=8)
        answer = output[0, inputs["input_ids"].shape[1] :].tolist()
        assert reply.text == tokenizer.decode(answer).removesuffix(tokenizer.eos_token).strip()


def test_slots_give_a_plain_loops_answers_in_float32(tiny_base, tiny_adapter):
    """In 16 bits, rounding can tip a close choice, which would hide a fault."""
    model, words = plain.load(tiny_base, adapter=tiny_adapter).to("cuda"), tiny.tokenizer()
    batches = generate(model, Prompter(words), QUESTIONS, Decoding(12), 1024)
    got = {index: reply.text for batch in batches for index, reply in batch.items()}
    assert got == {index: plain.greedy(model, words, chat.prompt, 12) for index, chat in enumerate(QUESTIONS)}


def test_a_newer_card_computes_in_bfloat16(tiny_base, tiny_adapter, tmp_path, monkeypatch):
    data = write_chats(tmp_path / "chats.jsonl", CHATS)
    usual = loss_run(data, tiny_base, tiny_adapter, quant="4bit")
    monkeypatch.setattr(hardware, "half_precision", lambda: "bfloat16")
    run = loss_run(data, tiny_base, tiny_adapter, quant="4bit")
    assert [each.provenance["systems"]["tuned"]["dtype"] for each in (usual, run)] == ["float16", "bfloat16"]
    assert loss_of(run, "tuned") == [
        (pytest.approx(loss, abs=0.05), n) for loss, n in loss_of(usual, "tuned")
    ]


@pytest.mark.parametrize("quant", QUANTS)
def test_rounding_does_not_fail_the_trial(tiny_base, tiny_adapter, quant):
    with local_systems(spec_for(tiny_base, tiny_adapter, quant=quant)) as (_, tuned):
        assert longest_packable(tuned.model(merged=True))


@pytest.mark.parametrize("quant", QUANTS)
def test_an_encoder_decoder_model_agrees_with_the_cpu(tmp_path, quant, monkeypatch):
    spec = spec_for(tiny.save_encoder_decoder(tmp_path / "t5", "t5"), quant=quant, max_new_tokens=4)
    (on_card,), (written,) = likelihoods(spec), replies(spec)
    assert all(reply.text is not None for reply in written)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    (on_cpu,) = likelihoods(spec)
    assert [r.nats / r.tokens for r in on_card] == pytest.approx(
        [r.nats / r.tokens for r in on_cpu], rel=0.05
    )


def test_the_doctor_runs_both_kernels_on_the_card():
    said = dict(examine())
    assert said["4-bit kernel"] == said["8-bit kernel"] == "works on the GPU"


def test_sampling_is_seeded(tiny_base, monkeypatch, tmp_path):
    def sample(seed, home):
        monkeypatch.setenv("EVALCORE_HOME", str(tmp_path / home))
        return replies(spec_for(tiny_base, quant="4bit", max_new_tokens=8, temperature=1, seed=seed))

    assert sample(1, "a") == sample(1, "b") != sample(2, "c")


@pytest.fixture
def leave_free():
    """Makes the allocator refuse more than so many further bytes, as a small card would."""

    def cap(spare):
        torch.cuda.empty_cache()
        total = torch.cuda.get_device_properties(0).total_memory
        torch.cuda.set_per_process_memory_fraction((torch.cuda.memory_reserved() + spare) / total)

    yield cap
    torch.cuda.set_per_process_memory_fraction(1.0)


@pytest.fixture(scope="module")
def wide(tmp_path_factory):
    """A model whose logits take 0.4 MB a token."""
    return tiny.save_model(tmp_path_factory.mktemp("wide"), vocab_size=200_000)


def test_batches_halve_until_they_fit(wide, leave_free, monkeypatch, tmp_path):
    requests = [Continuation(Chat((), f"Question {n}"), "Blue is the colour. " * 5) for n in range(32)]
    with local_systems(spec_for(wide, quant="4bit")) as (system,):
        roomy = system.likelihood(requests, no_progress)
        monkeypatch.setenv("EVALCORE_HOME", str(tmp_path))
        failures = torch.cuda.memory_stats()["num_ooms"]
        leave_free(200e6)
        tight = system.likelihood(requests, no_progress)
    assert torch.cuda.memory_stats()["num_ooms"] > failures
    assert [r.nats / r.tokens for r in tight] == pytest.approx([r.nats / r.tokens for r in roomy], abs=0.01)


def test_slots_halve_until_they_fit(wide, leave_free):
    chats = [Chat((), f"Question {n}") for n in range(256)]
    with local_systems(spec_for(wide, quant="4bit", max_new_tokens=4)) as (system,):
        system.generate(QUESTIONS, no_progress)
        failures = torch.cuda.memory_stats()["num_ooms"]
        leave_free(80e6)
        assert all(reply.text is not None for reply in system.generate(chats, no_progress))
    assert torch.cuda.memory_stats()["num_ooms"] > failures


def test_one_example_that_cannot_fit_names_the_fix(wide, leave_free):
    with local_systems(spec_for(wide, quant="4bit")) as (system,):
        system.model()
        leave_free(60e6)
        with pytest.raises(ModelError, match=r"Memory ran out on one example .* lower maximum length"):
            system.likelihood([Continuation(QUESTIONS[0], "Blue is the colour. " * 50)], no_progress)


def test_a_model_too_big_for_the_card_is_refused_before_it_loads(tiny_base, tmp_path):
    folder = shutil.copytree(tiny_base, tmp_path / "huge")
    config = json.loads((folder / "config.json").read_bytes())
    config |= {"hidden_size": 2**17, "intermediate_size": 2**23}
    (folder / "config.json").write_text(json.dumps(config), "utf-8")
    with pytest.raises(ModelError, match=r"huge needs about [\d.]+ GB of GPU memory .* a smaller model"):
        replies(spec_for(folder, quant="4bit"))
