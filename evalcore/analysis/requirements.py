"""Whether a run meets what is required of it: a spec's requirements, `--fail-on` and the assertions.

What could not be measured is "not shown", which fails as "not met" does, or a broken run would pass.
"""

import math
from collections import Counter
from collections.abc import Collection, Iterable
from difflib import get_close_matches

from evalcore.analysis import wording
from evalcore.analysis.changes import values
from evalcore.analysis.statistics import stats
from evalcore.analysis.statistics.summary import bounds_of
from evalcore.core.errors import InputError
from evalcore.core.records import TASK, Answer, Metric, Outcome, Run, Standing, Summary
from evalcore.core.spec import COST, LATENCY, Requirement
from evalcore.core.text.messages import joined, say

FEWEST_TIMED = 20
"""With fewer, the slowest 5% of the answers is less than one answer."""
ROUNDING = 1e-9
_Found = tuple[Standing, str]


def check(required: Iterable[Requirement], metrics: Iterable[Metric], systems: Collection[str]) -> None:
    """Refuse, before any long work, a requirement that is misspelt or that no figure could decide."""
    ranges = {metric.name: bounds_of(metric) for metric in metrics}
    known = list(dict.fromkeys([*ranges, LATENCY, COST]))
    for one in required:
        if one.metric not in known:
            close = get_close_matches(one.metric, known, n=1)
            if close:
                raise InputError(
                    say(
                        "A requirement names '{metric}', which this run does not measure; did you mean "
                        "{close}?",
                        metric=one.metric,
                        close=close[0],
                    )
                )
            raise InputError(
                say(
                    "A requirement names '{metric}', which this run does not measure; add it, or choose "
                    "from: {known}.",
                    metric=one.metric,
                    known=", ".join(known),
                )
            )
        low, high = ranges.get(one.metric, (0, math.inf))
        outside = [end for end in (one.at_least, one.at_most) if end is not None and not low <= end <= high]
        if outside or (one.margin or 0) >= high - low:
            figure = one.margin or outside[0]
            if (low, high) == (0, 1):
                raise InputError(
                    say(
                        "{metric} runs from 0 to 1, so {figure:g} decides nothing; give a figure inside it, "
                        "such as 0.05 for 5%.",
                        metric=one.metric,
                        figure=figure,
                    )
                )
            raise InputError(
                say(
                    "{metric} runs from {low:g} to {high:g}, so {figure:g} decides nothing; give a figure "
                    "inside it.",
                    metric=one.metric,
                    low=low,
                    high=high,
                    figure=figure,
                )
            )
        if one.system is not None and one.system not in systems:
            raise InputError(
                say(
                    "A requirement names the system {system!r}; choose from: {systems}.",
                    system=one.system,
                    systems=", ".join(systems),
                )
            )


def outcomes(run: Run, required: Iterable[Requirement]) -> list[Outcome]:
    """A requirement that names no system holds for each but the baseline, or for the only one."""
    return [
        Outcome(_asked(run, one), system, *_found(run, one, system))
        for one in required
        for system in ([one.system] if one.system else run.systems[1:] or run.systems)
    ]


def nothing_worse(run: Run) -> list[Outcome]:
    """`--fail-on worse`, which asks only that no harm is proven. Each detail can stand alone."""
    if len(run.systems) < 2:
        why = "there is only one system, so nothing was compared."
        return [Outcome("Nothing is worse", run.baseline, "not shown", why)]
    found = views_left_out(run)
    for row in run.summary:
        metric = run.metric[row.metric]
        if row.system == run.baseline or not metric.primary or metric.direction == "neither":
            continue
        status: Standing = "met"
        detail = ""
        if row.verdict == "worse":
            status = "not met"
            detail = f"{row.system} is worse on {metric.name} ({wording.line(metric, row).figures})."
        elif not row.n_paired and metric.kind != "distance":
            status = "not shown"
            detail = f"{metric.name} has no example scored for both {run.baseline} and {row.system}."
        found.append(Outcome(f"{wording.title(metric)} is not worse", row.system, status, detail))
    return found


def views_left_out(run: Run) -> list[Outcome]:
    impossible = ("judge", "probes") if run.only_labels else ()
    return [
        Outcome("Nothing is worse", run.systems[-1], "not shown", f"the {view} view was not computed. {need}")
        for view, need in run.missing.items()
        if view in run.spec.get("views", []) and view not in impossible
    ]


def unmet(found: Iterable[Outcome]) -> list[Outcome]:
    return [outcome for outcome in found if outcome.status != "met"]


def sentence(outcome: Outcome) -> str:
    return f"{outcome.status.capitalize()} for {outcome.system}. {outcome.requirement}. {outcome.detail}"


def _asked(run: Run, one: Requirement) -> str:
    if one.metric == LATENCY:
        return say("95% of answers within {seconds:g} s", seconds=one.at_most)
    if one.metric == COST:
        return say("Cost per answer at most {cost}", cost=_dollars(one.at_most or 0))
    metric = run.metric.get(one.metric)
    share = metric is not None and wording.is_share(metric)

    def exact(value: float) -> str:
        return f"{100 * value:g}%" if share else f"{value:g}"

    if one.margin is not None:
        points = f"{100 * one.margin:g}"
        margin = say("{number} points", number=points) if share else exact(one.margin)
        wanted = [say("no worse than {baseline} by more than {margin}", baseline=run.baseline, margin=margin)]
    else:
        wanted = [] if one.at_least is None else [say("at least {limit}", limit=exact(one.at_least))]
        wanted += [] if one.at_most is None else [say("at most {limit}", limit=exact(one.at_most))]
    return joined([wording.title(metric) if metric else one.metric, wording.all_of(wanted)], ": ")


def _found(run: Run, one: Requirement, system: str) -> _Found:
    if system not in run.systems:
        return "not shown", say("This run has no such system.")
    if one.metric in (LATENCY, COST):
        answers = [a for a in run.answers if a.system == system and run.example[a.example].set == TASK]
        if not answers:
            return "not shown", say("It was not asked to answer; include the Rules view.")
        if one.metric == COST:
            return _cost(answers, one.at_most or 0)
        made = run.provenance.get("systems", {}).get(system, {})
        return _latency(answers, one.at_most or 0, batched="device" in made)
    row = next((row for row in run.rows(system) if row.metric == one.metric), None)
    if row is None:
        needs = [need for view, need in run.missing.items() if view in run.spec.get("views", [])]
        return "not shown", joined([say("It was not measured."), *needs])
    metric = run.metric[one.metric]
    if row.mean is None:
        return "not shown", _with_cause(say("Nothing was scored"), run, row) + "."
    if metric.doubt:
        return "not shown", say(
            "The figure is {figure}. {doubt}", figure=wording.figure(metric, row.mean), doubt=metric.doubt
        )
    if one.margin is not None:
        return _margin(run, metric, row, one.margin)
    status, detail = _threshold(run, metric, row, one)
    for finding in run.findings if status == "met" else ():
        inflated = (finding.evidence or {}).get("inflates")
        if finding.system == system and isinstance(inflated, list) and metric.name in inflated:
            return "not shown", joined([detail, finding.message])
    return status, detail


def _threshold(run: Run, metric: Metric, row: Summary, one: Requirement) -> _Found:
    """Decided on these examples, as a test is. The unscored ones could have had any score."""
    assert row.mean is not None
    least = -math.inf if one.at_least is None else one.at_least - ROUNDING
    most = math.inf if one.at_most is None else one.at_most + ROUNDING
    low, high = _with_unscored(run, metric, row)
    figure, examples = wording.figure(metric, row.mean), wording.examples(row.n)
    detail = say("{figure} on {examples}", figure=figure, examples=examples)
    if row.mean_low is not None and row.mean_high is not None:
        detail = say(
            "{figure} on {examples}, and likely {range} on others like them",
            figure=figure,
            examples=examples,
            range=wording.span(metric, row.mean_low, row.mean_high),
        )
    if row.unscored:
        detail = joined([detail, _with_cause(say("{count:,} unscored", count=row.unscored), run, row)], "; ")
    detail += "."
    if least <= low and high <= most:
        return "met", detail
    if high < least or low > most:
        return "not met", detail
    return "not shown", joined([detail, say("It depends on what was not scored.")])


def _with_unscored(run: Run, metric: Metric, row: Summary) -> stats.Interval:
    """The least and the most that the figure would be, had every example been scored."""
    assert row.mean is not None
    if not row.unscored:
        return row.mean, row.mean
    floor, ceiling = bounds_of(metric)
    if metric.corpus or any(score.weight != 1 for score in run.column(metric.name, row.system).values()):
        return floor, ceiling
    share = row.unscored / (row.n + row.unscored)
    return row.mean + share * (floor - row.mean), row.mean + share * (ceiling - row.mean)


def _margin(run: Run, metric: Metric, row: Summary, margin: float) -> _Found:
    """Met only where the whole interval of the change lies within the margin."""
    if row.system == run.baseline:
        return "not shown", say("There is no baseline to compare it with; give two systems.")
    if metric.direction == "neither":
        return "not shown", say("Neither more nor less of this is worse; use at_least or at_most.")
    if row.delta is None or not row.n_paired:
        return "not shown", row.note or say("No example was scored for both systems.")
    low, high, lost = _change(run, metric, row)
    worst, best = (low, high) if metric.direction == "higher" else (-high, -low)
    likely = say("the true change could be of any size.")
    if math.isfinite(high - low):
        likely = say(
            "the true change could be from {low} to {high}.",
            low=wording.difference(metric, low, unit=False),
            high=wording.difference(metric, high),
        )
    figure, examples = wording.movement(metric, row), wording.examples(row.n_paired)
    detail = say("{figure} on {examples}", figure=figure, examples=examples)
    if lost:
        detail = say(
            "{figure} on {examples}, and {lost:,} more scored for {baseline} alone",
            figure=figure,
            examples=examples,
            lost=lost,
            baseline=run.baseline,
        )
        detail = _with_cause(detail, run, row)
    detail = joined([detail, likely], "; ")
    if worst >= -margin - ROUNDING:
        return "met", detail
    if best < -margin:
        return "not met", detail
    fix = (
        say("Get the rest scored, or use more examples to tell.")
        if lost
        else say("Use more examples to tell.")
    )
    return "not shown", joined([detail, fix])


def _change(run: Run, metric: Metric, row: Summary) -> tuple[float, float, int]:
    """The change's interval, widened for what these examples may have missed, and how many were lost."""
    assert row.delta is not None and row.n_paired
    n, (floor, ceiling) = row.n_paired, bounds_of(metric)
    down = math.inf if row.low is None else row.delta - row.low
    up = math.inf if row.high is None else row.high - row.delta
    own, theirs = values(run, metric.name, row.system), values(run, metric.name, run.baseline)
    reach = ceiling - floor
    if metric.kind == "number" or metric.corpus:
        # The permutation interval has no width where few scores changed. So, as the pass/fail interval
        # does, count one unseen rise and one unseen fall across the whole range.
        jump = reach
        if math.isinf(reach):
            tied = (row.n_up or 0) + (row.n_down or 0) < n
            seen = [*own.values(), *theirs.values()]
            jump = (max(seen) - min(seen) or math.inf) if tied else 0
        unseen = stats.student(n) * jump * math.sqrt(2) / (n + 2)
        down, up = math.hypot(down, unseen), math.hypot(up, unseen)
    low, high = max(row.delta - down, -reach), min(row.delta + up, reach)
    # Failing on the hard examples must not pass for doing well on the rest.
    if lost := len(theirs.keys() - own.keys()):
        share = lost / (n + lost)
        low, high = (1 - share) * low - share * reach, (1 - share) * high + share * reach
    return low, high, lost


def _latency(answers: list[Answer], limit: float, batched: bool) -> _Found:
    times = sorted(answer.seconds for answer in answers if answer.seconds is not None)
    if not times:
        local = say(
            "A local model answers in batches, so no answer has a time of its own; time it at an endpoint."
        )
        return "not shown", local if batched else say("No answer was timed.")
    count, slow = len(answers), sum(seconds > limit for seconds in times)
    spare, untimed = count // 20, count - len(times)
    p95 = times[len(times) - len(times) // 20 - 1]
    detail = say(
        "The 95th percentile is {seconds:.3g} s, and {slow:,} of {total:,} answers were too slow.",
        seconds=p95,
        slow=slow,
        total=len(times),
    )
    if untimed:
        detail = joined([detail, say("{count:,} more failed, and so have no time.", count=untimed)])
    if slow > spare:
        return "not met", detail
    if count < FEWEST_TIMED:
        return "not shown", joined(
            [detail, say("A 95th percentile needs at least {count} answers.", count=FEWEST_TIMED)]
        )
    return "met" if slow + untimed <= spare else "not shown", detail


def _cost(answers: list[Answer], limit: float) -> _Found:
    costs = [answer.cost for answer in answers if answer.cost is not None]
    if not costs:
        return "not shown", say(
            "No answer has a known cost; that needs an endpoint with prices and token counts."
        )
    mean = sum(costs) / len(costs)
    detail = say(
        "{cost} on average, over {count:,} of {total:,} answers.",
        cost=_dollars(mean),
        count=len(costs),
        total=len(answers),
    )
    if sum(costs) > limit * len(answers) * (1 + ROUNDING):
        return "not met", detail
    return "met" if len(costs) == len(answers) else "not shown", detail


def _dollars(amount: float) -> str:
    return "$" + f"{amount:.9f}".rstrip("0").rstrip(".")


def _with_cause(text: str, run: Run, row: Summary) -> str:
    reasons = Counter(s.reason for s in run.column(row.metric, row.system).values() if s.value is None)
    reason = max(reasons, key=reasons.__getitem__, default="")
    return say("{text} ({reason})", text=text, reason=reason) if reason else text
