"""What the instructor sets, and the copy of it that a student may see."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from evalcore.classroom import repository
from evalcore.classroom.assignments import secrecy
from evalcore.classroom.marks import renaming
from evalcore.classroom.people.roles import Actor
from evalcore.classroom.records import Assignment
from evalcore.classroom.submissions import scoring
from evalcore.core.errors import InputError
from evalcore.core.records import TASK
from evalcore.core.spec import Spec
from evalcore.inputs.cells import listed
from evalcore.models.remote.endpoint import is_endpoint
from evalcore.store.queries import query, writing
from evalcore.views.rules.catalogue import names_a_file

_ANSWERING = {"base", "quant", "system_prompt", "template", "max_length", "max_new_tokens", "temperature"}
_ANSWERING |= {"top_p", "seed", "probes", "probe_limit", "mmlu_data", "mmlu_shots", "mmlu_chat"}
_SHOWN = (_ANSWERING | {"views", "clean", "rules", "criteria"}) - {"mmlu_data"}
_KEPT = _ANSWERING | _SHOWN | {"score_prompt"}
_KEPT |= {"judge", "second_judge", "judge_budget", "judge_refusals", "probe_margin"}


@dataclass(frozen=True)
class Standing:
    spent: float
    """On the judge, in US dollars."""
    base_state: str
    """How far the base model is with its own answers: queued, running, done or failed."""
    base_error: str


def create(actor: Actor, assignment: Assignment) -> Assignment:
    actor.must_teach()
    assignment = _checked(assignment)
    sql = "INSERT INTO assignments (body, base_state) VALUES (?, ?) RETURNING id"
    number = query(sql, assignment.model_dump_json(), _base_state(assignment))[0]["id"]
    return assignment.model_copy(update={"id": number})


def update(actor: Actor, assignment: Assignment) -> Assignment:
    """A change to what is asked or how it is scored has every submission scored again. Marks stay."""
    actor.must_teach()
    new = _checked(assignment)
    with writing() as db:
        old = repository.assignment(new.id)
        db.execute("UPDATE assignments SET body = ? WHERE id = ?", (new.model_dump_json(), new.id))
        renaming.carry_marks(db, old, new)
        asked = [(a.questions, a.probed, a.spec.model_dump(include=_ANSWERING)) for a in (old, new)]
        db.execute(
            "UPDATE assignments SET base_state = ?, base_starts = 0, base_answers = '[]', base_error = '' "
            "WHERE id = ? AND (? OR base_state = 'failed')",
            (_base_state(new), new.id, asked[0] != asked[1]),
        )
        if (old.questions, old.baseline, old.spec) != (new.questions, new.baseline, new.spec):
            scorable = "assignment = ? AND state IN ('queued', 'running', 'done')"
            for each in repository.select(db, scorable, new.id):
                repository.enqueue(db, each.id, scoring.lane(new, each.kind))
    return new


def delete(actor: Actor, assignment_id: int) -> None:
    """With its submissions, their runs and its marks."""
    actor.must_teach()
    with writing() as db:
        receipts = [each.id for each in repository.select(db, "assignment = ?", assignment_id)]
        db.execute("DELETE FROM assignments WHERE id = ?", (assignment_id,))
        db.execute("DELETE FROM marks WHERE assignment = ?", (assignment_id,))
        db.execute("DELETE FROM released_marks WHERE assignment = ?", (assignment_id,))
    for receipt in receipts:
        repository.erase(receipt)


def get(actor: Actor, assignment_id: int) -> Assignment:
    actor.must_be_signed_in()
    assignment = repository.assignment(assignment_id)
    return assignment if actor.teaches else _for_students(assignment)


def listing(actor: Actor) -> list[Assignment]:
    """Oldest first."""
    actor.must_be_signed_in()
    read = repository.parsed if actor.teaches else _handed_out
    rows = query("SELECT id, body FROM assignments ORDER BY id")
    return [read(row["body"]).model_copy(update={"id": row["id"]}) for row in rows]


def standing(actor: Actor, assignment_id: int) -> Standing:
    actor.must_teach()
    sql = "SELECT spent, base_state, base_error FROM assignments WHERE id = ?"
    return Standing(*query(sql, repository.assignment(assignment_id).id)[0])


@lru_cache(maxsize=32)
def _handed_out(body: str) -> Assignment:
    return _for_students(repository.parsed(body))


def _for_students(assignment: Assignment) -> Assignment:
    questions = secrecy.questions(assignment)
    shown = assignment.spec.portable().model_dump(include=_SHOWN)
    if is_endpoint(assignment.spec.base):
        shown["base"] = ""
    # A good baseline's answers are the references.
    return assignment.model_copy(update={"questions": questions, "baseline": {}, "spec": Spec(**shown)})


def _base_state(assignment: Assignment) -> str:
    return "queued" if assignment.spec.base and not assignment.open else "done"


def _checked(assignment: Assignment) -> Assignment:
    if not assignment.title.strip():
        raise InputError("An assignment needs a title; type one.")
    ids = Counter(example.id for example in assignment.questions)
    if bad := [repr(key) for key, count in ids.items() if count > 1 or not key or key != key.strip()]:
        raise InputError(f"Each question needs an id of its own with no space around it; see {listed(bad)}.")
    if unknown := [key for key in [*assignment.hidden, *assignment.baseline] if key not in ids]:
        raise InputError(f"No question has the id {listed(unknown)}; give the questions and baseline again.")
    if told := [key for key in secrecy.earlier_turns(assignment.questions) if key in assignment.hidden]:
        raise InputError(
            f"The reference of {listed(told, 5)} is an earlier turn of another question, so students would "
            "read it there; show it."
        )
    if any(map(names_a_file, assignment.spec.rules)):
        raise InputError(
            "Students see each rule, so it cannot name a file; type a JSON schema itself, in braces, and "
            "put SQL's tables in each question's context."
        )
    if assignment.baseline and assignment.spec.base:
        raise InputError("The baseline is a base model or a file of its answers, not both; remove one.")
    if any(w < 0 for w in assignment.weights.values()) or any(p <= 0 for p in assignment.marking.values()):
        raise InputError(
            "Weights cannot be negative, and a criterion needs more than 0 points; correct them."
        )
    spec = Spec(**assignment.spec.model_dump(include=_KEPT)).anchored(Path.cwd())
    questions = [replace(example, set=TASK) for example in assignment.questions]
    assignment = assignment.model_copy(
        update={"title": assignment.title.strip(), "spec": spec, "questions": questions}
    )
    scoring.check(assignment)
    return assignment
