"""`evalcore probes`."""

from pathlib import Path
from typing import Annotated

from typer import Context

from evalcore.cli import options
from evalcore.cli.options import option
from evalcore.cli.terminal import note
from evalcore.core.errors import InputError


def probes(
    context: Context,
    output: Annotated[
        Path | None, option("FILE", "Write the questions to a .jsonl or .csv file.", "-o", "--output")
    ] = None,
    probes: options.Probes = None,
    probe_limit: options.ProbeLimit = None,
    mmlu_data: options.MmluData = None,
    mmlu_shots: options.MmluShots = None,
) -> None:
    """List the side-effect probes, or write their questions for a model elsewhere to answer."""
    from evalcore.core.spec import Spec
    from evalcore.store import files
    from evalcore.views.probes import own
    from evalcore.views.probes.catalogue import FACTORIES
    from evalcore.views.probes.question_file import write_questions

    given = options.typed(context)
    if output is None:
        if given:
            raise InputError("No file is named for the questions; add -o probe_questions.jsonl.")
        print(*FACTORIES, *own.saved(), sep="\n")
        return
    notes: list[str] = []
    content = write_questions(Spec.of(given, "The command"), output.suffix.lower(), notes)
    files.write(output, content, "choose another")
    for text in notes:
        note(text)
    note(f"Wrote {output}. Add the columns base and tuned, then 'evalcore compare' the file.")
