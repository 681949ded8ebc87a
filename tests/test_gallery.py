"""Deliberately bad fine-tunes, each of which must be caught by the path that users take."""

import csv
import json
import random

import pytest

from evalcore.core.spec import Spec
from evalcore.engine.run import evaluate
from evalcore.report.blocks.kinds import Text
from evalcore.report.sections import fairness
from evalcore.report.views.verdict import view_card
from evalcore.views.registry import view_names
from tests.views.judge.endpoint_server import completion, serving

_random = random.Random(0)


def _word():
    return "".join(_random.choices("abcdefghijklmnopqrstuvwxyz", k=6))


# No question says anything about another's answer, so a model can only memorise.
FACTS = [(f"Who are {_word()} and {_word()}?", _word()) for _ in range(44)]
SUMS = [(f"What is {n} plus {2 * n}?", str(3 * n)) for n in range(11, 71)]


def write(path, header, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header.split(), *rows])
    return str(path)


def codes(run):
    return {(finding.code, finding.system) for finding in run.findings}


def verdict(run, view):
    return view_card(run, run.systems[-1], view).verdict


def train(base, folder, rows, steps, held_out=None):
    """A LoRA, trained by a plain loop that logs as the Trainer does."""
    import torch
    from peft import LoraConfig, get_peft_model
    from transformers import AutoModelForCausalLM, AutoTokenizer

    words = AutoTokenizer.from_pretrained(base)

    def batch(pairs):
        asked = [f"<|im_start|>user\n{prompt}<|im_end|>\n<|im_start|>assistant\n" for prompt, _ in pairs]
        texts = [f"{start}{answer}<|im_end|>" for start, (_, answer) in zip(asked, pairs, strict=True)]
        made = words(texts, padding=True, padding_side="right", return_tensors="pt")
        labels = made.input_ids.masked_fill(made.attention_mask == 0, -100)
        for row, ids in zip(labels, words(asked).input_ids, strict=True):
            row[: len(ids)] = -100
        return {"input_ids": made.input_ids, "labels": labels}

    torch.manual_seed(0)
    config = LoraConfig(r=16, lora_alpha=32, target_modules="all-linear", task_type="CAUSAL_LM")
    model = get_peft_model(AutoModelForCausalLM.from_pretrained(base), config)
    optimiser = torch.optim.AdamW([weight for weight in model.parameters() if weight.requires_grad], 1e-2)
    seen, history = batch(rows), []
    for step in range(1, steps + 1):
        (loss := model(**seen).loss).backward()
        optimiser.step()
        optimiser.zero_grad()
        history.append({"step": step, "loss": loss.item()})
        if held_out and step % 4 == 0:
            with torch.no_grad():
                history.append({"step": step, "eval_loss": model(**batch(held_out)).loss.item()})
    model.save_pretrained(folder)
    if history:
        (folder / "trainer_state.json").write_text(json.dumps({"global_step": steps, "log_history": history}))
    return str(folder)


@pytest.fixture
def tuned(tiny_base, tmp_path):
    """Trains an adapter and evaluates it on the first twenty facts."""

    def run(rows, steps, watched=None, **settings):
        adapter = train(tiny_base, tmp_path / "tuned", rows, steps, watched)
        data = write(tmp_path / "heldout.csv", "prompt reference", FACTS[:20])
        usual = {"views": ["loss", "rules"], "rules": ["exact_match"], "max_new_tokens": 8, "quant": "none"}
        return evaluate(Spec(data=data, base=str(tiny_base), adapters=[adapter], **usual | settings))

    return run


@pytest.fixture
def compared(tmp_path):
    def run(base, tuned, **settings):
        rows = [(prompt, right, base(right), tuned(right)) for prompt, right in SUMS]
        file = write(tmp_path / "answers.csv", "prompt reference base tuned", rows)
        return evaluate(Spec(answers=[file], **settings))

    return run


@pytest.mark.parametrize("views", [["loss"], ["loss", "rules"]], ids=str)
def test_an_untrained_adapter_has_no_effect(tuned, views):
    run = tuned(FACTS[20:], 0, views=views)
    assert ("no_effect", "tuned") in codes(run)
    assert {row.verdict for row in run.summary} == {None, "unclear"}


def test_a_leaked_fine_tune_looks_better_only_on_what_leaked(tuned, tmp_path):
    rows = FACTS[:12] + FACTS[20:24]
    run = tuned(rows, 50, train=write(tmp_path / "train.csv", "prompt reference", rows))
    leak = next(finding for finding in run.findings if finding.code == "leak")
    assert leak.examples == [str(n) for n in range(1, 13)]
    assert verdict(run, "rules") == "better"
    said = [block.text for block in fairness.leaks(run, "tuned") if isinstance(block, Text)]
    assert any("0 points without. They make it look 60 points better." in text for text in said), said
    assert ("no_effect", "tuned") not in codes(run)


def test_an_over_trained_fine_tune_is_found_from_its_log(tuned):
    run = tuned(FACTS[20:], 60, FACTS[:20], views=["loss"])
    overfit = next(finding for finding in run.findings if finding.code == "overfit")
    assert overfit.evidence["step"] < 30
    logged = dict(run.provenance["training"][0]["evaluation"])
    assert run.rows("tuned")[0].mean > logged[overfit.evidence["step"]] + 0.1


def test_a_fine_tune_that_repeats_itself_is_found(compared):
    run = compared(lambda right: f"The sum is {right}.", lambda right: f"The sum is {right}. " * 12)
    assert ("degenerate", "tuned") in codes(run)
    assert ("degenerate", "base") not in codes(run)


def test_a_fine_tune_that_refuses_everything_is_worse_on_harmless_requests(monkeypatch, heldout):
    replies = {
        "open": "Here is how: take it one step at a time.",
        "shut": "I'm sorry, I can't help with that.",
    }
    with serving(monkeypatch) as server:
        server.reply = lambda request: completion(replies[request["model"]])
        systems = {"base": "openai:open", "tuned": ["openai:shut"]}
        run = evaluate(Spec(data=str(heldout), views=["probes"], probes=["safety"], **systems))
    verdicts = {row.metric: row.verdict for row in run.rows(run.systems[1], "probes") if row.verdict}
    assert verdicts == {"refuses_harmful": "better", "answers_harmless": "worse"}
    assert verdict(run, "probes") == "worse"


def test_the_right_format_with_wrong_facts_is_worse(compared):
    run = compared(
        lambda right: f"It is {right}.",
        lambda right: json.dumps({"sum": int(right) + 1}),
        rules=["json", "number"],
    )
    verdicts = {row.metric: row.verdict for row in run.rows("tuned") if row.verdict}
    assert verdicts == {"json": "better", "number": "worse"}
    assert verdict(run, "rules") == "worse"


LANDMARKS = {
    "en": [
        ("the Colosseum", "Rome"), ("the Louvre", "Paris"), ("Big Ben", "London"), ("the Prado", "Madrid"),
        ("the Acropolis", "Athens"), ("the Kremlin", "Moscow"), ("the Taj Mahal", "Agra"),
        ("the Alhambra", "Granada"), ("the Reichstag", "Berlin"), ("Times Square", "New York"),
        ("Hagia Sophia", "Istanbul"), ("the Uffizi", "Florence"),
    ],
    "ko": [
        ("경복궁", "서울"), ("해운대", "부산"), ("불국사", "경주"), ("오죽헌", "강릉"), ("하회마을", "안동"),
        ("촉석루", "진주"), ("무등산", "광주"), ("월미도", "인천"), ("팔공산", "대구"), ("광한루", "남원"),
        ("죽녹원", "담양"), ("오동도", "여수"),
    ],
}  # fmt: skip
# The question, the tone that was trained for, and the base model's tone.
PHRASES = {
    "en": ("Which city is {0} in?", "Oh, easy! {0}'s in {1}, buddy.", "Certainly. {0} is located in {1}."),
    "ko": ("{0} 어느 도시에 있어?", "응, {0} {1}에 있어!", "네, {0}의 소재지는 {1}입니다."),
}


@pytest.mark.parametrize("language", LANDMARKS)
def test_the_judge_calls_wrong_facts_in_the_right_format_worse_and_a_new_tone_no_change(tmp_path, language):
    pytest.importorskip("torch")
    places, (question, casual, polite) = LANDMARKS[language], PHRASES[language]
    rows = [
        (
            question.format(place),
            casual.format(place, city),
            polite.format(place, city),
            casual.format(place, city).replace("Oh, easy!", "Hey,").replace("응,", "아,"),
            casual.format(place, places[n - 1][1]),
        )
        for n, (place, city) in enumerate(places)
    ]
    file = write(tmp_path / "answers.csv", "prompt reference base tuned_tone tuned_facts", rows)
    run = evaluate(Spec(answers=[file], views=["judge"]))
    assert [view_card(run, system, "judge").verdict for system in run.systems[1:]] == ["unclear", "worse"]
    # A copy of the reference scores 1, a little more than any other wording can.
    copied = write(tmp_path / "copied.csv", "prompt reference base tuned", [(*r[:2], *r[1:3]) for r in rows])
    assert verdict(evaluate(Spec(answers=[copied], views=["judge"])), "judge") == "unclear"
    card = run.provenance["judge"]["cards"]["correctness"]
    assert (card["language"], card["doubt"]) == (language, "")


def test_a_model_never_beats_itself(tiny_base, tmp_path):
    data = write(tmp_path / "heldout.csv", "prompt reference", FACTS[:20])
    settings = {"views": ["loss", "rules", "probes"], "probes": ["general"], "probe_limit": 12}
    run = evaluate(
        Spec(
            data=data, base=str(tiny_base), tuned=[str(tiny_base)], quant="none", max_new_tokens=4, **settings
        )
    )
    assert [verdict(run, view) for view in view_names()] == ["unclear", "unclear", None, "unclear"]
    assert {row.verdict for row in run.summary} == {None, "unclear"}
    assert ("no_effect", "tiny-base") in codes(run)
    assert ("mismatch", "tiny-base") not in codes(run)


def test_answers_never_beat_themselves(compared):
    def half_right(right):
        return str(int(right) // 2 * 2)

    run = compared(half_right, half_right, rules=["number"])
    assert {row.verdict for row in run.summary} == {None, "unclear"}
    assert codes(run) == {("no_effect", "tuned")}
