import os
import pathlib
import shutil
import threading

import pytest
import torch
from peft import PeftModel
from transformers import AutoModelForCausalLM, AutoModelForSeq2SeqLM, AutoTokenizer

from evalcore.core.errors import InputError
from evalcore.engine import jobs
from evalcore.engine.presets import lesson
from evalcore.models.local import warm_models
from evalcore.models.system import Chat
from tests.models import tiny

CHAT = Chat((), "Name a colour.")
MOST = 6


@pytest.fixture(autouse=True)
def _unloaded(on_cpu):
    yield
    warm_models.release()


def stream(adapter, strength, show=lambda replies: None, chat=CHAT, **more):
    spec = lesson.live_spec(str(adapter), quant="none")
    return [reply.text for reply in warm_models.stream(spec, chat, strength, MOST, show, **more)]


def plain(base, adapter=None, strength=1):
    """With the libraries alone. A LoRA is linear in B, so scaling B is scaling the adapter."""
    words, model = AutoTokenizer.from_pretrained(base), AutoModelForCausalLM.from_pretrained(base)
    if adapter:
        model = PeftModel.from_pretrained(model, adapter)
    for name, weight in model.named_parameters():
        if "lora_B" in name:
            weight.data *= strength
    asked = words.apply_chat_template(
        [{"role": "user", "content": CHAT.prompt}], add_generation_prompt=True, return_tensors="pt"
    )
    with torch.no_grad():
        ids = model.generate(**asked, max_new_tokens=MOST, do_sample=False)[0, asked["input_ids"].shape[1] :]
    return words.decode([token for token in ids.tolist() if token != words.eos_token_id]).strip()


def test_the_slider_scales_the_adapter_and_the_base_stays_the_base(tiny_base, tiny_adapter):
    base, seen, states = plain(tiny_base), set(), []
    for strength in (1.5, 0, 0.5, 1):
        frames = []
        written = stream(tiny_adapter, strength, frames.append, tell=states.append)
        assert written == [base, plain(tiny_base, tiny_adapter, strength)]
        assert len(frames) == MOST and [reply.stop for reply in frames[-2]] == [None, None]
        seen.add(written[1])
    assert len(seen) == 4
    assert states.count(warm_models.LOADING) == 1


@pytest.mark.parametrize("config", [{"use_dora": True}, {"modules_to_save": ["lm_head"]}])
def test_an_adapter_that_is_not_a_sum_answers_only_at_full_strength(tiny_base, tmp_path, config):
    adapter = tiny.save_adapter(tmp_path / "more", tiny_base, **config)
    assert stream(adapter, 1) == [plain(tiny_base), plain(tiny_base, adapter)]
    with pytest.raises(InputError, match="set the strength to 1"):
        stream(adapter, 0.5)


def test_an_encoder_decoder_writes_what_it_writes_in_a_run(tmp_path):
    base = tiny.save_encoder_decoder(tmp_path / "t5", "t5")
    model = AutoModelForSeq2SeqLM.from_pretrained(base)
    adapter = tiny.save_adapter(tmp_path / "tuned", model, task_type="SEQ_2_SEQ_LM", spread=0.5)
    spec = lesson.live_spec(str(adapter), quant="none").model_copy(update={"max_new_tokens": MOST})
    expected = [reply.text for [reply] in warm_models.replies(spec, [CHAT]).values()]
    assert stream(adapter, 1) == expected and expected[0] != expected[1]


def test_an_interrupted_or_refused_prompt_leaves_the_model_loaded_and_unchanged(tiny_adapter):
    class Rerun(BaseException):
        """As Streamlit stops a page."""

    def stop(replies):
        raise Rerun

    before, states = stream(tiny_adapter, 1), []
    with pytest.raises(Rerun):
        stream(tiny_adapter, 0.3, stop)
    with pytest.raises(InputError, match="the model reads 1,024; shorten it"):
        stream(tiny_adapter, 1, chat=Chat((), "한" * 400))
    assert stream(tiny_adapter, 1, tell=states.append) == before
    assert states == [warm_models.ANSWERING]


def test_a_file_that_is_converted_again_is_another_model(tmp_path):
    (file := tmp_path / "m.gguf").touch()
    before = warm_models.identity(spec := lesson.live_spec(str(file), "owner/base"))
    os.utime(file, (1, 1))
    assert warm_models.identity(spec) != before


def test_an_adapter_that_is_saved_again_is_loaded_again(tiny_base, tiny_adapter, tmp_path):
    adapter = shutil.copytree(tiny_adapter, tmp_path / "again")
    before = stream(adapter, 1)
    pathlib.Path(
        tiny.save_adapter(tmp_path / "new", tiny_base, seed=5) / "adapter_model.safetensors"
    ).replace(adapter / "adapter_model.safetensors")
    assert stream(adapter, 1)[1] == plain(tiny_base, adapter) != before[1]


def test_it_says_that_it_waits_for_a_job_and_then_answers(tiny_adapter, monkeypatch):
    monkeypatch.setattr(warm_models, "POLL_SECONDS", 0.01)
    states, waiting, written = [], threading.Event(), []

    def ask():
        written.extend(stream(tiny_adapter, 1, tell=lambda state: (states.append(state), waiting.set())))

    with jobs.model_lock():
        (thread := threading.Thread(target=ask)).start()
        assert waiting.wait(30)
        assert set(states) == {warm_models.BEHIND_A_JOB} and not warm_models._loaded
    thread.join()
    assert len(written) == 2
