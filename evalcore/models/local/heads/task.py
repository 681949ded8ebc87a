"""The part that each system plays in a run with a classifier, settled before any model loads."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

from evalcore.core.errors import InputError
from evalcore.core.records import Example
from evalcore.core.spec import Spec, SystemSpec
from evalcore.core.text.messages import say
from evalcore.models.local.adapters.saved import find_adapter, suggest_base
from evalcore.models.local.heads.order import Order, is_number, key, orders, spellings
from evalcore.models.local.heads.saved import Head, find_head, has_head, is_classifier, writes_text
from evalcore.models.local.locate import find_model
from evalcore.models.remote.endpoint import is_endpoint

NO_SKILL = "no-skill"
"""The name of a base that cannot classify, so that nobody takes its figures for the model's."""


@dataclass
class Classification:
    frequencies: Counter[str]
    """Of the held-out references."""
    systems: list[SystemSpec] = field(default_factory=list)
    heads: dict[str, tuple[Head, list[Order]]] = field(default_factory=dict)
    guessers: list[str] = field(default_factory=list)
    """The systems that are stood in for by the frequencies. Any other local one chooses by likelihood."""

    @property
    def labels(self) -> dict[str, str]:
        """Every label that a head can give, with the name that a language model is told."""
        names: dict[str, str] = {}
        for head, (order, *_) in self.heads.values():
            named = head.names and not order.guessed and not head.names[0].startswith("LABEL_")
            for output, label in enumerate(order.labels):
                names.setdefault(label, head.names[output] if named and is_number(label) else label)
        return dict(sorted(names.items()))

    @property
    def rule(self) -> str:
        """The references alone would not make known a label that never occurs among them."""
        _, (order, *rivals) = list(self.heads.values())[-1]
        # The recorded rule gives the order when the run is repeated, so it must be the head's.
        labels = list(dict.fromkeys([*order.labels, *self.labels]))
        listable = not rivals and not any("," in label for label in labels)
        return f"label:{','.join(labels)}" if listable and set(labels) - set(self.frequencies) else "label"


def classifiers_in(spec: Spec, systems: list[SystemSpec], supplied: Mapping[str, object]) -> list[str]:
    """The names of the systems that have a head, but for the base of an adapter."""
    bases = {system.model or spec.base for system in systems if system.adapter}

    def classifies(system: SystemSpec) -> bool:
        if system.name in supplied:
            return isinstance(supplied[system.name], Head)
        if not system.adapter and (system.model or spec.base) in bases:
            return False
        name = system.adapter or system.model or spec.base
        return bool(name) and not is_endpoint(name) and is_classifier(name)

    return [system.name for system in systems if classifies(system)]


def classification(
    spec: Spec,
    systems: list[SystemSpec],
    supplied: Mapping[str, object],
    examples: list[Example],
    training: list[Example],
) -> Classification | None:
    """None for a run that has no classifier."""
    if not (classifiers := classifiers_in(spec, systems, supplied)):
        return None
    references = _references(examples, classifiers[0])
    trained = [text for example in training for text in example.references[:1] if text.strip()]
    typed = next((rule.partition(":")[2].split(",") for rule in spec.rules if rule.startswith("label:")), [])
    listed = list(map(str, examples[0].extra.get("labels", [])))
    spelling = spellings(references)
    task = Classification(Counter(spelling[key(reference)] for reference in references))
    adapters = [system.adapter for system in systems if system.adapter]
    usual = spec.base
    if not usual and adapters and not all(s.model or s.name in supplied for s in systems):
        usual = suggest_base(find_adapter(adapters[0]))
    for system in systems:
        if system.name in classifiers:
            own = supplied.get(system.name)
            head = own if isinstance(own, Head) else find_head(system.model or usual, system.adapter)
            task.heads[system.name] = (
                head,
                orders(head, references, trained, [t.strip() for t in typed], listed),
            )
        elif system.adapter:
            raise InputError(
                say(
                    "{name} writes text and {classifier} is a classifier, so their losses do not compare; "
                    "evaluate each on its own, then compare the two runs.",
                    name=system.name,
                    classifier=classifiers[0],
                )
            )
    named = not all(map(is_number, task.labels.values()))
    for system in systems:
        name, model = system.name, system.model or usual
        if not (name in classifiers or name in supplied or is_endpoint(model)):
            config = find_model(model).config if model else {}
            if has_head(config) and (base := _own_head(model, references)):
                task.heads = {name: base} | task.heads
            elif not (named and writes_text(config)):
                if name == "base" and all(other.name != NO_SKILL for other in systems):
                    name = NO_SKILL
                task.guessers.append(name)
        task.systems.append(system.model_copy(update={"name": name, "model": system.model or usual or None}))
    return task


def _own_head(model: str, references: list[str]) -> tuple[Head, list[Order]] | None:
    """An adapter's base may have been a classifier already, of these labels or of others."""
    try:
        head = find_head(model, None)
        found = orders(head, references, [], [], [])
    except InputError:
        return None
    return None if found[0].guessed else (head, found)


def _references(examples: list[Example], classifier: str) -> list[str]:
    given = {example.id: [text for text in example.references if text.strip()] for example in examples}
    if several := [name for name, texts in given.items() if len(spellings(texts)) > 1]:
        raise InputError(
            say(
                "Example {example} has several labels, and {name} can be scored on only one; give each text "
                "one label. Multi-label classification is not supported.",
                example=several[0],
                name=classifier,
            )
        )
    if not any(given.values()):
        raise InputError(
            say(
                "{name} is a classifier, which is scored on labelled texts; give held-out data with a text "
                "and a label column.",
                name=classifier,
            )
        )
    return [texts[0] for texts in given.values() if texts]
