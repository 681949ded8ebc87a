"""A class whose answers have been through the real queue."""

import json
from datetime import UTC, datetime, timedelta

from evalcore.classroom.assignments import assignments
from evalcore.classroom.people import roster
from evalcore.classroom.people.roles import INSTRUCTOR, Actor
from evalcore.classroom.records import Assignment
from evalcore.classroom.submissions import submissions
from evalcore.core.records import Example
from evalcore.core.spec import Spec
from tests.classroom.draining import drain


def student(key):
    return Actor("student", key)


def assign(references, baseline="no idea", spec=None, **settings):
    questions = [
        Example(id=f"q{n}", prompt=f"Question {n}?", references=[text]) for n, text in enumerate(references)
    ]
    given = {question.id: baseline for question in questions} if isinstance(baseline, str) else baseline
    values = {"title": "Lab", "questions": questions, "baseline": given} | settings
    return assignments.create(
        INSTRUCTOR, Assignment(spec=Spec(**spec or {"rules": ["exact_match"]}), **values)
    )


def hand_in(assignment, **answers):
    """Receipts by student. An answer of None is left out, which only the instructor's upload allows."""
    known = [s.id for s in roster.students(INSTRUCTOR)]
    rows = "".join(f"{key},Name of {key}\n" for key in dict.fromkeys([*known, *answers]))
    roster.enrol(INSTRUCTOR, f"id,name\n{rows}".encode(), "roster.csv")
    receipts = {}
    for key, texts in answers.items():
        lines = [
            json.dumps({"id": f"q{n}", "prompt": f"Question {n}?", "answer": text})
            for n, text in enumerate(texts)
            if text is not None
        ]
        sent = submissions.submit(
            INSTRUCTOR, assignment.id, "a.jsonl", "\n".join(lines).encode(), student=key
        )
        receipts[key] = sent.id
    drain()
    assert {s.error for s in submissions.listing(INSTRUCTOR)} == {""}
    return receipts


def close(assignment):
    past = datetime.now(UTC) - timedelta(minutes=1)
    return assignments.update(INSTRUCTOR, assignment.model_copy(update={"deadline": past}))
