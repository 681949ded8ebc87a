"""A whole evaluation against a plain transformers + peft loop, example by example."""

import pytest
from transformers import AutoTokenizer

from tests.models import plain, tiny
from tests.models.helpers import CHATS, loss_of, loss_run, write_chats

pytestmark = pytest.mark.usefixtures("on_cpu")
SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def assert_matches(run, base, adapter, quant, load=plain.load):
    tokenizer = AutoTokenizer.from_pretrained(base)
    means = []
    for system, folder in zip(run.systems, (None, adapter), strict=True):
        expected = plain.losses(load(base, quant, folder), tokenizer, CHATS)
        assert loss_of(run, system) == [(pytest.approx(loss, abs=1e-4), n) for loss, n in expected]
        means.append(next(row.mean for row in run.rows(system) if row.metric == "loss"))
        assert means[-1] == pytest.approx(plain.mean(expected), abs=1e-4)
    assert abs(means[0] - means[1]) > 0.01


@pytest.fixture
def data(tmp_path):
    return write_chats(tmp_path / "chats.jsonl", CHATS)


def test_smollm2_in_4_bit_with_an_adapter_from_plain_peft(data, tmp_path):
    adapter = tiny.save_adapter(tmp_path / "theirs", SMOL, dtype="bfloat16")
    run = loss_run(data, SMOL, adapter, quant="4bit")
    assert_matches(run, SMOL, adapter, "4bit")
    assert "".join(run.column("loss", "base")["3"].evidence["tokens"]) == "서울입니다.<|im_end|>"


@pytest.mark.parametrize("quant", ["4bit", "8bit", "none"])
@pytest.mark.parametrize("saved_as", ["float32", "bfloat16"])
def test_a_tiny_model_in_each_quantisation(data, tmp_path, quant, saved_as):
    base = tiny.save_model(tmp_path / "model", dtype=saved_as)
    adapter = tiny.save_adapter(tmp_path / "theirs", base, dtype=saved_as)
    assert_matches(loss_run(data, base, adapter, quant=quant), base, adapter, quant)


def test_8_bit_rounds_activations_even_when_a_dense_copy_is_asked_for(data, tiny_base, tiny_adapter):
    run = loss_run(data, tiny_base, tiny_adapter, quant="8bit", dense_copy=True)
    assert not run.provenance["systems"]["base"]["dense_copy"]
    assert_matches(run, tiny_base, tiny_adapter, "8bit")


def test_the_8_bit_kernel_does_not_flood_the_log(data, tiny_base, caplog):
    run = loss_run(data, tiny_base, quant="8bit", dense_copy=False)
    assert not run.provenance["systems"]["base"]["dense_copy"]
    assert "will be cast" not in caplog.text


def test_a_dense_copy_equals_the_4_bit_kernel_that_keeps_float32(data, tiny_base, tiny_adapter):
    run = loss_run(data, tiny_base, tiny_adapter, quant="4bit", dense_copy=True)
    assert run.provenance["systems"]["base"]["dense_copy"]
    assert_matches(run, tiny_base, tiny_adapter, "4bit", plain.load_unfused)


@pytest.mark.parametrize(
    ("kind", "config"),
    [
        ("gemma2", {"final_logit_softcapping": 1.0, "head_dim": 16}),
        ("cohere", {"logit_scale": 2.0}),
        ("granite", {"logits_scaling": 4.0}),
    ],
)
def test_what_a_model_does_to_logits_after_its_head_is_kept(data, tmp_path, kind, config):
    base = tiny.save_model(tmp_path / "model", kind=kind, **config)
    adapter = tiny.save_adapter(tmp_path / "theirs", base, spread=0.2)
    assert_matches(loss_run(data, base, adapter), base, adapter, "none")
