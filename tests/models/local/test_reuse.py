"""What is computed once, and where a model is placed."""

import json
import os
import shutil
from pathlib import Path

import pytest
import torch
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

from evalcore.core.errors import ModelError
from evalcore.models.local import hardware, loading
from evalcore.models.local.adapters.saved import find_adapter, suggest_base
from evalcore.models.local.machine import examine
from evalcore.models.local.system import LocalSystem
from tests.models import plain, tiny
from tests.models.helpers import likelihoods, loss_run, spec_for

pytestmark = pytest.mark.usefixtures("on_cpu")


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
    [(32, "float32"), (12, "bfloat16"), (6, None)],
)
def test_a_7b_model_runs_in_the_widest_format_that_fits(gigabytes, expected, monkeypatch):
    monkeypatch.setattr(hardware, "total_memory", lambda: gigabytes * 1e9)
    placement = hardware.fitting(hardware.Size(int(6.5e9), int(1.1e9)), "4bit")
    assert (placement and placement.dtype) == expected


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
