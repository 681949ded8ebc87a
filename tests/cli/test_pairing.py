"""Any two systems of one run or two."""

import json
from dataclasses import replace

import pytest

from evalcore.analysis.statistics.summary import summarise
from evalcore.core.records import Answer, Example, Finding, Metric, Run, Score
from evalcore.store import runs
from evalcore.views.loss.measure import BITS_PER_BYTE, LOSS
from evalcore.views.probes.sets.drift import DRIFT

JUDGED = Metric(name="correctness", view="judge", direction="higher")
WINS = Metric(name="pairwise", view="judge", direction="higher", kind="preference")
GENERAL = Metric(name="general", view="probes", direction="higher", kind="pass_fail")


def stored(levels, questions=range(12), judge="m", tokens=2, reference="yes", **fields):
    """Each system's scores follow from its level and the question, whatever the row's id."""
    task = [Example(id=str(i), prompt=f"Q{q}", references=[reference]) for i, q in enumerate(questions)]
    probed = [Example(id=f"g{q}", set="general", prompt=f"G{q}", choices=list("abcd")) for q in range(20)]
    baseline, answers, scores = next(iter(levels)), [], []
    for system, level in levels.items():
        for example, question in zip(task, questions, strict=True):
            answers.append(
                Answer(example=example.id, system=system, text="yes" if level > 1 else f"no{level}")
            )
            own = {m: Score(value=level + question, weight=tokens) for m in (LOSS, BITS_PER_BYTE, JUDGED)}
            if system != baseline:
                own |= {metric: Score(value=1, against=baseline) for metric in (WINS, DRIFT)}
            scores += [score.at(example.id, system, metric.name) for metric, score in own.items()]
        scores += [Score(value=float(level > 0)).at(example.id, system, "general") for example in probed]
    general = replace(GENERAL, doubt="" if levels[baseline] else "At chance.")
    metrics = [LOSS, BITS_PER_BYTE, JUDGED, WINS, DRIFT, general]
    run = Run(
        **{"id": runs.new_id(), "name": "/".join(levels), "spec": {"rules": ["exact_match"]}} | fields,
        systems=list(levels),
        metrics=metrics,
        examples=task + probed,
        answers=answers,
        scores=scores,
        summary=summarise(metrics, list(levels), scores),
        provenance={"judge": {"judge": "endpoint", "model": judge}},
    )
    runs.save(run)
    return run.id


@pytest.fixture
def compare(evalcore):
    def call(*arguments):
        code, out, err = evalcore("compare", *arguments, "--json")
        assert code == 0, err
        return Run.model_validate(json.loads(out))

    return call


def deltas(run, system):
    return {row.metric: row.delta for row in run.rows(system)}


def test_another_baseline_drops_what_was_measured_against_the_old_one(compare):
    findings = [Finding(code="at_chance", view="probes", system="base", message="At chance.")]
    run = compare(stored({"base": 0, "a": 1, "b": 3}, findings=findings), "--baseline", "a")
    assert (run.systems, run.name) == (["a", "base", "b"], "base, b against a on base/a/b")
    assert [deltas(run, name)["loss"] for name in ("base", "b")] == [-1, 2]
    assert deltas(run, "b")["exact_match"] == 1
    assert not {"pairwise", "drift"} & run.metric.keys() and not any(s.against for s in run.scores)
    assert any("against another baseline: pairwise, Drift" in note for note in run.notes)
    assert run.metric["general"].doubt == "" and "at_chance" not in {f.code for f in run.findings}
    again = compare(run.id, "--baseline", "base")
    assert again.metric["general"].doubt and "at_chance" in {f.code for f in again.findings}


def test_the_same_baseline_keeps_them(compare):
    run = compare(stored({"base": 0, "a": 1, "b": 3}), "--challenger", "b")
    assert run.systems == ["base", "b"] and deltas(run, "b")["pairwise"] == 0.5
    assert {(s.system, s.against) for s in run.scores if s.metric == "drift"} == {("b", "base")}


def test_two_runs_are_paired_by_question_and_not_by_row(compare, evalcore, tmp_path):
    leak = Finding(code="leak", message="One leaked.", examples=["0"], evidence={"pairs": [{"example": "0"}]})
    first = stored({"base": 0, "tuned": 1})
    second = stored({"base": 0, "tuned": 3}, questions=[99, *range(11, 1, -1)][::-1], findings=[leak])
    run = compare(first, second)
    assert (run.systems, run.parent, run.second_parent) == (["tuned (run 1)", "tuned (run 2)"], first, second)
    rows = {row.metric: row for row in run.rows("tuned (run 2)")}
    assert [(rows[m].n_up, rows[m].delta) for m in ("loss", "correctness")] == [(10, 2), (10, 2)]
    assert not {"pairwise", "drift"} & rows.keys()
    assert any("only one of the runs asked them: 3 " in note for note in run.notes)
    [found] = [finding for finding in run.findings if finding.code == "leak"]
    assert (found.examples, found.evidence) == (["2"], {"pairs": [{"example": "2"}]})
    assert evalcore("compare", first, second, "--fail-on", "worse").code == 1
    assert compare(first, second, "--baseline", "base").systems == ["base", "tuned"]


@pytest.mark.parametrize(
    ("changes", "gone", "why"),
    [
        ({"judge": "other"}, {"correctness"}, "differ in their judge"),
        ({"reference": "ja"}, {"correctness", "loss", "bits_per_byte"}, "differ in their references"),
    ],
)
def test_scores_that_were_measured_differently_are_left_out(compare, changes, gone, why):
    run = compare(stored({"base": 0, "a": 1}), stored({"base": 0, "b": 3}, **changes))
    assert {"loss", "bits_per_byte", "correctness", "general"} - run.metric.keys() == gone
    assert why in run.missing["judge"]


def test_loss_has_no_change_across_tokenizers(compare):
    run = compare(stored({"base": 0, "a": 1}), stored({"base": 0, "b": 3}, tokens=5))
    assert (deltas(run, "b")["loss"], deltas(run, "b")["bits_per_byte"]) == (None, 2)
    assert (run.metric["loss"].primary, run.metric["bits_per_byte"].primary) == (False, True)


def test_the_same_model_rounded_another_way_is_not_worse(compare):
    run = compare(stored({"base": 0, "a": 1}), stored({"base": 0, "b": 1 + 1e-6}))
    row = run.rows("b", "loss")[0]
    assert (row.n_up, row.verdict) == (12, "unclear") and "rounding" in row.note


def test_what_cannot_be_paired_is_refused(evalcore, heldout):
    run, other = stored({"base": 0, "a": 1}), stored({"base": 0, "b": 1}, questions=[50, 51])
    for arguments, message in [
        ([run, other], "no question in common"),
        ([run, "--baseline", "z"], "no system named 'z'; choose from base, a"),
        ([run, "--challenger", "base"], "against itself"),
        ([run, heldout], "cannot be mixed"),
        ([heldout, "--challenger", "a"], "chosen from a stored run"),
    ]:
        code, _, err = evalcore("compare", *arguments)
        assert code == 2 and message in err
