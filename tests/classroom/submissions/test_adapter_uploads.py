import io
import json
import zipfile

import pytest

from evalcore.classroom.assignments import assignments
from evalcore.classroom.people.roles import INSTRUCTOR, Actor
from evalcore.classroom.records import Assignment
from evalcore.classroom.submissions import adapters, scoring, submissions
from evalcore.core.errors import InputError, ModelError
from evalcore.core.spec import Spec
from evalcore.engine.run import evaluate
from evalcore.inputs.examples import read_held_out
from evalcore.store import runs
from tests.classroom.draining import drain

ANA = Actor("student", "ana")


def weights(key="base_model.model.layers.0.q_proj.lora_A.weight", size=16):
    header = json.dumps({key: {"dtype": "F32", "shape": [1, size // 4], "data_offsets": [0, size]}}).encode()
    return len(header).to_bytes(8, "little") + header + bytes(size)


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


def adapter(data=None, folder="", name=adapters.WEIGHTS, **config):
    settings = json.dumps({"peft_type": "LORA"} | config)
    return {folder + adapters.CONFIG: settings, folder + name: data or weights()}


def lab(heldout, base="owner/Small-1B", **spec):
    asked = read_held_out(Spec(data=str(heldout))).examples
    given = Assignment(
        title="Lab", questions=asked, spec=Spec(base=base, **spec), most_adapter_mb=1, attempts=2
    )
    return assignments.create(INSTRUCTOR, given)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"not a zip", "not a zip"),
        (zipped({"notes.txt": "hello"}), "no adapter_config.json"),
        (zipped(adapter(name="adapter_model.bin")), "safetensors"),
        (zipped(adapter(b"\x80\x04 a renamed pickle")), "not a safetensors"),
        (zipped(adapter(weights()[:-1])), "cut short"),
        (zipped(adapter(weights(size=2 << 20))), "limit of 1 MB"),
        (zipped(adapter(weights("base_model.model.lm_head.weight"))), "not LoRA's"),
        (zipped(adapter(peft_type="XLORA")), "peft_type"),
        (zipped(adapter(peft_type="IA3")), "peft_type is IA3.* submit the file of answers"),
        (zipped(adapter(task_type="SEQ_CLS")), "task_type is SEQ_CLS.* submit the file of answers"),
        (zipped(adapter(r=10**9)), "this r "),
        (zipped(adapter(init_lora_weights="pissa")), "init_lora_weights"),
        (zipped(adapter(rank_pattern={"(a+)+$": 2})), "rank_pattern"),
        (zipped(adapter(megatron_config={"a": 1})), "megatron_config"),
        (zipped(adapter(base_model_name_or_path="owner/Large-7B")), "train it on owner/Small-1B"),
        (zipped(adapter(folder="a/") | adapter(folder="b/")), "several adapters"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_anything_but_a_plain_lora_is_refused_by_name(heldout, content, cause):
    with pytest.raises(InputError, match=cause):
        submissions.submit(ANA, lab(heldout).id, "adapter.zip", content)
    assert submissions.listing(ANA) == []


def test_only_the_weights_and_a_rewritten_config_leave_the_zip(heldout, tmp_path):
    named = {"base_model_name_or_path": "unsloth/small-1b-bnb-4bit", "auto_mapping": {"parent_library": "x"}}
    files = adapter(folder="../", **named) | adapter(folder="../checkpoint-5/") | {"../tokenizer.py": "x"}
    (path := tmp_path / "a.zip").write_bytes(zipped(files))
    adapters.unpack(lab(heldout), path, tmp_path / "out")
    assert {file.name for file in tmp_path.rglob("*")} == {"a.zip", "out", adapters.CONFIG, adapters.WEIGHTS}
    config = json.loads((tmp_path / "out" / adapters.CONFIG).read_bytes())
    assert config["target_modules"] == ["layers.0.q_proj"] and not named.keys() & config.keys()


def test_an_adapter_scores_as_it_does_alone_and_the_base_answers_once(
    heldout, tiny_base, tiny_adapter, monkeypatch, on_cpu
):
    settings = {"quant": "none", "max_new_tokens": 4, "probes": ["safety"], "probe_limit": 2}
    made, calls, answer = lab(heldout, str(tiny_base), **settings), [], scoring.base_answers
    monkeypatch.setattr(scoring, "base_answers", lambda given: calls.append(1) or answer(given))
    files = {f"out/{file.name}": file.read_bytes() for file in tiny_adapter.iterdir()}
    ready = "id,answer\n" + "".join(f"{example.id},Paris\n" for example in made.questions)
    submissions.submit(ANA, made.id, "misfit.zip", zipped(adapter()))
    drain()
    submissions.submit(ANA, made.id, "adapter.zip", zipped(files))
    submissions.submit(ANA, made.id, "answers.csv", ready.encode())
    drain()
    misfit, *scored = submissions.listing(ANA)
    assert "does not fit" in misfit.error and str(tiny_base) not in misfit.error
    tuned, typed = (runs.load(each.run) for each in scored)
    models = {"base": str(tiny_base), "adapters": [str(tiny_adapter)], "views": ["loss"]}
    alone = evaluate(Spec(data=str(heldout), **models, quant="none"))
    assert tuned.systems == typed.systems == ["base", "submission"] and calls == [1]
    assert tuned.rows("submission", "loss")[0].delta == pytest.approx(alone.rows("tuned", "loss")[0].delta)
    assert all(typed.answer[e.id, "base"].text == tuned.answer[e.id, "base"].text for e in made.questions)


def unpacked(heldout, base, folder, into, **more):
    files = {f"out/{file.name}": file.read_bytes() for file in folder.iterdir()}
    (path := into.with_suffix(".zip")).write_bytes(zipped(files | {f"out/{k}": v for k, v in more.items()}))
    adapters.unpack(lab(heldout, str(base)), path, into)
    return into


@pytest.mark.parametrize("saved", ["template", "tokenizer", "old config"])
def test_an_upload_is_scored_with_the_tokenizer_and_template_of_its_training(
    saved, heldout, tiny_base, tmp_path, on_cpu
):
    from tests.models import plain, tiny
    from tests.models.helpers import REQUESTS, likelihoods, spec_for

    template = "{{ bos_token }}Be brief.{{ eos_token }}" + tiny.CHATML
    folder = tiny.save_adapter(tmp_path / "tuned", tiny_base)
    words = tiny.tokenizer(340 if saved == "template" else 300, template)
    words.save_pretrained(folder)
    if saved == "template":
        for file in folder.glob("tokenizer*"):
            file.unlink()
    if saved == "old config":
        (folder / "chat_template.jinja").unlink()
        config = {"chat_template": template, "bos_token": {"content": "<s>"}, "eos_token": "<|im_end|>"}
        config |= {"auto_map": {"AutoTokenizer": ["own.Tokenizer", None]}, "tokenizer_file": "other.json"}
        (folder / "tokenizer_config.json").write_text(json.dumps(config), "utf-8")
    out = unpacked(heldout, tiny_base, folder, tmp_path / "out")
    assert not any(
        b"own.Tokenizer" in f.read_bytes() or b"other.json" in f.read_bytes() for f in out.iterdir()
    )

    _, (result,) = likelihoods(spec_for(tiny_base, out), REQUESTS[:1])
    asked = [{"role": "user", "content": "Hi"}]
    prompt = words.apply_chat_template(asked, add_generation_prompt=True, return_dict=False)
    ids = prompt + words.encode("Yes<|im_end|>")
    expected, _ = plain.logprobs(plain.load(tiny_base, adapter=folder), ids, len(prompt))
    assert result.logprobs == pytest.approx(expected, abs=1e-4)


def test_an_upload_for_a_model_with_a_vision_tower(heldout, tmp_path, on_cpu):
    from tests.models import tiny
    from tests.models.helpers import likelihoods, spec_for

    base = tiny.save_with_vision(tmp_path / "model", "qwen3_5")
    folder = tiny.save_adapter(tmp_path / "tuned", tiny.AutoModelForImageTextToText.from_pretrained(base))
    bare, alone, uploaded = likelihoods(
        spec_for(base, folder, unpacked(heldout, base, folder, tmp_path / "out"))
    )
    assert bare != alone == uploaded


def test_a_template_neither_runs_without_end_nor_quotes_the_questions(
    heldout, tiny_base, tiny_adapter, tmp_path, monkeypatch
):
    from tests.models.helpers import QUESTIONS, replies, spec_for

    monkeypatch.setattr("evalcore.models.local.templates.process.SECONDS", 1)
    template = (
        "{% if messages[0].content == 'Hi' %}{{ raise_exception(messages[0].content * 3) }}{% endif %}"
        "{% if 'colour' in messages[0].content %}"
        "{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}{% endif %}"
    )
    out = unpacked(heldout, tiny_base, tiny_adapter, tmp_path / "out", **{"chat_template.jinja": template})
    _, (refused,) = replies(spec_for(tiny_base, out), QUESTIONS[:1])
    assert refused.error == "the chat template refuses this conversation (it was saved with out)"
    with pytest.raises(ModelError, match="saved with out takes too much time or memory"):
        replies(spec_for(tiny_base, out), QUESTIONS[2:])


@pytest.mark.parametrize("file", ["tokenizer_config.json", "chat_template.jinja"])
def test_tokenizer_files_that_cannot_be_read_are_refused(heldout, file):
    with pytest.raises(InputError, match=f"{file} is too large or cannot be read"):
        submissions.submit(ANA, lab(heldout).id, "adapter.zip", zipped(adapter() | {file: b"\xff["}))
