import json
from dataclasses import replace

import pytest

from evalcore.classroom.assignments.questions import download
from evalcore.classroom.marks import results
from evalcore.classroom.people.roles import GUEST, INSTRUCTOR
from evalcore.classroom.records import Assignment
from evalcore.classroom.submissions import submissions
from evalcore.core.errors import Forbidden
from evalcore.core.records import TASK, Example, Finding
from evalcore.engine.presets import demo
from evalcore.report.export.formats import FORMATS, render
from evalcore.report.sections.document import report
from evalcore.report.views.loss import heatmaps
from tests.classroom.draining import drain
from tests.classroom.scored_class import assign, close, hand_in, student
from tests.report import reading
from tests.views.judge.endpoint_server import completion, failure, serving

SECRETS = ["zugzwang", "quokka", "xylem", "fjordic"]
HIDDEN = [f"q{n}" for n in range(2, 6)]


def quoting_judge(request):
    """Repeats all that it was sent, in a verdict or in an error."""
    text = request["messages"][-1]["content"]
    if "Question 5?" in text:
        return failure(400, f"cannot read {text}")
    return completion(json.dumps({"reason": f"I read {text}", "score": 3}))


def leaks(text):
    return [secret for secret in SECRETS if secret in text.lower()]


def test_no_hidden_reference_reaches_its_student_before_or_after_the_deadline(monkeypatch):
    questions = [
        Example(id=f"q{n}", prompt=f"Question {n}?", references=[word], tags=[word], extra=extra)
        for n, word in enumerate(["apple", "pear", *SECRETS])
        for extra in [{"key": word, "tests": f"assert f() == {word!r}", "rejected": f"not {word}"}]
    ]
    baseline = {q.id: "apple" for q in questions} | {"q2": "It is Zugzwang, surely."}
    with serving(monkeypatch) as server:
        server.reply = quoting_judge
        spec = {"rules": ["label", "exact_match", "chrf"], "judge": "openai:m", "criteria": ["correctness"]}
        assignment = assign([], baseline, spec, questions=questions, hidden=HIDDEN)
        receipt = hand_in(assignment, ann=["apple", "apple", "pear", "", "apple", "pear"])["ann"]
    whole = results.run_for(INSTRUCTOR, receipt)
    assert leaks(json.dumps([[s.reason, s.evidence] for s in whole.scores if s.metric == "correctness"]))
    assert leaks(render(whole, ".html").decode()) == SECRETS

    before = results.run_for(student("ann"), receipt)
    close(assignment)
    after = results.run_for(student("ann"), receipt)
    for copy in (before, after):
        for suffix in FORMATS:
            assert leaks(reading.text(render(copy, suffix), suffix)) == []
        assert copy.id == f"submission-{receipt}" and copy.summary == whole.summary
        assert copy.example["q0"].references == ["apple"] and [s.name for s in copy.slices] == [
            "apple",
            "pear",
        ]
        assert copy.example["q0"].extra == {"rejected": "not apple"}
        assert copy.column("correctness", "submission")["q0"].evidence["messages"]
        assert not any(score.counts for score in copy.scores)
        for private in (server.url, whole.provenance["data"]["sha256"], whole.id):
            assert private not in copy.model_dump_json()
    assert before.created != after.created
    assert {score.example for score in before.scores} == {"q0", "q1"}
    assert not {key for finding in before.findings for key in finding.examples} & set(HIDDEN)
    assert [s.value for s in after.scores] == [s.value for s in whole.scores]
    assert [copy.answer["q3", "base"].text for copy in (before, after)] == [None, "apple"]


def test_a_guess_at_a_hidden_label_is_not_confirmed_by_a_reason():
    assignment = assign(["apple", "pear", "quokka"], spec={"rules": ["label"]}, hidden=["q2"])
    receipt = hand_in(assignment, ann=["a quokka", "apple", "pear"])["ann"]
    scores = results.run_for(student("ann"), receipt).column("label", "submission")
    assert (scores["q0"].reason, scores["q0"].evidence, scores["q0"].value) == ("", None, 0)
    assert scores["q1"].reason == "says apple; expected pear"


def test_only_its_student_and_the_instructor_open_a_submission():
    receipt = hand_in(assign(["a", "b"]), ann=["a", "b"], bob=["a", "c"])["ann"]
    for actor, wanted in [(student("bob"), receipt), (GUEST, receipt), (student("ann"), "unknown")]:
        with pytest.raises(Forbidden):
            results.run_for(actor, wanted)


@pytest.mark.parametrize("deadline", [None, "2020-01-01T00:00:00Z"])
def test_the_heatmap_and_token_gains_cover_only_shown_references(deadline):
    run = demo.recorded()
    system, task = run.systems[-1], [example for example in run.examples if example.set == TASK]
    hidden = [example.id for example in task[1:]]
    assignment = Assignment(title="Lab", questions=task, hidden=hidden, deadline=deadline)
    copy = results.student_copy(run, assignment)
    assert len(heatmaps(run, system, hidden)) > len(hidden)
    assert heatmaps(copy, system, hidden) == [] and heatmaps(copy, system, [task[0].id])
    assert all(s.weight == 1 and not s.evidence for s in copy.scores if s.example in hidden)
    assert [part.title for part in report(copy)] == [part.title for part in report(run)]


def test_errors_and_unknown_findings_stay_behind():
    run = demo.recorded()
    first, *rest = run.examples
    examples = [replace(first, references=["quokka"]), *rest]
    changes = {
        "examples": examples,
        "answers": [replace(a, text=None, error="/srv/xylem") for a in run.answers],
        "findings": [Finding(code=code, message="zugzwang") for code in ("new_check", "unscored", "leak")],
        "notes": ["fjordic"],
        "missing": {"judge": "fjordic"},
        "spec": {"data": "xylem.csv"},
        "provenance": {"judge": {"error": "quokka"}, "new": "quokka"},
    }
    planted = type(run)(**{name: getattr(run, name) for name in type(run).model_fields} | changes)
    assignment = Assignment(title="Lab", questions=examples, hidden=[first.id])
    assert leaks(planted.model_dump_json()) == SECRETS
    assert leaks(results.student_copy(planted, assignment).model_dump_json()) == []


def test_the_probes_right_answers_wait_for_the_deadline():
    assignment = assign(["a", "b"], {}, {"rules": ["exact_match"], "probes": ["general"], "probe_limit": 6})
    asked = map(json.loads, download(student("ann"), assignment.id, "jsonl").splitlines())
    content = "\n".join(json.dumps({"id": row["id"], "answer": "A"}) for row in asked)
    receipt = submissions.submit(student("ann"), assignment.id, "a.jsonl", content.encode()).id
    drain()
    whole, before = (results.run_for(who, receipt) for who in (INSTRUCTOR, student("ann")))
    keys = {example.id: example.references for example in whole.examples if example.set != TASK}
    assert len(keys) == 6 and all(keys.values())
    assert [before.example[key].references for key in keys] == [[]] * 6
    told = [(s.value, s.reason, s.evidence) for s in before.scores if s.example in keys]
    assert told and all(one == (None, "shown after the deadline", None) for one in told)
    assert before.summary == whole.summary and "Probe: General" in render(before, ".html").decode()
    close(assignment)
    after = results.run_for(student("ann"), receipt)
    assert {key: after.example[key].references for key in keys} == keys


@pytest.mark.parametrize(
    ("spec", "ordinary"),
    [
        ({"views": ["loss", "rules", "judge", "probes"], "answers": ["a.csv"]}, {"loss", "probes"}),
        ({"views": ["rules", "probes"], "answers": ["a.csv"], "probe_answers": ["a.csv"]}, {"loss", "judge"}),
        ({"views": ["loss", "rules", "probes"], "adapters": ["submission"]}, {"judge"}),
    ],
)
def test_what_was_asked_tells_a_fault_from_a_view_that_was_left_out(spec, ordinary):
    missing = dict.fromkeys(["loss", "judge", "probes"], "in any words")
    run = demo.recorded().model_copy(update={"spec": spec, "missing": missing})
    told = results.student_copy(run, Assignment(title="Lab")).missing
    assert {view for view, why in told.items() if "your instructor can see why" not in why} == ordinary
    assert told.keys() == missing.keys() and "in any words" not in told.values()
