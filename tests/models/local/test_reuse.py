"""What is merged, what is computed once, and where a model is placed."""

import json
import os
import shutil
from pathlib import Path

import pytest
import torch
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

from evalcore.core.errors import ModelError
from evalcore.core.records import no_progress
from evalcore.models.kernels import merging
from evalcore.models.local import hardware, loading
from evalcore.models.local.locate import find_adapter, suggest_base
from evalcore.models.local.machine import examine
from evalcore.models.local.system import LocalSystem, local_systems
from tests.models import plain, tiny
from tests.models.helpers import REQUESTS, likelihoods, loss_run, spec_for

pytestmark = pytest.mark.usefixtures("on_cpu")


@pytest.mark.parametrize("kind", ["llama", "gpt2"])
@pytest.mark.parametrize("roomy", [True, False])
def test_a_merged_adapter_scores_the_same_and_leaves_the_base_untouched(kind, roomy, tmp_path, monkeypatch):
    folder = tiny.save_model(tmp_path / "model", kind=kind)
    adapter = tiny.save_adapter(tmp_path / "tuned", folder, use_rslora=True)
    if not roomy:
        monkeypatch.setattr(merging, "spare_memory", lambda: 0)
    with local_systems(spec_for(folder, adapter)) as (base, tuned):
        calls = []
        for name, layer in tuned.model().named_modules():
            if name.endswith("lora_A.default"):
                layer.register_forward_hook(lambda *_: calls.append(True))
        (result,) = tuned.likelihood(REQUESTS[1:2], no_progress)
        assert bool(calls) != roomy
        row = tuned.prompter.encode(REQUESTS[1])
        expected, _ = plain.logprobs(plain.load(folder, adapter=adapter), row.ids, row.start)
        assert result.logprobs == pytest.approx(expected, abs=1e-4)
        fresh = plain.load(folder).state_dict()
        assert all(torch.equal(weight, fresh[name]) for name, weight in base.model().state_dict().items())


def test_a_later_run_computes_only_its_new_adapter(tiny_base, tiny_adapter, heldout, tmp_path, monkeypatch):
    loss_run(heldout, tiny_base, tiny_adapter)
    later = tiny.save_adapter(tmp_path / "later", tiny_base, seed=2)
    words = AutoTokenizer.from_pretrained(tiny_base)
    words(["As training does"], truncation=True, max_length=8, padding=True)
    words.save_pretrained(later)
    worked, work = [], LocalSystem.work
    monkeypatch.setattr(
        LocalSystem, "work", lambda self, *rest: worked.append(self.name) or work(self, *rest)
    )
    loss_run(heldout, tiny_base, later, tiny_adapter)
    assert worked == ["later"]

    monkeypatch.setattr(loading.Host, "_load", lambda *_: pytest.fail("a repeated run loaded a model"))
    assert len(loss_run(heldout, tiny_base, later, tiny_adapter).systems) == 3


@pytest.mark.parametrize(
    ("gigabytes", "expected"),
    [(96, ("float32", True)), (32, ("float32", False)), (12, ("bfloat16", False)), (6, None)],
)
def test_the_dense_copy_is_made_only_where_it_fits(gigabytes, expected, monkeypatch):
    monkeypatch.setattr(hardware, "total_memory", lambda: gigabytes * 1e9)
    monkeypatch.setattr(hardware.cpu_kernel, "available", lambda: False)
    placement = hardware.fitting(hardware.Size(int(6.5e9), int(1.1e9)), "4bit")
    assert (placement and (placement.dtype, placement.dense_copy)) == expected


def test_the_doctor_runs_the_kernels_and_sizes_up_models(monkeypatch):
    monkeypatch.setattr(hardware, "total_memory", lambda: 8e9)
    said = dict(examine())
    assert said["4-bit kernel"] == said["8-bit kernel"] == "works on the CPU"
    assert said["7B model"] == "fits 4-bit (slowly)"
    assert said["14B model"].startswith("does not fit")


def test_an_unquantised_twin_is_named_as_such(tiny_base, tiny_adapter, heldout, tmp_path):
    adapter = shutil.copytree(tiny_adapter, tmp_path / "tuned")
    config = json.loads((adapter / "adapter_config.json").read_bytes())
    config["base_model_name_or_path"] = "tiny-base-bnb-4bit"
    (adapter / "adapter_config.json").write_text(json.dumps(config), "utf-8")
    (finding,) = [f for f in loss_run(heldout, tiny_base, adapter).findings if f.code == "mismatch"]
    assert "the same model before quantisation" in finding.message


@pytest.mark.skipif("EVALCORE_TEST_DATA" not in os.environ, reason="needs the public adapters' settings")
@pytest.mark.parametrize(("number", "kind"), list(enumerate(["t5", "qwen2", "llama", "phi", "falcon"], 1)))
def test_the_settings_of_public_adapters(number, kind, tmp_path):
    """Each file goes with weights of the shape that it describes, on a tiny model of its base's family."""
    file = Path(os.environ["EVALCORE_TEST_DATA"], "adapter_configs", f"{number}.json")
    config = json.loads(file.read_bytes())
    if kind == "t5":
        base = tiny.save_encoder_decoder(tmp_path / "model", kind)
        trained = AutoModelForSeq2SeqLM.from_pretrained(base)
    else:
        trained = plain.load(base := tiny.save_model(tmp_path / "model", kind=kind))
    if kind == "phi":  # whose layers had other names when this adapter was trained
        trained.Wqkv, trained.out_proj = torch.nn.Linear(4, 4), torch.nn.Linear(4, 4)
    shape = {key: config[key] for key in ("r", "target_modules", "task_type")}
    adapter = tiny.save_adapter(tmp_path / "tuned", trained, **shape)
    shutil.copy(file, adapter / "adapter_config.json")
    assert suggest_base(find_adapter(str(adapter))) == config["base_model_name_or_path"]
    here = config | {"base_model_name_or_path": str(base)}
    (adapter / "adapter_config.json").write_text(json.dumps(here), "utf-8")
    if kind == "phi":
        with pytest.raises(ModelError, match=r"no layers named Wqkv or out_proj.*older version"):
            likelihoods(spec_for(base, adapter))
    else:
        before, after = likelihoods(spec_for(base, adapter))
        assert all(old.nats != new.nats and not new.error for old, new in zip(before, after, strict=True))
