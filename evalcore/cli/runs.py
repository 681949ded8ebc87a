"""`evalcore runs`."""

from evalcore.cli.terminal import note, printable


def runs() -> None:
    """List the stored runs, newest first."""
    from evalcore.store.runs import listings

    stored = listings()
    for run in stored:
        size = f"{run.examples} example{'s' * (run.examples != 1)}"
        about = f"{', '.join(run.systems)}; {size}{'; imported' * run.imported}"
        print(printable(f"{run.id}  {run.created}  {run.name} ({about})"))
    if not stored:
        note("No run is stored yet; 'evalcore demo' computes one.")
