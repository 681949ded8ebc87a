"""Systems that run on this machine. Results come from the store; a model loads only for what is missing."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property, partial
from importlib.metadata import version
from typing import TYPE_CHECKING, Any, TypeVar

from evalcore.core.errors import InputError
from evalcore.core.records import Progress
from evalcore.core.spec import Spec
from evalcore.core.text.messages import say
from evalcore.models.local import ranks
from evalcore.models.local.adapters.saved import Adapter, find_adapter, refuse_unsupported, suggest_base
from evalcore.models.local.locate import Checkpoint, find_model
from evalcore.models.local.templates.process import TemplateProcess
from evalcore.models.names import distinct_names
from evalcore.models.system import NOT_FINITE, Chat, Continuation, Decoding, Divergence, Likelihood, Reply
from evalcore.store.cache import cached, remembered

if TYPE_CHECKING:
    from evalcore.models.local.divergence import Trace
    from evalcore.models.local.hardware import Placement
    from evalcore.models.local.loading import Host
    from evalcore.models.local.prompts import Prompter

ENGINE_VERSION = 5
"""Raise this with any change to prompts, scoring or generation that can change a result."""
LIBRARIES = ("torch", "transformers", "peft", "bitsandbytes", "tokenizers")
_TRIAL = "Question: What is the capital of France?\nAnswer: The capital of France is Paris, on the Seine."

Request = TypeVar("Request")
Result = TypeVar("Result", Reply, Likelihood, Divergence)


class Shared:
    """The one `Host` of a run, made on first use because importing it takes seconds."""

    def __init__(self, base: Checkpoint | None = None) -> None:
        self.base = base
        """The run's first local model."""
        self.traces: dict[tuple[str, Placement], Trace] = {}
        """By system, so that a baseline reads a text once for any number of challengers."""

    @cached_property
    def host(self) -> "Host":
        from evalcore.models.local.loading import Host

        return Host()

    def release(self) -> None:
        self.traces.clear()
        if "host" in vars(self):
            self.host.release()


@dataclass
class LocalSystem:
    name: str
    checkpoint: Checkpoint
    placement: "Placement"
    spec: Spec
    adapter: Adapter | None = None
    prompts_like: Adapter | None = None
    """The adapter whose saved tokenizer and template apply: its own, or for the baseline the first one."""
    shared: Shared = field(default_factory=Shared)
    local: bool = True
    settled: bool = False
    """Whether `placement` is to be used without trying if the model overflows in it."""
    _tally: Counter[int] = field(default_factory=Counter)
    _overflowed: int = 0

    def __post_init__(self) -> None:
        if self.checkpoint.gguf and (base := self.shared.base) and not base.gguf:
            self.checkpoint = replace(self.checkpoint, original=base)

    @cached_property
    def used(self) -> "Placement":
        """Float32 in place of a float16 that the model overflows in on any text, as Gemma 3 does."""
        if self.settled or self.placement.dtype != "float16":
            return self.placement

        def overflows() -> bool:
            bare = LocalSystem(self.name, self.checkpoint, self.placement, Spec(), None, None, self.shared)
            bare.settled = True
            batches = bare.work(None, [Continuation("Read this.", _TRIAL, end_of_turn=False)])
            return any(result.error == NOT_FINITE for batch in batches for result in batch.values())

        scope = ("overflows", *map(version, LIBRARIES), self.checkpoint.identity, self.placement)
        return self.placement.in_float32() if remembered(scope, bool, overflows) else self.placement

    def describe(self) -> dict[str, Any]:
        def inspect() -> dict[str, Any]:
            self.model()
            host = self.shared.host
            loaded = {"quantisation": host.quantisation, "weight_bytes": host.weight_bytes}
            return loaded | {"template": self.prompter.template, "max_length": self.limit()}

        counts: dict[str, Any] = {}
        if self._tally:
            counts["requests_by_process"] = [self._tally[rank] for rank in range(ranks.count())]
        if self._overflowed:
            counts["requests_in_float32"] = self._overflowed
        adapter = self.adapter and self.adapter.describe()
        inspected = remembered(("describe", self._scope), dict[str, Any], inspect)
        return counts | {"adapter": adapter} | self._settings() | inspected | self.checkpoint.describe()

    def _settings(self) -> dict[str, Any]:
        return {
            "device": self.placement.device,
            "dtype": self.used.dtype,
            "products": "bfloat16" if "bfloat16" in (self.used.copies or ()) else self.used.dtype,
            "system_prompt": self.spec.system_prompt,
            "decoding": asdict(Decoding.of(self.spec)),
        }

    def generate(
        self, chats: Sequence[Chat], progress: Progress, max_new_tokens: int | None = None
    ) -> list[Reply]:
        decoding = Decoding.of(self.spec, max_new_tokens)

        def ask(system: LocalSystem, chats: Sequence[Chat], progress: Progress) -> list[Reply]:
            compute = partial(system._compute, decoding)
            return cached(("generate", system._scope, decoding), chats, Reply, compute, progress)

        # In a whole answer, one choice that bfloat16 tips changes all the rest, and so can change a verdict.
        unrounded = self.used.unrounded()
        writer = self if max_new_tokens or unrounded == self.used else replace(self, placement=unrounded)
        return writer._finite(ask, chats, progress)

    def likelihood(self, requests: Sequence[Continuation], progress: Progress) -> list[Likelihood]:
        def ask(system: LocalSystem, texts: Sequence[Continuation], progress: Progress) -> list[Likelihood]:
            compute = partial(system._compute, None)
            return cached(("likelihood", system._scope), texts, Likelihood, compute, progress)

        return self._finite(ask, requests, progress)

    def is_too_long(self, request: Continuation) -> bool:
        from evalcore.models.local.prompts import Unusable

        try:
            return self.prompter.encode(request).length > self.limit()
        except Unusable:
            return False

    def calls_tools(self) -> bool:
        return remembered(("calls_tools", self._scope), bool, lambda: self.prompter.calls_tools())

    def divergence(
        self, baseline: "LocalSystem", texts: Sequence[str], progress: Progress
    ) -> list[Divergence]:
        def ask(system: LocalSystem, texts: Sequence[str], progress: Progress) -> list[Divergence]:
            other = baseline if system is self else baseline._in_float32()

            def compute(missing: list[str]) -> Iterator[dict[int, Divergence]]:
                from evalcore.models.local.divergence import diverge

                return diverge(system, other, missing)

            return cached(("divergence", system._scope, other._scope), texts, Divergence, compute, progress)

        return self._finite(ask, texts, progress)

    def _finite(
        self,
        ask: Callable[["LocalSystem", Sequence[Request], Progress], list[Result]],
        requests: Sequence[Request],
        progress: Progress,
    ) -> list[Result]:
        """The requests that overflow in float16 are made again in float32."""
        results = ask(self, requests, progress)
        failed = [place for place, result in enumerate(results) if result.error == NOT_FINITE]
        if failed and (wider := self._in_float32()) is not self:
            total = len(requests)
            again = ask(wider, [requests[place] for place in failed], lambda *_: progress(total, total))
            for place, result in zip(failed, again, strict=True):
                results[place] = result
            self._overflowed += len(failed)
        return results

    def _in_float32(self) -> "LocalSystem":
        return replace(self, placement=self.used.in_float32()) if self.used.dtype == "float16" else self

    def model(self, merged: bool = False) -> Any:
        return self.shared.host.model(self.checkpoint, self.used, self.adapter, merged)

    @cached_property
    def prompter(self) -> "Prompter":
        from evalcore.models.local.encoder_decoder import prompter_for
        from evalcore.models.local.tokenizer_loading import load_tokenizer

        tokenizer = load_tokenizer(self.checkpoint, self.prompts_like, for_baseline=self.adapter is None)
        prompter = prompter_for(self._config, tokenizer, self.spec.template, self.spec.system_prompt)
        saved = self.prompts_like if self.prompts_like and self.prompts_like.tokenizer_identity else None
        if saved or self.checkpoint.gguf:
            base = self.checkpoint.original if self.checkpoint.gguf else self.checkpoint
            if not base or tokenizer.chat_template != load_tokenizer(base, None, True).chat_template:
                prompter.sandbox = TemplateProcess((saved or self.checkpoint).name)
        return prompter

    def limit(self) -> int:
        """The most tokens that it reads."""
        context = getattr(self._config.get_text_config(), "max_position_embeddings", None)
        return int(min((context or 10**9) - self._virtual_tokens(), self.spec.max_length or 10**9))

    def _virtual_tokens(self) -> int:
        return self.adapter.virtual_tokens if self.adapter else 0

    def work(self, decoding: Decoding | None, requests: list[Any]) -> Iterator[dict[int, Any]]:
        """Replies, or with no `decoding` likelihoods, computed in this process and not stored."""
        from evalcore.models.kernels.generation import generate
        from evalcore.models.kernels.scoring import score

        model = self.model(merged=True)
        if decoding is None:
            return score(model, self.prompter, requests, self.limit())
        return generate(model, self.prompter, requests, decoding, self.limit())

    def _compute(self, decoding: Decoding | None, requests: list[Any]) -> Iterator[dict[int, Any]]:
        if not ranks.is_leading():
            return self.work(decoding, requests)
        order = (self.name, self.checkpoint, self.used, self.spec, self.adapter, self.prompts_like)
        return ranks.share_out((order, decoding), requests, partial(self.work, decoding), self._tally)

    @cached_property
    def _config(self) -> Any:
        from evalcore.models.local.hardware import model_config

        return model_config(self.checkpoint)

    @cached_property
    def _scope(self) -> dict[str, Any]:
        scope = {
            "versions": [ENGINE_VERSION, *map(version, LIBRARIES)],
            "model": self.checkpoint.identity,
            "adapter": self.adapter and self.adapter.identity,
            "placement": self.used,
            "prompts": [self.spec.template, self.spec.system_prompt, self.spec.max_length],
        }
        # Adapters are often saved with a copy of the base's tokenizer, which must not cost a new baseline.
        files = self.prompts_like.tokenizer_identity if self.prompts_like else None
        lent = [self.checkpoint.original.identity] if self.checkpoint.original else []
        tokenizer = remembered(("tokenizer", scope, files, *lent), str, lambda: self.prompter.identity(files))
        return scope | {"tokenizer": tokenizer}


@contextmanager
def local_systems(spec: Spec) -> Iterator[list[LocalSystem]]:
    """The base, then each adapter on it. Their memory is freed at the end."""
    adapters = [find_adapter(name) for name in spec.adapters]
    for name, adapter in zip(spec.adapters, adapters, strict=True):
        refuse_unsupported(name, adapter.config)
    if not spec.base and not adapters:
        raise InputError(say("No model is named; give a base model (--base) or an adapter (--adapter)."))
    base = find_model(spec.base or suggest_base(adapters[0]))
    from evalcore.models.local.hardware import place

    shared = Shared(base)
    names = iter(distinct_names(["base", *spec.adapters]))
    # These rewrite the base's weights as they load, and must meet them as they were in training.
    rewrites = any(adapter.rewrites_base for adapter in adapters)
    placement = place(base, spec.quant, keep_layers=rewrites)
    systems = [LocalSystem(next(names), base, placement, spec, None, next(iter(adapters), None), shared)]
    systems += [LocalSystem(next(names), base, placement, spec, a, a, shared) for a in adapters]
    try:
        yield systems
    finally:
        shared.release()
