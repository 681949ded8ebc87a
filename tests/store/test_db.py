import sqlite3
from concurrent.futures import ThreadPoolExecutor

import pytest

from evalcore.core.errors import EvalcoreError
from evalcore.core.records import digest
from evalcore.core.spec import Spec
from evalcore.store import db, queue, runs
from tests.docs_examples import DOCS
from tests.store.sample import sample_run


def pragma(name):
    with db.transaction() as connection:
        return connection.execute(f"PRAGMA {name}").fetchone()[0]


def test_a_released_migration_is_never_edited():
    assert [digest(script.split())[:12] for script in db.MIGRATIONS[:1]] == ["17eb758f26de"]


def test_the_manual_names_every_table():
    section = (DOCS / "operating.md").read_text("utf-8").split("### Tables")[1].split("\n#")[0]
    with db.transaction() as connection:
        sql = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite_%'"
        tables = [row["name"] for row in connection.execute(sql)]
    assert tables and [table for table in tables if f"`{table}`" not in section] == []


def test_a_store_with_the_first_schema_is_upgraded_with_its_runs(monkeypatch):
    run, every = sample_run(), db.MIGRATIONS
    monkeypatch.setattr(db, "MIGRATIONS", every[:1])
    runs.save(run)
    assert (pragma("user_version"), pragma("journal_mode")) == (1, "wal")
    monkeypatch.setattr(db, "MIGRATIONS", [*every, "CREATE TABLE later (x)"])
    assert runs.load(run.id) == run
    assert pragma("user_version") == len(every) + 1


def test_a_failed_migration_changes_nothing(monkeypatch):
    before = pragma("user_version")
    with monkeypatch.context() as patch:
        patch.setattr(db, "MIGRATIONS", [*db.MIGRATIONS, "DROP TABLE runs; NONSENSE"])
        with pytest.raises(EvalcoreError):
            runs.listings()
    assert (pragma("user_version"), runs.listings()) == (before, [])


def test_a_newer_store_is_left_alone():
    pragma("user_version")
    with db.transaction() as connection:
        connection.execute("PRAGMA user_version = 999")
    with pytest.raises(EvalcoreError, match="newer evalcore"):
        runs.listings()


def test_many_writers_can_open_a_new_store_at_once():
    with ThreadPoolExecutor(8) as pool:
        assert sorted(pool.map(queue.add, [Spec()] * 24)) == list(range(1, 25))


def test_a_damaged_or_unwritable_store_names_the_setting(evalcore_home, monkeypatch):
    (evalcore_home / "evalcore.db").write_bytes(b"not a database" * 100)
    with pytest.raises(EvalcoreError, match=r"is damaged.*EVALCORE_HOME"):
        runs.listings()
    monkeypatch.setenv("EVALCORE_HOME", str(evalcore_home / "evalcore.db" / "inside"))
    with pytest.raises(EvalcoreError, match=r"Nothing can be stored.*EVALCORE_HOME"):
        runs.listings()


def test_a_full_disk_is_one_sentence():
    with pytest.raises(EvalcoreError, match="free disk space") as caught, db.transaction() as connection:
        connection.execute("PRAGMA max_page_count = 1")
        connection.execute("INSERT INTO cache VALUES ('big', zeroblob(1000000))")
    assert isinstance(caught.value.__cause__, sqlite3.OperationalError)


def test_a_server_reuses_a_connection_unless_it_is_busy_or_failed():
    with db.reusing_connections():
        with db.transaction() as first, db.transaction() as second:
            assert first is not second
        with pytest.raises(KeyError), db.transaction() as failed:
            failed.execute("INSERT INTO cache VALUES ('key', 'value')")
            raise KeyError
        with db.transaction() as later:
            assert (failed, later) == (first, second)
            assert not later.execute("SELECT * FROM cache").fetchall()
    with db.transaction() as afterwards:
        assert afterwards not in (first, second)
