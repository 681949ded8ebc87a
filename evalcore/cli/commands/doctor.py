"""`evalcore doctor`."""

from evalcore.cli.terminal import printable


def doctor() -> None:
    """Say what this machine can run."""
    from evalcore.models.local.machine import examine

    lines = examine()
    width = max(len(label) for label, _ in lines)
    for label, text in lines:
        print(printable(f"{label:{width}}  {text}"))
