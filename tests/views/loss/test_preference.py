"""Preference pairs in the Loss view, against adapters that TRL trained and evaluated."""

import json
import random
import shutil

import pytest
import torch

from evalcore.core.spec import Spec
from evalcore.engine.run import evaluate
from evalcore.report.export.formats import render
from evalcore.report.options import Options
from evalcore.report.views.verdict import view_card
from tests.docs_examples import run_python
from tests.models import plain
from tests.models.helpers import conversation, loss_run
from tests.report import reading

pytestmark = pytest.mark.usefixtures("on_cpu")
PAGE = "fine-tunes.md"
BETA = 0.1
WORDS = ["the", "sky", "sea", "class", "is", "of", "and", "to", "two", "plus"]


def pairs(count, seed, marks=("", ""), longer=0.5):
    """`marks` open the chosen and the rejected answer, and `longer` is how often the chosen is the longer."""
    draw, rows = random.Random(seed), []
    for place in range(count):
        short, long, asked = (" ".join(draw.choices(WORDS, k=draw.randint(n, n + 2))) for n in (2, 9, 3))
        good, bad = (long, short) if place < longer * count else (short, long)
        rows.append({"prompt": f"{asked}?", "chosen": f"{marks[0]} {good}", "rejected": f"{marks[1]} {bad}"})
    return rows


def polite(count, seed):
    return pairs(count, seed, (" Yes welcome", " No course"))


def as_chats(rows):
    sides = ("chosen", "rejected")
    return [{side: conversation(row["prompt"], row[side].strip()) for side in sides} for row in rows]


def saved(rows, path):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def trained(base, folder, rows, held_out, orpo=False):
    """The adapter's folder, and the trainer's own figures on the held-out pairs."""
    trl = pytest.importorskip("trl")
    from datasets import Dataset
    from peft import LoraConfig
    from transformers import AutoModelForCausalLM, AutoTokenizer

    config, trainer = trl.DPOConfig, trl.DPOTrainer
    if orpo:
        from trl.experimental.orpo import ORPOConfig, ORPOTrainer

        config, trainer = ORPOConfig, ORPOTrainer
    settings = {
        "max_steps": 16,
        "learning_rate": 5e-3,
        "beta": BETA,
        "per_device_eval_batch_size": len(held_out),
    }
    settings |= {"use_cpu": True, "bf16": False, "gradient_checkpointing": False, "disable_tqdm": True}
    tokenizer = AutoTokenizer.from_pretrained(base)
    if orpo:
        # ORPO's trainer opens with a BOS wherever there is one, even if the tokenizer never writes it.
        tokenizer.bos_token = None
    torch.manual_seed(0)
    trainer = trainer(
        AutoModelForCausalLM.from_pretrained(base),
        args=config(str(folder), report_to=[], save_strategy="no", **settings),
        train_dataset=Dataset.from_list(rows),
        eval_dataset=Dataset.from_list(held_out),
        processing_class=tokenizer,
        peft_config=LoraConfig(r=4, target_modules="all-linear", task_type="CAUSAL_LM"),
    )
    trainer.train()
    trainer.model.save_pretrained(folder)
    return folder, trainer.evaluate()


def mean(run, metric, system="tuned"):
    return next(row.mean for row in run.rows(system) if row.metric == metric)


def logprob(run, side, system="tuned"):
    scores = run.column("preference_accuracy", system).values()
    return sum(score.evidence[side]["logprob"] for score in scores) / len(scores)


def codes(run):
    return [finding.code for finding in run.findings if finding.code.startswith("length")]


@pytest.fixture(scope="module")
def dpo(tiny_base, tmp_path_factory):
    # The last pairs are the wrong way round, so that no accuracy is 100% whatever is counted.
    held_out = polite(36, 1) + pairs(4, 2, (" No course", " Yes welcome"))
    folder = tmp_path_factory.mktemp("dpo")
    return saved(held_out, folder / "pairs.jsonl"), *trained(
        tiny_base, folder / "tuned", polite(128, 0), held_out
    )


def test_rewards_are_those_of_trls_own_evaluation(tiny_base, dpo):
    data, adapter, theirs = dpo
    run = loss_run(data, tiny_base, adapter, template="{prompt}")
    assert 0.7 < mean(run, "reward_accuracy") == pytest.approx(theirs["eval_rewards/accuracies"]) != 1
    assert BETA * mean(run, "reward_margin") == pytest.approx(theirs["eval_rewards/margins"], abs=1e-4)
    for side in ("chosen", "rejected"):
        assert logprob(run, side) == pytest.approx(theirs[f"eval_logps/{side}"], abs=1e-3)
    assert (view_card(run, "tuned", "loss").verdict, codes(run)) == ("better", [])


@pytest.mark.slow
def test_in_conversations_trl_differs_by_the_line_break_after_the_turn(tiny_base, tmp_path):
    from transformers import AutoTokenizer

    held_out = as_chats(polite(12, 1))
    adapter, theirs = trained(tiny_base, tmp_path / "tuned", as_chats(polite(128, 0)), held_out)
    run = loss_run(saved(held_out, tmp_path / "pairs.jsonl"), tiny_base, adapter)
    model, tokenizer = plain.load(tiny_base, "none", adapter), AutoTokenizer.from_pretrained(tiny_base)
    for side in ("chosen", "rejected"):
        breaks = []
        for row in held_out:
            ids = tokenizer.apply_chat_template(row[side], return_tensors="pt")["input_ids"]
            with torch.no_grad():
                breaks.append(model(ids).logits[0, -2].log_softmax(-1)[ids[0, -1]].item())
        ours = logprob(run, side) + sum(breaks) / len(breaks)
        assert ours == pytest.approx(theirs[f"eval_logps/{side}"], abs=1e-3)


@pytest.mark.slow
def test_preference_accuracy_is_orpos_own(tiny_base, dpo, tmp_path):
    held_out = [json.loads(line) for line in dpo[0].read_text().splitlines()]
    adapter, theirs = trained(tiny_base, tmp_path / "tuned", polite(128, 0), held_out, orpo=True)
    run = loss_run(dpo[0], tiny_base, adapter, template="{prompt}")
    assert mean(run, "preference_accuracy") == pytest.approx(theirs["eval_rewards/accuracies"])
    losses = [score.value for score in run.column("loss", "tuned").values()]
    assert -sum(losses) / len(losses) == pytest.approx(theirs["eval_logps/chosen"], abs=1e-4)
    assert mean(run, "preference_accuracy", "base") < mean(run, "preference_accuracy") < 1
    assert (view_card(run, "tuned", "loss").verdict, codes(run)) == ("better", [])


@pytest.mark.parametrize(("longer", "taste"), [(1, "longer is better"), (0, "shorter is better")])
def test_a_tune_that_learnt_only_length_is_found_out(tiny_base, tmp_path, longer, taste):
    held_out = pairs(60, 1, longer=0.8 if longer else 0.2)
    adapter, _ = trained(tiny_base, tmp_path / "tuned", pairs(128, 0, longer=longer), held_out[:2])
    required = [{"metric": "reward_accuracy", "at_least": share} for share in (0.6, 0.99)]
    data = saved(held_out, tmp_path / "pairs.jsonl")
    run = loss_run(data, tiny_base, adapter, template="{prompt}", requirements=required)
    assert [(o.status, taste in o.detail) for o in run.requirements] == [("not shown", 1), ("not met", 0)]
    assert [taste in f.message for f in run.findings if f.code == "length_only"] == [True]
    card = view_card(run, "tuned", "loss")
    assert (card.verdict, card.sentence) == (
        "mixed",
        "It gains on the pairs, but the gain follows the answers' length.",
    )
    alike = saved(pairs(20, 1, longer=longer), tmp_path / "alike.jsonl")
    assert codes(loss_run(alike, tiny_base, adapter, template="{prompt}")) == ["length_untested"]
    if not longer:
        # It learnt its pairs by making every word less likely.
        assert mean(run, "loss") > mean(run, "loss", "base")
        card = view_card(loss_run(alike, tiny_base, adapter, template="{prompt}"), "tuned", "loss")
        assert card.verdict == "better" and "Its loss on the chosen answers rose" in card.sentence


def test_pairs_that_share_a_prompt_are_one_piece_of_evidence(tiny_base, dpo, tmp_path):
    rows = [row | {"prompt": f"{WORDS[place % 3]}?"} for place, row in enumerate(polite(18, 1))]
    run = loss_run(saved(rows, tmp_path / "a.jsonl"), tiny_base, dpo[1], template="{prompt}")
    reward = run.rows("tuned")[0]
    assert (reward.metric, reward.n, reward.mean, reward.p) == ("reward_accuracy", 18, 1, 2 / 2**3)


def test_another_baseline_gives_what_a_fresh_run_does(tiny_base, tiny_adapter, dpo, tmp_path):
    data, adapter, _ = dpo
    noise = shutil.copytree(tiny_adapter, tmp_path / "noise")
    run = loss_run(data, tiny_base, adapter, noise, template="{prompt}")
    margin = mean(run, "reward_margin") - mean(run, "reward_margin", "noise")
    again = evaluate(Spec(parent=run.id, baseline="noise", challengers=["tuned"]))
    assert (mean(again, "reward_margin", "noise"), mean(again, "reward_margin")) == (0, pytest.approx(margin))
    assert not [note for note in again.notes if note.startswith("Left out")]
    first, second = (loss_run(data, tiny_base, one, template="{prompt}") for one in (noise, adapter))
    across = evaluate(Spec(parent=first.id, second_parent=second.id))
    assert mean(across, "reward_margin") == pytest.approx(margin, abs=1e-4)
    back = evaluate(Spec(parent=run.id, baseline="tuned", challengers=["base"]))
    assert mean(back, "reward_accuracy", "base") == pytest.approx(1 - mean(run, "reward_accuracy"))
    assert view_card(back, "base", "loss").sentence == "It has moved towards the rejected answers."
    assert [m.name for m in back.metrics if m.primary] == [m.name for m in run.metrics if m.primary]


def test_runs_with_other_rejected_answers_are_compared_by_loss(tiny_base, tiny_adapter, tmp_path):
    rows = polite(6, 0)
    files = [rows, [row | {"rejected": "No."} for row in rows]]
    first, second = (loss_run(saved(f, tmp_path / "a.jsonl"), tiny_base, tiny_adapter) for f in files)
    both = evaluate(Spec(parent=first.id, second_parent=second.id))
    assert [metric.name for metric in both.metrics if metric.primary] == ["loss"]


def test_a_model_that_did_not_move_draws(tiny_base, tmp_path):
    copy = shutil.copytree(tiny_base, tmp_path / "copy")
    run = loss_run(saved(polite(12, 0), tmp_path / "a.jsonl"), tiny_base, tuned=[str(copy)])
    assert (mean(run, "reward_accuracy", "copy"), view_card(run, "copy", "loss").verdict) == (0.5, "unclear")


def test_a_pair_that_cannot_be_scored_says_why_and_keeps_its_loss(tiny_base, tiny_adapter, tmp_path):
    sides = [("Yes", "No"), ("Yes", "Yes "), ("Yes", ""), ("", "No"), ("Yes", "No " * 200)]
    rows = [{"prompt": "Well?", "chosen": good, "rejected": bad} for good, bad in sides]
    run = loss_run(saved(rows, tmp_path / "a.jsonl"), tiny_base, tiny_adapter, max_length=60)
    for metric in ("reward_accuracy", "preference_accuracy", "reward_margin"):
        reasons = [s.reason.split(":")[0] for s in run.column(metric, "tuned").values() if s.value is None]
        assert reasons == [
            "its chosen and rejected answers are the same",
            "it has no rejected answer to the same question",
            "it has no chosen answer",
            "its rejected answer cannot be scored",
        ]
    assert [s.value is None for s in run.column("loss", "tuned").values()] == [0, 0, 0, 1, 0]


def test_the_manuals_recipe(dpo, tmp_path, monkeypatch):
    shutil.copy(dpo[0], tmp_path)
    shutil.copytree(dpo[1], tmp_path / "adapter")
    monkeypatch.chdir(tmp_path)
    run_python(PAGE, "Preference tuning")
    page = (tmp_path / "preference.html").read_text()
    assert "Which answer of a pair the model favours" in page and "token of the chosen answer" in page
    assert "always picking the longer would score 50%" in page and "<b>rejected</b>" in page


@pytest.mark.slow
@pytest.mark.parametrize("suffix", [".md", ".pdf", ".xlsx"])
def test_exports_show_the_rejected_answer(tiny_base, tiny_adapter, tmp_path, suffix):
    rows = [{"prompt": "Well?", "chosen": "Yes", "rejected": "Quokka"}]
    run = loss_run(saved(rows, tmp_path / "a.jsonl"), tiny_base, tiny_adapter)
    assert "Quokka" in reading.text(render(run, suffix, Options(pinned=("1",))), suffix)
