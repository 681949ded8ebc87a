"""How a run was made, in enough detail to repeat it."""

from typing import Any

import yaml

from evalcore.analysis.conditions import decoding_used
from evalcore.records import Run
from evalcore.report.blocks import Block, Facts, Heading, Text
from evalcore.spec import Spec

STATISTICS = (
    "Each system is compared with the baseline on the examples that both have a score on. Pass/fail measures "
    "use an exact McNemar test, and the others a permutation test that swaps the two systems within "
    "examples. Holm's correction covers a view's main measures, and a verdict needs a corrected p "
    "under 0.05. “Unclear” means that these examples cannot tell; it does not mean “no harm”."
)


def method(run: Run) -> list[Block]:
    try:
        facts = _provenance(run.provenance)
    except (AttributeError, LookupError, TypeError):
        # An imported run may have been written by another program, in words of its own.
        facts = [("As recorded", yaml.safe_dump(run.provenance, allow_unicode=True, default_flow_style=True))]
    blocks: list[Block] = [Facts([*facts, ("Statistics", STATISTICS)])]
    defaults = Spec().model_dump()
    if chosen := {key: value for key, value in run.spec.items() if value != defaults.get(key)}:
        blocks += [
            Heading("To repeat it"),
            Text("Save this as spec.yaml beside the files that it names, then type: evalcore run spec.yaml"),
            Text(yaml.safe_dump(chosen, allow_unicode=True, sort_keys=False), "code"),
        ]
    return blocks


def _provenance(made: dict[str, Any]) -> list[tuple[str, str]]:
    facts = [(name, _system(system)) for name, system in made.get("systems", {}).items()]
    if data := made.get("data"):
        facts.append(("Data", f"{data['name']}, fingerprint {data['sha256'][:12]}"))
    if judge := made.get("judge"):
        facts.append(("Judge", judge.get("error") or f"{judge['model']} ({judge['judge']})"))
        if second := judge.get("second"):
            facts.append(("Second judge", f"{second['model']} ({second['judge']})"))
    if versions := made.get("versions"):
        facts.append(("Versions", ", ".join(f"{name} {number}" for name, number in versions.items())))
    return facts


def _system(system: dict[str, Any]) -> str:
    if "source" in system:
        return f"ready answers from {system['source']}"
    decoding = decoding_used(system)
    if decoding and system["decoding"]["temperature"]:
        decoding += f", seed {system['decoding']['seed']}"
    if "endpoint" in system:
        where = (
            f"{system['model']} at the endpoint {system['endpoint']}, in its own template and quantisation"
        )
        return "; ".join(filter(None, [where, decoding, *dict.fromkeys(system.get("warnings", []))]))
    parts = [f"{system['model']} (revision {system['revision'][:10]})"]
    if adapter := system.get("adapter"):
        rank = f", rank {adapter['rank']}" if adapter.get("rank") else ""
        parts.append(
            f"adapter {adapter['name']} ({adapter['type']}{rank}, fingerprint {adapter['sha256'][:10]})"
        )
    used = system["quantisation"]
    weights = {"none": "unquantised", "4bit": "4-bit", "8bit": "8-bit"}.get(used["quant"], used["quant"])
    if used.get("type"):
        weights += f" {used['type'].upper()}{' with double quantisation' if used['double'] else ''}"
    expanded = ", expanded once" if system.get("dense_copy") else ""
    parts.append(f"{weights}{expanded}, computed in {system['dtype']} on {system['device'].upper()}")
    return "; ".join([*parts, decoding])
