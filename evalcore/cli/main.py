"""The `evalcore` command: its subcommands, and how an error becomes an exit code."""

import atexit
import gc
import os
import sys
import traceback
from contextlib import nullcontext, suppress
from typing import NoReturn

import typer

from evalcore.cli import terminal
from evalcore.cli.commands import app, backup, compare, demo, doctor, probes, questions, run, runs, task
from evalcore.core.errors import EvalcoreError, first_line, shortage
from evalcore.models.local import ranks

BAD_INPUT = 2
CLOSED_PIPE = 141
"""What a shell reports for any command whose reader has left, as `head` does."""

cli = typer.Typer(
    help="See what a fine-tune changed: loss, rules, a judge and side effects, before and after.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for command in (
    app.app,
    app.passphrase,
    demo.demo,
    demo.prepare,
    compare.compare,
    run.run,
    probes.probes,
    questions.questions,
    task.task,
    runs.report,
    runs.runs,
    doctor.doctor,
    backup.backup,
    backup.restore,
):
    cli.command()(command)


def main(arguments: list[str] | None = None) -> None:
    if arguments is None and sys.getfilesystemencoding() == "ascii":
        # In such a locale Python cannot name a Korean file, and only a new start changes that.
        os.execve(sys.executable, sys.orig_argv, os.environ | {"PYTHONUTF8": "1"})
    # A run is a million small objects and no cycles, which the collector would go over again and again.
    gc.set_threshold(100_000)
    # Its last passes, over everything that torch imported, would hold up the exit.
    atexit.register(gc.freeze)
    terminal.survive_any_encoding()
    if ranks.rank():
        from evalcore.models.local.followers import follow

        terminal.note(f"Process {ranks.rank()} computed {follow():,} requests.")
        return
    try:
        _run(arguments)
    except EvalcoreError as error:
        _fail(str(error))
    except BrokenPipeError:
        terminal.drop_unwritable()
        raise SystemExit(CLOSED_PIPE) from None
    except Exception as error:
        # Left to Python, this would end with the gate's exit code.
        if not (short := shortage(error)):
            with suppress(OSError):
                traceback.print_exc()
        _fail(short or f"The command failed ({first_line(error)}); the lines above say where.")


def _run(arguments: list[str] | None) -> None:
    try:
        with ranks.leading() if ranks.count() > 1 else nullcontext():
            # On Windows the parser would expand * and ~ as a shell does, even inside a rule's pattern.
            cli(arguments, prog_name="evalcore", windows_expand_args=False)
    except SystemExit as ending:
        # Typer and Rich answer a closed pipe with the gate's exit code.
        if isinstance(ending.__context__, BrokenPipeError):
            raise BrokenPipeError from None
        if sys.stdout:
            sys.stdout.flush()
        raise


def _fail(message: str) -> NoReturn:
    with suppress(OSError):
        terminal.note(message)
    terminal.drop_unwritable()
    raise SystemExit(BAD_INPUT) from None
