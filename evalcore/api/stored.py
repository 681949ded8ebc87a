"""`load` and `compare`: runs that were made earlier."""

from collections.abc import Sequence
from os import PathLike, fspath

from evalcore.api.host_process import compute_and_store, undisturbed
from evalcore.api.metrics import AnyMetric, choose
from evalcore.api.run import Run
from evalcore.core.spec import Spec, local_path
from evalcore.engine.plan import plan
from evalcore.engine.sources import find_run, scored_like
from evalcore.views.base import Own

AnyRun = Run | str | PathLike[str]


def load(run: str | PathLike[str]) -> Run:
    """A stored run by its id or name, or an exported one by its file. A name stands for its newest run."""
    file = local_path(fspath(run))
    return Run(find_run(fspath(run)), str(file) if file and file.is_file() else "")


def compare(
    earlier: AnyRun,
    later: AnyRun,
    metrics: Sequence[AnyMetric] = (),
    *,
    baseline: str = "",
    challengers: str | Sequence[str] = (),
    name: str = "",
) -> Run:
    """Set systems of a later run against one of an earlier run, on the questions that both asked.

    `baseline` is a system of the earlier run, by default its second or only one. `challengers` are of the
    later run, by default all after its first, or its only one. The stored answers are scored again, by
    `metrics` or else by the rules of both runs, and the result is stored as a run.
    """
    places = [(run if isinstance(run, Run) else load(run))._place for run in (earlier, later)]
    parents = list(map(find_run, places))
    values = {"name": name, "parent": places[0], "second_parent": places[1], "baseline": baseline}
    systems = {"challengers": [challengers] if isinstance(challengers, str) else list(challengers)}
    chosen = choose([metrics] if isinstance(metrics, str) or not isinstance(metrics, Sequence) else metrics)
    scoring = scored_like(parents) | ({"rules": chosen.rules, "criteria": chosen.criteria} if metrics else {})
    spec = Spec.of(values | systems | scoring, "compare()")
    with undisturbed():
        return compute_and_store(plan(spec, parents[0], own=Own(rules=chosen.functions)))
