import time

import pytest

from evalcore.classroom.assignments import assignments
from evalcore.classroom.people import access, roster
from evalcore.classroom.people.roles import INSTRUCTOR
from evalcore.classroom.records import Assignment
from evalcore.classroom.submissions import submissions
from evalcore.core.records import Example
from evalcore.core.spec import Spec
from evalcore.engine import jobs
from evalcore.store.db import transaction
from tests.classroom.submitters import Server, Submitter


def wait_for(*states):
    for _ in range(1200):
        if tuple(each.state for each in submissions.listing(INSTRUCTOR)) == states:
            return
        time.sleep(0.1)
    raise AssertionError(submissions.listing(INSTRUCTOR))


@pytest.mark.slow
def test_rules_pass_a_model_job_and_a_killed_server_goes_on_where_it_was():
    access.set_passphrase("four plain test words")
    code = roster.enrol(INSTRUCTOR, b"id,name\nana,Ana\n", "roster.csv")["ana"]
    asked, content = [Example(id="q", prompt="Two plus two?", references=["4"])], b"id,answer\nq,4\n"
    slow = Assignment(title="Judged", questions=asked, spec=Spec(criteria=["correctness"]))
    slow = assignments.create(INSTRUCTOR, slow)
    assignments.create(INSTRUCTOR, Assignment(title="Ruled", questions=asked))
    submissions.submit(INSTRUCTOR, slow.id, "a.csv", content, student="ana")
    server = Server()
    try:
        # Holding the lock stands in for a long model job, and keeps the judged submission running.
        with jobs.model_lock(), Submitter() as tab:
            receipt = tab.open(server.start().url, code).submit("a.csv", content)
            wait_for("running", "done")
            assert server.kill() == 3
        with transaction() as db:
            # So that finishing it needs no download.
            db.execute("UPDATE assignments SET body = replace(body, '[\"correctness\"]', '[]')")
        with Submitter() as tab:
            assert tab.open(server.start().url, code).submit("a.csv", content) == receipt
        wait_for("done", "done")
    finally:
        server.kill()
    with transaction() as db:
        assert db.execute("SELECT count(*) FROM runs").fetchone()[0] == 2
