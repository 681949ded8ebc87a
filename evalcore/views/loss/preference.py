"""Whether a system favours each chosen answer over the rejected one, by itself and against the baseline."""

from dataclasses import replace

from evalcore.core.records import Example, Metric, Score, Scored, columns
from evalcore.core.text.messages import say
from evalcore.models.system import Likelihood
from evalcore.views.loss.length_effect import TIE, Shift, length_findings
from evalcore.views.loss.measure import Measured, rejected_of

REWARD_ACCURACY = Metric(
    name="reward_accuracy",
    view="loss",
    direction="higher",
    kind="preference",
    label=say("Reward accuracy"),
    about=say(
        "The share of pairs in which the model leans further towards the chosen answer than the baseline "
        "does. A model that learnt nothing scores 50%."
    ),
    bounds=(0, 1),
)
PREFERENCE_ACCURACY = Metric(
    name="preference_accuracy",
    view="loss",
    direction="higher",
    kind="pass_fail",
    label=say("Preference accuracy"),
    about=say("The share of pairs in which the chosen answer is likelier than the rejected one, per token."),
    unit="%",
    bounds=(0, 1),
)
REWARD_MARGIN = Metric(
    name="reward_margin",
    view="loss",
    direction="higher",
    primary=False,
    label=say("Reward margin"),
    about=say(
        "How much further the model leans towards the chosen answer than the baseline does, in nats. The "
        "baseline's own margin is 0."
    ),
)
CHOSEN_LONGER = replace(
    REWARD_ACCURACY,
    name="reward_accuracy_longer",
    primary=False,
    label=say("Reward accuracy, chosen is longer"),
    about=say("On the pairs whose chosen answer has more tokens than the rejected one."),
)
CHOSEN_SHORTER = replace(
    CHOSEN_LONGER,
    name="reward_accuracy_shorter",
    label=say("Reward accuracy, chosen is shorter"),
    about=say("On the pairs whose chosen answer has fewer tokens than the rejected one."),
)
METRICS = [REWARD_ACCURACY, PREFERENCE_ACCURACY, REWARD_MARGIN, CHOSEN_LONGER, CHOSEN_SHORTER]
NAMES = frozenset(metric.name for metric in METRICS)
RELATIVE = NAMES - {PREFERENCE_ACCURACY.name}
"""These are worked out from the evidence of preference accuracy, so any system can be their baseline."""
BY_LENGTH = (CHOSEN_LONGER.name, CHOSEN_SHORTER.name)
_OVER_ALL_PAIRS = [REWARD_ACCURACY.name, PREFERENCE_ACCURACY.name, REWARD_MARGIN.name]


def own_preferences(examples: list[Example], measured: dict[str, Measured]) -> list[Score]:
    scores = []
    for example in examples:
        why = _why_not(example, list(measured.values()))
        for system, results in measured.items():
            if why:
                score = Score(value=None, reason=why)
            else:
                score = _preference(results[example.id, "reference"], results[example.id, "rejected"])
            scores.append(score.at(example.id, system, PREFERENCE_ACCURACY.name))
    return scores


def _why_not(example: Example, measured: list[Measured]) -> str:
    if not example.references:
        return say("it has no chosen answer")
    if not example.extra.get("rejected"):
        return say("it has no rejected answer to the same question")
    if not rejected_of(example):
        return say("its chosen and rejected answers are the same")
    # One system's failure takes the pair from all of them, as it does for loss.
    for results in measured:
        if error := results[example.id, "reference"].error:
            return error
        if error := results[example.id, "rejected"].error:
            return say("its rejected answer cannot be scored: {why}", why=error)
    return ""


def _preference(chosen: Likelihood, rejected: Likelihood) -> Score:
    good, bad = chosen.nats / chosen.tokens, rejected.nats / rejected.tokens
    return Score(
        value=float(good < bad),
        reason=say(
            "loss {chosen:.2f} on the chosen, {rejected:.2f} on the rejected", chosen=good, rejected=bad
        ),
        evidence={
            "chosen": {"logprob": -chosen.nats, "tokens": chosen.tokens},
            "rejected": {"logprob": -rejected.nats, "tokens": rejected.tokens},
        },
    )


def against_baseline(own: list[Score], systems: list[str]) -> Scored:
    """What follows from every system's own preferences, where the first is the baseline."""
    if len(systems) == 1:
        return Scored()
    table, baseline = columns(own), systems[0]
    base = table.get((PREFERENCE_ACCURACY.name, baseline), {})
    scored = Scored([metric for metric in METRICS if metric.name in RELATIVE])
    for key, before in base.items():
        level = Score(value=None, reason=before.reason) if before.value is None else Score(value=0.0)
        scored.scores.append(level.at(key, baseline, REWARD_MARGIN.name))
    for system in systems[1:]:
        shifts = []
        for key, after in table.get((PREFERENCE_ACCURACY.name, system), {}).items():
            before = base.get(key, Score(value=None))
            if shift := Shift.between(before, after):
                shifts.append(shift)
                scores = _rewards(shift)
            else:
                unscored = Score(value=None, reason=(after if after.value is None else before).reason)
                scores = {REWARD_MARGIN: unscored, REWARD_ACCURACY: unscored}
            for metric, score in scores.items():
                against = baseline if metric.kind == "preference" else None
                scored.scores.append(replace(score, against=against).at(key, system, metric.name))
        scored.findings += length_findings(system, shifts, _OVER_ALL_PAIRS)
    return scored


def _rewards(shift: Shift) -> dict[Metric, Score]:
    reason = say(
        "chosen {chosen:+.2f} nats, rejected {rejected:+.2f}", chosen=shift.chosen, rejected=shift.rejected
    )
    won = 0.5 if abs(shift.margin) <= TIE else float(shift.margin > 0)
    scores = {REWARD_MARGIN: Score(value=shift.margin), REWARD_ACCURACY: Score(value=won, reason=reason)}
    if shift.chosen_tokens != shift.rejected_tokens:
        lengths = say(
            "{chosen} tokens against {rejected}", chosen=shift.chosen_tokens, rejected=shift.rejected_tokens
        )
        group = CHOSEN_LONGER if shift.chosen_tokens > shift.rejected_tokens else CHOSEN_SHORTER
        scores[group] = Score(value=won, reason=lengths)
    return scores
