"""How a system's conditions differ from the baseline's: by accident, or because that is the experiment."""

from functools import reduce
from typing import Any

from evalcore.analysis.wording import all_of
from evalcore.core.records import Finding
from evalcore.core.spec import QUANT_NAMES
from evalcore.core.text.messages import joined, say
from evalcore.models.local.locate import unquantised_twin

Provenance = dict[str, Any]
_SHOWN = ("place", "decoding")
_TOO_LONG_TO_SHOW = ("prompt", "prompt template", "system prompt")
# The settings of a listed system that account for a difference in each condition.
_SET_BY = {
    "model": {"model"},
    "adapter": {"adapter"},
    "quantisation": {"quant"},
    "prompt": {"prompt"},
    "number of passages": {"passages"},
    "prompt template": {"template", "model"},
    "system prompt": {"system_prompt"},
    "decoding": {"max_new_tokens", "temperature", "top_p", "seed"},
    "seed": {"seed"},
    "place": {"model"},
}
CONDITIONS = {
    "model": say("model"),
    "adapter": say("adapter"),
    "quantisation": say("quantisation"),
    "prompt": say("prompt"),
    "number of passages": say("number of passages"),
    "prompt template": say("prompt template"),
    "system prompt": say("system prompt"),
    "decoding": say("decoding"),
    "seed": say("seed"),
    "place": say("place"),
}
_OWN_TEMPLATE = say("An endpoint's template and quantisation are its own.")
_TWIN = say("That is the same model before quantisation, so any difference should be small.")


def mismatches(systems: dict[str, Provenance]) -> list[Finding]:
    """`systems` holds each one's provenance, the baseline's first."""
    first = next(iter(systems.values()))
    baseline = _conditions(first)
    findings = []
    for name, system in systems.items():
        own, messages, meant = _conditions(system), [], intended(system, first)
        # Uploaded answers do not say how they were made, and unknown is not different.
        for what in own:
            if what not in baseline or own[what] == baseline[what] or what in meant:
                continue
            if what in _SHOWN:
                message = say(
                    "Its {what} differs from the baseline's ({how}), so not every change comes from tuning.",
                    what=CONDITIONS[what],
                    how=_against(own[what], baseline[what]),
                )
            else:
                message = say(
                    "Its {what} differs from the baseline's, so not every change comes from tuning.",
                    what=CONDITIONS[what],
                )
            messages.append(joined([message, _OWN_TEMPLATE]) if what == "place" else message)
        trained_on = (system.get("adapter") or {}).get("trained_on")
        if trained_on and trained_on.rpartition("/")[2].lower() != system["model"].rpartition("/")[2].lower():
            message = say(
                "The adapter says that it was trained on {trained_on}, but it ran on {model}.",
                trained_on=trained_on,
                model=system["model"],
            )
            is_twin = unquantised_twin(trained_on).lower() == system["model"].lower()
            messages.append(joined([message, _TWIN]) if is_twin else message)
        findings += [Finding(code="mismatch", system=name, message=message) for message in messages]
    return findings


def by_design(systems: dict[str, Provenance]) -> list[str]:
    """A sentence for each system that was asked to differ from the baseline in more than its adapter."""
    (baseline, first), *others = systems.items()
    sentences = []
    for name, system in others:
        found = intended(system, first)
        if found.keys() - {"adapter"}:
            parts = [
                say("its {what} ({how})", what=CONDITIONS[what], how=how)
                if how
                else say("its {what}", what=CONDITIONS[what])
                for what, how in found.items()
            ]
            several = [say("A change may come from any of these.")] if len(parts) > 1 else []
            sentence = say(
                "As asked, {system} differs from {baseline} in {conditions}.",
                system=name,
                baseline=baseline,
                conditions=all_of(parts),
            )
            sentences.append(joined([sentence, *several]))
    return sentences


def intended(system: Provenance, other: Provenance) -> dict[str, str]:
    """What really differs because a list of systems or a file said so, with both values where short."""
    asked = system.get("asked", {}).keys() | other.get("asked", {}).keys()
    if is_from_gguf(system) or is_from_gguf(other):
        asked |= {"quant"}
    if not asked:
        return {}
    own, theirs = (_conditions(each) | _identity(each) for each in (system, other))
    return {
        what: "" if what in _TOO_LONG_TO_SHOW else _against(own[what], theirs[what])
        for what, keys in _SET_BY.items()
        if keys & asked and what in own and what in theirs and own[what] != theirs[what]
    }


def is_from_gguf(system: Provenance) -> bool:
    """To give such a file is to ask for its quantisation."""
    used = system.get("quantisation")
    return isinstance(used, dict) and used.get("format") == "gguf"


def _identity(system: Provenance) -> dict[str, Any]:
    if "model" not in system:
        return {}
    decoding = system.get("decoding", {})
    seed = {"seed": decoding["seed"]} if decoding.get("temperature") else {}
    return {"model": system["model"], "adapter": system.get("adapter")} | seed


def _against(own: Any, theirs: Any) -> str:
    return say("{own}, against {theirs}", own=_shown(own), theirs=_shown(theirs))


def _shown(value: Any) -> object:
    if isinstance(value, dict):
        return value.get("name") or QUANT_NAMES.get(value["quant"], value["quant"])
    return say("none") if value is None else value


def _conditions(system: Provenance) -> dict[str, Any]:
    """What a fair comparison holds equal, as far as the system's provenance tells."""
    names = {"template": "prompt template", "quantisation": "quantisation", "system_prompt": "system prompt"}
    names["passages"] = "number of passages"
    known = {what: system[key] for key, what in names.items() if key in system}
    if "endpoint" in system or "device" in system:
        known["place"] = say("an endpoint") if "endpoint" in system else say("this machine")
    if system.keys() & {"endpoint", "device", "function"}:
        known["prompt"] = system.get("asked", {}).get("prompt", "{prompt}")
    if decoding := decoding_used(system):
        known["decoding"] = decoding
    return known


def decoding_used(system: Provenance) -> str:
    """In words, from what an endpoint accepted, which may be less than was asked. Empty where unknown."""
    if "endpoint" in system:
        used = [
            sent | {"max_new_tokens": sent.get("max_tokens") or sent.get("max_completion_tokens")}
            for sent in system.get("sent", [])
        ]
    else:
        used = [system["decoding"]] if "decoding" in system else []
    ways = sorted(set(map(_decoding, used))) or [""]
    return reduce(lambda first, second: say("{first} or {second}", first=first, second=second), ways)


def _decoding(used: dict[str, Any]) -> str:
    temperature, limit = used.get("temperature"), used.get("max_new_tokens")
    how = say("the server's own temperature") if temperature is None else say("greedy")
    if temperature:
        how = say(
            "sampled at temperature {temperature:g}, top-p {top_p:g}",
            temperature=temperature,
            top_p=used.get("top_p") or 1,
        )
    length = say("up to {limit} new tokens", limit=limit) if limit else say("the server's own length limit")
    return joined([how, length], ", ")
