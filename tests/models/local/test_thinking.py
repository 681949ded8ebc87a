"""Models that think before they answer. Each is a real network, wired to write one chain of tokens."""

import json
from itertools import pairwise

import pytest
import torch
from transformers import AutoModelForCausalLM

from evalcore.core.records import Example
from evalcore.engine.run import evaluate
from evalcore.models.kernels import generation
from evalcore.models.local.prompts import Prompter
from evalcore.models.local.streaming import side_by_side
from evalcore.models.local.system import local_systems
from evalcore.models.system import Chat, Continuation
from tests.models import tiny
from tests.models.helpers import replies, spec_for

pytestmark = pytest.mark.usefixtures("on_cpu")

CUT = "the reply was cut off inside its thinking, before any answer"
THOUGHTS = [f"[t{number}]" for number in range(80)]
QWEN, GEMMA = ("<think>", "</think>"), ("<|channel>thought", "<channel|>")
_TURNS = (
    "{% for m in messages %}<|im_start|>{{ m.role }}{{ '\n' }}"
    "{{ m.content.split('</think>')[-1].split('<channel|>')[-1] }}<|im_end|>{{ '\n' }}{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant{{ '\n' }}"
)
SWITCHED = _TURNS + "{% if enable_thinking is false %}<think></think>{% endif %}{% endif %}"
OPENS = _TURNS + "<think>{% endif %}"
ALWAYS = _TURNS + "{% endif %}"


def words(template):
    made = tiny.tokenizer(template=template)
    made.add_tokens([*QWEN, *THOUGHTS, "thought", "Seoul", " city", " too"])
    made.add_special_tokens({"additional_special_tokens": ["<|channel>", "<channel|>"]})
    return made


def thinker(folder, template, marks=QWEN, closes=True, kind="llama"):
    made = words(template)
    chain = ["\n", marks[0], *THOUGHTS, marks[1] if closes else THOUGHTS[0]]
    links = [chain, [marks[1], "Seoul", " city", " too", "<|im_end|>"]]
    tiny.save_model(folder, made, kind, hidden_size=448, num_hidden_layers=1, tie_word_embeddings=False)
    model = AutoModelForCausalLM.from_pretrained(folder).requires_grad_(False)
    for name, weight in model.named_parameters():
        if "norm" not in name:
            weight.zero_()
    model.get_input_embeddings().weight.copy_(torch.eye(len(made), 448))
    for link in links:
        for before, after in pairwise(made.encode("".join(link))):
            model.lm_head.weight[after, before] = 1
    model.save_pretrained(folder)
    return folder


def run_on(base, tmp_path, reference="Seoul city too", **settings):
    rows = [{"prompt": f"Question {number}?", "reference": reference} for number in range(2)]
    (data := tmp_path / "data.jsonl").write_text("\n".join(map(json.dumps, rows)), "utf-8")
    usual = {"views": ["rules"], "rules": ["exact_match"], "max_new_tokens": 8}
    return evaluate(spec_for(base, data=str(data), **usual | settings))


def values(run, metric="exact_match"):
    return [score.value for score in run.column(metric, "base").values()]


@pytest.mark.parametrize("thought", ["", "<think>hm</think>"])
def test_thinking_is_on_only_where_the_references_think(thought, tmp_path):
    base = thinker(tmp_path / "m", SWITCHED)
    run = run_on(base, tmp_path, thought + "Seoul city too", views=["rules", "loss"])
    assert values(run) == [1, 1] and None not in values(run, "loss")
    assert {answer.thinking for answer in run.answers} == {"".join(THOUGHTS) if thought else ""}


@pytest.mark.parametrize(
    ("template", "marks", "kind"),
    [(ALWAYS, QWEN, "llama"), (OPENS, QWEN, "llama"), (ALWAYS, GEMMA, "llama"), (OPENS, QWEN, "stablelm")],
    ids=["written", "opened", "channel", "padded"],
)
def test_thinking_has_its_own_room_in_the_task_and_the_probes(template, marks, kind, tmp_path):
    base = thinker(tmp_path / "m", template, marks, kind=kind)
    run = run_on(base, tmp_path, views=["rules", "probes"], probes=["safety"], probe_limit=1)
    assert len(run.answers) == 4
    assert {(a.text, a.thinking, a.stop) for a in run.answers} == {
        ("Seoul city too", "".join(THOUGHTS), "end")
    }


def test_the_answer_after_the_thinking_keeps_its_limit_streamed_or_not(tmp_path):
    base = thinker(tmp_path / "m", OPENS)
    ((reply,),) = replies(spec_for(base, max_new_tokens=2), [Chat((), "Hi")])
    assert reply.text.endswith("[t79]</think>Seoul city") and reply.stop == "length"
    with local_systems(spec_for(base, tiny.save_adapter(tmp_path / "a", base))) as systems:
        *_, (streamed, _) = side_by_side(*systems, Chat((), "Hi"), 0, 2)
    assert streamed == reply


@pytest.mark.parametrize(
    ("template", "marks"),
    [(ALWAYS, QWEN), (OPENS, QWEN), (ALWAYS, GEMMA)],
    ids=["written", "opened", "channel"],
)
def test_thinking_that_never_ends_is_unscored(template, marks, tmp_path, monkeypatch):
    monkeypatch.setattr(generation, "THINKING_ROOM", 20, raising=False)
    base = thinker(tmp_path / "m", template, marks, closes=False)
    run = run_on(base, tmp_path, views=["rules", "probes"], probes=["safety"], probe_limit=1)
    assert {(score.value, score.reason) for score in run.scores} == {(None, CUT)}
    assert run.answers[0].thinking.startswith("[t0][t1]") and run.answers[0].answer_tokens == 28


@pytest.mark.parametrize(("template", "marks"), [(SWITCHED, QWEN), (OPENS, QWEN), (ALWAYS, GEMMA)])
def test_a_references_thinking_is_scored_once_and_in_the_models_own_tokens(template, marks):
    prompter = Prompter(made := words(template))
    reference = f"{marks[0]}hm{marks[1]}Seoul"
    chat = Chat.of(Example(id="1", prompt="Hi", references=[reference]))
    row = prompter.encode(Continuation(chat, reference))
    assert row.ids[row.start :] == made.encode(f"{reference}<|im_end|>")
    assert made.decode(row.ids[: row.start]).endswith("assistant\n")
