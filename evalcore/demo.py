"""The shipped comparison: its spec, and the run that was recorded from it."""

import gzip
from functools import cache

from evalcore import settings
from evalcore.records import Run
from evalcore.spec import Spec
from evalcore.store import ratings, runs

FOLDER = settings.DATA / "demo"
RECORDING = FOLDER / "recorded.json.gz"
RECORDED_ID = "demo"
QUICK_EXAMPLES = 30
QUICK_PROBES = 80


def demo_spec(full: bool) -> Spec:
    spec = Spec.load(FOLDER / "demo.yaml")
    if full:
        return spec.model_copy(update={"name": "Demo, computed here in full"})
    name = f"Demo, computed here on {QUICK_EXAMPLES} examples"
    subset = {"adapters": spec.adapters[:1], "limit": QUICK_EXAMPLES, "probe_limit": QUICK_PROBES}
    return spec.model_copy(update={"name": name, **subset})


def korean_spec() -> Spec:
    return Spec.load(FOLDER / "korean.yaml")


@cache
def recorded() -> Run:
    return Run.model_validate_json(gzip.decompress(RECORDING.read_bytes()))


def record(run: Run) -> None:
    """Ship a run of the full demo as the recording."""
    name = Spec.load(FOLDER / "demo.yaml").name
    marked = run.model_copy(update={"id": RECORDED_ID, "name": name, "recorded": True})
    RECORDING.write_bytes(gzip.compress(marked.model_dump_json().encode(), mtime=0))


def open_run(run_id: str) -> Run:
    """A stored run or the recording."""
    return ratings.attached(recorded()) if run_id == RECORDED_ID else runs.load(run_id)
