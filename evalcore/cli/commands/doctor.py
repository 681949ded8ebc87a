"""`evalcore doctor`."""

from evalcore.cli.terminal import printable


def doctor() -> None:
    """Say what this machine can run."""
    from evalcore.models.local.machine import examine
    from evalcore.views.rules.programs.code.sandbox import why_no_sandbox

    why = why_no_sandbox()
    lines = [*examine(), ("Code sandbox", f"none: {why}" if why else "works")]
    width = max(len(label) for label, _ in lines)
    for label, text in lines:
        print(printable(f"{label:{width}}  {text}"))
