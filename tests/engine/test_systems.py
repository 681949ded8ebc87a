"""A spec's list of named systems."""

import pytest

from evalcore.core.errors import InputError
from evalcore.core.spec import Spec
from evalcore.engine.plan import plan
from evalcore.engine.run import evaluate
from tests.views.judge.endpoint_server import completion, serving


@pytest.fixture
def local(tiny_base, heldout, on_cpu):
    usual = {"data": str(heldout), "base": str(tiny_base), "quant": "none", "max_new_tokens": 4, "limit": 3}
    return lambda **changes: Spec(**usual | {"views": ["loss", "rules"], "rules": ["max_words:2"]} | changes)


def results(run, system):
    losses = [score.value for score in run.column("loss", system).values()]
    return pytest.approx(losses, rel=1e-5), [a.text for a in run.answers if a.system == system]


def test_each_system_equals_a_run_of_its_own_and_shared_weights_load_once(
    local, tiny_adapter, monkeypatch, tmp_path
):
    from transformers import AutoModelForCausalLM

    loads, load = [], AutoModelForCausalLM.from_pretrained
    monkeypatch.setattr(
        AutoModelForCausalLM, "from_pretrained", lambda *a, **k: loads.append(a) or load(*a, **k)
    )
    own = {
        "plain": {},
        "small": {"quant": "4bit"},
        "terse": {"system_prompt": "Be brief.", "template": "alpaca"},
        "warm": {"temperature": 1.5, "seed": 3, "max_new_tokens": 2},
    }
    systems = [{"name": name, "adapter": str(tiny_adapter)} | changes for name, changes in own.items()]
    run = evaluate(local(systems=systems))
    assert (run.systems, len(loads)) == (list(own), 2)
    assert [f.message for f in run.findings if f.code == "mismatch"] == []
    assert "As asked, small differs from plain in its quantisation (4-bit, against unquantised)." in run.notes
    assert any("terse" in note and "may come from any of these" in note for note in run.notes)
    assert run.spec["systems"][1] == {"name": "small", "adapter": "tuned", "quant": "4bit"}
    assert str(tiny_adapter.parent) not in run.model_dump_json()

    monkeypatch.setenv("EVALCORE_HOME", str(tmp_path))
    for name, changes in own.items():
        losses, texts = results(evaluate(local(adapters=[str(tiny_adapter)], **changes)), "tuned")
        assert (losses.expected, texts) == results(run, name)
    assert len({tuple(results(run, name)[1]) for name in ("plain", "terse", "warm")}) == 3


def test_a_prompt_words_the_task_for_an_endpoint_and_leaves_the_probes_alone(monkeypatch, heldout):
    systems = [{"name": "plain"}, {"name": "shout", "model": "openai:b", "prompt": "{Loud}: {prompt}!"}]
    settings = {"views": ["rules", "probes"], "probes": ["spill"], "probe_limit": 1, "limit": 1}
    with serving(monkeypatch) as server:
        server.reply = lambda request: completion("Yes")
        run = evaluate(Spec(data=str(heldout), base="openai:a", systems=systems, **settings))
    task, probe = (example.prompt for example in run.examples)
    sent = [(request["model"], request["messages"][-1]["content"]) for request in server.requests]
    assert sent == [("a", task), ("a", probe), ("b", f"{{Loud}}: {task}!"), ("b", probe)]
    [same] = [finding.message for finding in run.findings if finding.code in ("no_effect", "mismatch")]
    assert same.endswith("so the change of model and prompt made no difference here.")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("systems: [{name: a}, {name: a}]", "Two systems are named 'a'"),
        ("systems: [{name: a}, {model: x}]", "system 2, needs a name"),
        ("systems: [a]", "system 1, needs a name"),
        ("systems: [{name: a, base: x}]", "unknown setting 'base'; use one of: name, model"),
        ("systems: [{name: a, temperature: 9}]", "system 1, cannot use 9 for temperature"),
        ("systems: [{name: a, prompt: Be brief}]", "has no {prompt}"),
        ("systems: [{name: a, model: 'openai:m', quant: 8bit}]", "a is an endpoint"),
        ("systems: [{name: a}]\nadapters: [x]", "the whole list"),
        ("systems: [{name: a}]\nanswers: [x.csv]", "cannot be mixed"),
    ],
)
def test_a_bad_list_says_what_to_change(text, message):
    with pytest.raises(InputError, match=message):
        plan(Spec.from_yaml(text.encode(), "a.yaml"))


def test_the_list_survives_yaml_and_its_folders_are_found_beside_it(tmp_path):
    (tmp_path / "lora").mkdir()
    typed = Spec(systems=[{"name": "말투", "adapter": "lora", "temperature": 0, "system_prompt": ""}])
    (tmp_path / "a.yaml").write_text(typed.to_yaml(), "utf-8")
    spec = Spec.load(tmp_path / "a.yaml")
    assert (spec.systems[0].adapter, spec.portable()) == (str(tmp_path / "lora"), typed)
