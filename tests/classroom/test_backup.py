import io
import json
import sqlite3
from contextlib import closing

import pytest

from evalcore.classroom import backup
from evalcore.classroom.assignments import assignments
from evalcore.classroom.marks import gradebook, marking
from evalcore.classroom.people import access, roster
from evalcore.classroom.people.roles import GUEST, INSTRUCTOR, Actor
from evalcore.classroom.submissions import submissions
from evalcore.cli.main import main
from evalcore.core.errors import EvalcoreError, InputError
from evalcore.store import cache, db, uploads
from tests.classroom.draining import drain
from tests.classroom.handed_in import answers, lab, unzipped, zipped

ADA = Actor("student", "20231")


@pytest.fixture
def receipt():
    assignment = lab()
    made = submissions.submit(ADA, assignment, "답안.csv", answers())
    marking.save(INSTRUCTOR, assignment, "20231", {"Points": 80})
    return made.id


def restore(content):
    return backup.restore(INSTRUCTOR, io.BytesIO(content), "course.zip")


def test_a_course_moves_to_another_folder_without_its_secrets(
    receipt, evalcore_home, tmp_path, monkeypatch, capsys
):
    drain()
    (evalcore_home / "criteria").mkdir()
    (evalcore_home / "criteria" / "kind.yaml").write_text("kind")
    upload = uploads.keep("named.txt", b"named")
    uploads.keep("other.txt", b"other")
    lab("", instructions=str(upload))
    access.set_passphrase("four plain test words")
    code = roster.reissue(INSTRUCTOR, "20231")
    token = access.sign_in(code)
    cache.remembered("scope", str, lambda: "a cached reply")
    with db.transaction() as store:
        secrets = [store.execute("SELECT hash FROM passphrase").fetchone()[0], b"a cached reply"]
        secrets += [store.execute("SELECT token FROM sessions").fetchone()[0].encode(), bytes(evalcore_home)]
    before, file = gradebook.csv(INSTRUCTOR), tmp_path / "course.zip"
    with db.transaction() as busy:
        busy.execute("DELETE FROM marks")
        with pytest.raises(SystemExit, match="0"):
            main(["backup", str(file)])
    saved = b"".join(unzipped(file.read_bytes()).values())
    assert b"Ada Lovelace" in saved and not any(secret in saved for secret in secrets)
    with pytest.raises(SystemExit, match="2"):
        main(["backup", str(file)])

    monkeypatch.setenv("EVALCORE_HOME", str(new := tmp_path / "new"))
    with pytest.raises(SystemExit, match="0"):
        main(["restore", str(file)])
    assert "Restored 4 students, 2 assignments, 1 submission, 1 run." in capsys.readouterr().out
    assert gradebook.csv(INSTRUCTOR) == before and backup.replaced(INSTRUCTOR) == []
    assert submissions.path(ADA, receipt).read_bytes() == answers()
    assert (new / "criteria" / "kind.yaml").read_text() == "kind"
    assert [str(path) for path in new.glob("uploads/*/*")] == [assignments.get(INSTRUCTOR, 2).instructions]
    assert access.actor_of(token) == GUEST and access.actor_of(access.sign_in(code)) == ADA


def test_what_is_replaced_can_be_brought_back_and_the_passphrase_stays(receipt):
    saved = backup.as_bytes(INSTRUCTOR)
    later = submissions.submit(ADA, 1, "b.csv", answers("later"))
    access.set_passphrase("four plain test words")
    _, kept = restore(saved)
    assert [one.id for one in submissions.listing(ADA)] == [receipt] and access.has_passphrase()
    restore(kept.read_bytes())
    assert submissions.path(ADA, later.id).read_bytes() == answers("later")
    backup.discard(INSTRUCTOR, kept.name)
    assert not kept.exists() and len(backup.replaced(INSTRUCTOR)) == 1


def test_a_damaged_database_is_set_aside_with_its_files(receipt, evalcore_home):
    saved = backup.as_bytes(INSTRUCTOR)
    (evalcore_home / "evalcore.db").write_bytes(b"rubbish" * 999)
    _, kept = restore(saved)
    assert (kept / "evalcore.db").read_bytes().startswith(b"rubbish")
    assert (kept / "submissions" / receipt).is_dir() and submissions.path(ADA, receipt).exists()


def test_an_older_backup_is_migrated(receipt, monkeypatch):
    saved = backup.as_bytes(INSTRUCTOR)
    later = [*db.MIGRATIONS, "ALTER TABLE marks ADD COLUMN new TEXT DEFAULT 'filled'"]
    for module in (db, backup):
        monkeypatch.setattr(module, "MIGRATIONS", later)
    restore(saved)
    with db.transaction() as store:
        assert store.execute("SELECT new FROM marks").fetchone()[0] == "filled"


def test_a_bad_backup_or_a_failed_restore_changes_nothing(receipt, tmp_path, monkeypatch):
    saved = backup.as_bytes(INSTRUCTOR)
    files, later = unzipped(saved), submissions.submit(ADA, 1, "b.csv", answers("later"))
    manifest = json.loads(files["evalcore-backup.json"])

    def listing(**changes):
        return zipped(files | {"evalcore-backup.json": json.dumps(manifest | changes), "../x": "x"})

    def altered(sql):
        (path := tmp_path / "copy.db").write_bytes(files["evalcore.db"])
        with closing(sqlite3.connect(path, isolation_level=None)) as copy:
            copy.execute(sql)
        return zipped(files | {"evalcore.db": path.read_bytes()})

    for content, why in [
        (saved[:-40], "not a whole backup"),
        (saved[:300] + bytes(9) + saved[309:], "not a whole backup"),
        (zipped({"a.csv": "a"}), "not a course's backup"),
        (zipped({name: text for name, text in files.items() if receipt not in name}), "not a whole"),
        (zipped(files | {"evalcore.db": b""}), "not sound"),
        (listing(format=2), "newer"),
        (listing(files=["../x"]), "it holds"),
        (altered("PRAGMA user_version = 99"), "newer"),
        (altered("DROP TABLE marks"), "tables"),
        (altered("UPDATE submissions SET id = '..'"), "outside"),
    ]:
        with pytest.raises(InputError, match=why):
            restore(content)

    def full(*arguments, **options):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(backup.shutil, "copytree", full)
    upload = {"uploads/a/b": "b", "evalcore-backup.json": json.dumps(manifest | {"files": ["uploads/a/b"]})}
    with pytest.raises(EvalcoreError, match="No space"):
        restore(zipped(files | upload))
    assert submissions.path(ADA, later.id).read_bytes() == answers("later")
