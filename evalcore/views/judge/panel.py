"""Choosing the judges, checking them, and putting every answer to them."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from typing import Any

from evalcore.core.errors import InputError, ModelError
from evalcore.core.progress import share
from evalcore.core.records import Answer, Example, Finding, Metric, Progress, Scored, no_progress
from evalcore.core.spec import Spec
from evalcore.core.text.messages import message_of, say
from evalcore.models.remote.endpoint import is_endpoint
from evalcore.models.remote.meter import Meter
from evalcore.views.judge.builtin.judge import BuiltinJudge, least_change, trials
from evalcore.views.judge.card import Card, Rows, make_card
from evalcore.views.judge.criteria import Criterion, load_criterion, usual_criterion
from evalcore.views.judge.llm.judge import open_llm_judge
from evalcore.views.judge.planted import main_language
from evalcore.views.judge.protocol import Judge
from evalcore.views.judge.verdicts import absent, count_rows, judge_answers
from evalcore.views.rules.programs.bare import wants_program

SECOND = "@2"
"""Ends the names of the second judge's metrics."""


def open_judge(name: str, meter: Meter | None = None) -> Judge:
    return BuiltinJudge() if name == "builtin" else open_llm_judge(name, meter)


@dataclass
class Seat:
    """One judge of a run, and the cards that it has earned."""

    judge: Judge
    remote: bool
    suffix: str = ""
    cards: dict[str, Card] = field(default_factory=dict)
    error: str = ""

    def card(self, criterion: Criterion, examples: Sequence[Example], progress: Progress) -> Card:
        name = criterion.name + self.suffix
        if name not in self.cards:
            self.cards[name] = make_card(self.judge, criterion, progress, main_language(examples))
            if isinstance(self.judge, BuiltinJudge):
                self.cards[name].trials = trials(criterion.name)
        return self.cards[name]


@dataclass
class Panel:
    seats: list[Seat]
    criteria: list[Criterion]
    meter: Meter
    pooled: dict[str, list[Example]] = field(default_factory=dict)
    """Probes that share a criterion share its card, so all their examples decide its language."""

    @classmethod
    def of(cls, spec: Spec, meter: Meter | None = None, task: Sequence[Example] = ()) -> "Panel":
        """Checks the names and files, and calls no model."""
        criteria = [load_criterion(name) for name in dict.fromkeys(spec.criteria or [usual_criterion(task)])]
        names = [criterion.name for criterion in criteria]
        if twice := [name for name in names if names.count(name) > 1]:
            raise InputError(say("Two criteria are named {name!r}; rename one of the files.", name=twice[0]))
        if spec.second_judge == spec.judge:
            raise InputError(
                say("Both judges are {judge!r}; name another as the second, or none.", judge=spec.judge)
            )
        meter = meter or Meter(spec.judge_budget)
        chosen = [(spec.judge, ""), *([(spec.second_judge, SECOND)] if spec.second_judge else [])]
        seats = [Seat(open_judge(name, meter), is_endpoint(name), suffix) for name, suffix in chosen]
        for seat in seats:
            for criterion in criteria:
                seat.judge.check(criterion)
        return cls(seats, criteria, meter)

    @classmethod
    def for_probes(cls, spec: Spec, probes: list[tuple[Criterion, list[Example]]], meter: Meter) -> "Panel":
        """The first judge alone. Its calls count on `meter`, so that a run has one budget."""
        criteria = [criterion for criterion, _ in probes]
        distinct = list({criterion.name: criterion for criterion in criteria}.values())
        if twice := [criterion.name for criterion in criteria if criterion not in distinct]:
            raise InputError(
                say("Two probes' rubrics are named {name!r}; rename one of the files.", name=twice[0])
            )
        seat = Seat(open_judge(spec.judge, meter), is_endpoint(spec.judge))
        for criterion in distinct:
            seat.judge.check(criterion)
        pooled: dict[str, list[Example]] = {}
        for criterion, examples in probes:
            pooled.setdefault(criterion.name, []).extend(examples)
        return cls([seat], distinct, meter, pooled)

    @property
    def remote(self) -> bool:
        return any(seat.remote for seat in self.seats)

    def check_systems(self, systems: int) -> None:
        if systems < 2 and any(criterion.kind == "pairwise" for criterion in self.criteria):
            raise InputError(
                say("A pairwise criterion compares two systems' answers, and there is only one.")
            )

    def lacks(self, examples: list[Example], systems: int) -> str:
        """What the run would need before anything could be judged, or nothing."""
        self.check_systems(systems)
        if all(absent(criterion, example) for criterion in self.criteria for example in examples):
            first = self.criteria[0]
            return say(
                "The judge needs a {part} for each question to score {criterion}; add that column, "
                "or choose another criterion.",
                part=absent(first, examples[0]),
                criterion=first.name,
            )
        return ""

    def call_early(self, progress: Progress, examples: Sequence[Example] = ()) -> list[str]:
        """Take the endpoints' report cards before any long work. Returns why those that failed did."""
        first = self.criteria[0]
        for seat in self.seats:
            # The probes' judge and the view's are one, which must not be called again once it has failed.
            seat.error = self.meter.failed_judges.get(seat.suffix, "")
            try:
                if seat.remote and not seat.error:
                    seat.card(first, self.pooled.get(first.name, examples), progress)
            except ModelError as error:
                seat.error = self.meter.failed_judges[seat.suffix] = message_of(error)
        return [seat.error for seat in self.seats if seat.error]

    def describe(self) -> dict[str, Any]:
        first, *others = self.seats
        described = first.judge.describe() | {
            "criteria": [criterion.model_dump(mode="json") for criterion in self.criteria],
            "cards": {name: c.as_dict() for s in self.seats if not s.error for name, c in s.cards.items()},
        }
        for seat in others:
            described |= {"error": seat.error} if seat.error else {"second": seat.judge.describe()}
        return described | ({"usage": self.meter.as_dict()} if self.remote else {})

    def score(self, examples: list[Example], answers: list[Answer], progress: Progress) -> Scored:
        """Raises if the first judge cannot be used. A second that cannot is left out, with a finding."""
        scored = Scored()
        for place, seat in enumerate(self.seats):
            try:
                if not seat.error:
                    scored.add(self._sit(seat, examples, answers, share(progress, place, len(self.seats))))
            except ModelError as error:
                seat.error = message_of(error)
            if seat.error and not seat.suffix:
                raise ModelError(seat.error)
            if seat.error:
                message = say("The second judge was left out. {error}", error=seat.error)
                scored.findings.append(Finding(code="judge_failed", message=message))
        if self.meter.stopped:
            message = say(
                "The judge stopped at the budget, so some answers have no score. Run it again to go "
                "on: finished judgements are kept, and are not paid for twice."
            )
            scored.findings.append(Finding(code="judge_budget", message=message))
        return scored

    def rehearse(self, examples: list[Example], answers: list[Answer]) -> None:
        """For a panel whose meter is a rehearsal: counts the calls that scoring these answers would make."""
        for seat in self.seats:
            if seat.remote:
                self._sit(seat, examples, answers, no_progress)

    def _sit(self, seat: Seat, examples: list[Example], answers: list[Answer], progress: Progress) -> Scored:
        scored, parts = Scored(), 2 * len(self.criteria)
        with closing(seat.judge) as judge:
            for place, criterion in enumerate(self.criteria):
                data = self.pooled.get(criterion.name, examples)
                card = seat.card(criterion, data, share(progress, 2 * place, parts))
                metric = _metric(seat, criterion, card.doubt or _misread(seat, data))
                judging = share(progress, 2 * place + 1, parts)
                own = judge_answers(judge, criterion, examples, answers, judging)
                rows, before = count_rows(own, answers), card.rows or Rows(given=0, scored=0)
                card.rows = Rows(given=before.given + rows.given, scored=before.scored + rows.scored)
                scored.metrics.append(metric)
                scored.scores += [replace(score, metric=metric.name) for score in own]
                if metric.doubt:
                    message = say(
                        "{metric}: {doubt} Its scores are shown, but they decide nothing.",
                        metric=metric.title,
                        doubt=metric.doubt,
                    )
                    evidence = {"metric": metric.name}
                    scored.findings.append(
                        Finding(code="judge_unreliable", message=message, evidence=evidence)
                    )
        return scored


def _misread(seat: Seat, examples: list[Example]) -> str:
    sample = examples[:50]
    if isinstance(seat.judge, BuiltinJudge) and 2 * sum(map(wants_program, sample)) > len(sample):
        return say("The built-in judge reads prose, and cannot tell whether code or SQL is right.")
    return ""


def _metric(seat: Seat, criterion: Criterion, doubt: str) -> Metric:
    pairwise = criterion.kind == "pairwise"
    return Metric(
        name=criterion.name + seat.suffix,
        view="judge",
        direction="higher",
        primary=not seat.suffix,
        label=say("{label} (second judge)", label=criterion.label or criterion.name)
        if seat.suffix
        else criterion.label,
        about=seat.judge.about(criterion),
        kind="preference" if pairwise else "number",
        doubt=doubt,
        unit="%" if pairwise else "",
        bounds=(0, 1),
        pass_mark=None if pairwise else criterion.pass_mark,
        least_change=least_change(criterion.name) if isinstance(seat.judge, BuiltinJudge) else 0.0,
    )
