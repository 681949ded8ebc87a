"""The workers' part, done in the test's own process."""

from evalcore.classroom.submissions.scoring import QUICK, SLOW
from evalcore.classroom.submissions.worker import Lane


def drain():
    """Score everything that is queued."""
    for lane in (Lane(SLOW), Lane(QUICK)):
        with lane.lock():
            lane.recover()
            while lane.step():
                pass
