"""`evaluate`: from Python objects to a spec, and through the engine like any other."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from difflib import get_close_matches
from os import PathLike, fspath
from typing import Any, Literal, get_origin

from evalcore.api.host_process import compute_and_store, undisturbed
from evalcore.api.metrics import AnyMetric, choose
from evalcore.api.run import Run
from evalcore.api.systems import Lineup, Systems, line_up
from evalcore.core.errors import InputError
from evalcore.core.spec import Spec, split_probe
from evalcore.engine.plan import plan
from evalcore.inputs.files.grid import Table
from evalcore.inputs.files.in_memory import as_table, holding
from evalcore.views.base import Own
from evalcore.views.registry import view_names

Examples = str | PathLike[str] | Iterable[Any]
_GIVEN_AS = {
    "examples": ("data", "answers", "parent", "second_parent", "challengers"),
    "systems": ("base", "adapters", "tuned", "systems"),
    "metrics": ("rules",),
}


@undisturbed()
def evaluate(
    examples: Examples,
    systems: Systems | None = None,
    metrics: Sequence[AnyMetric] = (),
    *,
    name: str = "",
    views: Sequence[Literal["loss", "rules", "judge", "probes"]] | None = None,
    train: Examples | None = None,
    tools: Sequence[Callable[..., Any]] | None = None,
    **settings: Any,
) -> Run:
    """Put the examples to each system, score the answers, and store the run where the app finds it.

    `examples` is a list, a DataFrame, a Dataset or a file. `systems` is one system, a list, or a dict by
    name, with the baseline first; without it, the examples' own columns hold the answers. `metrics` are
    rules, a judge's criteria and functions. `settings` are the keys of a spec file.

    `tools` are functions for the tool-use probe. Unless `probes` names it, the examples are its questions.
    """
    tables: list[Table] = []

    def source(data: Examples, name: str) -> str:
        if isinstance(data, str | PathLike):
            return fspath(data)
        tables.append(as_table(data, name))
        return name

    settings["name"] = name
    values = {key: _setting(key, value) for key, value in settings.items() if value is not None}
    chosen = choose(_listed(metrics))
    values |= {"rules": chosen.rules, "criteria": chosen.criteria + values.get("criteria", [])}
    data = source(examples, "the data in memory")
    lineup = Lineup() if systems is None else line_up(systems)
    values |= {"answers": [data]} if systems is None else {"data": data, "systems": lineup.entries}
    values["train"] = "" if train is None else source(train, "the training data in memory")
    values["views"] = _usual_views(values) if views is None else _listed(views)
    if tools is not None and all(split_probe(probe)[0] != "tools" for probe in values.get("probes", [])):
        if metrics or systems is None or views is not None:
            raise InputError(
                "With tools, the examples are put to the systems as agents and have scores of their own; "
                "give systems and no metrics or views, or name the probe's questions in probes='tools:FILE'."
            )
        views = ["probes"]
        values |= {"data": "", "views": views, "probes": [f"tools:{data}", *values.get("probes", [])]}
        values.setdefault("probe_limit", values.pop("limit", None))
    own = Own(
        lineup.supplied,
        chosen.functions,
        [] if tools is None else _listed(tools),
        optional=["loss"] if views is None else [],
        notes=lineup.notes,
        in_memory=bool(tables or lineup.supplied or chosen.functions or tools),
    )
    with holding(tables):
        planned = plan(Spec.of(values, "evaluate()"), own=own)
    return compute_and_store(planned)


def _usual_views(values: dict[str, Any]) -> list[str]:
    """A judge and probes take time and may cost money, so they run only when one is named."""
    naming = {"judge": ("judge", "second_judge", "criteria"), "probes": ("probes",)}
    return [view for view in view_names() if view not in naming or any(map(values.get, naming[view]))]


def _setting(key: str, value: Any) -> Any:
    """As a spec file would give it."""
    if argument := next((argument for argument, keys in _GIVEN_AS.items() if key in keys), None):
        raise InputError(f"evaluate() has no setting {key!r}; give that as its argument {argument}.")
    if key not in Spec.model_fields:
        known = [name for name in Spec.model_fields if not any(name in keys for keys in _GIVEN_AS.values())]
        close = get_close_matches(key, known, n=1)
        fix = f"did you mean {close[0]}?" if close else f"use one of: {', '.join(known)}."
        raise InputError(f"evaluate() has no setting {key!r}; {fix}")
    if key == "map" and isinstance(value, Mapping):
        return [f"{role}={column}" for role, columns in value.items() for column in _listed(columns)]
    if get_origin(Spec.model_fields[key].annotation) is list:
        return [fspath(item) if isinstance(item, PathLike) else item for item in _listed(value)]
    return fspath(value) if isinstance(value, PathLike) else value


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str | Mapping) else [value]
