"""`evalcore report`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument

from evalcore.cli.options import option
from evalcore.errors import InputError

if TYPE_CHECKING:
    from evalcore.records import Run


def report(
    run: Annotated[str, Argument(metavar="RUN", help="A stored run's id, demo, or an exported .json.")],
    output: Annotated[Path, option("FILE", "The format follows the suffix.", "--output", "-o")],
) -> None:
    """Write a run's report to a file."""
    from evalcore.cli.outcome import check_report, write_report

    check_report(output)
    write_report(find_run(run), output)


def find_run(name: str) -> "Run":
    """The run that a RUN argument stands for."""
    from evalcore.demo import open_run
    from evalcore.spec import local_path
    from evalcore.store.runs import parse

    path = local_path(name)
    if path is None or not path.is_file():
        return open_run(name)
    try:
        return parse(path.read_bytes(), path.name)
    except OSError as error:
        raise InputError(f"{name} cannot be read ({error.strerror}); check its permissions.") from None
