"""`evalcore report`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from evalcore.cli.options import option


def report(
    run: Annotated[str, Argument(metavar="RUN", help="A stored run's id, demo, or an exported .json.")],
    output: Annotated[Path, option("FILE", "The format follows the suffix.", "--output", "-o")],
) -> None:
    """Write a run's report to a file."""
    from evalcore.cli.outcome import check_report, write_report
    from evalcore.sources import find_run

    check_report(output)
    write_report(find_run(run), output)
