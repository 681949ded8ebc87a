"""The shipped comparisons: their specs, and the runs that were recorded from them."""

import gzip
from functools import cache

from evalcore.core import settings
from evalcore.core.records import Run
from evalcore.core.spec import Spec
from evalcore.store import ratings, runs

FOLDER = settings.DATA / "demo"
RECORDED_ID = "demo"
RECORDINGS = {RECORDED_ID: ("demo.yaml", "recorded.json.gz"), "leaked": ("leaked.yaml", "leaked.json.gz")}
"""By run id: the spec, and the run that it gave."""
QUICK_EXAMPLES = 30
QUICK_PROBES = 80


def demo_spec(full: bool) -> Spec:
    spec = recorded_spec(RECORDED_ID)
    if full:
        return spec.model_copy(update={"name": "Demo, computed here in full"})
    name = f"Demo, computed here on {QUICK_EXAMPLES} examples"
    subset = {"adapters": spec.adapters[:1], "limit": QUICK_EXAMPLES, "probe_limit": QUICK_PROBES}
    return spec.model_copy(update={"name": name, "probes": ["general"], **subset})


def korean_spec() -> Spec:
    return Spec.load(FOLDER / "korean.yaml")


def recorded_spec(run_id: str) -> Spec:
    return Spec.load(FOLDER / RECORDINGS[run_id][0])


@cache
def recorded(run_id: str = RECORDED_ID) -> Run:
    return Run.model_validate_json(gzip.decompress((FOLDER / RECORDINGS[run_id][1]).read_bytes()))


def record(run_id: str, run: Run) -> None:
    """Ship a run as a recording."""
    marked = run.model_copy(update={"id": run_id, "recorded": True})
    (FOLDER / RECORDINGS[run_id][1]).write_bytes(gzip.compress(marked.model_dump_json().encode(), mtime=0))


def open_run(run_id: str) -> Run:
    """A stored run or a recording."""
    return ratings.attached(recorded(run_id)) if run_id in RECORDINGS else runs.load(run_id)
