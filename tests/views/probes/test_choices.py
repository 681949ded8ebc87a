import pytest
import torch
from transformers import AutoTokenizer

from evalcore.core.errors import InputError
from evalcore.core.records import Example, no_progress
from evalcore.core.spec import Spec
from evalcore.models.local.system import local_systems
from evalcore.views.probes.catalogue import apart, load_probes
from evalcore.views.probes.running import ask
from tests.models import plain
from tests.models.helpers import spec_for

pytestmark = pytest.mark.usefixtures("on_cpu")


def general(limit=None):
    return load_probes(Spec(probes=["general"], probe_limit=limit))


def test_every_built_in_question_has_its_reference_among_four_choices():
    (probe,) = general()
    assert len({example.id for example in probe.examples}) == len(probe.examples) >= 150
    assert all(len(set(e.choices)) == 4 and e.references[0] in e.choices for e in probe.examples)


def test_the_users_ids_are_left_to_the_user():
    (probe,) = apart(general(2), {"general-001"})
    assert [example.id for example in probe.examples] == ["probe-general-001", "general-002"]


def test_an_unknown_probe_lists_the_known_ones():
    with pytest.raises(InputError, match="choose from: general"):
        load_probes(Spec(probes=["generl"]))


def test_the_choice_is_the_likeliest_per_character(tiny_base, tiny_adapter):
    (probe,) = general(8)
    with local_systems(spec_for(tiny_base, tiny_adapter)) as (_, tuned):
        scored = ask(probe, tuned, tuned, no_progress)
    model, words = plain.load(tiny_base, adapter=tiny_adapter), AutoTokenizer.from_pretrained(tiny_base)
    for example, answer, score in zip(probe.examples, scored.answers, scored.scores, strict=True):
        prompt, costs = words.encode(f"Question: {example.prompt}\nAnswer:"), {}
        for choice in example.choices:
            ids = words.encode(f" {choice}")
            costs[choice] = plain.loss_after(model, prompt, ids) * len(ids) / len(f" {choice}")
        assert answer.text == min(costs, key=costs.get)
        assert score.value == (answer.text == example.references[0])


@pytest.mark.parametrize(("weight", "reason"), [(0.0, "equally likely"), (torch.nan, "not a finite number")])
def test_a_tie_or_a_broken_score_is_not_the_first_choice(tiny_base, weight, reason):
    (probe,) = general(1)
    probe.examples = [Example(id="1", prompt="Which?", choices=["A", "B"], references=["A"])]
    with local_systems(spec_for(tiny_base)) as (system,):
        system.model().lm_head.weight.data.fill_(weight)
        scored = ask(probe, system, system, no_progress)
    assert scored.answers[0].text is None
    assert scored.scores[0].value is None and reason in scored.scores[0].reason
