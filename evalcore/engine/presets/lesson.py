"""What a lesson on the demo computes live, and getting it ready for a room with no network."""

from collections.abc import Callable
from uuid import uuid4

from evalcore.core.errors import InputError
from evalcore.core.progress import Watcher
from evalcore.core.spec import QUANT_NAMES, Spec, shown_name
from evalcore.core.text.messages import tr
from evalcore.engine import run
from evalcore.engine.presets import demo
from evalcore.models.local import warm_models
from evalcore.models.local.adapters.saved import is_whole_model
from evalcore.models.local.classifier import PairClassifier
from evalcore.models.system import Chat, require_torch
from evalcore.views.judge.builtin.heads import ADAPTER, HEADS

QUANTISATION_EXAMPLES = 20


def adapters() -> list[str]:
    """The folders of the shipped adapters of the small base. The Korean demo's is too large to run live."""
    base = demo.recorded_spec(demo.RECORDED_ID).base
    specs = [spec for spec in map(demo.recorded_spec, demo.RECORDINGS) if spec.base == base]
    return list(dict.fromkeys(name for spec in specs for name in spec.adapters))


def live_spec(adapter: str, base: str = "", quant: str = "4bit") -> Spec:
    """The models for a typed prompt. Writing a token at a time is slow on a CPU's quantised kernels."""
    if not is_whole_model(adapter):
        return Spec.of({"base": base, "adapters": [adapter], "quant": quant})
    if not base:
        raise InputError(
            tr(
                "{name} is a whole model, and does not name its base; type that under “Rules and settings”.",
                name=shown_name(adapter),
            )
        )
    return Spec.of({"base": base, "tuned": [adapter], "quant": quant})


def quantisation_spec(
    adapter: str, base: str = "", data: str = "", limit: int = QUANTISATION_EXAMPLES
) -> Spec:
    """Loss and answers at every quantisation. Without `data`, on the demo's task."""
    shipped = demo.demo_spec(full=True)
    task = {"data": data} if data else shipped.model_dump(include={"data", "rules"})
    name = tr("Quantisation of {adapter}", adapter=shown_name(adapter))
    settings = {"name": name, "limit": limit, "views": ["loss", "rules"]}
    return Spec.of({"base": base, "adapters": [adapter]} | task | settings).across(list(QUANT_NAMES))


def prepare(tell: Callable[[str], object], watcher: Watcher | None = None) -> None:
    """Each model is really run, past the cache of results, so whatever it fetches on first use is fetched."""
    require_torch("Running the demo's models")
    adapter = adapters()[0]
    tell(f"The base model, {demo.demo_spec(full=True).base}.")
    try:
        warm_models.stream(live_spec(adapter), Chat((), "Hello"), 1.0, 1, lambda replies: None)
    finally:
        warm_models.release()
    model = PairClassifier(ADAPTER, HEADS)
    tell(f"The built-in judge, {model.name}.")
    model.classify([("Is it ready?", f"Check {uuid4().hex}.")])
    model.release()
    tell("The results of the Quantisation page, which takes a few minutes on a CPU.")
    run.compute(run.plan(quantisation_spec(adapter)), watcher)
