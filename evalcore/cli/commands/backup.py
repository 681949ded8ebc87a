"""`evalcore backup` and `evalcore restore`. Whoever can run them can read the home folder, and so teaches."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from evalcore.cli.terminal import note, printable


def backup(file: Annotated[Path, Argument(metavar="FILE", help="A new file, such as course.zip.")]) -> None:
    """Save the course as one file, even while the app runs."""
    from evalcore.classroom.backup import save
    from evalcore.classroom.people.roles import INSTRUCTOR

    print(printable(f"Saved {save(INSTRUCTOR, file)} in {file}."))


def restore(file: Annotated[Path, Argument(metavar="FILE", help="Made by 'evalcore backup'.")]) -> None:
    """Replace the course with a backup, and keep what it replaces."""
    from evalcore.classroom.backup import restore
    from evalcore.classroom.people.roles import INSTRUCTOR

    contents, kept = restore(INSTRUCTOR, file, file.name)
    print(f"Restored {contents}.")
    if kept:
        note(f"What was here before is kept in {kept}.")
