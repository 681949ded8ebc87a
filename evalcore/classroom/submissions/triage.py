"""A class's submissions at a glance, and column mappings that serve every file with the same headers."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from evalcore.analysis import wording
from evalcore.classroom.assignments import assignments
from evalcore.classroom.marks import marking
from evalcore.classroom.marks.unanswered import as_graded
from evalcore.classroom.people.roles import Actor
from evalcore.classroom.records import Submission
from evalcore.classroom.submissions import intake, submissions
from evalcore.core.errors import InputError
from evalcore.core.records import TASK, Run, digest
from evalcore.core.version import VERSION
from evalcore.inputs.answer_sets import Preview
from evalcore.inputs.files.formats import read_plain
from evalcore.report.views.verdict import view_card
from evalcore.store import runs
from evalcore.store.cache import cached
from evalcore.store.queries import query, query_one
from evalcore.views.registry import view_names

STATES = {
    "queued": "Waiting",
    "running": "Being scored",
    "done": "Scored",
    "failed": "Failed",
    "needs_mapping": "Needs mapping",
}


@dataclass(frozen=True)
class Glance:
    rows: int
    verdicts: dict[str, wording.Headline | None]
    findings: list[str]
    """Their codes."""

    @classmethod
    def of(cls, run: Run) -> "Glance":
        verdicts = {view: view_card(run, run.systems[-1], view).verdict for view in view_names()}
        codes = list(dict.fromkeys(finding.code for finding in run.findings))
        return cls(sum(example.set == TASK for example in run.examples), verdicts, codes)


@dataclass(frozen=True)
class Row:
    """A student, or a file that is nobody's yet."""

    name: str
    student: str
    submission: Submission | None
    """The one that counts if it can be scored. None where they handed in nothing."""
    earlier: list[Submission]
    glance: Glance | None
    mark: marking.Mark | None

    @property
    def key(self) -> str:
        return self.submission.id if self.submission else self.student_key

    @property
    def student_key(self) -> str:
        """Finds the row whatever is handed in or removed."""
        return f"student:{self.student}"


def table(actor: Actor, assignment_id: int) -> list[Row]:
    """The unmatched files, then the students in the roster's order, those who handed in nothing last."""
    actor.must_teach()
    handed_in, marks = submissions.listing(actor, assignment_id), marking.marks(actor, assignment_id)
    people, work = marking.people(actor), submissions.by_student(actor, assignment_id)
    groups = [(one.file_name, [one]) for one in handed_in if not one.student]
    alike = Counter(student.name for student in people)
    names = {s.id: f"{s.name} ({s.id})" if s.name and alike[s.name] > 1 else s.name or s.id for s in people}
    groups += [(name, work[key]) for key, name in names.items() if key in work]
    scored = [own[-1].run for _, own in groups if own[-1].run]
    glances = dict(zip(scored, _glances(scored), strict=True))
    rows = [
        Row(name, last.student, last, earlier, glances.get(last.run or ""), marks.get(last.student))
        for name, (*earlier, last) in groups
    ]
    return rows + [Row(names[key], key, None, [], None, marks.get(key)) for key in names if key not in work]


def _glances(run_ids: list[str]) -> list[Glance | None]:
    """Stored, because a run never changes and reading a class's takes seconds."""

    def glance(run_id: str) -> list[Glance]:
        with suppress(InputError):
            return [Glance.of(as_graded(runs.load(run_id)))]
        return []

    def compute(missing: list[str]) -> Iterator[dict[int, list[Glance]]]:
        yield dict(enumerate(map(glance, missing)))

    found = cached(("graded glance", VERSION), run_ids, list[Glance], compute, keep=bool)
    return [next(iter(one), None) for one in found]


def columns(actor: Actor, receipt: str) -> Preview:
    """The file's first rows, and the role that each column has now."""
    actor.must_teach()
    submission = submissions.get(actor, receipt)
    assignment = assignments.get(actor, submission.assignment)
    return intake.columns(assignment, submissions.path(actor, receipt), submission.map)


def set_mapping(actor: Actor, receipt: str, mapping: Sequence[str]) -> int:
    """Use it for this file and those with its headers, now and later. Returns how many others took it."""
    actor.must_teach()
    submission = submissions.remap(actor, receipt, mapping)
    if submission.error:
        raise InputError(submission.error)
    headers = _headers(actor, submission)
    before, others = _known(headers), 0
    query("INSERT OR REPLACE INTO mappings VALUES (?, ?)", headers, json.dumps(list(mapping)))
    for other in submissions.listing(actor, submission.assignment):
        # A mapping that a student chose for their own file stays.
        free = other.map in ([], before) or other.state == "needs_mapping"
        if headers and free and other.map != list(mapping) and _headers(actor, other) == headers:
            with suppress(InputError):
                if not submissions.remap(actor, other.id, mapping).error:
                    others += 1
    return others


def with_known_mapping(actor: Actor, submission: Submission) -> Submission:
    actor.must_teach()
    if not query("SELECT 1 FROM mappings"):
        return submission
    headers = _headers(actor, submission)
    if headers and (mapping := _known(headers)):
        with suppress(InputError):
            return submissions.remap(actor, submission.id, mapping)
    return submission


def _known(headers: str) -> list[str]:
    row = query_one("SELECT map FROM mappings WHERE headers = ?", headers)
    return json.loads(row["map"]) if row else []


def _headers(actor: Actor, submission: Submission) -> str:
    """The same for one assignment's files with the same columns, in any order or case."""
    if submission.kind == "answers":
        with suppress(InputError):
            names = read_plain(str(submissions.path(actor, submission.id)), None, None).columns
            return digest(submission.assignment, sorted(name.casefold() for name in names))
    return ""
