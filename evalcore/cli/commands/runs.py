"""`evalcore runs`."""

from typing import Annotated

import typer

from evalcore.cli.terminal import note, printable
from evalcore.core.errors import InputError

Delete = Annotated[
    str | None,
    typer.Option(metavar="RUN", help="Delete this run for good, with its cached answers and uploads."),
]


def runs(delete: Delete = None) -> None:
    """List the stored runs, newest first."""
    from evalcore.store.runs import listings

    if delete is not None:
        return _delete(delete)
    stored = listings()
    for run in stored:
        size = f"{run.examples} example{'s' if run.examples != 1 else ''}"
        about = f"{', '.join(run.systems)}; {size}{'; imported' if run.imported else ''}"
        print(printable(f"{run.id}  {run.created}  {run.name} ({about})"))
    if not stored:
        note("No run is stored yet; 'evalcore demo' computes one.")


def _delete(named: str) -> None:
    from evalcore.store import deletion
    from evalcore.store.runs import listings

    stored = listings()
    found = [run for run in stored if run.id == named] or [run for run in stored if run.name == named]
    if not found:
        raise InputError(f"You have no stored run named {named!r}; 'evalcore runs' lists them.")
    if len(found) > 1:
        ids = ", ".join(run.id for run in found)
        raise InputError(f"{len(found)} runs are named {named!r}, so none was deleted; give one id: {ids}.")
    deletion.delete_run(found[0].id)
    deletion.scrub()
    note(f"Deleted run {found[0].id}, {found[0].name}.")
