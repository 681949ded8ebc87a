"""Assertions for pytest, or for any code that wants an `AssertionError`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from evalcore.analysis import requirements
from evalcore.api import assertion_log
from evalcore.api.host_process import undisturbed
from evalcore.api.metrics import AnyMetric, choose, is_number
from evalcore.api.run import Run
from evalcore.core import records
from evalcore.core.errors import InputError, ModelError
from evalcore.core.records import Answer, Example, Metric, Outcome, Scored
from evalcore.core.spec import Requirement, Spec
from evalcore.engine.plan import plan
from evalcore.engine.run import compute
from evalcore.report.views.judge import usage_of
from evalcore.views.base import Own, Source
from evalcore.views.judge.criteria import load_criterion
from evalcore.views.rules.catalogue import parse_rule

_SYSTEM = "output"
_SHOWN = 300


def assert_case(
    prompt: str,
    answer: str,
    metrics: Sequence[AnyMetric] | Mapping[AnyMetric, float | None],
    *,
    reference: str | Sequence[str] = (),
    context: str | Sequence[str] = (),
    judge: str = "builtin",
) -> None:
    """Fail unless the answer reaches each metric's threshold.

    `metrics` gives each a threshold; in a list, or with None, a metric's own pass mark applies. Where lower
    is better, the threshold is the most that is allowed. A metric that cannot be scored fails.
    """
    __tracebackhide__ = True
    if isinstance(metrics, Mapping):
        thresholds = dict(metrics)
    else:
        thresholds = dict.fromkeys([metrics] if isinstance(metrics, str) or callable(metrics) else metrics)
    if not thresholds:
        raise InputError("assert_case() was given no metric, so it could not fail; name at least one.")
    required = [_requirement(given, threshold) for given, threshold in thresholds.items()]
    chosen = choose(thresholds)
    example = Example(
        id="1",
        prompt=_text(prompt, "prompt"),
        references=_texts(reference, "reference"),
        context=_texts(context, "context"),
    )
    answers = [Answer(example="1", system=_SYSTEM, text=_text(answer, "answer"))]
    source = Source("the case", [example], [], [], {_SYSTEM: {"source": "a test"}}, Scored(answers=answers))
    views = (["rules"] if chosen.rules or chosen.functions else []) + (["judge"] if chosen.criteria else [])
    asked = {"rules": chosen.rules, "criteria": chosen.criteria, "judge": judge, "requirements": required}
    spec = Spec.of({"answers": [source.name], "views": views} | asked, "assert_case()")
    try:
        with undisturbed():
            run = compute(plan(spec, source=source, own=Own(rules=chosen.functions)))
    except (InputError, ModelError):
        # A case that could not be scored must not raise the pass rate by its absence.
        assertion_log.record(run="", status="not shown", usage={}, case=None)
        raise
    found = [_explained(run, one, outcome) for one, outcome in zip(required, run.requirements, strict=True)]
    run = run.model_copy(update={"requirements": found})
    case = [f"{label}: {_cut(text)}" for label, text in (("Prompt", prompt), ("Answer", answer))]
    lines = [f"{o.requirement}: {o.status}. {o.detail}" for o in requirements.unmet(found)]
    _conclude(run, found, lines + case, case=run.model_dump_json())


def assert_no_worse(
    run: Run, margin: float | Mapping[AnyMetric, float], *, system: str | None = None
) -> None:
    """Fail unless the run shows that no system is worse than the baseline by more than the margin.

    A number applies to every main metric that has a direction, in that metric's units; a dict gives a margin
    to each metric that it names. Too few examples to tell is a failure.
    """
    __tracebackhide__ = True
    if not isinstance(run, Run):
        raise InputError("assert_no_worse() needs a run; give it what evaluate() returned.")
    record, found = run._record, []
    if isinstance(margin, Mapping):
        margins = {key if isinstance(key, str) else _metric(key).name: size for key, size in margin.items()}
    else:
        margins = {m.name: margin for m in record.metrics if m.primary and m.direction != "neither"}
        found = requirements.views_left_out(record)
    if not margins:
        raise InputError("No metric here has a better and a worse; name one that has.")
    listed = [{"metric": name, "margin": size, "system": system} for name, size in margins.items()]
    required = Spec.of({"requirements": listed}, "assert_no_worse()").requirements
    requirements.check(required, record.metrics, record.systems)
    found += requirements.outcomes(record, required)
    _conclude(record, found, list(map(requirements.sentence, requirements.unmet(found))))


def _conclude(run: records.Run, found: list[Outcome], lines: list[str], **entry: Any) -> None:
    __tracebackhide__ = True
    statuses = {outcome.status for outcome in found}
    status = next((bad for bad in ("not met", "not shown") if bad in statuses), "met")
    assertion_log.record(run=run.id, status=status, usage=usage_of(run), **entry)
    if status != "met":
        raise AssertionError("\n".join(lines))


def _metric(given: AnyMetric) -> Metric:
    """As far as it is known before anything is scored."""
    chosen = choose([given])
    if chosen.criteria:
        criterion = load_criterion(chosen.criteria[0])
        return Metric(name=criterion.name, view="judge", direction="higher", pass_mark=criterion.pass_mark)
    return (chosen.functions or [parse_rule(chosen.rules[0])])[0].metric


def _requirement(given: AnyMetric, threshold: float | None) -> Requirement:
    metric = _metric(given)
    lower = metric.direction == "lower"
    if metric.direction == "neither":
        raise InputError(f"{metric.name} has no better and worse, so it cannot be asserted; choose another.")
    if threshold is None and metric.kind == "pass_fail":
        threshold = 0.0 if lower else 1.0
    elif threshold is None and metric.pass_mark is not None:
        # Where lower is better, the mark itself is a fail.
        threshold = metric.pass_mark - 2 * requirements.ROUNDING if lower else metric.pass_mark
    if threshold is None or not is_number(threshold):
        raise InputError(f"{metric.name} needs a threshold; give one, as in {{{metric.name!r}: 0.5}}.")
    return Requirement.model_validate({"metric": metric.name, "at_most" if lower else "at_least": threshold})


def _explained(run: records.Run, required: Requirement, outcome: Outcome) -> Outcome:
    """One case has no interval to speak of, and does have a reason."""
    score = run.column(required.metric, _SYSTEM).get("1")
    limit = f"at least {required.at_least:g}" if required.at_most is None else f"at most {required.at_most:g}"
    detail = outcome.detail
    if score and score.value is not None:
        said = ": ".join(filter(None, [f"Score {score.value:.4g}", score.reason.rstrip(". ")]))
        detail = f"{said}. {run.metric[required.metric].doubt}".strip()
    return replace(outcome, requirement=f"{required.metric} {limit}", detail=detail)


def _text(value: object, what: str) -> str:
    if not isinstance(value, str):
        raise InputError(f"A case's {what} must be text, and this is {type(value).__name__}; convert it.")
    return value.encode(errors="replace").decode()


def _texts(value: str | Sequence[str] | None, what: str) -> list[str]:
    given = value if isinstance(value, list | tuple) else [] if value is None else [value]
    return [text for text in (_text(one, what) for one in given) if text.strip()]


def _cut(text: str) -> str:
    return repr(text) if len(text) <= _SHOWN else f"{text[:_SHOWN]!r}…"
