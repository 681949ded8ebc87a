"""A run as its student may see it. Each part is built from named fields, so a new field stays private."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any, cast

from evalcore.classroom.assignments.secrecy import quotes
from evalcore.classroom.records import SUBMISSION, Assignment
from evalcore.classroom.submissions.intake import not_measured
from evalcore.core.provenance import Provenance
from evalcore.core.records import TASK, Answer, Example, Finding, Run, Score, digest
from evalcore.core.spec import shown_name
from evalcore.core.text.messages import say

_EVIDENCE = ("spans", "tokens", "logprobs", "expected", "given", "flipped", "weighted")
_TRANSCRIPT = ("messages", "reply", "probabilities")
_SYSTEM = ("revision", "adapter", "quantisation", "dtype", "products", "device", "decoding")
# These are written from counts and the answers alone.
_FINDINGS = {"few_examples", "no_effect", "mismatch", "tokenizers_differ", "overfit", "format_only"}
_FINDINGS |= {"cut_off", "degenerate", "language_shift", "at_chance", "fewer_shots", "judge_unreliable"}
_FINDINGS |= {"unanswered", "length_only", "length_untested"}
_ABOUT_THE_SERVER = {"unscored", "judge_failed", "judge_budget"}
_HIDDEN = say("the reference is hidden")
_WITHHELD = say("it is not shown, as the reference is hidden")
_ASK = say("your instructor can see why")
_UNMEASURED = say("This could not be measured; your instructor can see why.")
_NO_ANSWER = say("none was given, or none could be made")


def student_copy(run: Run, assignment: Assignment, receipt: str = "") -> Run:
    """The totals cover every question. A hidden one has no result of its own until the deadline."""
    closed = assignment.closed
    shown = {question.id for question in assignment.questions} - set(assignment.hidden)
    task_hidden = {e.id for e in run.examples if e.set == TASK and not assignment.open and e.id not in shown}
    sealed = set() if closed or assignment.open else _probed(run)
    hidden = task_hidden | sealed
    unlisted = set() if closed else hidden
    # A tag may be the label itself, and a small group's figure is its questions' results.
    private_tags = {tag for key in hidden for tag in run.example[key].tags}
    # Pages keep what they drew by id and time, so the time tells apart the copies of one run.
    variant = int(digest(run.id, assignment.title, sorted(hidden), closed), 16) % 1_000_000
    return Run(
        id=SUBMISSION + (receipt or run.id),
        name=assignment.title,
        created=datetime.fromisoformat(run.created).replace(microsecond=variant).isoformat(),
        systems=run.systems,
        metrics=run.metrics,
        examples=[_example(example, example.id in hidden) for example in run.examples],
        answers=[_answer(run, answer, answer.example in hidden, closed) for answer in run.answers],
        scores=[
            *_scores(run, task_hidden, unlisted),
            *(_sealed(s) for s in run.scores if s.example in sealed),
        ],
        summary=run.summary,
        slices=[
            part
            for part in run.slices
            if not hidden or (part.kind == "tag" and part.name not in private_tags)
        ],
        findings=list(_findings(run, unlisted, assignment.open)),
        notes=run.notes if assignment.open else _notes(len(task_hidden), closed, bool(sealed)),
        missing=dict.fromkeys(run.missing, _UNMEASURED) | not_measured(run),
        provenance=_provenance(run.provenance),
    )


def _probed(run: Run) -> set[str]:
    """The probes' questions that have a right answer, but for those that came with the student's own file."""
    measured = {score.example for score in run.scores if not run.metric[score.metric].self_reported}
    return {e.id for e in run.examples if e.set != TASK and e.id in measured and (e.references or e.choices)}


def _sealed(score: Score) -> Score:
    """A pass gives a right answer away. What is left says only which measures belong to which probe."""
    empty = Score(value=None, reason=say("shown after the deadline"), against=score.against)
    return empty.at(score.example, score.system, score.metric)


def _example(example: Example, hidden: bool) -> Example:
    return Example(
        id=example.id,
        set=example.set,
        prompt=example.prompt,
        history=example.history,
        context=example.context,
        choices=example.choices,
        references=[] if hidden else example.references,
        tags=[] if hidden else example.tags,
        extra=({"harmful": True} if example.extra.get("harmful") else {})
        | ({} if hidden else _only(example.extra, "rejected")),
    )


def _answer(run: Run, answer: Answer, hidden: bool, closed: bool) -> Answer:
    key, system = answer.example, answer.system
    if answer.text is None:
        return Answer(example=key, system=system, text=None, error=_NO_ANSWER)
    if hidden and system != run.systems[-1]:
        # Beside its result, a baseline's right answer is the reference.
        if not closed or quotes(answer.text, run.example[key].references):
            return Answer(example=key, system=system, text=None, error=_WITHHELD)
        return Answer(example=key, system=system, text=answer.text, stop=answer.stop)
    return Answer(
        example=key,
        system=system,
        text=answer.text,
        stop=answer.stop,
        answer_tokens=answer.answer_tokens,
        thinking=answer.thinking,
        raw=answer.raw,
    )


def _scores(run: Run, hidden: set[str], unlisted: set[str]) -> Iterator[Score]:
    # Without a list of labels the rule learns them from every reference, the hidden ones too.
    labels = {(s.evidence or {}).get("expected") for s in run.scores if s.example not in hidden} | {None}
    secret = {
        (s.example, s.system) for s in run.scores if hidden and (s.evidence or {}).get("given") not in labels
    }
    for score in (score for score in run.scores if score.example not in unlisted):
        copy = Score(value=score.value, against=score.against)
        answer = run.answer.get((score.example, score.system))
        if score.example in hidden:
            # The weight stays behind too: for loss it is the reference's length.
            copy.reason = _HIDDEN
        elif score.value is None:
            # Only a rule's reason is sure to name no address or path.
            ruled = run.metric[score.metric].view == "rules" and answer and answer.text is not None
            copy.reason = score.reason if ruled else _ASK
        elif (score.example, score.system) not in secret or not score.metric.startswith("label"):
            copy.reason, copy.weight, copy.evidence = score.reason, score.weight, _evidence(score.evidence)
        yield copy.at(score.example, score.system, score.metric)


def _evidence(evidence: dict[str, Any] | None) -> dict[str, Any] | None:
    kept = _only(evidence, *_EVIDENCE, *_TRANSCRIPT)
    if evidence and isinstance(orders := evidence.get("orders"), list):
        kept["orders"] = [_only(order, *_TRANSCRIPT) for order in orders]
    return kept or None


def _findings(run: Run, unlisted: set[str], own: bool) -> Iterator[Finding]:
    """With `own`, the questions came from the student, so what is said of them is theirs too."""
    for finding in run.findings:
        if finding.code in _FINDINGS or (own and finding.code not in _ABOUT_THE_SERVER):
            message = finding.message
        elif finding.code == "unscored":
            message = say(
                "A main measure has no score on {count:,} of the questions; its figures leave them out.",
                count=len(finding.examples),
            )
        else:
            continue
        yield Finding(
            code=finding.code,
            view=finding.view,
            system=finding.system,
            message=message,
            examples=[key for key in finding.examples if key not in unlisted],
            evidence=_only(finding.evidence, "pairs") if own else None,
        )


def _notes(hidden: int, closed: bool, sealed: bool) -> list[str]:
    notes = []
    if hidden and closed:
        notes.append(
            say(
                "Questions with a hidden reference: {count:,}. They count in every total; their own results "
                "are shown without reasons.",
                count=hidden,
            )
        )
    elif hidden:
        notes.append(
            say(
                "Questions with a hidden reference: {count:,}. They count in every total; their own results "
                "appear after the deadline.",
                count=hidden,
            )
        )
    if sealed:
        notes.append(
            say("The probes' right answers, and their questions' own results, appear after the deadline.")
        )
    return notes


def _provenance(made: Provenance) -> Provenance:
    """Without the data's fingerprint, against which guesses at the references could be checked."""
    systems = {
        name: _only(system, *_SYSTEM) | {"model": shown_name(system["model"])}
        if "device" in system and "model" in system
        else {"source": say("a file or an endpoint")}
        for name, system in made.get("systems", {}).items()
    }
    judges = {
        key: _judge(one) for key, one in _only(made, "judge", "probe_judge").items() if _only(one, "model")
    }
    return cast(Provenance, _only(made, "versions", "training") | {"systems": systems} | judges)


def _judge(judge: dict[str, Any]) -> dict[str, Any]:
    kind = judge.get("judge") if judge.get("judge") in ("builtin", "local") else "endpoint"
    cards = {name: card | {"failure": ""} for name, card in judge.get("cards", {}).items()}
    second = {"second": _judge(judge["second"])} if "second" in judge else {}
    return {"judge": kind, "model": shown_name(judge["model"]), "cards": cards} | second


def _only(values: Any, *keys: str) -> dict[str, Any]:
    return {key: values[key] for key in keys if key in values} if isinstance(values, dict) else {}
