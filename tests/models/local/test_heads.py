"""Classifiers that peft trained, against a plain loop and scikit-learn."""

import json
import shutil

import numpy as np
import pytest
import torch
from peft import PromptTuningConfig, get_peft_model
from safetensors.torch import load_file, save_file
from sklearn.dummy import DummyClassifier
from sklearn.metrics import accuracy_score, confusion_matrix, f1_score, log_loss
from transformers import (
    AutoModelForCausalLM,
    AutoModelForSequenceClassification,
    AutoTokenizer,
    BitsAndBytesConfig,
)

import evalcore
from evalcore.analysis import requirements
from evalcore.core.errors import InputError, ModelError
from evalcore.core.spec import Spec
from evalcore.engine.run import evaluate
from evalcore.models.local import warm_models
from evalcore.models.local.heads import network
from evalcore.models.system import Chat
from evalcore.report.blocks.confusion import matrices
from evalcore.report.blocks.examples import comparison
from evalcore.report.views.verdict import view_card
from tests.docs_examples import run_python
from tests.models import tiny_classifiers as made
from tests.models.tiny_classifiers import LABELS

PAGE = "fine-tunes.md"
ROWS = made.rows(40)
TEXTS, RIGHT = map(list, zip(*ROWS, strict=True))

pytestmark = pytest.mark.usefixtures("on_cpu")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("heads")
    made.write(folder / "test.csv", ROWS)
    return folder


@pytest.fixture(autouse=True)
def _in_the_folder(folder, monkeypatch):
    monkeypatch.chdir(folder)


@pytest.fixture(scope="module")
def distilbert(folder):
    model, words = made.train(made.save_encoder(folder / "distil", "distilbert"), target_modules=["q_lin"])
    model.save_pretrained(folder / "my-classifier")
    return model, words


@pytest.fixture(scope="module")
def llama(folder, tiny_base):
    model, words = made.train(tiny_base, steps=12, target_modules=["q_proj", "v_proj"])
    model.save_pretrained(folder / "causal")
    return model, words


def run_of(table=None, columns=("text", "label"), **settings):
    data = made.write("other.csv", table, columns) if table else "test.csv"
    return evaluate(
        Spec.of(
            {"data": data} | (settings if "tuned" in settings else {"adapters": ["my-classifier"]} | settings)
        )
    )


def assert_agrees(run, system, chances, labels=LABELS, right=RIGHT, rel=1e-4):
    given = [labels[best] for best in chances.argmax(1)]
    means = {row.metric.partition(":")[0]: row.mean for row in run.rows(system)}
    assert [run.answer[example.id, system].text for example in run.examples] == given
    assert means["label"] == pytest.approx(accuracy_score(right, given))
    assert means["label_macro_f1"] == pytest.approx(f1_score(right, given, average="macro"))
    places = [labels.index(label) for label in right]
    assert means["loss"] == pytest.approx(log_loss(places, chances, labels=range(len(labels))), rel=rel)
    rule = next(metric for metric in run.metrics if metric.view == "rules")
    matrix = matrices(run, system, rule)[system]
    counts = [[matrix[row, column] for column in labels] for row in labels]
    assert counts == confusion_matrix(right, given, labels=labels).tolist()


def copy(tmp_path, config=None, without=None):
    target = shutil.copytree("my-classifier", tmp_path / "copy")
    if config:
        (target / "config.json").write_text(json.dumps(config))
    if without:
        file = target / "adapter_model.safetensors"
        save_file({key: value.clone() for key, value in load_file(file).items() if without not in key}, file)
    return [str(target)]


def test_an_encoders_adapter_is_set_against_the_labels_frequencies(distilbert, monkeypatch):
    run = run_of()
    assert run.systems == ["no-skill", "my-classifier"]
    assert_agrees(run, "my-classifier", made.probabilities(*distilbert, TEXTS))
    assert_agrees(run, "no-skill", DummyClassifier().fit(TEXTS, RIGHT).predict_proba(TEXTS))
    assert not {finding.code for finding in run.findings} - {"few_examples"}
    assert [m.name for m in run.metrics if m.view == "rules"] == [
        "label",
        "label_macro_f1",
        "label_unparsable",
    ]
    assert run.missing == {
        "judge": "A classifier gives only a label, so a judge has nothing to read.",
        "probes": "A classifier gives only a label, so it cannot be asked other questions.",
    }
    assert any("colour, place, sum, in sorted order. That is a guess" in note for note in run.notes)

    monkeypatch.setattr(network.HeadHost, "_load", None)
    assert run_of().summary == run.summary
    again = evaluate(Spec.of({"parent": run.id, "rules": ["label"], "judge": "builtin"}))
    assert again.metrics == run.metrics


def test_a_gate_asks_for_no_view_that_a_classifier_cannot_have(distilbert):
    run = run_of()
    assert [outcome.status for outcome in requirements.nothing_worse(run)] == ["met", "met"]
    evalcore.assert_no_worse(evalcore.load(run.id), 0.2)


def test_its_verdicts_and_examples_speak_of_labels(distilbert):
    run = run_of()
    assert [view_card(run, "my-classifier", view).sentence for view in ("loss", "rules")] == [
        "It gives the right label a higher probability.",
        "It gives the right label more often.",
    ]
    guess, _ = comparison(run, "my-classifier", "1", reasons=True).sides
    share = RIGHT.count(RIGHT[0]) / len(RIGHT)
    assert [mark.reason for mark in guess.marks][:-1] == [f"gives the right label {share:.1%}"]


def test_a_trainers_output_folder_points_to_its_last_checkpoint(distilbert):
    for step in (90, 100):
        shutil.copytree("my-classifier", f"results/checkpoint-{step}")
    with pytest.raises(InputError, match=r"such as the last: results.checkpoint-100$"):
        run_of(adapters=["results"])


def test_training_labels_of_another_spelling_are_no_further_labels(distilbert, tmp_path):
    train = made.write(tmp_path / "train.csv", [("one", 0), ("other", 1), ("third", 2)])
    assert_agrees(run_of(train=train), "my-classifier", made.probabilities(*distilbert, TEXTS))


def test_a_causal_base_chooses_among_the_labels_by_likelihood(llama, tiny_base):
    run = run_of(adapters=["causal"], quant="none", limit=16, rules=["label:colour,place,sum"])
    assert_agrees(run, "causal", made.probabilities(*llama, TEXTS[:16]), right=RIGHT[:16])
    base, words = AutoModelForCausalLM.from_pretrained(tiny_base), llama[1]

    def score(text, label):
        question = (
            f"{text}\n\nWhich label fits the text above? Reply with one of: colour, place, sum.\nLabel:"
        )
        asked = words.encode(f"<|im_start|>user\n{question}<|im_end|>\n<|im_start|>assistant\n")
        answer = words.encode(label)
        wanted = torch.tensor([[-100] * len(asked) + answer])
        return -base(torch.tensor([asked + answer]), labels=wanted).loss.item() * len(answer)

    scores = torch.tensor([[score(text, label) for label in LABELS] for text in TEXTS[:16]])
    assert_agrees(run, "base", scores.double().softmax(-1).numpy(), right=RIGHT[:16])
    assert run.metric["loss"].primary
    assert not {finding.code for finding in run.findings} - {"few_examples"}


@pytest.mark.slow
@pytest.mark.parametrize("saved_in_4bit", [False, True])
def test_qlora_keeps_its_head_unquantised(tiny_base, tmp_path, saved_in_4bit):
    from evalcore.models.kernels.products import leave_unpacked

    nf4 = BitsAndBytesConfig(load_in_4bit=True, bnb_4bit_quant_type="nf4", bnb_4bit_use_double_quant=True)
    loading = {"quantization_config": nf4, "device_map": "cpu"}
    model, words = made.train(tiny_base, loading=loading, target_modules="all-linear")
    leave_unpacked(model)
    model.save_pretrained(tmp_path / "qlora")
    base = tiny_base
    if saved_in_4bit:
        base = shutil.copytree(tiny_base, tmp_path / "tiny-base")
        AutoModelForCausalLM.from_pretrained(tiny_base, **loading).save_pretrained(base)
    run = run_of(adapters=[str(tmp_path / "qlora")], base=str(base))
    assert run.provenance["systems"]["qlora"]["quantisation"]["quant"] == "4bit"
    assert any("ran in 4-bit, as for a QLoRA" in note for note in run.notes) != saved_in_4bit
    assert_agrees(run, "qlora", made.probabilities(model, words, TEXTS), rel=1e-3)


def test_numbers_are_the_outputs_and_give_a_causal_base_nothing_to_go_on(llama):
    numbered = [(text, str(LABELS.index(label))) for text, label in ROWS]
    run = run_of(numbered, adapters=["causal"], quant="none")
    assert run.baseline == "no-skill"
    assert_agrees(run, "causal", made.probabilities(*llama, TEXTS), list("012"), [n for _, n in numbered])


def test_a_whole_model_reads_pairs_and_its_saved_names(folder):
    order = ["sum", "colour", "place"]
    model, words = made.train(made.save_encoder(folder / "bert"), order, steps=3)
    model.config.id2label = dict(enumerate(label.upper() for label in order))
    for part in (model, words):
        part.save_pretrained("whole")
    pairs = [("the class", text) for text in TEXTS]
    run = run_of(
        [(*p, label) for p, label in zip(pairs, RIGHT, strict=True)],
        ("prompt", "input", "label"),
        tuned=["whole"],
    )
    assert_agrees(run, "whole", made.probabilities(model, words, pairs), order)
    assert "whole read 40 of the examples as sentence pairs." in run.notes


@pytest.mark.slow
def test_a_long_text_is_cut_as_in_training_and_counted(folder):
    model, words = made.train(
        made.save_encoder(folder / "roberta", "roberta"), steps=2, target_modules=["query"]
    )
    model.save_pretrained("long")
    texts = ["blue " + "the " * 60, *TEXTS[1:]]
    run = run_of(list(zip(texts, RIGHT, strict=True)), adapters=["long"], rules=["label:colour,place,sum"])
    assert_agrees(run, "long", made.probabilities(model, words, texts, truncation=True, max_length=22))
    assert "1 text is longer than the 22 tokens that it reads, and was cut." in [
        finding.message for finding in run.findings
    ]


def test_an_order_is_never_changed_to_flatter_the_score(distilbert, tmp_path):
    names = {"colour": "tint", "place": "land", "sum": "maths"}
    table, chances = [(text, names[label]) for text, label in ROWS], made.probabilities(*distilbert, TEXTS)
    order, right = list(names.values()), [label for _, label in table]
    with pytest.raises(InputError, match=r"do not confirm the usual order .* label:tint,land,maths\.$"):
        run_of(table)
    assert_agrees(run_of(table, rules=["label:tint,land,maths"]), "my-classifier", chances, order, right)
    saved = copy(tmp_path, {"id2label": dict(enumerate(order))})
    assert_agrees(run_of(table, adapters=saved), "copy", chances, order, right)
    train = made.write(tmp_path / "train.csv", [(f"text {name}", name) for name in order])
    assert_agrees(run_of(table, train=train), "my-classifier", chances, order, right)

    wrong = run_of(table, rules=["label:land,tint,maths"])
    assert_agrees(wrong, "my-classifier", chances, ["land", "tint", "maths"], right)
    assert any("if its outputs were label:tint,land,maths" in finding.message for finding in wrong.findings)


def test_a_guess_that_chance_could_explain_is_refused(distilbert):
    with pytest.raises(InputError, match="do not confirm"):
        run_of([("the blue", label) for label in RIGHT])


def test_an_output_that_no_reference_has_is_still_a_label(distilbert):
    right = [str(min(LABELS.index(label), 1)) for label in RIGHT]
    run = run_of(list(zip(TEXTS, right, strict=True)))
    assert "2" in {answer.text for answer in run.answers}
    assert_agrees(run, "my-classifier", made.probabilities(*distilbert, TEXTS), list("012"), right)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"without": "classifier"}, "saved without its classification head"),
        (
            {"without": "pre_classifier"},
            'left random; train it again with "pre_classifier" in modules_to_save',
        ),
        ({"config": {"problem_type": "regression"}}, "predicts a number"),
        ({"config": {"problem_type": "multi_label_classification"}}, "several labels to one text"),
    ],
)
def test_a_head_that_cannot_be_scored_is_refused(distilbert, tmp_path, change, message):
    with pytest.raises((InputError, ModelError), match=message):
        run_of(adapters=copy(tmp_path, **change))


@pytest.mark.slow
def test_a_pooler_that_nobody_saved_is_refused(folder):
    base = made.save_encoder(folder / "no-pooler")
    made.train(base, steps=0, target_modules=["query"])[0].save_pretrained("unpooled")
    with pytest.raises(ModelError, match=r'bert\.pooler\.dense, .* "pooler" in modules_to_save'):
        run_of(adapters=["unpooled"])
    model, words = made.train(base, steps=1, target_modules=["query"], modules_to_save=["pooler"])
    model.save_pretrained("pooled")
    run = run_of(adapters=["pooled"], rules=["label:colour,place,sum"])
    assert_agrees(run, "pooled", made.probabilities(model, words, TEXTS))


@pytest.mark.slow
def test_prompt_tuning_trains_a_head_too(tiny_base):
    model = AutoModelForSequenceClassification.from_pretrained(tiny_base, num_labels=3)
    model = get_peft_model(model, PromptTuningConfig(task_type="SEQ_CLS", num_virtual_tokens=4)).eval()
    model.save_pretrained("prompted")
    run = run_of(adapters=["prompted"], quant="none", rules=["label:colour,place,sum"])
    assert_agrees(run, "prompted", made.probabilities(model, AutoTokenizer.from_pretrained(tiny_base), TEXTS))


def test_what_needs_written_text_or_other_labels_is_refused(distilbert, llama, tiny_adapter):
    with pytest.raises(InputError, match="tuned writes text and causal is a classifier"):
        run_of(adapters=["causal", str(tiny_adapter)])
    with pytest.raises(InputError, match="gives labels and writes no text"):
        warm_models.stream(Spec(adapters=["my-classifier"]), Chat((), "blue"), 1.0, 8, print)
    with pytest.raises(InputError, match="has 3 outputs, and the number of different references is 2"):
        run_of([("blue", "yes"), ("two", "no")])
    with pytest.raises(InputError, match="Example 1 has several labels"):
        evalcore.evaluate([{"text": "blue Paris", "label": ["colour", "place"]}], "my-classifier")


def test_a_classifier_in_memory_scores_as_its_saved_copy_does(llama):
    model, words = llama
    before = made.probabilities(model, words, TEXTS)
    run = evalcore.evaluate("test.csv", {"rule": lambda text: "place", "head": (model, words)})
    [accuracy] = run.summary.query("system == 'head' and metric == 'label'")["mean"]
    assert accuracy == pytest.approx(accuracy_score(RIGHT, np.array(LABELS)[before.argmax(1)]))
    assert np.array_equal(made.probabilities(model, words, TEXTS), before)


def test_the_recipe_for_a_head(distilbert, folder):
    run = run_python(PAGE, "Classification with a head")["run"]
    assert run.systems == ["no-skill", "my-classifier"]
    assert run.summary["mean"].tolist() == pytest.approx(
        evalcore.evaluate("test.csv", distilbert).summary["mean"].tolist(), rel=1e-4
    )
    report = (folder / "report.html").read_text("utf-8")
    assert "Which labels are confused" in report
    assert "no-skill: no model, but a guess" in report


@pytest.mark.slow
def test_the_recipe_for_a_generated_label(tiny_adapter, folder):
    shutil.copytree(tiny_adapter, "my-adapter")
    run = run_python(PAGE, "Classification by generated label")["run"]
    assert {"loss", "label", "label_macro_f1"} <= set(run.summary["metric"])
    assert "Which labels are confused" in (folder / "report.html").read_text("utf-8")
