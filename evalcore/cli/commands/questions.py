"""`evalcore questions`."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

from typer import Argument

from evalcore.cli import options
from evalcore.cli.options import option
from evalcore.cli.terminal import note
from evalcore.core.errors import InputError


def questions(
    documents: Annotated[
        list[str], Argument(metavar="PATH...", help="CSV, XLSX, text, Markdown or PDF files, or folders.")
    ],
    model: Annotated[str, option("MODEL", "The model that writes: a hub id, a folder or an endpoint.")],
    output: Annotated[Path, option("FILE", "The held-out set: .csv, .xlsx or .jsonl.", "-o", "--output")],
    count: Annotated[int, option("N", "How many pairs to try for. Default: 20.")] = 20,
    quant: Annotated[str, option("4bit|8bit|none", "How a local model is loaded. Default: none.")] = "none",
    max_new_tokens: Annotated[int, option("N", "Most tokens in a question or answer. Default: 64.")] = 64,
    encoding: options.Encoding = None,
) -> None:
    """Have a model write questions and answers from documents, as a held-out set."""
    from evalcore.cli.display import as_text, watching
    from evalcore.core.progress import Steps
    from evalcore.core.spec import Spec
    from evalcore.documents.questions import check_count, tally, write_pairs
    from evalcore.documents.reading import read_documents
    from evalcore.models.system import require_torch
    from evalcore.models.systems import needs_torch, open_systems
    from evalcore.report.export.question_sets import check_suffix, held_out, set_aside
    from evalcore.store import files

    spec = Spec.of({"base": model, "quant": quant, "max_new_tokens": max_new_tokens}, "The command")
    check_count(count)
    check_suffix(output.suffix)
    # It is likely to hold someone's corrections, or to be one of the documents.
    if output.exists():
        raise InputError(f"{output} exists already; delete it or choose another name.")
    if not output.parent.is_dir():
        raise InputError(f"There is no folder {output.parent}; create it or choose another.")
    read = read_documents(documents, encoding)
    for text in read.notes:
        note(text)
    if needs_torch(spec):
        require_torch("Running a model")
    with redirect_stdout(sys.stderr), watching() as watcher, open_systems(spec) as (system,):
        steps = Steps(watcher)
        steps.expect(1)
        pairs = write_pairs(read.passages, count, system.generate, steps.start("Writing the pairs", 1))
    if any(pair.fault for pair in pairs):
        print(as_text([set_aside(pairs)]))
    print(tally(pairs, count))
    content = held_out([(pair, pair) for pair in pairs if not pair.fault], model, output.suffix)
    files.write(output, content, "choose another")
    note(f"Wrote {output}. The checks compare words and not meaning, so read the pairs before you use them.")
