"""The part of each counted submission that class-wide results need, read once: a run never changes."""

import threading
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from evalcore.classroom.marks import unanswered
from evalcore.classroom.people.roles import INSTRUCTOR
from evalcore.classroom.submissions import submissions
from evalcore.core import settings
from evalcore.core.records import TASK, Metric, Run, Score
from evalcore.store import runs

# A class opens the board at the same moment, and one reading serves them all.
_READING = threading.Lock()


@dataclass(frozen=True, eq=False)
class Sheet:
    """One student's system. A run has one sheet, so sheets are compared and cached by identity."""

    metrics: dict[str, Metric]
    """Those that were measured here, and on which a system can be better than another."""
    scores: dict[str, dict[str, Score]]
    """By metric and example, without the unscored."""
    asked: dict[str, set[str]]
    """By metric, the examples that either system has a score on, and those that it owes an answer."""
    answers: dict[str, str]
    baseline: dict[str, str]
    unanswered: set[str]

    @classmethod
    def of(cls, run: Run) -> "Sheet":
        system = run.systems[-1]
        metrics = {metric.name: metric for metric in unanswered.graded(run)}
        scores = {
            name: {
                key: Score(value=score.value, weight=score.weight, counts=score.counts)
                for key, score in run.column(name, system).items()
                if score.value is not None
            }
            for name in metrics
        }
        asked = {
            name: {key for key, s in run.column(name, run.baseline).items() if s.value is not None}
            | scores[name].keys()
            | unanswered.owed(run, metric)
            for name, metric in metrics.items()
        }
        task = {example.id for example in run.examples if example.set == TASK}
        answers, baseline = (
            {a.example: a.text for a in run.answers if a.system == name and a.text is not None}
            for name in (system, run.baseline)
        )
        expected = task | {answer.example for answer in run.answers}
        return cls(
            metrics,
            scores,
            asked,
            {key: text for key, text in answers.items() if key in task},
            {key: text for key, text in baseline.items() if key in task and system != run.baseline},
            expected - answers.keys(),
        )


def of_class(assignment_id: int) -> dict[str, Sheet]:
    """By student. It asks for no role, so its callers do."""
    stored = {listing.id for listing in runs.listings("submission")}
    counted = submissions.counted(INSTRUCTOR, assignment_id)
    with _READING:
        return {
            student: _sheet(settings.home(), submission.run)
            for student, submission in sorted(counted.items())
            if submission.run in stored
        }


@lru_cache(maxsize=1024)
def _sheet(home: Path, run_id: str) -> Sheet:
    return Sheet.of(runs.load(run_id))
