"""A run's requirements, each as met, not met or not shown."""

from collections import Counter

from evalcore.analysis.requirements import unmet
from evalcore.core.records import Outcome, Run, Standing, Verdict
from evalcore.report.blocks.kinds import Block, Cell, Folded, Heading, Table, Text

_MOST_MET = 12
"""Past this many, as in a pytest session, a page folds them away."""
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
    counts = Counter(o.status for o in found)
    tally = ", ".join(f"{counts[status]} {status}" for status in _LOOK if counts[status])
    shown: list[Block] = [Heading(f"Requirements: {tally}")]
    if system and counts["met"] > _MOST_MET:
        if others := unmet(found):
            shown.append(_table(others))
        shown.append(Folded("Those that are met", [_table([o for o in found if o.status == "met"])]))
    else:
        shown.append(_table(found))
    if counts["not shown"]:
        shown.append(Text("“Not shown” means that this run cannot tell. It does not count as met.", "small"))
    return shown


def _table(outcomes: list[Outcome]) -> Table:
    rows = [
        [Cell(label, verdict=tone), Cell(o.requirement), Cell(o.system), Cell(o.detail)]
        for o in outcomes
        for label, tone in [_LOOK[o.status]]
    ]
    return Table(["Result", "Requirement", "System", "Found"], rows, prose=True)
