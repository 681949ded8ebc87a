"""`System`, and from whatever was given as systems to a spec's list of them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, fields, replace
from os import PathLike, fspath
from typing import Any, Literal

from evalcore.core import user_calls
from evalcore.core.errors import InputError
from evalcore.core.spec import local_path
from evalcore.models.local.heads.saved import CLASSIFIER
from evalcore.models.names import distinct_names
from evalcore.models.supplied.function import SuppliedFunction
from evalcore.models.system import Supplied


@dataclass(frozen=True, eq=False)
class System:
    """Something that answers, with settings of its own. A setting that it leaves out is the run's.

    `model` is a model's name or folder, an endpoint such as "openai:NAME", a function from prompt to text,
    or a model in memory with its `tokenizer`. `prompt` is the wording around each question, with `{prompt}`
    where the question goes.
    """

    model: Any = None
    tokenizer: Any = field(default=None, repr=False)
    _: KW_ONLY
    adapter: str | PathLike[str] | None = None
    quant: Literal["4bit", "8bit", "none"] | None = None
    prompt: str | None = None
    system_prompt: str | None = None
    template: str | None = None
    max_new_tokens: int | None = None
    temperature: float | None = None
    top_p: float | None = None
    seed: int | None = None
    passages: int | None = None


AnySystem = System | str | PathLike[str] | Callable[[str], Any] | tuple[Any, Any]
Systems = AnySystem | Sequence[AnySystem] | Mapping[str, AnySystem]


@dataclass
class Lineup:
    entries: list[dict[str, Any]] = field(default_factory=list)
    """As in a spec's `systems`."""
    supplied: dict[str, Supplied] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def line_up(given: Systems) -> Lineup:
    """An adapter or a PEFT model that is given alone stands for its base and itself."""
    lineup = Lineup()
    if isinstance(given, Mapping):
        named = {str(name): _system(one) for name, one in given.items()}
    elif isinstance(given, list | tuple) and not _is_pair(given):
        systems = list(map(_system, given))
        named = dict(zip(distinct_names(list(map(_name, systems))), systems, strict=True))
    else:
        alone = _system(given)
        if alone.adapter or hasattr(alone.model, "get_base_model"):
            _add_base(lineup, alone)
        named = {distinct_names([*(e["name"] for e in lineup.entries), _name(alone)])[-1]: alone}
    if not named:
        raise InputError("No system is given; name a model or give a function.")
    for name, system in named.items():
        _add(lineup, name, system)
    return lineup


def _is_model(thing: object) -> bool:
    return hasattr(thing, "named_modules") and hasattr(thing, "config")


def _has_head(model: Any) -> bool:
    return any(type(layer).__name__.endswith(CLASSIFIER) for layer in model.modules())


def _is_pair(given: Sequence[Any]) -> bool:
    return len(given) == 2 and _is_model(given[0]) and hasattr(given[1], "decode")


def _system(given: Any) -> System:
    if isinstance(given, list | tuple) and _is_pair(given):
        given = System(*given)
    system = given if isinstance(given, System) else System(given)
    model = system.model
    if _is_model(getattr(model, "model", None)) and hasattr(model, "task") and hasattr(model, "tokenizer"):
        # A transformers pipeline can be called, but does not return text.
        return replace(system, model=model.model, tokenizer=model.tokenizer)
    if _is_model(model):
        if not hasattr(system.tokenizer, "decode"):
            raise InputError("A model in memory needs its tokenizer; give the pair (model, tokenizer).")
        return system
    if system.tokenizer is not None:
        raise InputError("A tokenizer goes with a transformers model in memory; give (model, tokenizer).")
    if isinstance(model, str | PathLike) and fspath(model).strip():
        folder = local_path(fspath(model))
        if folder and not system.adapter and (folder / "adapter_config.json").exists():
            return replace(system, model=None, adapter=fspath(model))
        return replace(system, model=fspath(model))
    if callable(model) or (model is None and system.adapter):
        return system
    raise InputError(
        f"{model!r:.60} is not a system; give a model's name, a function, or the pair (model, tokenizer)."
    )


def _name(system: System) -> str:
    if system.adapter or isinstance(system.model, str):
        return str(fspath(system.adapter or system.model))
    if not _is_model(system.model):
        return user_calls.name_of(system.model).strip("<>")
    return "tuned" if hasattr(system.model, "peft_config") else system.model.config.name_or_path or "model"


def _add(lineup: Lineup, name: str, system: System, adapted: bool = True) -> None:
    own = {f.name: value for f in fields(system)[2:] if (value := getattr(system, f.name)) is not None}
    if system.model is None or isinstance(system.model, str):
        own |= {"model": system.model, "adapter": system.adapter and fspath(system.adapter)}
    elif _is_model(system.model):
        from evalcore.models.supplied.head_in_memory import SuppliedHead
        from evalcore.models.supplied.in_memory import SuppliedModel

        if fixed := own.keys() & {"adapter", "quant"}:
            raise InputError(f"{name} is in memory already, so its {min(fixed)} is fixed; leave that out.")
        if _has_head(system.model):
            lineup.supplied[name] = SuppliedHead.of(name, system.model, system.tokenizer)
        else:
            lineup.supplied[name] = SuppliedModel(system.model, system.tokenizer, adapted)
    else:
        if fixed := own.keys() - {"prompt", "system_prompt", "passages"}:
            raise InputError(f"{name} is a function, which takes no {min(fixed)}; set that inside it.")
        lineup.supplied[name] = SuppliedFunction(system.model)
    lineup.entries.append({"name": name} | own)


def _add_base(lineup: Lineup, tuned: System) -> None:
    if not _is_model(tuned.model):
        _add(lineup, "base", replace(tuned, adapter=None))
        return
    from evalcore.models.supplied.borrowed_model import altered_base, base_name, quant_of

    if _has_head(tuned.model):
        # With its adapter switched off, its head would be the random one that training began with.
        name = base_name(tuned.model) or None
        _add(lineup, "base", replace(tuned, model=name, tokenizer=None, quant=quant_of(tuned.model)))
        return
    if not (why := altered_base(tuned.model)):
        _add(lineup, "base", tuned, adapted=False)
        return
    problem = f"Switching the adapter off would not give the base model back, because {why}"
    if not (name := base_name(tuned.model)):
        raise InputError(f"{problem}; give both, as in {{'base': 'MODEL', 'tuned': (model, tokenizer)}}.")
    _add(lineup, "base", replace(tuned, model=name, tokenizer=None, quant=quant_of(tuned.model)))
    lineup.notes.append(f"{problem}. So the baseline was loaded afresh.")
