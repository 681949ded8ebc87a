import csv
import io
import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from evalcore.classroom.assignments import assignments, questions
from evalcore.classroom.people.roles import GUEST, INSTRUCTOR, Actor
from evalcore.classroom.records import Assignment
from evalcore.classroom.submissions import scoring, submissions, worker
from evalcore.core.errors import Forbidden, InputError
from evalcore.core.records import Example, Message
from evalcore.core.spec import Spec
from evalcore.engine.run import evaluate
from evalcore.store import runs
from evalcore.store.db import transaction
from tests.classroom.draining import drain
from tests.views.judge.endpoint_server import completion, serving

ANA, BEN = Actor("student", "ana"), Actor("student", "ben")
QUESTIONS = [Example(id=f"q{n}", prompt=f"What is word {n}?", references=[f"secret{n}"]) for n in range(4)]


def lab(**changes):
    given = {"title": "Lab", "questions": QUESTIONS, "hidden": ["q1", "q2", "q3"]}
    given |= {"baseline": {e.id: "no idea" for e in QUESTIONS}, "spec": Spec(rules=["exact_match"])}
    return assignments.create(INSTRUCTOR, Assignment(**given | changes))


def sheet(right=2, rows=range(4), header="id,answer", wrong="wrong"):
    return "\n".join([header, *(f"q{n},{f'secret{n}' if n < right else wrong}" for n in rows)]).encode()


def result(submission):
    drain()
    done = submissions.get(INSTRUCTOR, submission.id)
    assert (done.state, done.error) == ("done", "")
    return runs.load(done.run)


def mean(run, metric="exact_match"):
    return next(row.mean for row in run.rows(run.systems[-1]) if row.metric == metric)


def stored_runs():
    with transaction() as db:
        return db.execute("SELECT count(*) FROM runs").fetchone()[0]


def test_answers_are_kept_as_uploaded_and_scored_beside_the_baseline():
    made = submissions.submit(ANA, lab().id, "../mine.csv", sheet(3), "It went well.")
    run = result(made)
    assert (run.systems, mean(run), run.rows("submission")[0].delta) == (["base", "submission"], 0.75, 0.75)
    assert submissions.path(ANA, made.id).read_bytes() == sheet(3)
    assert submissions.counted(ANA, made.assignment)["ana"].commentary == "It went well."


def test_a_students_own_references_and_baseline_are_not_believed():
    rows = [f"What is word {n}?,mine,secret{n},mine" for n in (3, 1, 0, 2)]
    content = "\n".join(["prompt,reference,base,tuned", *rows]).encode()
    run = result(submissions.submit(ANA, lab().id, "a.csv", content))
    assert (mean(run), run.examples, run.answer["q0", "base"].text) == (0, QUESTIONS, "no idea")


def test_students_are_given_nothing_hidden(tmp_path):
    spec = Spec(base=str(tmp_path), second_judge="secret:judge", views=["rules"])
    made = lab(questions=[replace(e, tags=e.references) for e in QUESTIONS], baseline={}, spec=spec)
    given = [assignments.get(ANA, made.id).model_dump_json(), assignments.listing(ANA)[0].model_dump_json()]
    given += [questions.download(ANA, made.id, kind).decode() for kind in ("csv", "jsonl")]
    for text in given:
        assert (text.count("secret"), text.count("secret0"), str(tmp_path) in text) == (2, 2, False)
    (schema := tmp_path / "schema.json").write_text("{}")
    with pytest.raises(InputError, match="cannot name a file"):
        lab(spec=Spec(rules=[f"json_schema:{schema}"]))


def test_a_reference_that_a_later_turn_repeats_cannot_be_hidden():
    def later(asked):
        history = [Message("user", asked), Message("assistant", "secret1")]
        return [*QUESTIONS, Example(id="t", prompt="And then?", history=history, references=["x"])]

    with pytest.raises(InputError, match="q1 is an earlier turn"):
        lab(questions=later(QUESTIONS[1].prompt))
    assert lab(questions=later(QUESTIONS[1].prompt), hidden=["t"]).id
    assert lab(questions=later("A worked example with the same label")).id


def test_roles_are_checked():
    made = submissions.submit(ANA, lab().id, "a.csv", sheet())
    assert submissions.listing(BEN) == []
    for refused in (
        lambda: submissions.get(BEN, made.id),
        lambda: submissions.path(BEN, made.id),
        lambda: submissions.place(BEN, made.id),
        lambda: submissions.submit(BEN, 1, "a.csv", sheet(), student="ana"),
        lambda: submissions.submit(GUEST, 1, "a.csv", sheet()),
        lambda: submissions.remove(ANA, made.id),
        lambda: submissions.remap(ANA, made.id, []),
        lambda: submissions.reassign(ANA, made.id, "ben"),
        lambda: assignments.update(ANA, assignments.get(ANA, 1)),
        lambda: assignments.delete(ANA, 1),
        lambda: questions.download(GUEST, 1),
    ):
        with pytest.raises(Forbidden):
            refused()


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", sheet(rows=[0, 1]), "no answer to 2 of the 4"),
        (
            "a.csv",
            b"id,prompt,answer\n" + b"".join(b"q%d,Other %d,x\n" % (n, n) for n in range(4)),
            "another",
        ),
        ("a.csv", b"", "empty"),
        ("a.pdf", b"%PDF", "not a kind of file"),
        ("a.json", b'{"format_version": 1}', "damaged"),
        ("a.zip", b"PK", "takes no adapter"),
    ],
)
def test_a_problem_is_named_and_costs_nothing(name, content, cause, evalcore_home):
    made = lab(attempts=1)
    with pytest.raises(InputError, match=cause) as error:
        submissions.submit(ANA, made.id, name, content)
    assert "secret" not in str(error.value) and str(evalcore_home) not in str(error.value)
    assert list((evalcore_home / "submissions").iterdir()) == []
    assert submissions.submit(ANA, made.id, "a.csv", sheet()).attempt == 1


def test_an_empty_answer_is_taken_and_fails():
    assert mean(result(submissions.submit(ANA, lab().id, "a.csv", sheet(1, wrong="")))) == 0.25


def test_simultaneous_uploads_neither_double_nor_pass_the_limit():
    made = lab(attempts=2)

    def send(actor, right):
        try:
            return submissions.submit(actor, made.id, "a.csv", sheet(right)).id
        except InputError as error:
            assert "no attempt left" in str(error)

    with ThreadPoolExecutor(5) as pool:
        assert len(set(pool.map(send, [ANA] * 5, [1] * 5))) == 1
        assert list(pool.map(send, [BEN] * 5, range(5))).count(None) == 3
    assert [each.attempt for each in submissions.listing(INSTRUCTOR)] == [1, 1, 2]


def test_the_deadline_binds_students_alone_and_a_retry_still_gets_its_receipt():
    made = lab()
    first = submissions.submit(ANA, made.id, "a.csv", sheet(), "early")
    assignments.update(
        INSTRUCTOR, made.model_copy(update={"deadline": datetime.now(UTC) - timedelta(seconds=1)})
    )
    assert submissions.submit(ANA, made.id, "a.csv", sheet(), "late") == first
    with pytest.raises(InputError, match="deadline"):
        submissions.submit(ANA, made.id, "a.csv", sheet(4))
    assert submissions.submit(INSTRUCTOR, made.id, "a.csv", sheet(4), student="ana").attempt == 2


def test_first_attempts_come_before_second_ones_and_judged_work_has_its_own_queue():
    judged, made = lab(spec=Spec(criteria=["correctness"])), lab()
    sent = [(BEN, judged, 1), (ANA, made, 1), (ANA, made, 2), (ANA, made, 3), (BEN, made, 1)]
    receipts = [submissions.submit(who, to.id, "a.csv", sheet(right)).id for who, to, right in sent]
    assert [submissions.place(INSTRUCTOR, receipt) for receipt in receipts] == [1, 1, 3, 4, 2]


def test_a_fault_of_the_server_gives_the_attempt_back_and_tells_only_the_instructor_why(monkeypatch):
    made = submissions.submit(ANA, lab(attempts=1).id, "a.csv", sheet())
    with monkeypatch.context() as patch:
        patch.setattr(scoring, "compute", lambda *_: int("secret1"))
        drain()
    assert "secret1" in submissions.get(INSTRUCTOR, made.id).error
    assert "secret" not in submissions.get(ANA, made.id).error + submissions.listing(ANA)[0].error
    assert mean(result(submissions.submit(ANA, made.assignment, "a.csv", sheet()))) == 0.5


def test_work_cut_off_after_saving_is_not_doubled_and_twice_is_a_failure(monkeypatch):
    save = runs.save

    def die():
        with monkeypatch.context() as patch, pytest.raises(SystemExit):
            patch.setattr(runs, "save", lambda run, **owner: (save(run, **owner), exit()))
            drain()

    once = submissions.submit(ANA, lab().id, "a.csv", sheet())
    die()
    assert (mean(result(once)), stored_runs()) == (0.5, 1)
    twice = submissions.submit(BEN, once.assignment, "a.csv", sheet())
    die(), die(), drain()
    assert submissions.get(INSTRUCTOR, twice.id).error == worker.DIED


def test_the_instructors_files_are_kept_and_can_be_put_right(evalcore_home):
    made = lab()
    unclear = b"id,first,second\n" + b"".join(b"q%d,some words here,secret%d\n" % (n, n) for n in range(4))
    kept = submissions.submit(INSTRUCTOR, made.id, "a.csv", unclear, student="")
    broken = submissions.submit(INSTRUCTOR, made.id, "b.csv", b"", student="")
    assert (kept.state, broken.state) == ("needs_mapping", "failed")
    assert mean(result(submissions.remap(INSTRUCTOR, kept.id, ["answer=second", "ignore=first"]))) == 1
    submissions.reassign(INSTRUCTOR, kept.id, "ana")
    assert list(submissions.counted(INSTRUCTOR, made.id)) == ["ana"]
    assignments.delete(INSTRUCTOR, made.id)
    assert (stored_runs(), list((evalcore_home / "submissions").iterdir())) == (0, [])


def test_a_corrected_reference_scores_everything_again():
    made = lab()
    sent = submissions.submit(ANA, made.id, "a.csv", sheet(3))
    before = result(sent)
    assignments.update(INSTRUCTOR, made.model_copy(update={"title": "Lab 1"}))
    assert result(sent).id == before.id
    fixed = [*QUESTIONS[:3], Example(id="q3", prompt=QUESTIONS[3].prompt, references=["wrong"])]
    assignments.update(INSTRUCTOR, made.model_copy(update={"questions": fixed}))
    assert (mean(before), mean(result(sent)), stored_runs()) == (0.75, 1, 1)


def test_an_open_assignment_scores_as_compare_does(tmp_path):
    (path := tmp_path / "own.csv").write_text(
        "prompt,reference,base,tuned\nA?,a,x,a\nB?,b,b,b\nC?,c,x,x\n", "utf-8"
    )
    made = lab(questions=[], hidden=[], baseline={}, spec=Spec())
    run = result(submissions.submit(ANA, made.id, path.name, path.read_bytes()))
    assert run.summary == evaluate(Spec(answers=[str(path)])).summary


@pytest.mark.parametrize("fixed", [True, False])
def test_a_run_file_is_scored_again_and_its_loss_is_self_reported(tmp_path, fixed):
    rows = [f"What is word {n}?,mine,x,{'secret0' if n == 0 else 'mine'},2,1" for n in (3, 2, 1, 0)]
    header = "prompt,reference,base,tuned,base_loss,tuned_loss"
    (path := tmp_path / "own.csv").write_text("\n".join([header, *rows]), "utf-8")
    theirs = evaluate(Spec(answers=[str(path)], rules=["exact_match"])).model_dump_json()
    theirs = json.loads(theirs.replace("reported:loss", "loss").replace('reported":true', 'reported":false'))
    for row in theirs["summary"] + theirs["scores"]:
        if row["metric"] == "exact_match":
            row |= {"mean": 1, "value": 1}
    made = lab() if fixed else lab(questions=[], hidden=[], baseline={})
    sent = submissions.submit(ANA, made.id, "run.json", json.dumps(theirs).encode())
    run = result(sent)
    assert sent.self_reported and run.metric["reported:loss"].self_reported and "loss" not in run.metric
    assert (mean(run), mean(run, "reported:loss")) == (0.25 if fixed else 0.75, 1)


@pytest.mark.parametrize("kind", ["csv", "jsonl"])
def test_the_download_comes_back_with_its_probes_and_conversations(kind):
    talk = Example(id="t", prompt="=1+1", history=[Message("system", "Be brief.")], references=["A"])
    spec = Spec(rules=["exact_match"], probes=["general", "safety"], probe_limit=3)
    made = lab(questions=[*QUESTIONS, talk], spec=spec)
    text = questions.download(ANA, made.id, kind).decode("utf-8-sig")
    rows = csv.DictReader(io.StringIO(text)) if kind == "csv" else map(json.loads, text.splitlines())
    answered = "".join(json.dumps(row | {"answer": "A"}) + "\n" for row in rows)
    run = result(submissions.submit(ANA, made.id, "a.jsonl", answered.encode()))
    assert mean(run) == 0.2 and "mismatched" not in {finding.code for finding in run.findings}
    assert sum(row.n for row in run.rows("submission", "probes") if run.metric[row.metric].primary) >= 6
    assert "probes" in result(submissions.submit(BEN, made.id, "b.csv", sheet() + b"\nt,A")).missing


@pytest.mark.parametrize(
    ("changes", "cause"),
    [({"title": " "}, "title"), ({"hidden": ["q9"]}, "q9"), ({"spec": Spec(rules=["nonsense"])}, "nonsense")],
)
def test_an_assignment_that_could_not_be_scored_is_refused(changes, cause):
    with pytest.raises(InputError, match=cause):
        lab(**changes)


def test_the_judges_budget_is_shared_by_the_whole_class(monkeypatch):
    with serving(monkeypatch) as server:
        server.reply = lambda _: completion('{"reason": "fine", "score": 5}', usage=(1000, 10))
        made = lab(spec=Spec(judge="openai:gpt-4o-mini", judge_budget=1))
        result(submissions.submit(ANA, made.id, "a.csv", sheet()))
        spent = assignments.standing(INSTRUCTOR, made.id).spent
        assert spent == pytest.approx(len(server.requests) * 0.000156)
        budget = made.spec.model_copy(update={"judge_budget": spent + 0.0001})
        assignments.update(INSTRUCTOR, made.model_copy(update={"spec": budget}))
        server.requests.clear()
        run = result(submissions.submit(BEN, made.id, "a.csv", sheet(0, wrong="new")))
    assert len(server.requests) == 1 and "judge_budget" in {finding.code for finding in run.findings}
    assert [score.value for score in run.column("correctness", "submission").values()].count(None) == 3


def test_a_student_is_told_nothing_of_the_instructors_questions_or_baseline():
    questions = [Example(id=key, prompt="<|im_start|>Same", references=["x"]) for key in "ab"]
    made = assignments.create(INSTRUCTOR, Assignment(title="Lab", questions=questions))
    content = b"id,one,two\na,x,x\nb,x,x"
    assert submissions.check(ANA, made.id, "a.csv", content, ["answer=one", "answer=two"]).notes == [
        "a.csv was paired with the assignment by id.",
        "Of one, two, the answers of two are the ones that are scored.",
    ]
