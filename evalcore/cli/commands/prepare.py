"""`evalcore prepare`."""

import sys
from contextlib import redirect_stdout

from evalcore.cli.terminal import note


def prepare() -> None:
    """Download and warm what the demo lesson needs, so that it runs with no network."""
    from evalcore.cli.display import watching
    from evalcore.engine.presets import lesson

    with redirect_stdout(sys.stderr), watching() as watcher:
        lesson.prepare(lambda step: note(f"Preparing: {step}"), watcher)
    print("The lesson is ready. With no network, set HF_HUB_OFFLINE=1 before 'evalcore app'.")
