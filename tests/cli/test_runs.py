import json
import os
import shutil
import sqlite3
from pathlib import Path

import pytest

from evalcore.store import cache, runs, uploads
from evalcore.store.db import transaction
from tests.views.judge.endpoint_server import completion, serving


def holding(home, text):
    return [path.name for path in home.rglob("*") if path.is_file() and text.encode() in path.read_bytes()]


def cached_count():
    with transaction() as db:
        return db.execute("SELECT count(*) FROM cache").fetchone()[0]


@pytest.fixture
def judged(evalcore, monkeypatch):
    """Upload answers about a word, and have a judge repeat it. Gives the run's id."""

    def upload_and_compare(word, name="answers.csv"):
        server.reply = lambda request: completion(
            json.dumps({"reason": f"About {word if word in str(request) else 'another'}.", "score": 5})
        )
        file = uploads.keep(name, f"prompt,reference,base,tuned\nWhich?,{word},a {word},{word}\n".encode())
        return json.loads(evalcore("compare", file, "--judge", "openai:gpt-4o-mini", "--json").out)["id"]

    with serving(monkeypatch) as server:
        yield upload_and_compare


def test_none_of_a_deleted_runs_text_stays_and_another_runs_results_do(evalcore, judged, evalcore_home):
    uploads.keep("answers.csv", b"an earlier version about zebrafish")
    gone, kept = judged("zebrafish"), judged("axolotl")
    cache.remembered("an interrupted evaluation", str, lambda: "narwhal")
    assert {"answers.csv", "evalcore.db"} <= {*holding(evalcore_home, "zebrafish")}
    assert evalcore("runs", "--delete", gone).code == 0
    assert holding(evalcore_home, "zebrafish") == []
    assert sorted(holding(evalcore_home, "axolotl")) == ["answers.csv", "evalcore.db"]
    assert holding(evalcore_home, "narwhal") == ["evalcore.db"]
    assert [run.id for run in runs.listings()] == [kept]


def test_what_two_runs_share_goes_with_the_second(evalcore, judged, evalcore_home):
    first, second = judged("zebrafish"), judged("zebrafish")
    before = cached_count()
    evalcore("runs", "--delete", first)
    assert cached_count() == before > 0 and "answers.csv" in holding(evalcore_home, "zebrafish")
    evalcore("runs", "--delete", second)
    assert holding(evalcore_home, "zebrafish") == []


def test_a_name_deletes_only_where_one_run_has_it(evalcore, judged):
    judged("zebrafish"), judged("axolotl"), judged("narwhal", "other.csv")
    twice, unknown = (evalcore("runs", "--delete", name) for name in ("tuned on answers.csv", "none"))
    assert twice.code == unknown.code == 2 and "2 runs are named" in twice.err
    assert evalcore("runs", "--delete", "tuned on other.csv").code == 0
    assert len(runs.listings()) == 2


def test_a_run_that_lists_no_results_takes_those_that_nobody_lists(evalcore, judged, evalcore_home):
    old = judged("zebrafish", "old.csv")
    with transaction() as db:
        db.execute("UPDATE holdings SET items = NULL")
    judged("axolotl")
    evalcore("runs", "--delete", old)
    assert holding(evalcore_home, "zebrafish") == [] and "evalcore.db" in holding(evalcore_home, "axolotl")


def test_a_released_stores_runs_can_be_deleted(evalcore, evalcore_home):
    if not (data := os.environ.get("EVALCORE_TEST_DATA")):
        pytest.skip("EVALCORE_TEST_DATA does not name the folder of public data")
    shutil.copyfile(Path(data, "release-488ad68/home/evalcore.db"), evalcore_home / "evalcore.db")
    first, *others = runs.listings()
    assert evalcore("runs", "--delete", first.id).code == 0
    assert runs.listings() == others and cached_count() == 0


def test_a_read_only_database_is_called_so(evalcore, evalcore_home, judged, monkeypatch):
    run, connect = judged("zebrafish"), sqlite3.connect
    monkeypatch.setattr(sqlite3, "connect", lambda path, **_: connect(f"file:{path}?mode=ro", uri=True))
    outcome = evalcore("runs", "--delete", run)
    assert outcome.code == 2 and "is read-only" in outcome.err and "restore" not in outcome.err
