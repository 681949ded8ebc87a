"""Deleting a run, with the cached results and uploads that nothing else has a use for."""

import json
import re
import shutil
import sqlite3
import zlib

from evalcore.core import settings
from evalcore.core.errors import EvalcoreError
from evalcore.store.db import transaction

_HELD = "SELECT value FROM holdings, json_each(items) WHERE run {}"
_BY_OTHERS = _HELD.format("IN (SELECT id FROM runs)")


def delete_run(run_id: str) -> None:
    """`scrub` then clears the bytes that its rows leave behind."""
    with transaction() as db:
        gone = db.execute("DELETE FROM runs WHERE id = ? RETURNING body, owner", (run_id,)).fetchone()
        if gone is None:
            return
        db.execute("DELETE FROM ratings WHERE run = ?", (run_id,))
        db.execute("DELETE FROM jobs WHERE run = ?", (run_id,))
        # Keys are hashes, so the results of a run that recorded none cannot be told from the rest.
        unknown = db.execute("SELECT 1 FROM holdings WHERE run = ? AND items IS NULL", (run_id,)).fetchone()
        db.execute(
            f"DELETE FROM cache WHERE (? OR key IN ({_HELD.format('= ?')})) AND key NOT IN ({_BY_OTHERS})",
            (bool(unknown), run_id),
        )
        db.execute("DELETE FROM holdings WHERE run = ?", (run_id,))
        _delete_uploads(db, _spec(gone["body"]), students=bool(gone["owner"]))


def _delete_uploads(db: sqlite3.Connection, spec: str, students: bool) -> None:
    """By name, which also finds a version that was uploaded and then corrected."""
    files = settings.home().glob("uploads/students/*/*/*" if students else "uploads/*/*")
    named = [file for file in files if _names(spec, file.name)]
    if not named:
        return
    sql = f"SELECT spec FROM jobs UNION ALL SELECT body FROM assignments UNION ALL {_BY_OTHERS}"
    in_use = "\n".join(row[0] for row in db.execute(sql))
    sql = "SELECT body FROM runs WHERE id IN (SELECT run FROM holdings WHERE items IS NULL)"
    unrecorded = "\n".join(_spec(row[0]) for row in db.execute(sql))
    for file in named:
        if file.parent.name not in in_use and not _names(unrecorded, file.name):
            shutil.rmtree(file.parent, ignore_errors=True)


def _spec(body: bytes) -> str:
    return json.dumps(json.loads(zlib.decompress(body))["spec"], ensure_ascii=False)


def _names(spec: str, file: str) -> bool:
    return bool(re.search(f'[":]{re.escape(file)}[":]', spec))


def scrub() -> None:
    """Deleted rows stay in the database's files until they are rebuilt, and a traceback may quote them."""
    log = settings.home() / "worker.log"
    if log.exists():
        log.write_bytes(b"")
    with transaction() as db:
        db.execute("VACUUM")
        if db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
            raise EvalcoreError(
                "The data is deleted, but traces stay in evalcore.db-wal while another program reads the "
                "database; close that program, and restart the app."
            )
