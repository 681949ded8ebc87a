"""`evalcore app` and `evalcore passphrase`."""

import os
import subprocess
import sys
from typing import Annotated

import typer
from typer import Option

from evalcore.classroom.people import access
from evalcore.cli.terminal import note
from evalcore.core import settings


def app(
    host: Annotated[str, Option(metavar="ADDRESS", help="Where to listen.")] = "localhost",
    port: Annotated[
        int | None, Option(min=1, max=65535, help="By default, the first free one from 8501.")
    ] = None,
) -> None:
    """Open the app in a browser."""
    if host not in access.LOOPBACK and not access.has_passphrase():
        note(
            "The app stays locked until you set a passphrase: run 'evalcore passphrase' in another terminal."
        )
    # -P, so that a file in the user's folder cannot shadow a library.
    command = [sys.executable, "-P", "-m", "streamlit", "run", str(settings.BUNDLE / "app.py")]
    command += [f"--server.address={host}", *([f"--server.port={port}"] if port else [])]
    if sys.platform == "win32":
        raise typer.Exit(subprocess.call(command))
    # The server takes this process's place, so that stopping one stops the other.
    os.execv(sys.executable, command)


def passphrase() -> None:
    """Set the instructor's passphrase, typed unseen or piped in."""
    if sys.stdin.isatty():
        typed = typer.prompt("New passphrase", hide_input=True, confirmation_prompt=True, err=True)
    else:
        typed = sys.stdin.readline().removeprefix("\ufeff")
    access.set_passphrase(typed)
    note(f"The app now asks for this passphrase, for the course in {settings.home()}.")
