"""Virtual tokens, classifiers and GGUF files on the card, against the same runs on the CPU."""

import pytest
import torch

from evalcore.core.spec import Spec
from evalcore.engine.run import evaluate
from tests.models import llama_cpp
from tests.models import tiny_classifiers as made
from tests.models.helpers import likelihoods, replies, spec_for
from tests.models.local.test_virtual_tokens import KINDS, saved

pytestmark = pytest.mark.gpu


def on_both(work, monkeypatch):
    on_card = work()
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    return on_card, work()


def losses(spec):
    return [result.nats / result.tokens for result in likelihoods(spec)[-1]]


@pytest.mark.parametrize("kind", KINDS)
def test_other_adapters_than_lora(tiny_base, tmp_path, monkeypatch, kind):
    spec = spec_for(tiny_base, saved(tmp_path, tiny_base, kind), quant="4bit", max_new_tokens=4)
    assert all(reply.text is not None for reply in replies(spec)[-1])
    on_card, on_cpu = on_both(lambda: losses(spec), monkeypatch)
    assert on_card == pytest.approx(on_cpu, abs=0.05)


def test_a_gguf_file(tiny_base, tmp_path, monkeypatch):
    spec = spec_for(tiny_base, tuned=[str(llama_cpp.convert(tiny_base, tmp_path / "m.gguf"))], quant="4bit")
    on_card, on_cpu = on_both(lambda: losses(spec), monkeypatch)
    assert on_card == pytest.approx(on_cpu, abs=0.02)


@pytest.mark.parametrize("causal", [True, False])
def test_a_classifier(tiny_base, tmp_path, monkeypatch, causal):
    base = tiny_base if causal else made.save_encoder(tmp_path / "encoder", "distilbert")
    model, _ = made.train(base, target_modules=["q_proj" if causal else "q_lin"])
    model.save_pretrained(tmp_path / "tuned")
    data = made.write(tmp_path / "test.csv", made.rows(40))
    spec = Spec(data=data, adapters=[str(tmp_path / "tuned")], rules=[f"label:{','.join(made.LABELS)}"])
    runs = on_both(lambda: evaluate(spec), monkeypatch)
    assert [run.provenance["systems"]["tuned"]["device"] for run in runs] == ["cuda", "cpu"]
    on_card, on_cpu = ([row.mean for row in run.summary if row.metric == "loss"] for run in runs)
    assert on_card == pytest.approx(on_cpu, abs=0.03)
