"""Many submissions at once, from a folder or a learning platform's zip. Every file gets an outcome."""

import hashlib
import html
import io
import re
import zipfile
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

import regex

from evalcore.classroom.assignments import assignments
from evalcore.classroom.marks import marking
from evalcore.classroom.people import roster
from evalcore.classroom.people.roles import Actor
from evalcore.classroom.records import Submission
from evalcore.classroom.submissions import submissions, triage
from evalcore.classroom.submissions.bulk_files import ZIP_ERRORS, File, Unpacker
from evalcore.classroom.submissions.bulk_names import Matcher, Sender, senders
from evalcore.core.errors import EvalcoreError, InputError, first_line
from evalcore.core.records import Progress, no_progress
from evalcore.core.text.decoding import decode
from evalcore.inputs.files.grid import MAX_BYTES
from evalcore.inputs.files.tables import SUFFIXES

Kind = Literal[
    "unreadable", "unmatched", "needs_mapping", "aside", "left_out", "taken", "commentary", "already"
]
KINDS: dict[Kind, str] = {
    "unreadable": "Cannot be read",
    "unmatched": "Student unknown",
    "needs_mapping": "Needs mapping",
    "aside": "Kept, not counted",
    "left_out": "Left out",
    "taken": "Taken",
    "commentary": "Commentary",
    "already": "Already here",
}
"""What needs the instructor comes first."""

_ANSWERS, _PROSE = (*SUFFIXES, ".zip"), (".md", ".txt", ".html", ".htm", ".docx")
_SAVED_WITH_A_MODEL = re.compile(
    r"(\w+_)?config\.json|(tokenizer|vocab|added_tokens|special_tokens_map|trainer_state)\.json"
    r"|(merges|vocab|requirements)\.txt"
)
_MOST_PROSE, _CUT = 2_000_000, "\n[Cut here; the file has the rest.]"


@dataclass(frozen=True)
class Outcome:
    path: str
    kind: Kind
    student: str = ""
    note: str = ""
    receipt: str = ""


def drop(
    actor: Actor, assignment_id: int, given: Iterable[tuple[str, bytes]], progress: Progress = no_progress
) -> list[Outcome]:
    """`given` holds each file's name, with any folders, and its content."""
    actor.must_teach()
    assignment, enrolled = assignments.get(actor, assignment_id), roster.students(actor)
    most_mb = max(assignment.most_adapter_mb, MAX_BYTES >> 20)
    files = Unpacker(most_mb, not assignment.open, [student.name for student in enrolled]).unpack(given)
    outcomes = [
        Outcome(f.path, "left_out", note="The operating system's own file.") for f in files if f.clutter
    ]
    files = [file for file in files if not file.clutter]
    sent: dict[Sender, list[File]] = defaultdict(list)
    for file, sender in zip(files, senders([file.parts for file in files]), strict=True):
        sent[sender].append(file)
    matcher, known = Matcher(enrolled), {student.id for student in marking.people(actor)}
    namesakes = Counter(sender.name for sender in sent)
    # "kim essay.md" and "20231234.csv" may be one student's, whom only the roster can tell.
    bundles: dict[str | Sender, _Bundle] = {}
    for sender, own in sent.items():
        if enrolled:
            student = matcher.match(sender, [file.parts[-1] for file in own])
        else:
            student = sender.label if namesakes[sender.name] > 1 or sender.label in known else sender.name
        bundle = bundles.setdefault(student or sender, _Bundle(actor, assignment_id, student, sender, []))
        bundle.files.extend(own)
    for done, bundle in enumerate(bundles.values()):
        progress(done, len(bundles))
        outcomes += bundle.hand_in()
    progress(len(bundles), len(bundles))
    return sorted(outcomes, key=lambda outcome: (list(KINDS).index(outcome.kind), outcome.path))


@dataclass(frozen=True)
class _Bundle:
    """One student's files."""

    actor: Actor
    assignment: int
    student: str
    sender: Sender
    files: list[File]

    def hand_in(self) -> Iterator[Outcome]:
        useful = [file for file in self.files if not _SAVED_WITH_A_MODEL.fullmatch(file.parts[-1])]
        tables = [file for file in useful if file.suffix in _ANSWERS]
        tables = [file for file in tables if file.suffix != ".txt"] or tables
        ranks = {file: self._rank(file) if len(tables) > 1 else () for file in tables}
        chosen = [file for file in tables if ranks[file] == max(ranks.values())]
        texts = []
        for file in (file for file in self.files if file not in chosen):
            try:
                if chosen and file in useful and file.suffix in _PROSE:
                    texts.append(_prose(file))
                    yield Outcome(file.path, "commentary", self.student)
                elif file in tables:
                    file.read()
                    note = f"{chosen[-1].parts[-1]} looks more like the answers. If not, drop this in alone."
                    yield Outcome(file.path, "left_out", self.student, note)
                elif chosen:
                    yield Outcome(file.path, "left_out", self.student, "Neither answers nor plain text.")
                else:
                    note = "No file of answers came with it; ask for a CSV, XLSX or JSONL file."
                    yield Outcome(file.path, "unreadable", self.student, note)
            except InputError as error:
                yield Outcome(file.path, "unreadable", self.student, str(error))
        commentary = _joined(texts)
        for file in chosen:
            try:
                yield self._submit(file, commentary, len(chosen))
            # Whatever one file does to a reader, the rest of the class is still taken.
            except Exception as error:
                why = str(error) if isinstance(error, EvalcoreError) else f"{first_line(error)}."
                yield Outcome(file.path, "unreadable", self.student, why)

    def _rank(self, file: File) -> tuple[int, ...]:
        """How much it looks like the answers, and not the training data or a table of figures."""
        try:
            checked = submissions.check(self.actor, self.assignment, file.parts[-1], file.read())
        except Exception:
            return ()
        roles = list(checked.columns.roles.values()) if checked.columns else []
        compares = checked.kind != "answers" or roles.count("answer") > 1 or "system" in roles
        training = "train" in re.split(r"[\W_]", file.parts[-1].lower())
        return not checked.problem and not training, compares, checked.ambiguous and not training

    def _submit(self, file: File, commentary: str, of: int) -> Outcome:
        content, name = file.read(), file.parts[-1]
        # Thirty files are called answers.csv, and the name is all that says whose an unmatched one is.
        if _letters(self.sender.name) not in _letters(name):
            name = f"{self.sender.label} - {name}"
        sha256 = hashlib.sha256(content).hexdigest()
        earlier = submissions.listing(self.actor, self.assignment)
        for same in (one for one in reversed(earlier) if one.sha256 == sha256):
            if (self.student and same.student == self.student) or _letters(same.file_name) == _letters(name):
                latest = [one for one in earlier if one.student == same.student][-1]
                # What a student typed on the Submit page stays.
                if not same.added:
                    known = commentary in same.commentary
                    commentary = same.commentary if known else _joined([same.commentary, commentary])
                if commentary and commentary != same.commentary and (same == latest or not same.student):
                    again = (self.actor, self.assignment, same.file_name, content, commentary)
                    submissions.submit(*again, student=same.student)
                return Outcome(file.path, "already", same.student, receipt=same.id)
        new = submissions.submit(self.actor, self.assignment, name, content, commentary, student=self.student)
        own = submissions.by_student(self.actor, self.assignment).get(self.student, [new])
        ahead = [one for one in own[[one.id for one in own].index(new.id) + 1 :] if one.state != "failed"]
        return _outcome(file, triage.with_known_mapping(self.actor, new), of, bool(ahead))


def _outcome(file: File, submission: Submission, of: int, aside: bool) -> Outcome:
    kind: Kind = "taken"
    note = f"One of {of} files of answers; the last that is scored counts." if of > 1 else ""
    if submission.state == "failed":
        kind, note = "unreadable", submission.error
    elif not submission.student:
        kind, note = "unmatched", "Kept; say whose it is under Mark."
    elif submission.state == "needs_mapping":
        kind, note = "needs_mapping", "Kept; say what its columns hold under Mark."
    elif aside:
        kind = "aside"
        note = "They already have work here, which still counts. To count this, choose it under Mark."
    return Outcome(file.path, kind, submission.student, note, submission.id)


def _joined(texts: list[str]) -> str:
    whole = "\n\n".join(filter(None, texts))
    most = submissions.MOST_COMMENTARY
    return whole if len(whole) <= most else whole[: most - len(_CUT)] + _CUT


def _letters(name: str) -> str:
    """The part of a file's name that is still there once it is stored."""
    return regex.sub(r"[\W_]", "", name).casefold()


def _prose(file: File) -> str:
    content = file.read()
    if file.suffix == ".docx":
        try:
            with zipfile.ZipFile(io.BytesIO(content)) as document, document.open("word/document.xml") as body:
                return _without_tags(body.read(_MOST_PROSE).decode(errors="ignore"))
        except (*ZIP_ERRORS, KeyError):
            raise InputError("It is not a Word document that can be read; open it yourself.") from None
    if len(content) > _MOST_PROSE:
        raise InputError("It is too long for a commentary; open it yourself.")
    text = decode(content, file.parts[-1])[0] if content else ""
    if file.suffix in (".html", ".htm"):
        return _without_tags(re.sub(r"(?is)<(head|style|script)\b.*?(</\1>|$)", "", text))
    return text.strip()


def _without_tags(markup: str) -> str:
    lines = re.sub(r"(?i)</(w:p|p|div|li|tr|h\d)>|<(w:)?br\b[^<>]*>", "\n", markup)
    return html.unescape(re.sub(r"<[^<>]*>", "", lines)).strip()
