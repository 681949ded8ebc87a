"""`evalcore app`."""

import os
import subprocess
import sys
from typing import Annotated

import typer
from typer import Option

from evalcore import settings
from evalcore.cli.terminal import note

_LOOPBACK = ("localhost", "127.0.0.1", "::1")


def app(
    host: Annotated[str, Option(metavar="ADDRESS", help="Where to listen.")] = "localhost",
    port: Annotated[
        int | None, Option(min=1, max=65535, help="By default, the first free one from 8501.")
    ] = None,
) -> None:
    """Open the app in a browser."""
    if host not in _LOOPBACK:
        note(f"The app has no sign-in: whoever can reach {host} can read, start and delete runs.")
    # -P, so that a file in the user's folder cannot shadow a library.
    command = [sys.executable, "-P", "-m", "streamlit", "run", str(settings.BUNDLE / "app.py")]
    command += [f"--server.address={host}", *([f"--server.port={port}"] if port else [])]
    if sys.platform == "win32":
        raise typer.Exit(subprocess.call(command))
    # The server takes this process's place, so that stopping one stops the other.
    os.execv(sys.executable, command)
