"""GGUF files and merged models, against the checkpoints that they came from and against llama.cpp."""

import json
import re
import shutil
from pathlib import Path

import pytest

pytest.importorskip("torch")
pytest.importorskip("gguf")

import torch
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, trainers
from transformers import AutoTokenizer, GemmaTokenizer, LlamaTokenizer

from evalcore.core import extras
from evalcore.core.errors import InputError, ModelError
from evalcore.core.records import no_progress
from evalcore.core.spec import Spec
from evalcore.engine.presets import demo
from evalcore.engine.run import evaluate
from evalcore.models.local import hardware
from evalcore.models.local.adapters.saved import find_adapter
from evalcore.models.local.gguf.reading import has_vocabulary
from evalcore.models.local.locate import find_model
from evalcore.models.local.templates import process
from evalcore.models.local.tokenizer_loading import load_tokenizer
from evalcore.models.system import Continuation
from evalcore.models.systems import open_systems
from evalcore.report.blocks.kinds import Table
from evalcore.report.export import notebook
from evalcore.report.sections import quantisation
from evalcore.report.sections.method import compared, method
from tests.docs_examples import run_python
from tests.models import llama_cpp, plain, tiny
from tests.models.helpers import (
    CHATS,
    conversation,
    likelihoods,
    loss_of,
    loss_run,
    spec_for,
    write_chats,
)
from tests.real_server import SMOL

PAGE = "fine-tunes.md"
DEMO = Path(__file__).parents[3] / "data" / "demo"
LLAMA_3 = {"factor": 32.0, "low_freq_factor": 1.0, "high_freq_factor": 4.0}
LLAMA_3 |= {"rope_type": "llama3", "rope_theta": 5e5, "original_max_position_embeddings": 64}
GEMMA = {"head_dim": 32, "query_pre_attn_scalar": 32, "sliding_window": 16}
GEMMA_3 = {"full_attention": {"rope_type": "linear", "factor": 8.0, "rope_theta": 1e6}}
GEMMA_3["sliding_attention"] = {"rope_type": "default", "rope_theta": 1e4}
FAMILIES = {
    "llama 3": {"rope_parameters": LLAMA_3, "head_dim": 32},
    "qwen2": {"kind": "qwen2", "vocab_size": 384, "rope_parameters": {"rope_theta": 1e6}},
    "qwen3": {"kind": "qwen3", "head_dim": 32, "tie_word_embeddings": True},
    "gemma2": {"kind": "gemma2", **GEMMA},
    "gemma3": {"kind": "gemma3_text", "num_hidden_layers": 6, "rope_parameters": GEMMA_3, **GEMMA},
    "granite": {"kind": "granite", "attention_multiplier": 0.1, "embedding_multiplier": 3.0}
    | {"residual_multiplier": 0.5, "logits_scaling": 2.0},
}
TEXT = "The capital of France is Paris, and blue is the colour of the sky. Two plus two is four. " * 12


@pytest.fixture(scope="module")
def chats(tmp_path_factory):
    return write_chats(tmp_path_factory.mktemp("chats") / "chats.jsonl", CHATS)


@pytest.fixture(scope="module")
def merged(tiny_base, tiny_adapter, tmp_path_factory):
    folder = tmp_path_factory.mktemp("exported") / "merged"
    plain.load(tiny_base, adapter=tiny_adapter).merge_and_unload().save_pretrained(folder)
    AutoTokenizer.from_pretrained(tiny_base).save_pretrained(folder)
    return folder


@pytest.fixture(scope="module")
def file(merged):
    return llama_cpp.convert(merged, merged.with_name("model.gguf"))


def nats(results):
    return [pytest.approx(sum(result.logprobs), rel=1e-4) for result in results]


def table_of(run):
    heading, *blocks = quantisation.side_by_side(run)
    [table] = (block for block in blocks if isinstance(block, Table))
    said = " ".join(block.text for block in blocks if block is not table)
    return heading.text, {row[0].text: row for row in table.rows}, said


@pytest.mark.parametrize("family", FAMILIES)
def test_a_file_scores_as_the_checkpoint_that_it_was_converted_from(tmp_path, family):
    folder = tiny.save_model(tmp_path / "model", tiny.tokenizer(bos=True), **FAMILIES[family])
    before, after = likelihoods(spec_for(folder, tuned=[str(llama_cpp.convert(folder, tmp_path / "m.gguf"))]))
    assert [sum(result.logprobs) for result in after] == nats(before)
    assert [result.ids_digest for result in after] == [result.ids_digest for result in before]


@pytest.mark.slow
@pytest.mark.parametrize("family", FAMILIES)
def test_a_quantised_file_scores_as_in_llama_cpp(tmp_path, family):
    folder = tiny.save_model(tmp_path / "model", **FAMILIES[family])
    llama_cpp.run(
        "llama-quantize", llama_cpp.convert(folder, tmp_path / "m.gguf"), tmp_path / "q.gguf", "Q4_0"
    )
    # llama.cpp may round the states to 8 bits beside quantised weights, so it gets the same values as floats.
    llama_cpp.run("llama-quantize", "--allow-requantize", tmp_path / "q.gguf", tmp_path / "back.gguf", "F32")
    ours, whole = (second_half(folder, name, TEXT, 64) for name in (tmp_path / "q.gguf", folder))
    assert ours == pytest.approx(perplexity(tmp_path / "back.gguf", TEXT, 64), rel=2e-3)
    assert ours != pytest.approx(whole, rel=4e-3)


def perplexity(file, text, size):
    """llama.cpp's, which is that of the tokens in the second half of the first `size`."""
    file.with_suffix(".txt").write_text(text, "utf-8")
    options = ["--ctx-size", size, "--batch-size", size, "--chunks", 1, "--threads", 1, "--no-warmup"]
    options += ["--cache-type-k", "f32", "--cache-type-v", "f32", "--flash-attn", "off"]
    options += ["--model", file, "--file", file.with_suffix(".txt")]
    # On a busy machine, it sometimes exits before it has written the last lines of its log.
    for _ in range(10):
        said = llama_cpp.run("llama-perplexity", *options)
        if found := re.search(r"PPL = ([\d.]+)", said):
            return float(found[1])
    pytest.fail(f"llama-perplexity gave no figure: {said[-500:]}")


def second_half(base, tuned, text, size):
    words = AutoTokenizer.from_pretrained(base)
    ids = words.encode(text)[:size]
    with open_systems(spec_for(base, tuned=[str(tuned)])) as (_, system):
        assert system.prompter.text_ids(text)[:size] == ids
        chances, _ = plain.logprobs(system.model(), ids, size // 2 + 1)
    return float(torch.tensor(chances).mean().neg().exp())


def test_one_run_shows_what_each_form_costs(tiny_base, tiny_adapter, merged, file, chats):
    settings = {"data": str(chats), "views": ["loss", "rules"], "rules": ["max_words:5"], "max_new_tokens": 4}
    run = evaluate(
        spec_for(tiny_base, tiny_adapter, tuned=[str(merged), str(file)], quant="4bit", **settings)
    )
    words, made = AutoTokenizer.from_pretrained(tiny_base), run.provenance["systems"]["model.gguf"]
    for name, quant in [("merged", "4bit"), ("model.gguf", "none")]:
        expected = plain.losses(plain.load(merged, quant), words, CHATS)
        assert loss_of(run, name) == [pytest.approx(row, rel=1e-4) for row in expected]
    assert (made["quantisation"]["quant"], made["weight_bytes"]) == ("GGUF F32", file.stat().st_size)
    assert {finding.code for finding in run.findings} == {"cut_off", "few_examples"}
    assert run.provenance["by_design"] == [
        "As asked, model.gguf differs from base in its quantisation (GGUF F32, against 4-bit)."
    ]
    heading, rows, key = table_of(run)
    assert heading == "Whole models set against tuned"
    assert {name: row[0].under for name, row in rows.items()} == {
        "tuned": "an adapter on 4-bit weights",
        "merged": "saved in float32, run in 4-bit",
        "model.gguf": "GGUF F32 weights",
    }
    gap = plain.mean(loss_of(run, "model.gguf")) - plain.mean(loss_of(run, "tuned"))
    assert f"{abs(gap):.2f}" in rows["model.gguf"][2].under
    assert "comes from quantising tuned and merged on loading" in key
    assert "No view (Loss, Rules) shows a clear cost for merged and model.gguf, which does not prove" in key
    assert any(getattr(block, "text", "") == heading for block in notebook.blocks(run))
    assert f"GGUF F32 ({file.stat().st_size / 1e6:.2f} MB), computed in" in str(method(run))
    assert "in 4-bit; model.gguf'" in str(compared(run))


def test_a_merged_model_is_set_against_the_adapter_that_it_is_nearest(
    tiny_base, tiny_adapter, merged, chats, tmp_path
):
    other = tiny.save_adapter(tmp_path / "other", tiny_base, seed=2)
    heading, rows, key = table_of(loss_run(chats, tiny_base, other, tiny_adapter, tuned=[str(merged)]))
    assert (heading, list(rows)) == ("Whole models set against tuned", ["tuned", "merged"])
    assert rows["merged"][2].text == rows["tuned"][2].text
    assert "on loading" not in key
    assert quantisation.side_by_side(loss_run(chats, tiny_base, tuned=[str(merged)])) == []


def test_a_cost_in_any_view_is_named():
    run = demo.recorded(demo.RECORDED_ID)
    made = run.provenance["systems"]
    whole = made["overtrained"] | {"adapter": None, "revision": "another"}
    provenance = run.provenance | {"systems": made | {"overtrained": whole}}
    said = table_of(run.model_copy(update={"provenance": provenance}))[2]
    assert said.startswith(
        "If they were made from sensible, this is what merging and quantising cost. overtrained is worse in: "
        "Loss, Correctness, General questions right. Part of"
    )


def test_a_model_that_was_merged_into_4_bit_weights(tiny_base, tiny_adapter, chats, tmp_path):
    words = AutoTokenizer.from_pretrained(tiny_base)
    with pytest.warns(UserWarning, match="rounding"):
        model = plain.load(tiny_base, "4bit", tiny_adapter).merge_and_unload()
    model.save_pretrained(tmp_path / "merged")
    words.save_pretrained(tmp_path / "merged")
    run = loss_run(chats, tiny_base, tiny_adapter, tuned=[str(tmp_path / "merged")], quant="4bit")
    assert loss_of(run, "merged") == [
        pytest.approx(row, rel=1e-4) for row in plain.losses(model, words, CHATS)
    ]
    _, rows, key = table_of(run)
    assert rows["merged"][0].under == "4-bit weights"
    assert "quantising tuned on loading" in key


def pieces(kind, **settings):
    """SentencePiece's kind of BPE, which falls back on bytes."""
    core = Tokenizer(models.BPE())
    core.pre_tokenizer = pre_tokenizers.Metaspace()
    first = ["<unk>", "<s>", "</s>", *(f"<0x{byte:02X}>" for byte in range(256))]
    trainer = trainers.BpeTrainer(vocab_size=900, special_tokens=first, show_progress=False)
    core.train([str(DEMO / "heldout.jsonl")], trainer)
    model = json.loads(core.to_str())["model"]
    names = {"unk_token": "<unk>", "bos_token": "<s>", "eos_token": "</s>", "add_bos_token": True}
    return kind(model["vocab"], list(map(tuple, model["merges"])), **names, **settings)


@pytest.mark.parametrize(
    ("kind", "settings", "family"),
    [
        (LlamaTokenizer, {}, {}),
        (LlamaTokenizer, {"add_prefix_space": False}, {"kind": "mistral"}),
        (GemmaTokenizer, {"pad_token": "<unk>", "mask_token": "<unk>"}, FAMILIES["gemma2"]),
    ],
)
def test_a_sentencepiece_file_alone_splits_text_as_its_checkpoint_does(tmp_path, kind, settings, family):
    words = pieces(kind, **settings)
    folder, spaced = tiny.save_model(tmp_path / "model", words, **family), not settings
    file = llama_cpp.convert(folder, tmp_path / "m.gguf", lambda w: w.add_add_space_prefix(spaced), "default")
    alone = load_tokenizer(find_model(str(file)), None, True)
    text = "Why?\n안녕  " + (DEMO / "train.jsonl").read_text("utf-8")[:3000]
    assert alone.encode(text) == words.encode(text)
    assert alone.decode(words.encode(" so", add_special_tokens=False)) == ("so" if spaced else " so")


def test_gemmas_tab_is_the_byte_that_its_file_has():
    file, tab, other = (GemmaTokenizer({"<unk>": 0, token: 1}, []) for token in ("<0x09>", "\t", "t"))
    assert has_vocabulary(file, tab) and not has_vocabulary(file, other)


def test_drift_from_the_base(tiny_base, merged, file):
    with open_systems(spec_for(tiny_base, tuned=[str(file)])) as (base, tuned):
        [drift] = tuned.divergence(base, [TEXT[:80]], no_progress)
        assert tuned.prompter.sandbox is None
    ids = AutoTokenizer.from_pretrained(tiny_base).encode(TEXT[:80])
    p, q = (plain.distributions(plain.load(folder), ids) for folder in (tiny_base, merged))
    assert drift.nats == pytest.approx(float((p.exp() * (p - q)).sum()), rel=1e-4)


def test_the_bases_way_of_splitting_text_is_kept_only_for_the_same_tokens(tiny_base, tmp_path):
    words = tiny.tokenizer()
    words.backend_tokenizer.normalizer = normalizers.NFKC()
    base = tiny.save_model(tmp_path / "base", words)
    other = tiny.save_model(tmp_path / "other", tiny.tokenizer(size=300))
    files = [str(llama_cpp.convert(folder, folder.with_suffix(".gguf"))) for folder in (base, other)]
    with open_systems(spec_for(base, tuned=files)) as (_, same, different):
        assert same.prompter.text_ids("ﬁne Paris") == words.encode("fine Paris")
        assert different.prompter.text_ids(TEXT) == tiny.tokenizer(size=300).encode(TEXT)


@pytest.mark.slow
def test_a_files_own_template_runs_in_the_sandbox(tiny_base, tmp_path, monkeypatch):
    endless = "{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}"
    file = llama_cpp.convert(tiny_base, tmp_path / "m.gguf", lambda writer: writer.add_chat_template(endless))
    monkeypatch.setattr(process, "SECONDS", 0.5)
    with pytest.raises(ModelError, match=r"template saved with m\.gguf takes too much time"):
        likelihoods(spec_for(tiny_base, tuned=[str(file)]))
    with open_systems(spec_for(file)) as (alone,):
        assert alone.prompter.sandbox


def test_a_file_as_the_base_of_an_adapter_and_converted_again(tiny_base, tiny_adapter, merged, tmp_path):
    requests = [Continuation("Name a colour.", " Blue, of course.")]
    file = llama_cpp.convert(tiny_base, tmp_path / "model.gguf")
    expected = [nats(results) for results in likelihoods(spec_for(tiny_base, tiny_adapter), requests)]
    found = likelihoods(spec_for(tmp_path, tiny_adapter, quant="4bit"), requests)
    assert [[sum(result.logprobs)] for [result] in found] == expected
    llama_cpp.convert(merged, file)
    [[again]] = likelihoods(spec_for(file), requests)
    assert [sum(again.logprobs)] == expected[1]


def test_names_on_the_hub(file, tmp_path, monkeypatch):
    from huggingface_hub import constants

    repo = tmp_path / "models--owner--tiny-GGUF"
    (snapshot := repo / "snapshots" / ("a" * 40)).mkdir(parents=True)
    (repo / "refs").mkdir()
    (repo / "refs" / "main").write_text("a" * 40)
    for name in ("tiny-q4_k_m.gguf", "tiny.Q8_0.gguf", "mmproj-Q8_0.gguf"):
        shutil.copy(file, snapshot / name)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert find_model("owner/tiny-GGUF:Q4_K_M").name == "tiny-q4_k_m.gguf"
    assert find_model("owner/tiny-GGUF:q8_0").name == "tiny.Q8_0.gguf"
    assert find_model("owner/tiny-GGUF/tiny.Q8_0.gguf").name == "tiny.Q8_0.gguf"
    with pytest.raises(InputError, match="There is no GGUF file owner/tiny-GGUF:Q2_K"):
        find_model("owner/tiny-GGUF:Q2_K")
    with pytest.raises(InputError, match=r"give owner/name/file\.gguf or owner/name:Q4_K_M"):
        find_model("owner/tiny-GGUF")
    with pytest.raises(InputError, match=r"several GGUF files \(tiny-q4_k_m.gguf, tiny.Q8_0.gguf\)"):
        find_model(str(snapshot))


@pytest.mark.parametrize("kept", [0, 3, 500, -500])
def test_a_file_that_is_cut_short(file, tmp_path, kept):
    (tmp_path / "cut.gguf").write_bytes(file.read_bytes()[:kept])
    with pytest.raises(InputError, match=r"cut\.gguf is cut short or is not a GGUF file"):
        find_model(str(tmp_path / "cut.gguf"))


@pytest.mark.parametrize(
    ("made", "message"),
    [
        ({"kind": "exaone"}, r"cannot read \(exaone\); serve it with llama.cpp"),
        (
            {"change": lambda w: w.add_string("llama.rope.scaling.type", "yarn")},
            r"cannot read \(llama, yarn\)",
        ),
        ({"change": lambda w: w.add_type("adapter")}, "is a LoRA alone"),
        ({"change": lambda w: w.add_uint16("split.count", 2)}, "is one part of a model; join the parts"),
    ],
)
def test_files_that_cannot_be_run(tiny_base, tmp_path, made, message):
    with pytest.raises(InputError, match=message):
        find_model(str(llama_cpp.convert(tiny_base, tmp_path / "m.gguf", **made)))


def test_other_mistakes(file, tmp_path, monkeypatch):
    with pytest.raises(InputError, match=r"give a whole model as the tuned model \(--tuned\)"):
        find_adapter(str(file))
    with pytest.raises(InputError, match="There is no GGUF file"):
        find_model(str(tmp_path / "gone.gguf"))
    with pytest.raises(InputError, match=r"model\.gguf has nothing to be set against"):
        likelihoods(Spec(tuned=[str(file)]))
    monkeypatch.setattr(hardware, "fitting", lambda *_: None)
    with pytest.raises(ModelError, match="GB; serve it with llama"):
        likelihoods(spec_for(file))
    monkeypatch.setattr(extras, "has_extra", lambda _: False)
    with pytest.raises(InputError, match="A GGUF file needs evalcore's gguf extra"):
        find_model(str(file))


def recipe_files(folder, base, adapter, rows, pre="gpt-2"):
    shutil.copytree(adapter, folder / "adapter")
    plain.load(base, adapter=adapter).merge_and_unload().save_pretrained(folder / "merged")
    AutoTokenizer.from_pretrained(base).save_pretrained(folder / "merged")
    write_chats(folder / "heldout.jsonl", rows)
    return llama_cpp.convert(folder / "merged", folder / "model.gguf", pre=pre)


def mean_losses(run):
    return run.summary.query("metric == 'loss'").set_index("system")["mean"].to_dict()


def test_the_recipe_for_a_merged_model(tiny_base, tiny_adapter, tmp_path, monkeypatch):
    recipe_files(tmp_path, tiny_base, tiny_adapter, CHATS[:2])
    monkeypatch.chdir(tmp_path)
    losses = mean_losses(run_python(PAGE, "A merged model")["run"])
    assert losses == {"adapter": losses["adapter"], "merged": pytest.approx(losses["adapter"], rel=1e-5)}


@pytest.mark.slow
def test_the_recipe_for_a_gguf_file_on_a_real_model(tmp_path, monkeypatch):
    rows = [json.loads(line) for line in (DEMO / "heldout.jsonl").read_text("utf-8").splitlines()]
    chats = [conversation(row["prompt"], row["reference"]) for row in rows[:2]]
    whole = recipe_files(tmp_path, SMOL, DEMO / "sensible", chats, "smollm")
    llama_cpp.run("llama-quantize", whole, file := tmp_path / "model.Q4_K_M.gguf", "Q4_K_M")
    monkeypatch.chdir(tmp_path)
    losses = mean_losses(run_python(PAGE, "A GGUF file", base=SMOL)["run"])
    words = AutoTokenizer.from_pretrained(SMOL)
    assert losses["merged"] == pytest.approx(losses["adapter"], rel=1e-4)
    assert losses["merged"] < losses["Q4_K_M"] < losses["base"]
    report = (tmp_path / "report.html").read_text("utf-8")
    assert "Whole models set against adapter" in report
    assert "GGUF Q4_K_M (105 MB), computed in float32" in report

    text = " ".join(row["reference"] for row in rows[:10])
    assert second_half(SMOL, file, text, 64) == pytest.approx(perplexity(file, text, 64), rel=0.03)
    alone, awkward = (
        load_tokenizer(find_model(str(file)), None, True),
        "안녕하세요.\n\n1. It is  25<|im_end|>",
    )
    assert alone.encode(awkward) == words.encode(awkward)
