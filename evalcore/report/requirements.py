"""A run's requirements, each as met, not met or not shown."""

from collections import Counter

from evalcore.records import Run, Standing, Verdict
from evalcore.report.blocks import Block, Cell, Heading, Table, Text

_LOOK: dict[Standing, tuple[str, Verdict]] = {
    "met": ("✓ Met", "better"),
    "not met": ("✗ Not met", "worse"),
    "not shown": ("● Not shown", "unclear"),
}


def blocks(run: Run, system: str | None = None) -> list[Block]:
    """Those of one system and the baseline, or of all."""
    found = [o for o in run.requirements if system is None or o.system in (system, run.baseline)]
    if not found:
        return []
    rows = [
        [Cell(label, verdict=tone), Cell(o.requirement), Cell(o.system), Cell(o.detail)]
        for o in found
        for label, tone in [_LOOK[o.status]]
    ]
    counts = Counter(o.status for o in found)
    tally = ", ".join(f"{counts[status]} {status}" for status in _LOOK if counts[status])
    shown: list[Block] = [
        Heading(f"Requirements: {tally}"),
        Table(["Result", "Requirement", "System", "Found"], rows, prose=True),
    ]
    if counts["not shown"]:
        shown.append(Text("“Not shown” means that this run cannot tell. It does not count as met.", "small"))
    return shown
