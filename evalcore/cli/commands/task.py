"""`evalcore task`."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument

from evalcore.cli import options
from evalcore.cli.terminal import note
from evalcore.core.errors import InputError


def task(
    file: Annotated[str, Argument(metavar="FILE", help="The task's JSON, with instances and metrics.")],
    output: Annotated[
        Path, options.option("DIR", "The folder for instances.json and aggregate.json.", "--output", "-o")
    ],
    encoding: options.Encoding = None,
) -> None:
    """Score a HarpIA Lab task by the metrics that it enables."""
    from evalcore.cli.outcome import deliver, make_run
    from evalcore.engine.presets import harpia
    from evalcore.store import files

    read = harpia.read_task(file, encoding)
    targets = {key: output / f"{key}.json" for key in ("instances", "aggregate")}
    try:
        if any(target.exists() and target.samefile(file) for target in targets.values()):
            raise InputError(f"The results would replace {file} itself; choose another folder.")
        output.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{output} cannot be made a folder ({error.strerror}); choose another.") from None
    run = make_run(read.spec)
    deliver(run, as_json=False)
    for key, result in harpia.results(run).items():
        text = json.dumps(result, ensure_ascii=False, indent=1) + "\n"
        files.write(targets[key], text.encode(), "close it or choose another folder")
        note(f"Wrote {targets[key]}.")
