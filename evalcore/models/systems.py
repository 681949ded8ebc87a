"""The systems that a spec names: local models, endpoints, or both."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass, field, replace
from itertools import compress, pairwise
from typing import Any

from evalcore.core.errors import InputError
from evalcore.core.records import Example, Message, Progress, digest
from evalcore.core.spec import Spec, SystemSpec, shown_name
from evalcore.core.text.messages import say
from evalcore.models.local.adapters.saved import find_adapter, suggest_base
from evalcore.models.local.heads.saved import Head, SavedHead, writes_no_text
from evalcore.models.local.heads.systems import Chooser, Guesser, Reader, Trained, Turns
from evalcore.models.local.heads.task import Classification, classifiers_in
from evalcore.models.local.system import LocalSystem, local_systems
from evalcore.models.local.templates.plain import PlainTemplate
from evalcore.models.names import distinct_names
from evalcore.models.remote.completion import Request
from evalcore.models.remote.endpoint import Endpoint, is_endpoint, open_endpoint
from evalcore.models.remote.meter import Meter
from evalcore.models.system import Chat, Continuation, Decoding, Likelihood, Reply, Supplied, System
from evalcore.models.tool_calls import SAMPLE, Json, ToolChat, as_signed


@dataclass
class EndpointSystem:
    name: str
    endpoint: Endpoint
    spec: Spec
    local: bool = False
    _sent: list[dict[str, Any]] = field(default_factory=list)
    _warnings: list[str] = field(default_factory=list)
    _signed: dict[str, Json | None] = field(default_factory=dict)
    """By the conversation that led to each reply."""

    def describe(self) -> dict[str, Any]:
        """After `generate`, also the parameters that were really sent, and any doubts about the prompts."""
        return self.endpoint.describe() | {
            "system_prompt": self.spec.system_prompt,
            "decoding": asdict(Decoding.of(self.spec)),
            "sent": list(self._sent),
            "warnings": list(self._warnings),
        }

    def generate(
        self, chats: Sequence[Chat], progress: Progress, max_new_tokens: int | None = None
    ) -> list[Reply]:
        decoding = Decoding.of(self.spec, max_new_tokens)
        replies = self.endpoint.answer([self._request(chat, decoding) for chat in chats], progress)
        for chat, reply in zip(chats, replies, strict=True):
            if isinstance(chat, ToolChat):
                self._signed[digest(repr(chat))] = reply.signed
            if not reply.error and reply.parameters not in self._sent:
                self._sent.append(reply.parameters)
        self._warnings += [reply.warning for reply in replies if reply.warning]
        return [
            Reply(None, r.error)
            if r.error
            else Reply(r.text, "", r.stop, r.prompt_tokens, r.answer_tokens, r.seconds, r.cost)
            for r in replies
        ]

    def likelihood(self, requests: Sequence[Continuation], progress: Progress) -> list[Likelihood]:
        progress(len(requests), len(requests))
        return [
            Likelihood(error=say("an endpoint does not say how likely a given text is")) for _ in requests
        ]

    def calls_tools(self) -> bool:
        """Some servers take tools without a word and drop them, which only the prompt's length shows."""
        chats = Chat((), SAMPLE.prompt), SAMPLE
        bare, armed = (self.endpoint.answer([self._request(chat, Decoding(16))])[0] for chat in chats)
        dropped = armed.prompt_tokens is not None and armed.prompt_tokens == bare.prompt_tokens
        return armed.stop is not None and not dropped

    def _request(self, chat: Chat, decoding: Decoding) -> Request:
        messages = [*chat.history, Message("user", chat.prompt)]
        if self.spec.system_prompt and messages[0].role != "system":
            messages.insert(0, Message("system", self.spec.system_prompt))
        return Request(
            messages,
            max_tokens=decoding.max_new_tokens,
            temperature=decoding.temperature,
            top_p=decoding.top_p,
            seed=decoding.seed if decoding.temperature else None,
            tools=chat.tools if isinstance(chat, ToolChat) else (),
            later=self._later(chat) if isinstance(chat, ToolChat) else (),
        )

    def _later(self, chat: ToolChat) -> tuple[Json, ...]:
        """The turns after the prompt, each reply's with whatever the server signed it with."""
        before = {n: digest(repr(replace(chat, later=chat.later[:n]))) for n in range(len(chat.later))}
        starts = [n for n, key in before.items() if n == 0 or key in self._signed]
        return tuple(
            turn
            for start, end in pairwise([*starts, len(chat.later)])
            for turn in as_signed(chat.later[start:end], self._signed.get(before[start]))
        )


def lineup(spec: Spec) -> list[SystemSpec]:
    """The spec's systems, however it names them, the baseline first."""
    if not spec.systems:
        names = iter(distinct_names(["base", *spec.adapters, *spec.tuned]))
        return [
            SystemSpec(name=next(names)),
            *(SystemSpec(name=next(names), adapter=name) for name in spec.adapters),
            *(SystemSpec(name=next(names), model=name) for name in spec.tuned),
        ]
    if spec.adapters or spec.tuned:
        raise InputError(say("A list of systems is the whole list; name each adapter or tuned model in it."))
    listed = [system.name for system in spec.systems]
    for system in spec.systems:
        if listed.count(system.name) > 1:
            raise InputError(say("Two systems are named {name!r}; give each its own name.", name=system.name))
        if system.prompt is not None and "{prompt}" not in system.prompt:
            raise InputError(
                say(
                    "The prompt of {name} has no {{prompt}}; put one where the question goes.",
                    name=system.name,
                )
            )
        if is_endpoint(system.model or spec.base) and (system.quant or system.template):
            raise InputError(
                say(
                    "{name} is an endpoint, whose quant and template are its own; leave them out, and use "
                    "`prompt` to word the question.",
                    name=system.name,
                )
            )
    return spec.systems


def endpoints_in(spec: Spec) -> list[bool]:
    """For each system, whether it is at an endpoint."""
    return [not system.adapter and is_endpoint(system.model or spec.base) for system in lineup(spec)]


def at_endpoints(spec: Spec) -> list[SystemSpec]:
    """The systems that have yet to answer at an endpoint, each with its `model`."""
    remote = [] if spec.ready else compress(lineup(spec), endpoints_in(spec))
    return [system.model_copy(update={"model": system.model or spec.base}) for system in remote]


def needs_torch(spec: Spec) -> bool:
    """Whether any of the spec's systems is a local model."""
    return not spec.ready and not all(endpoints_in(spec))


def worded(example: Example, system: SystemSpec) -> Example:
    """The task's example as it is put to this system."""
    if system.prompt is None:
        return example
    prompt = system.prompt.replace("{prompt}", Chat.of(example).prompt)
    return replace(example, prompt=prompt, context=[], extra=example.extra | {"input": ""})


def in_turns(systems: list[System]) -> list[list[System]]:
    """Grouped by the weights that they need, so that each set is loaded once. The baseline leads."""
    groups: dict[object, list[System]] = {}
    for system in systems:
        local = isinstance(system, LocalSystem) and (system.checkpoint.identity, system.placement)
        groups.setdefault(local, []).append(system)
    return list(groups.values())


@contextmanager
def open_systems(
    spec: Spec, meter: Meter | None = None, supplied: Mapping[str, Supplied] | None = None
) -> Iterator[list[System]]:
    """In the order of `lineup`, with one model in memory at a time. Endpoints count calls on `meter`."""
    entries, supplied = lineup(spec), supplied or {}
    adapters = [entry.adapter for entry in entries if entry.adapter]
    if misplaced := next(filter(is_endpoint, adapters), None):
        raise InputError(
            say("{name} is an endpoint, not an adapter; give it as a tuned model (--tuned).", name=misplaced)
        )
    if classifiers := classifiers_in(spec, entries, supplied):
        raise writes_no_text(classifiers[0])
    usual = spec.base
    if not usual and not all(entry.model or entry.name in supplied for entry in entries):
        if spec.tuned and not adapters:
            raise InputError(
                say(
                    "{name} has nothing to be set against; name the model that it was tuned from as the base "
                    "(--base), or give it as the base to evaluate it alone.",
                    name=shown_name(spec.tuned[0]),
                )
            )
        if not adapters:
            raise InputError(say("No model is named; give a base model (--base) or an adapter (--adapter)."))
        usual = suggest_base(find_adapter(adapters[0]))
    specs = [_alone(spec, entry, usual) for entry in entries]
    if wrong := next((own.base for own in specs if own.adapters and is_endpoint(own.base)), None):
        raise InputError(
            say(
                "An adapter cannot be put on the endpoint {wrong}; give the model that it was trained on as "
                "the base, and the endpoint as a tuned model (--tuned).",
                wrong=wrong,
            )
        )
    remote = [own.base for own in specs if is_endpoint(own.base)]
    endpoints = {name: open_endpoint(name, meter, must_be_priced=False) for name in remote}
    with ExitStack() as stack:
        opened: dict[tuple[str, str], list[LocalSystem]] = {}
        systems: list[System] = []
        for entry, own in zip(entries, specs, strict=True):
            if entry.name in supplied:
                systems.append(stack.enter_context(supplied[entry.name].open(entry.name, own)))
                continue
            if own.base in endpoints:
                systems.append(EndpointSystem(entry.name, endpoints[own.base], own))
                continue
            if own.template != "auto":
                PlainTemplate.named(own.template)
            # Opened with all of its adapters, a bare model takes the tokenizer that they were trained with.
            sharing = [other for other in specs if other.base == own.base]
            theirs = list(dict.fromkeys(adapter for other in sharing for adapter in other.adapters))
            if (key := (own.base, own.quant)) not in opened:
                opened[key] = stack.enter_context(local_systems(own.model_copy(update={"adapters": theirs})))
            found = opened[key][1 + theirs.index(entry.adapter) if entry.adapter else 0]
            shared = next(iter(opened.values()))[0].shared
            weights = found.checkpoint, found.placement
            systems.append(LocalSystem(entry.name, *weights, own, found.adapter, found.prompts_like, shared))
        yield systems


@contextmanager
def open_classifiers(
    spec: Spec, task: Classification, meter: Meter, supplied: Mapping[str, Supplied]
) -> Iterator[list[System]]:
    """In the order of the task's systems. An endpoint or a function answers in writing, as ever."""
    turns, made = Turns(), dict[str, System]()
    writers = [entry for entry in task.systems if entry.name not in (*task.heads, *task.guessers)]
    # A maximum length is where a head's text is cut, and would leave no room for the list of labels.
    theirs = spec.model_copy(update={"systems": writers, "adapters": [], "tuned": [], "max_length": None})
    with ExitStack() as stack:
        stack.callback(turns.take, None)
        for system in stack.enter_context(open_systems(theirs, meter, supplied)) if writers else ():
            made[system.name] = (
                Chooser(system, task.labels, turns) if isinstance(system, LocalSystem) else system
            )
        for entry in task.systems:
            if entry.name in task.guessers:
                made[entry.name] = Guesser(entry.name, task.frequencies)
            elif entry.name in task.heads:
                (head, orders), own = task.heads[entry.name], _alone(spec, entry, "")
                made[entry.name] = Trained(entry.name, _reader(head, entry, own, turns), orders, own.template)
        yield [made[entry.name] for entry in task.systems]


def _reader(head: Head, entry: SystemSpec, spec: Spec, turns: Turns) -> Reader:
    from evalcore.models.local.heads.stored import StoredReader
    from evalcore.models.supplied.head_in_memory import MemoryReader, SuppliedHead

    if isinstance(head, SavedHead):
        return StoredReader(head, spec, entry.quant is not None, turns)
    assert isinstance(head, SuppliedHead)
    return MemoryReader(head, spec)


def _alone(spec: Spec, system: SystemSpec, usual: str) -> Spec:
    """The run's settings with this system's own in their place."""
    own = system.model_dump(exclude={"name", "model", "adapter", "prompt"})
    own |= {"base": system.model or usual, "adapters": [system.adapter] if system.adapter else []}
    return spec.model_copy(update=own | {"tuned": [], "systems": []})
