"""Time 500 judgements against a loopback server that takes 200 ms for each, and count a repeat's calls."""

import os
import sys
import tempfile
import time
from pathlib import Path

from evalcore.core.records import Example, no_progress
from evalcore.models.remote import connections
from evalcore.views.judge.criteria import load_criterion
from evalcore.views.judge.llm.judge import open_llm_judge
from evalcore.views.judge.protocol import Case

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.views.judge.endpoint_server import by_the_reference, running, slow

JUDGEMENTS = 500
CONCURRENCY = 16
TARGET_SECONDS = 10.0


def main() -> int:
    criterion = load_criterion("correctness")
    cases = [
        Case(Example(id=str(n), prompt=f"What is {n} + 1?", references=[str(n + 1)]), str(n + n % 2))
        for n in range(JUDGEMENTS)
    ]
    with tempfile.TemporaryDirectory() as home, running() as server:
        os.environ |= {"EVALCORE_HOME": home, "NO_PROXY": "127.0.0.1"}
        server.reply = slow(0.2, by_the_reference)
        connections.save("slow", connections.Connection(url=server.url, concurrency=CONCURRENCY))
        start = time.perf_counter()
        scores = open_llm_judge("slow:m").grade(criterion, cases, no_progress)
        seconds, calls = time.perf_counter() - start, len(server.requests)
        again = open_llm_judge("slow:m").grade(criterion, cases, no_progress)
        repeated = len(server.requests) - calls
    right = all([score.value for score in run] == [0, 1] * (JUDGEMENTS // 2) for run in (scores, again))
    print(f"scores as expected: {right}; {calls} calls, at most {server.most_at_once} at once")
    print(f"{JUDGEMENTS} judgements: {seconds:.1f} s, with importing the SDK (target {TARGET_SECONDS:g} s)")
    print(f"calls in a repeat: {repeated} (target 0)")
    return int(not right or seconds > TARGET_SECONDS or repeated > 0 or server.most_at_once > CONCURRENCY)


if __name__ == "__main__":
    sys.exit(main())
