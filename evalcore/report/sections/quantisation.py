"""One model at several quantisations, merged or in a GGUF file: what each form saves, and what it costs."""

from typing import Any

from evalcore.analysis import wording
from evalcore.analysis.changes import values
from evalcore.analysis.conditions import is_from_gguf
from evalcore.analysis.statistics import paired
from evalcore.analysis.statistics.summary import summarise
from evalcore.core.records import TASK, Metric, Run, Summary
from evalcore.core.spec import QUANT_NAMES
from evalcore.core.text.messages import joined, say, tr
from evalcore.report.blocks.examples import loss_measure
from evalcore.report.blocks.kinds import Block, Cell, Heading, Table, Text
from evalcore.report.blocks.tables import with_verdict
from evalcore.views.registry import view_named, view_names

_KEY = say(
    "Weight memory is the base model's weights as they are stored, without the adapter, the scales or "
    "working memory. Embeddings are not quantised, so a small model shrinks less than a large one. A changed "
    "answer need not be a worse one: after one different word, the rest differs too."
)
_COPY = say(
    "To save time on a CPU, 4-bit weights are expanded: they keep their rounding, but not their saving."
)
_CHANGED = say("A changed answer need not be a worse one: after one different word, the rest differs too.")
_EXPANDED = say(
    "A GGUF file's weights are expanded to run here, and keep their rounding. llama.cpp may also round as "
    "it computes, so its figures can differ a little."
)


def compared(run: Run) -> dict[str, dict[str, Any]]:
    """The baseline and the systems that are the same model in another quantisation, if there are any."""
    try:
        made = {name: run.provenance["systems"][name] for name in run.systems}
        first = made[run.baseline]
        same = {
            name: system
            for name, system in made.items()
            if all(system.get(key) == first[key] for key in ("revision", "adapter"))
            and (name == run.baseline or system["quantisation"]["quant"] != first["quantisation"]["quant"])
        }
        return same if len(same) > 1 and all(s["weight_bytes"] > 0 for s in same.values()) else {}
    except (AttributeError, LookupError, TypeError):
        # Ready answers and endpoints have no weights, and an imported run may say anything.
        return {}


def side_by_side(run: Run) -> list[Block]:
    return _quantisations(run) + _whole_models(run)


def _quantisations(run: Run) -> list[Block]:
    if not (systems := compared(run)):
        return []
    whole = systems[run.baseline]["weight_bytes"]
    table = _table(run)
    for name, system in systems.items():
        kind, size = tr("{kind} weights", kind=_ran_in(system)), system["weight_bytes"]
        share = (
            ""
            if name == run.baseline
            else tr("{share:.0%} of {baseline}", share=size / whole, baseline=run.baseline)
        )
        table.rows.append([Cell(name, kind), Cell(shown_size(size), share), *_costs(run, name, run.baseline)])
    key = f"{_KEY} {_COPY}" if any(system.get("device") == "cpu" for system in systems.values()) else _KEY
    return [Heading(tr("What quantisation saves and costs")), table, Text(key, "small")]


def _whole_models(run: Run) -> list[Block]:
    """Against the baseline they show what tuning gained, so here they are set against the tuned model."""
    try:
        systems = _forms(run)
        rows = [[Cell(name, _form(made)), _weights(made)] for name, made in systems.items()]
    except (AttributeError, LookupError, TypeError):
        return []
    if len(systems) < 2:
        return []
    first, *others = systems
    table = _table(run)
    table.rows.extend([*row, *_costs(run, name, first)] for row, name in zip(rows, systems, strict=True))
    key = [_CHANGED, *([_EXPANDED] if any(map(is_from_gguf, systems.values())) else [])]
    heading = Heading(tr("Whole models set against {system}", system=first))
    # Against the baseline, the cards say it, and it may be what tuning gained.
    answer = [] if first == run.baseline else [Text(" ".join(_what_was_lost(run, first, others)))]
    return [heading, *answer, table, *_rounding(systems), Text(" ".join(map(str, key)), "small")]


def _what_was_lost(run: Run, first: str, others: list[str]) -> list[str]:
    """By the main measures of every view, since loss alone can miss what a user would notice."""
    sentences = [
        tr("If they were made from {system}, this is what merging and quantising cost.", system=first)
    ]
    metrics = [metric for metric in run.metrics if metric.primary]
    unclear, views = list[str](), set[str]()
    for system in others:
        rows = [row for row in _against(run, metrics, system, first) if row.n_paired]
        if worse := [wording.title(run.metric[row.metric]) for row in rows if row.verdict == "worse"]:
            sentences.append(
                tr("{system} is worse in: {measures}.", system=system, measures=joined(worse, ", "))
            )
        elif rows:
            unclear.append(system)
            views |= {row.view for row in rows}
    if unclear:
        sentences.append(
            tr(
                "No view ({views}) shows a clear cost for {systems}, which does not prove that there is "
                "none.",
                views=joined([view_named(view).title for view in view_names() if view in views], ", "),
                systems=_listed(unclear),
            )
        )
    return sentences


def _listed(names: list[str]) -> str:
    return wording.all_of(filter(None, [", ".join(names[:-1]), names[-1]]))


def _against(run: Run, metrics: list[Metric], system: str, against: str) -> list[Summary]:
    """The system's rows, with `against` in the baseline's place."""
    names = list(dict.fromkeys([against, system]))
    scores = [s for metric in metrics for name in names for s in run.column(metric.name, name).values()]
    return [row for row in summarise(metrics, names, scores, examples=run.examples) if row.system == system]


def _rounding(systems: dict[str, dict[str, Any]]) -> list[Block]:
    """The default is 4-bit, which would pass for the cost of merging."""
    if not (rounded := [name for name, system in systems.items() if _quantised_on_loading(system)]):
        return []
    notice = tr(
        "Part of these differences comes from quantising {systems} on loading, which alone can change most "
        "answers. To leave that out, run it again with unquantised weights (--quant none).",
        systems=_listed(rounded),
    )
    return [Text(notice, "notice")]


def _forms(run: Run) -> dict[str, dict[str, Any]]:
    """The form that is nearest to what was trained, then the whole models that may have been made from it."""
    described = run.provenance["systems"]
    made = {name: described[name] for name in run.systems if described[name].get("weight_bytes")}
    adapters = [name for name in made if made[name]["adapter"]]
    bases = {made[name]["revision"] for name in [run.baseline, *adapters] if name in made}
    wholes = [name for name in made if made[name]["revision"] not in bases]
    files = [name for name in wholes if is_from_gguf(made[name])]
    if adapters and wholes:
        first = min(adapters, key=lambda name: _distance(run, name, wholes[0]))
    elif files and len(wholes) > 1:
        first = max(wholes, key=lambda name: (name not in files, made[name]["weight_bytes"]))
        wholes = files
    elif files and run.baseline in made:
        first = run.baseline
    else:
        return {}
    return {name: made[name] for name in [first, *wholes]}


def _distance(run: Run, system: str, other: str) -> float:
    ours, theirs = (values(run, "loss", name) for name in (system, other))
    return sum(abs(ours[key] - theirs[key]) for key in ours.keys() & theirs.keys())


def _form(system: dict[str, Any]) -> str:
    ran, saved = _ran_in(system), system.get("saved_in")
    if system["adapter"]:
        return tr("an adapter on {kind} weights", kind=ran)
    if saved in (None, ran, system["quantisation"]["quant"]):
        return tr("{kind} weights", kind=ran)
    return tr("saved in {saved}, run in {kind}", saved=saved, kind=ran)


def _ran_in(system: dict[str, Any]) -> str:
    quant = system["quantisation"]["quant"]
    return str(system.get("dtype") if quant == "none" else QUANT_NAMES.get(quant, quant))


def _quantised_on_loading(system: dict[str, Any]) -> bool:
    """And not because that was asked of this one system."""
    quant = system["quantisation"]["quant"]
    meant = system.get("in_memory") or quant in (system.get("saved_in"), system.get("asked", {}).get("quant"))
    return quant in ("4bit", "8bit") and not meant


def _weights(system: dict[str, Any]) -> Cell:
    return Cell(shown_size(system["weight_bytes"]), tr("the file's size") if is_from_gguf(system) else "")


def _table(run: Run) -> Table:
    loss = loss_measure(run).title if run.rows(run.baseline, "loss") else tr("Loss")
    return Table([tr("System"), tr("Weight memory"), loss, tr("Answers that changed")], [])


def _costs(run: Run, system: str, against: str) -> list[Cell]:
    return [_loss(run, system, against), _changes(run, system, against)]


def changed(run: Run, system: str, against: str | None = None) -> tuple[list[str], int]:
    """The task's examples that it answered in other words than the baseline, and how many both answered."""
    names = (against or run.baseline, system)
    texts = {
        example.id: [a.text for name in names if (a := run.answer.get((example.id, name)))]
        for example in run.examples
        if example.set == TASK
    }
    both = {key: pair for key, pair in texts.items() if len(pair) == 2 and None not in pair}
    return [key for key, (before, after) in both.items() if before != after], len(both)


def shown_size(size: int) -> str:
    return f"{size / 1e9:.2f} GB" if size >= 1e9 else f"{size / 1e6:,.{0 if size >= 1e7 else 2}f} MB"


def _loss(run: Run, system: str, against: str) -> Cell:
    if not run.rows(system, "loss"):
        return Cell("–", tr("not measured"))
    metric = loss_measure(run)
    if against == run.baseline:
        row = paired.figures(run, metric)[system]
    else:
        [row] = _against(run, [metric], system, against)
    # The usual two decimals would hide what 8-bit does.
    return with_verdict("–" if row.mean is None else f"{row.mean:.3f}", metric, row)


def _changes(run: Run, system: str, against: str) -> Cell:
    if system == against:
        return Cell("–")
    different, total = changed(run, system, against)
    if not total:
        return Cell("–", tr("no answers to compare"))
    return Cell(
        tr("{part:,} of {whole:,}", part=len(different), whole=total), f"{len(different) / total:.0%}"
    )
