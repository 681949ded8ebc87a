"""How a run was made, in enough detail to repeat it."""

import json
from collections import Counter
from typing import Any

import yaml

from evalcore.analysis.conditions import decoding_used, is_from_gguf
from evalcore.core.provenance import Provenance
from evalcore.core.records import TASK, Run
from evalcore.core.spec import Spec
from evalcore.core.text.messages import say, tr
from evalcore.engine.presets import demo
from evalcore.report.blocks.kinds import Block, Facts, Heading, Text
from evalcore.report.sections.quantisation import shown_size
from evalcore.report.views.judge import spending
from evalcore.report.views.judge_card import stored
from evalcore.views.registry import view_named

STATISTICS = say(
    "Each system is compared with the baseline on the examples that both have a score on. Pass/fail measures "
    "use an exact McNemar test, and the others a permutation test that swaps the two systems within "
    "examples. Holm's correction covers a view's main measures, and a verdict needs a corrected p "
    "under 0.05. “Unclear” means that these examples cannot tell; it does not mean “no harm”."
)
_NO_SKILL = say("no model, but a guess from the held-out labels' frequencies that never reads the text")
_WORDS = [
    (say("Baseline"), say("The system that the others are set against, usually the model before tuning.")),
    (
        say("Likely"),
        say("The range in which the true figure is likely to be (a 95% interval). More examples narrow it."),
    ),
    (say("Percentage points"), say("The difference between two percentages: from 20% to 50% is +30 points.")),
    ("p", say("How often chance alone would give a change this large, if the systems were equally good.")),
    (say("Unscored"), say("An example on which a measure could not be taken. It is never counted as 0.")),
    (say("Left out"), say("Unscored for either of the two systems, and so in neither one's figure.")),
    (say("Held"), say("The likely range rules out a loss larger than the margin that the row states.")),
    (say("Probe"), say("A set of questions that have nothing to do with the training task.")),
]
_LOSS_WORDS = [
    (say("Token"), say("A word or a piece of one: what a model reads and writes.")),
    (
        say("Nats"),
        say("The unit of loss. A token costs 0 if the model was sure of it, and 2.3 if it gave it 1 in 10."),
    ),
]


def method(run: Run) -> list[Block]:
    try:
        facts = _provenance(run.provenance)
    except (AttributeError, LookupError, TypeError):
        # An imported run may have been written by another program, in words of its own.
        plain = json.loads(json.dumps(run.provenance, default=str))
        facts = [(tr("As recorded"), yaml.safe_dump(plain, allow_unicode=True, default_flow_style=True))]
    facts += [
        (tr("{view}: not measured", view=view_named(view).title), need) for view, need in run.missing.items()
    ]
    day, _, time = run.created[:16].partition("T")
    made = tr("{run}, made {day} at {time} UTC", run=run.id, day=day, time=time) if run.created else run.id
    if run.imported:
        made = tr("{made}; imported from a file, and not computed by this copy of evalcore", made=made)
    blocks: list[Block] = [Facts([*facts, (tr("Run"), made), (tr("Statistics"), STATISTICS)])]
    settings = settings_of(run)
    if run.provenance.get("from_python"):
        said = tr("It was made in Python, partly from objects in memory, so run that code again.")
        blocks += [Heading(tr("To repeat it")), Text(said)]
        if settings:
            blocks.append(Text(settings, "code"))
    elif settings:
        save = (
            tr(
                "Save these settings as spec.yaml in evalcore's {folder} folder:",
                folder=demo.folder_of(run.id),
            )
            if run.recorded and run.id in demo.RECORDINGS
            else tr("Save these settings as spec.yaml beside the files that they name:")
        )
        blocks += [
            Heading(tr("To repeat it")),
            Text(save),
            Text(settings, "code"),
            Text(tr("Then type:")),
            Text("evalcore run spec.yaml", "code"),
        ]
    return blocks


def settings_of(run: Run) -> str:
    """The spec file that makes the run again. Empty where the run holds no spec, as a student's copy."""
    defaults = Spec().model_dump()
    chosen = {key: value for key, value in run.spec.items() if value != defaults.get(key)}
    return yaml.safe_dump(chosen, allow_unicode=True, sort_keys=False) if chosen else ""


def compared(run: Run) -> list[Block]:
    """What the systems and the questions are, in a line each."""
    kinds: dict[str, list[str]] = {}
    for name in run.systems[1:]:
        kinds.setdefault(_kind(stored(run, name, of="systems")), []).append(name)
    others = "; ".join(_named(", ".join(names), kind) for kind, names in kinds.items())
    baseline = _named(run.baseline, _kind(stored(run, run.baseline, of="systems")))
    facts = (
        [(tr("Baseline"), baseline), (tr("Set against it"), others)] if others else [(tr("System"), baseline)]
    )
    sets = Counter(example.set for example in run.examples)
    source = stored(run, of="data").get("name")
    task = sets.pop(TASK, 0)
    asked = (
        [tr("{count:,} from {source}", count=task, source=source) if source else f"{task:,}"] if task else []
    )
    if sets:
        asked.append(
            tr("{count:,} that look for side effects ({sets})", count=sets.total(), sets=", ".join(sets))
        )
    questions = (
        tr("{task}, and {probes}", task=asked[0], probes=asked[1]) if len(asked) == 2 else "".join(asked)
    )
    return [Facts([*facts, (tr("Questions"), questions or tr("None"))])]


def glossary(run: Run) -> list[Block]:
    has_loss = any(metric.view == "loss" for metric in run.metrics)
    return [Heading(tr("Words in this report")), Facts(_WORDS + _LOSS_WORDS if has_loss else _WORDS)]


def _named(names: str, kind: str) -> str:
    return f"{names}: {kind}" if kind not in ("", names) else names


def _kind(system: dict[str, Any]) -> str:
    if "source" in system:
        return tr("ready answers from {source}", source=system["source"])
    if "function" in system:
        return tr("a Python function")
    if system.get("classifier") == "frequencies":
        return _NO_SKILL
    if "model" not in system:
        return ""
    used = system.get("quantisation")
    quant = str(isinstance(used, dict) and used.get("quant"))
    model = str(system["model"])
    model = {"4bit": tr("{model} in 4-bit", model=model), "8bit": tr("{model} in 8-bit", model=model)}.get(
        quant, model
    )
    if system.get("classifier") == "likelihood":
        return tr("{model}, choosing among the labels", model=model)
    if system.get("adapter"):
        return tr("{model} with an adapter", model=model)
    return tr("{model} at an endpoint", model=model) if "endpoint" in system else model


def _provenance(made: Provenance) -> list[tuple[str, str]]:
    facts = [(name, _system(system)) for name, system in made.get("systems", {}).items()]
    if spent := spending(made.get("usage") or {}):
        facts.append((tr("The systems' calls"), spent))
    if data := made.get("data"):
        facts.append(
            (tr("Data"), tr("{name}, fingerprint {hash}", name=data["name"], hash=data["sha256"][:12]))
        )
    if read := made.get("documents"):
        cut = tr(
            "{count:,} passages searched with BM25, fingerprint {hash}",
            count=read["passages"],
            hash=read["sha256"][:12],
        )
        facts.append((tr("Documents"), f"{', '.join(read['names'])}: {cut}"))
    if judge := made.get("judge"):
        facts.append((tr("Judge"), judge.get("error") or f"{judge['model']} ({judge['judge']})"))
        if second := judge.get("second"):
            facts.append((tr("Second judge"), f"{second['model']} ({second['judge']})"))
    if versions := made.get("versions"):
        facts.append((tr("Versions"), ", ".join(f"{name} {number}" for name, number in versions.items())))
    return facts


def _system(system: dict[str, Any]) -> str:
    if "source" in system:
        return tr("ready answers from {source}", source=system["source"])
    if "function" in system:
        return tr("the Python function {function}", function=system["function"])
    if system.get("classifier") == "frequencies":
        return _NO_SKILL
    decoding = str(decoding_used(system))
    if decoding and system["decoding"]["temperature"]:
        decoding = tr("{decoding}, seed {seed}", decoding=decoding, seed=system["decoding"]["seed"])
    if "endpoint" in system:
        where = tr(
            "{model} at the endpoint {endpoint}, in its own template and quantisation",
            model=system["model"],
            endpoint=system["endpoint"],
        )
        return "; ".join(
            map(str, filter(None, [where, decoding, *dict.fromkeys(system.get("warnings", []))]))
        )
    origin = (
        tr("as it was in memory")
        if system.get("in_memory")
        else tr("revision {revision}", revision=system["revision"][:10])
    )
    parts = [f"{system['model']} ({origin})"]
    if adapter := system.get("adapter"):
        kind = (
            tr("{kind}, rank {rank}", kind=adapter["type"], rank=adapter["rank"])
            if adapter.get("rank")
            else adapter["type"]
        )
        parts.append(
            tr(
                "adapter {name} ({kind}, fingerprint {hash})",
                name=adapter["name"],
                kind=kind,
                hash=adapter["sha256"][:10],
            )
        )
    used = system["quantisation"]
    weights = {"none": tr("unquantised"), "4bit": tr("4-bit"), "8bit": tr("8-bit")}.get(
        used["quant"], used["quant"]
    )
    if used.get("type"):
        weights += f" {used['type'].upper()}"
        weights = tr("{weights} with double quantisation", weights=weights) if used["double"] else weights
    if is_from_gguf(system):
        weights += f" ({shown_size(system['weight_bytes'])})"
    numbers, device = system["dtype"], system["device"].upper()
    if (products := system.get("products", numbers)) == numbers:
        parts.append(
            tr(
                "{weights}, computed in {numbers} on {device}",
                weights=weights,
                numbers=numbers,
                device=device,
            )
        )
    else:
        parts.append(
            tr(
                "{weights}, computed in {numbers} and {products} on {device}",
                weights=weights,
                numbers=numbers,
                products=products,
                device=device,
            )
        )
    return "; ".join([*parts, _classifying(system) if "classifier" in system else decoding])


def _classifying(system: dict[str, Any]) -> str:
    labels = ", ".join(system["labels"])
    if system["classifier"] == "head":
        return tr("a classification head whose outputs are {labels}", labels=labels)
    return tr("told the labels ({labels}), it answers with the likeliest", labels=labels)
