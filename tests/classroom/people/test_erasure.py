import sqlite3
import zlib
from contextlib import closing

import pytest

from evalcore.classroom import ungraded
from evalcore.classroom.marks import marking
from evalcore.classroom.people import access, erasure, roster
from evalcore.classroom.people.roles import GUEST, INSTRUCTOR, Actor
from evalcore.classroom.rounds import ballots, reveal, rounds
from evalcore.classroom.submissions import submissions
from evalcore.core.errors import InputError
from evalcore.core.spec import Spec
from evalcore.store import cache, runs
from evalcore.store.db import transaction
from tests.classroom.draining import drain
from tests.classroom.handed_in import answers, lab


def everything(home):
    """Runs are stored compressed, where a search of the bytes would miss them."""
    with transaction() as db:
        bodies = [zlib.decompress(body) for (body,) in db.execute("SELECT body FROM runs")]
    return b"".join(
        [*bodies, *(bytes(p) + (p.read_bytes() if p.is_file() else b"") for p in home.rglob("*"))]
    )


def test_nothing_of_a_deleted_student_stays_in_the_home_folder(evalcore_home):
    assignment = lab("id,name\nquokka-id,quokka-name\nwombat-id,wombat-name\n")
    # While another connection is open, as the app's are, SQLite keeps its log of earlier writes.
    with closing(sqlite3.connect(evalcore_home / "evalcore.db")) as app:
        app.execute("SELECT * FROM marks").fetchall()
        shared = Spec(answers=[str(ungraded.keep(INSTRUCTOR, "all.csv", answers()))], rules=["exact_match"])
        poll = rounds.open_round(INSTRUCTOR, ungraded.compare(INSTRUCTOR, shared).id)
        for word in ("wombat", "quokka"):
            student = Actor("student", f"{word}-id")
            token = access.sign_in(roster.reissue(INSTRUCTOR, student.student))
            made = submissions.submit(student, assignment, f"{word}-file.csv", answers(word), f"{word}-says")
            drain()
            run = submissions.get(INSTRUCTOR, made.id).run
            ungraded.compare(INSTRUCTOR, Spec(parent=run, rules=["max_words:3"]))
            rounds.open_round(INSTRUCTOR, run)
            upload = ungraded.keep(student, "own.csv", answers(f"{word}-own"))
            ungraded.compare(student, Spec(answers=[str(upload)], rules=["exact_match"]))
            marking.save(INSTRUCTOR, assignment, student.student, {"Points": 1}, f"{word}-marked")
            voter = ballots.rater(student, poll)
            ballots.cast(poll, voter, ballots.next_ballot(poll, voter).token, ["A"], f"{word}-votes")
        cache.remembered("judge", str, lambda: "quokka-judged")
        (evalcore_home / "worker.log").write_text("quokka-logged")
        revealed = reveal.close(INSTRUCTOR, poll.id)
        planted = ["id", "name", "file", "says", "own", "marked", "votes"]
        before = everything(evalcore_home)
        assert all(f"quokka-{part}".encode() in before for part in [*planted, "judged", "logged"])

        erasure.erase(INSTRUCTOR, "quokka-id")
        after = everything(evalcore_home)
    assert b"quokka" not in after and all(f"wombat-{part}".encode() in after for part in planted)
    assert access.actor_of(token) == GUEST and runs.listing(revealed.id) is None
    assert len(rounds.votes(INSTRUCTOR, poll.id)) == 1 and reveal.close(INSTRUCTOR, poll.id)


def test_nothing_is_deleted_while_it_is_being_scored_or_for_an_unknown_id():
    submissions.submit(INSTRUCTOR, lab(), "a.csv", answers(), student="20231")
    with transaction() as db:
        db.execute("UPDATE submissions SET state = 'running'")
    for student, why in (("20231", "being scored"), ("", "no student")):
        with pytest.raises(InputError, match=why):
            erasure.erase(INSTRUCTOR, student)
    assert roster.find("20231") and submissions.listing(INSTRUCTOR)
