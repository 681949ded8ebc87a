"""Models that are in memory already, the examples of docs/python.md, and the notebook."""

import json
import logging
from pathlib import Path

import pytest

torch = pytest.importorskip("torch")

from accelerate import Accelerator  # noqa: E402
from accelerate.state import AcceleratorState  # noqa: E402
from datasets import Dataset, DatasetDict  # noqa: E402
from peft import LoraConfig, PeftModel, get_peft_model  # noqa: E402
from transformers import AutoModelForCausalLM, AutoTokenizer, BitsAndBytesConfig  # noqa: E402

from evalcore import EvalcoreError, System, evaluate  # noqa: E402
from evalcore.classroom.submissions import submissions  # noqa: E402
from evalcore.store import runs  # noqa: E402
from evalcore.views.judge import card  # noqa: E402
from tests import docs_examples  # noqa: E402
from tests.classroom.submissions.test_submissions import ANA, lab, result  # noqa: E402

ROOT = Path(__file__).parents[2]
ROWS = [{"prompt": "Name a colour.", "reference": "Blue."}, {"prompt": "Say hello.", "reference": "Hello!"}]
SHORT = {"max_new_tokens": 4}
pytestmark = pytest.mark.usefixtures("on_cpu")


@pytest.fixture
def pair(tiny_base, tiny_adapter):
    base = AutoModelForCausalLM.from_pretrained(tiny_base)
    model = PeftModel.from_pretrained(base, tiny_adapter, is_trainable=True)
    return model, AutoTokenizer.from_pretrained(tiny_base)


def values(run, metric="loss"):
    return run.scores.query("metric == @metric").value.tolist()


def test_a_peft_model_gives_the_same_run_as_its_folders(pair, tiny_adapter):
    settings = SHORT | {"probes": ["drift", "general"], "probe_limit": 2}
    required = [{"metric": "latency_p95", "at_most": 60}]
    held = evaluate(Dataset.from_list(ROWS).with_format("torch", []), pair, requirements=required, **settings)
    saved = evaluate(ROWS, tiny_adapter, quant="none", **settings)
    assert held.systems == saved.systems == ["base", "tuned"]
    assert held.answers.text.tolist() == saved.answers.text.tolist()
    assert held.scores.value.tolist() == pytest.approx(saved.scores.value.tolist(), rel=1e-3, nan_ok=True)
    assert values(held)[0] != pytest.approx(values(held)[1]) and min(values(held, "drift")) > 0
    assert "mismatch" not in {finding.code for finding in runs.load(held.id).findings}
    assert held.requirements.status[0] == "not shown" and "in batches" in held.requirements.detail[0]


def state(model, tokenizer):
    return (
        [(layer.training, getattr(layer, "disable_adapters", None) is True) for layer in model.modules()],
        [(name, w.requires_grad, w.is_inference(), w.sum().item()) for name, w in model.named_parameters()],
        (model.active_adapters, model.is_gradient_checkpointing),
        (model.config.to_dict(), model.generation_config.to_dict()),
        (tokenizer.padding_side, tokenizer.backend_tokenizer.to_str()),
        (torch.get_rng_state().tolist(), logging.getLogger("transformers").level),
    )


@pytest.mark.parametrize("interrupted", [False, True])
def test_a_model_in_training_is_left_as_it_was(pair, interrupted):
    model, tokenizer = pair
    model.add_adapter(
        "second", LoraConfig(target_modules=["q_proj"], lora_dropout=0.5, init_lora_weights=False)
    )
    model.set_adapter("second")
    next(weight for weight in model.parameters() if weight.requires_grad).requires_grad_(False)
    model.gradient_checkpointing_enable()
    model.train().config.use_cache = False
    tokenizer(["a", "a b c"], padding=True, truncation=True, max_length=2)
    before = state(*pair)
    if interrupted:

        def interrupt(*_):
            raise KeyboardInterrupt

        with model.get_input_embeddings().register_forward_hook(interrupt), pytest.raises(KeyboardInterrupt):
            evaluate(ROWS, pair, **SHORT)
    else:
        # With dropout left on, the two would differ.
        first, again = (evaluate(ROWS, pair, temperature=1, **SHORT) for _ in range(2))
        assert values(first) == values(again)
    assert state(*pair) == before


@pytest.mark.parametrize("mixed", [False, True])
def test_a_model_that_a_trainer_left_in_mixed_precision(pair, mixed):
    model, settings = pair[0], SHORT | {"probes": "drift", "probe_limit": 1}
    plain = evaluate(ROWS, pair, **settings)
    if mixed:
        model.get_output_embeddings().to(torch.bfloat16)
    try:
        Accelerator(cpu=True, mixed_precision="bf16").prepare(model)
    finally:
        AcceleratorState._reset_state(reset_partial_state=True)
    wrapped = model.forward
    run = evaluate(ROWS, pair, **settings)
    assert model.forward is wrapped and run.answers.text.notna().all()
    assert values(run) == pytest.approx(values(plain), rel=0.05 if mixed else 1e-6)
    assert mixed or values(run, "drift") == values(plain, "drift")


def test_a_4_bit_model_trains_on_and_is_measured_afresh(tiny_base):
    quant = BitsAndBytesConfig(load_in_4bit=True, bnb_4bit_quant_type="nf4", bnb_4bit_use_double_quant=True)
    base = AutoModelForCausalLM.from_pretrained(tiny_base, quantization_config=quant, device_map="cpu")
    model = get_peft_model(base, LoraConfig(target_modules="all-linear", task_type="CAUSAL_LM")).train()
    pair, ids = (model, AutoTokenizer.from_pretrained(tiny_base)), torch.tensor([[5, 6, 7, 8]])
    loss = model(input_ids=ids, labels=ids).loss.item()
    untrained = evaluate(ROWS, pair, **SHORT)
    (again := model(input_ids=ids, labels=ids).loss).backward()
    assert again.item() == loss
    torch.optim.SGD(model.parameters(), lr=1).step()
    trained = evaluate(ROWS, pair, **SHORT)
    assert values(untrained)[::2] == values(untrained)[1::2] == values(trained)[::2] != values(trained)[1::2]
    made = [runs.load(run.id).provenance["systems"]["tuned"] for run in (untrained, trained)]
    assert made[0]["adapter"]["sha256"] != made[1]["adapter"]["sha256"]
    assert made[0]["quantisation"] == {"quant": "4bit", "type": "nf4", "double": True}


@pytest.mark.parametrize(
    ("config", "change", "why"),
    [
        ({"modules_to_save": ["lm_head"]}, None, None),
        ({"use_dora": True}, None, None),
        ({"init_lora_weights": "pissa"}, None, "initialisation"),
        ({"bias": "all"}, None, "biases"),
        ({"init_lora_weights": False}, lambda model: model.merge_adapter(), "merged"),
        ({}, lambda model: model.get_input_embeddings().requires_grad_(), "embed_tokens.weight was trained"),
        ({}, lambda model: model.resize_token_embeddings(400).requires_grad_(False), "resized"),
    ],
)
def test_the_baseline_is_the_real_base(tiny_base, config, change, why):
    base, tokenizer = (
        AutoModelForCausalLM.from_pretrained(tiny_base),
        AutoTokenizer.from_pretrained(tiny_base),
    )
    fresh = values(evaluate(ROWS, (base, tokenizer), views=["loss"]))
    model = get_peft_model(base, LoraConfig(target_modules=["q_proj"], task_type="CAUSAL_LM", **config))
    if change:
        change(model)
    for weight in (weight for weight in model.parameters() if weight.requires_grad):
        weight.data += 0.05 * torch.randn_like(weight)
    run = evaluate(ROWS, (model, tokenizer), views=["loss"])
    assert values(run)[::2] == pytest.approx(fresh, rel=1e-4)
    assert values(run)[1::2] != pytest.approx(fresh, rel=1e-4)
    notes = [note for note in runs.load(run.id).notes if "loaded afresh" in note]
    assert why in notes[0] if why else not notes


def test_what_cannot_be_a_system_or_examples_is_named(pair):
    with pytest.raises(EvalcoreError, match="needs its tokenizer"):
        evaluate(ROWS, pair[0])
    with pytest.raises(EvalcoreError, match="its quant is fixed"):
        evaluate(ROWS, System(*pair, quant="8bit"))
    with pytest.raises(EvalcoreError, match="has the splits train, test"):
        evaluate(DatasetDict(dict.fromkeys(["train", "test"], Dataset.from_list(ROWS))), pair)


@pytest.mark.slow
def test_the_documented_examples_on_the_real_model(monkeypatch):
    monkeypatch.chdir(ROOT)
    names = docs_examples.run_python("python.md")
    ready, worded, first = (runs.load(listing.id) for listing in runs.listings())
    means = {(row.metric, row.system): row.mean for row in first.summary}
    assert (means["opens_with_gist", "base"], means["opens_with_gist", "tuned"]) == (0, 1)
    assert means["loss", "tuned"] < means["loss", "base"]
    assert worded.systems == ["plain", "one word", "always Paris"] and all(a.text for a in worded.answers)
    assert worded.answers[0].prompt_tokens < worded.answers[1].prompt_tokens
    assert names["scored"].id == ready.id and values(names["scored"], "word_overlap") == [0.5]


@pytest.mark.slow
def test_the_notebook_gives_four_views_a_run_file_and_a_report(tiny_base, tmp_path, monkeypatch):
    """With a tiny model, few questions and a short report card for the judge, to be quick."""
    planted = card.planted_answers
    monkeypatch.setattr(card, "planted_answers", lambda *asked: planted(*asked)[:2])
    monkeypatch.chdir(tmp_path)
    cells = json.loads((ROOT / "notebooks/evaluate_a_fine_tune.ipynb").read_bytes())["cells"]
    code = "\n".join("".join(c["source"]) for c in cells if c["cell_type"] == "code" and c["id"] != "install")
    for own, quick in {
        '"HuggingFaceTB/SmolLM2-135M-Instruct"': repr(str(tiny_base)),
        "max_new_tokens=128": "max_new_tokens=4, limit=2, probe_limit=1",
    }.items():
        assert own in code
        code = code.replace(own, quick)
    exec(code, names := {})
    run = runs.import_run(Path("run.json").read_bytes(), "run.json")
    assert {row.view for row in run.summary if row.n_paired} == {"loss", "rules", "judge", "probes"}
    assert "My fine-tune" in Path("report.html").read_text("utf-8")
    assert names["model"].training
    assignment = lab(questions=[], hidden=[], baseline={})
    handed_in = result(submissions.submit(ANA, assignment.id, "run.json", Path("run.json").read_bytes()))
    assert {"exact_match", "reported:loss"} <= handed_in.metric.keys()
