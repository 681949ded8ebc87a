"""A class on one server, on loopback: python benchmarks/classroom.py [--kill]

While the demo's 135M model is being evaluated, 120 students sign in and submit 200 answers each through the
Submit page, and in the middle of that 60 raters vote at once. The clients run on the same machine. With
--kill, the server and its workers are killed during the voting and started again; only losses count then.
"""

import csv
import io
import os
import random
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPException
from pathlib import Path

from evalcore.classroom.assignments import assignments
from evalcore.classroom.people import access, roster
from evalcore.classroom.people.roles import INSTRUCTOR
from evalcore.classroom.records import Assignment
from evalcore.classroom.submissions import submissions
from evalcore.core.records import Example
from evalcore.core.spec import Spec
from evalcore.engine.presets import demo
from evalcore.store import queue, runs
from evalcore.store.db import transaction

# The clients are the tests' own.
sys.path.append(str(Path(__file__).parents[1]))
from tests.classroom.submitters import DROPPED, Server, Submitter
from tests.classroom.voters import Voter, open_round, stored_votes

STUDENTS, ROWS, RATERS, VOTES = 120, 200, 60, 5
ARRIVING, VOTING_AT, PATIENCE = 50, 25, 300
RULES = ["exact_match", "formality:informal", r"regex:^Gist: .+\nTip: .+$", "max_words:35"]
TEXTS = [answer.text for answer in demo.recorded().answers if answer.text and len(answer.text) > 80]
QUESTIONS = [
    Example(id=f"q{n}", prompt=f"Explain topic {n}.", references=[f"Fact {n}."]) for n in range(ROWS)
]


def answers(student: int) -> bytes:
    """Student n has n right, so that a result filed under the wrong name shows."""
    text, rng = io.StringIO(), random.Random(student)
    rows = [
        [e.id, e.prompt, e.references[0] if n < student else rng.choice(TEXTS)]
        for n, e in enumerate(QUESTIONS)
    ]
    csv.writer(text).writerows([["id", "prompt", "answer"], *rows])
    return text.getvalue().encode()


def main(server: Server, kill: bool) -> bool:
    access.set_passphrase("a passphrase for the benchmark")
    names = "".join(f"s{n},Student {n}\n" for n in range(STUDENTS))
    codes = roster.enrol(INSTRUCTOR, f"id,name\n{names}".encode(), "roster.csv")
    baseline = {example.id: TEXTS[n % len(TEXTS)] for n, example in enumerate(QUESTIONS)}
    given = {
        "questions": QUESTIONS,
        "hidden": list(baseline),
        "baseline": baseline,
        "spec": Spec(rules=RULES),
    }
    lab = assignments.create(INSTRUCTOR, Assignment(title="Lab", attempts=3, **given))
    round_, job = open_round("demo"), queue.add(demo.demo_spec(full=True))
    server.start()
    while not kill and (model := queue.get(job)).active and not model.fraction:
        time.sleep(0.5)
    voters = [Voter(server.url, round_).join() for _ in range(RATERS)]
    together, waits, receipts, drops = threading.Barrier(RATERS), [], {}, []
    load, start = os.getloadavg()[0], time.monotonic()

    def since() -> float:
        return time.monotonic() - start

    def until_it_works(attempt):
        while True:
            try:
                return attempt()
            except (*DROPPED, HTTPException) as error:
                drops.append(error)
                if not kill or since() > PATIENCE:
                    raise
                time.sleep(2)

    def student(n: int) -> None:
        def attempt() -> None:
            if n not in receipts:
                with Submitter() as tab:
                    receipt = tab.open(server.url, codes[f"s{n}"]).submit("answers.csv", content)
                    receipts[n] = receipt, since()
                    tab.watch()

        content = answers(n)
        time.sleep(max(n * ARRIVING / STUDENTS - since(), 0))
        until_it_works(attempt)

    def rater(voter: Voter) -> None:
        time.sleep(max(VOTING_AT - since(), 0))
        for _ in range(VOTES):
            together.wait(PATIENCE)
            before = since()
            assert until_it_works(voter.vote)
            waits.append(since() - before)

    with ThreadPoolExecutor(STUDENTS + RATERS) as pool:
        voting = [pool.submit(rater, voter) for voter in voters]
        sending = [pool.submit(student, n) for n in range(STUDENTS)]
        if kill:
            while (len(waits) < 1.5 * RATERS or len(receipts) < 10) and since() < PATIENCE:
                time.sleep(0.01)
            killed = server.kill()
            states = Counter(each.state for each in submissions.listing(INSTRUCTOR))
            print(
                f"Killed {killed} processes at {since():.0f} s, with {len(waits)} votes in and {dict(states)}"
            )
            server.start()
        for future in voting:
            future.result()
        model = queue.get(job)
        count, moved = 0, since()
        while (now := len(submissions.counted(INSTRUCTOR, lab.id))) < STUDENTS:
            count, moved = now, moved if now == count else since()
            if since() - moved > PATIENCE:
                server.kill()
                sys.exit(f"Scoring stopped at {count} of {STUDENTS} submissions")
            time.sleep(0.5)
        scored = since()
        for future in sending:
            future.result()
    server.kill()

    stored, counted = submissions.listing(INSTRUCTOR), submissions.counted(INSTRUCTOR, lab.id)
    right = 0
    for n, (receipt, _) in receipts.items():
        if (own := counted.get(f"s{n}")) and own.id == receipt:
            marks = runs.load(own.run).column("exact_match", "submission").values()
            intact = submissions.path(INSTRUCTOR, receipt).read_bytes() == answers(n)
            right += intact and sum(score.value for score in marks) == n
    with transaction() as db:
        made = db.execute("SELECT count(*) FROM runs WHERE owner = 'submission'").fetchone()[0]
    confirmed, votes = sum(voter.confirmed for voter in voters), stored_votes(round_)
    last, slow = max(at for _, at in receipts.values()), sorted(waits)[int(0.95 * len(waits))]
    print(f"{os.cpu_count()} cores, load {load:.1f} at the start and {os.getloadavg()[0]:.1f} at the end")
    print(f"Dropped connections: {len(drops)}")
    print(f"Submissions: {len(receipts)} receipts, {len(stored)} stored, {made} runs, {right} scored rightly")
    print(f"Votes: {confirmed} confirmed, {votes} stored")
    sound = len(stored) == made == right == STUDENTS and confirmed == votes == RATERS * VOTES
    if kill:
        print(f"All scored after {scored:.0f} s, restart included")
        return sound
    print(f"Model job as the voting ended: {model.state}, {model.step}")
    print(f"Last receipt after {last:.0f} s (target 60); all scored after {scored:.0f} s (target 120)")
    print(f"95% of votes confirmed within {slow:.2f} s (target 2); the slowest took {max(waits):.2f} s")
    return sound and model.state == "running" and last <= 60 and scored <= 120 and slow <= 2


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["EVALCORE_HOME"], served = home, Server()
        try:
            sys.exit(not main(served, "--kill" in sys.argv))
        finally:
            served.kill()
