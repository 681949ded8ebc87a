import itertools
import shutil

import pytest
import torch
from transformers import AutoTokenizer, GenerationConfig

from evalcore.core.records import no_progress
from evalcore.models.local.system import local_systems
from evalcore.models.system import Chat
from tests.models import plain, tiny
from tests.models.helpers import QUESTIONS, replies, spec_for

pytestmark = pytest.mark.usefixtures("on_cpu")


def test_batched_answers_are_plain_greedy_ones_whatever_the_checkpoint_prefers(
    tiny_base, tiny_adapter, tmp_path
):
    base = shutil.copytree(tiny_base, tmp_path / "model")
    settings = {"do_sample": True, "temperature": 3.0, "repetition_penalty": 0.1, "no_repeat_ngram_size": 1}
    GenerationConfig(**settings).save_pretrained(base)
    tokenizer = AutoTokenizer.from_pretrained(base)
    got = replies(spec_for(base, tiny_adapter, max_new_tokens=12))
    for answers, adapter in zip(got, (None, tiny_adapter), strict=True):
        model = plain.load(base, adapter=adapter)
        assert [a.text for a in answers] == [plain.greedy(model, tokenizer, q.prompt, 12) for q in QUESTIONS]
    assert got[0] != got[1]


def test_sampling_depends_on_the_seed_and_not_on_the_batch(tiny_base, monkeypatch, tmp_path):
    homes = itertools.count()

    def sample(seed, chats=QUESTIONS, **more):
        monkeypatch.setenv("EVALCORE_HOME", str(tmp_path / str(next(homes))))
        return replies(spec_for(tiny_base, max_new_tokens=8, seed=seed, **{"temperature": 1} | more), chats)[
            0
        ]

    first = sample(1)
    assert first == sample(1) != sample(2)
    assert sample(1, QUESTIONS[:1]) == first[:1]
    assert sample(1, top_p=1e-6) == sample(1, temperature=0) != first


def test_sampled_tokens_follow_the_models_probabilities(tiny_base):
    with local_systems(spec_for(tiny_base, max_new_tokens=1, temperature=2)) as (system,):
        yes, no = (system.prompter.tokenizer.encode(letter)[0] for letter in "yn")

        def nine_to_one(head, inputs, logits):
            logits = torch.full_like(logits, -1e4)
            logits[..., yes], logits[..., no] = torch.tensor(9.0).log(), 0
            return logits

        system.model().lm_head.register_forward_hook(nine_to_one)
        answers = system.generate([Chat((), str(n)) for n in range(600)], no_progress)
    # At temperature 2, odds of 9 become odds of 3.
    assert sum(answer.text == "y" for answer in answers) / 600 == pytest.approx(0.75, abs=0.06)


def test_an_answer_ends_at_the_templates_end_of_turn_token(tmp_path):
    words = tiny.tokenizer()
    words.eos_token = "<s>"
    base = tiny.save_model(tmp_path / "model", words)
    with local_systems(spec_for(base)) as (system,):
        end = torch.tensor([words.convert_tokens_to_ids("<|im_end|>")])
        system.model().lm_head.register_forward_hook(lambda head, inputs, out: out.index_fill(-1, end, 99))
        (reply,) = system.generate(QUESTIONS[:1], no_progress)
    assert (reply.text, reply.stop, reply.answer_tokens) == ("", "end", 0)


def test_a_long_prompt_neither_shortens_nor_stops_the_others(tiny_base):
    chats = [Chat((), "Hi"), Chat((), "#" * 22), Chat((), "#" * 99)]
    ((short, near, over),) = replies(spec_for(tiny_base, max_new_tokens=10, max_length=40), chats)
    assert (short.answer_tokens, short.stop) == (10, "length")
    assert near.answer_tokens == 40 - near.prompt_tokens < 10
    assert over.text is None and "leaves no room" in over.error


def test_broken_logits_are_a_failure_and_not_an_answer(tiny_base):
    with local_systems(spec_for(tiny_base, max_new_tokens=2)) as (system,):
        system.model().lm_head.weight.data.fill_(torch.nan)
        (reply,) = system.generate(QUESTIONS[:1], no_progress)
    assert reply.text is None and "finite" in reply.error
