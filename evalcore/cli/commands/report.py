"""`evalcore report`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from evalcore.cli.options import Text, Texts, option


def report(
    run: Annotated[str, Argument(metavar="RUN", help="A run's id or name, demo, or an exported .json.")],
    output: Annotated[
        Path, option("FILE", "Ends in .pdf, .html, .md, .xlsx, .csv or .json.", "--output", "-o")
    ],
    title: Annotated[str, option("TEXT", "Default: the run's name.")] = "",
    author: Annotated[str, option("TEXT", "Shown under the title.")] = "",
    commentary: Annotated[str, option("TEXT", "Your own words, placed after the overview.")] = "",
    sections: Annotated[
        Text, option("LIST", "Some of overview,loss,rules,judge,probes,method,answers. Default: all.")
    ] = None,
    pinned: Annotated[Texts, option("ID", "An example to show in full. Repeatable.", "--pin")] = None,
) -> None:
    """Write a run's report to a file. No model or judge is called."""
    from evalcore.cli.outcome import check_report, write_report
    from evalcore.engine.sources import find_run
    from evalcore.report.options import Options, section_titles

    check_report(output)
    chosen = section_titles() if sections is None else sections.replace(",", " ").split()
    options = Options(title, author, commentary, tuple(chosen), tuple(pinned or ()))
    write_report(find_run(run), output, options)
