import json
import shutil
import subprocess
import sys

import pytest
import torch

from evalcore.core import settings
from evalcore.core.errors import InputError, ModelError
from evalcore.core.spec import Spec
from evalcore.engine.plan import plan
from evalcore.engine.run import evaluate
from evalcore.store import runs
from tests.models import tiny
from tests.views.judge.endpoint_server import failure, serving

FIXED_KEYS = {
    "metrics": "name view direction primary version",
    "examples": "id set prompt references",
    "answers": "example system text",
    "scores": "example system against metric value weight reason evidence",
    "summary": "view metric system n unscored mean n_paired delta low high p p_adjusted verdict",
    "findings": "code system message examples",
}
KILLED_AFTER_ONE_BATCH = """
import re, sys, psutil
from evalcore.engine.run import evaluate
from evalcore.core.spec import Spec

def watcher(status):
    if done := re.search(r"\\(([1-9]\\d*) of", status.step):
        print(done[1], flush=True)
        psutil.Process().kill()

evaluate(Spec.model_validate_json(sys.argv[1]), watcher)
"""


@pytest.fixture
def spec(tiny_base, tiny_adapter, heldout):
    usual = {"data": str(heldout), "base": str(tiny_base), "adapters": [str(tiny_adapter)], "quant": "none"}
    usual |= {"views": ["loss", "rules"], "rules": ["max_words:2"], "max_new_tokens": 4, "probe_limit": 4}
    usual |= {"probes": ["general"]}
    return lambda **changes: Spec(**usual | changes)


@pytest.fixture
def tokens_seen():
    """Every token that enters a model, however its rows are packed."""
    tokens = []

    def note(module, inputs):
        if isinstance(module, torch.nn.Embedding):
            tokens.extend(inputs[0].flatten().tolist())

    with torch.nn.modules.module.register_module_forward_pre_hook(note):
        yield tokens


def results(run):
    return [answer.text for answer in run.answers], [score.value for score in run.scores]


def test_a_run_has_all_four_views_under_the_fixed_keys(spec, monkeypatch, tiny_base):
    told = []
    with serving(monkeypatch):
        run = evaluate(
            spec(views=["loss", "rules", "judge", "probes"], judge="openai:m", quant="4bit"), told.append
        )
    text = json.dumps(run.model_dump(mode="json"), allow_nan=False)
    exported = json.loads(text)

    assert (exported["format_version"], exported["recorded"], exported["systems"]) == (
        1,
        False,
        ["base", "tuned"],
    )
    for table, keys in FIXED_KEYS.items():
        assert set(keys.split()) <= set(exported[table][0]), table
    assert [example.set for example in run.examples] == ["task"] * 6 + ["general"] * 4
    primary = {metric.view: metric.name for metric in run.metrics if metric.primary}
    assert primary == {"loss": "loss", "rules": "max_words:2", "judge": "correctness", "probes": "general"}
    assert len(run.summary) == 2 * len(run.metrics)
    assert {(row.n_paired, row.delta, row.verdict) for row in run.rows("base")} == {(None, None, None)}
    paired = {row.metric: row.n_paired for row in run.rows("tuned")}
    assert [paired[name] for name in primary.values()] == [6, 6, 6, 4]
    assert "cut_off" in {finding.code for finding in run.findings}
    assert str(tiny_base.parent) not in text
    assert runs.load(run.id).model_dump() == run.model_dump()
    fractions = [status.fraction for status in told]
    assert (fractions, fractions[-1]) == (sorted(fractions), pytest.approx(1))


def test_a_repeat_with_other_rules_loads_no_model(spec, monkeypatch):
    first = evaluate(spec())

    def unloadable(*_, **__):
        raise OSError("the weights were read")

    monkeypatch.setattr("transformers.AutoModelForCausalLM.from_pretrained", unloadable)
    assert results(evaluate(spec(name="Again"))) == results(first)
    assert evaluate(spec(rules=["json"], limit=3)).rows("tuned", "rules")[0].n_paired == 3
    with pytest.raises(ModelError, match="the weights were read"):
        evaluate(spec(max_new_tokens=5))


@pytest.mark.parametrize(
    "change",
    [
        {"quant": "4bit"},
        {"system_prompt": "Be brief."},
        {"template": "alpaca"},
        {"max_length": 24},
        {"max_new_tokens": 2},
        {"temperature": 3.0},
        {"top_p": 0.3},
        {"seed": 1},
    ],
    ids=str,
)
def test_a_setting_that_changes_results_is_never_served_from_the_store(spec, change):
    sampled = {"temperature": 1.0, "limit": 2, "adapters": []}
    assert results(evaluate(spec(**sampled))) != results(evaluate(spec(**sampled | change)))


def test_files_changed_in_place_are_never_served_from_the_store(spec, tiny_base, tiny_adapter, tmp_path):
    base, adapter = shutil.copytree(tiny_base, tmp_path / "b"), shutil.copytree(tiny_adapter, tmp_path / "a")
    data = tmp_path / "a.csv"
    edits = [
        lambda: data.write_text("prompt,reference\nQ,Paris", "utf-8"),
        lambda: data.write_text("prompt,reference\nQ,Blue", "utf-8"),
        lambda: data.write_text("system,prompt,reference\nS,Q,Blue", "utf-8"),
        lambda: tiny.save_adapter(adapter, base, seed=2),
        lambda: tiny.save_model(base, seed=3),
        lambda: (base / "chat_template.jinja").write_text(f"Hello {tiny.CHATML}", "utf-8"),
    ]
    losses = set()
    for edit in edits:
        edit()
        run = evaluate(spec(data=str(data), base=str(base), adapters=[str(adapter)], views=["loss"]))
        losses.add(run.column("loss", "a")["1"].value)
    assert len(losses) == len(edits)


@pytest.mark.slow
def test_after_a_kill_only_what_is_missing_is_computed(spec, tmp_path, monkeypatch, tokens_seen):
    size, marks = 40, 150
    [mark] = tiny.tokenizer().encode("?", add_special_tokens=False)
    rows = "".join(f"Question {number} {'?!' * marks},Answer {number}\n" for number in range(size))
    (tmp_path / "long.csv").write_text(f"prompt,reference\n{rows}", "utf-8")
    long = spec(data=str(tmp_path / "long.csv"), views=["loss"], adapters=[])
    command = [sys.executable, "-c", KILLED_AFTER_ONE_BATCH, long.model_dump_json()]
    killed = subprocess.run(command, cwd=settings.BUNDLE, capture_output=True, text=True)
    assert killed.stdout, killed.stderr
    stored = int(killed.stdout)
    assert 0 < stored < size
    assert runs.listings() == []

    resumed = evaluate(long)
    assert tokens_seen.count(mark) == marks * (size - stored)
    tokens_seen.clear()
    monkeypatch.setenv("EVALCORE_HOME", str(tmp_path / "fresh"))
    assert results(resumed)[1] == pytest.approx(results(evaluate(long))[1], rel=1e-5)
    assert tokens_seen.count(mark) == marks * size


def test_a_failed_judge_keeps_the_other_views(spec, monkeypatch):
    with serving(monkeypatch) as server:
        server.reply = lambda _: failure(401)
        run = evaluate(spec(views=["loss", "judge"], judge="openai:m"))
        with pytest.raises(ModelError, match="OPENAI_API_KEY"):
            evaluate(spec(views=["judge"], judge="openai:m"))
    assert "OPENAI_API_KEY" in run.missing["judge"]
    assert {metric.view for metric in run.metrics} == {"loss"}


def test_views_that_need_references_say_so(tmp_path):
    (tmp_path / "a.csv").write_text("prompt\nQ", "utf-8")
    missing = plan(Spec(data=str(tmp_path / "a.csv"))).missing
    assert {view: "reference" in need for view, need in missing.items()} == {"loss": True, "judge": True}
    with pytest.raises(InputError, match="add a reference column"):
        plan(Spec(data=str(tmp_path / "a.csv"), views=["loss"]))


def test_unfair_comparisons_become_findings(spec, tiny_base, tmp_path):
    other = tiny.save_model(tmp_path / "other", tiny.tokenizer(template=f"Hello {tiny.CHATML}"))
    (tmp_path / "a.csv").write_text("prompt,reference\nQ,A\nR,", "utf-8")
    run = evaluate(
        spec(data=str(tmp_path / "a.csv"), base=str(other), tuned=[str(tiny_base)], views=["loss"])
    )
    found = {(finding.code, finding.system): finding for finding in run.findings}
    assert "trained on tiny-base, but it ran on other" in found["mismatch", "tuned"].message
    assert "prompt template differs" in found["mismatch", "tiny-base"].message
    assert found["unscored", None].examples == ["2"]
