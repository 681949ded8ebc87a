"""Every sentence that states a result, written from the numbers and claiming no more than the tests do."""

from dataclasses import dataclass, replace
from typing import Literal, get_args

from evalcore.analysis.statistics.summary import view_verdict
from evalcore.core.records import Aspect, Metric, Run, Summary, Verdict, View

FEW = 10
"""Under this many paired examples, counts lead."""


@dataclass(frozen=True)
class ViewText:
    title: str
    asks: str
    measures: str
    misses: str
    better: str
    worse: str
    unclear: str


VIEW_TEXT: dict[View, ViewText] = {
    "loss": ViewText(
        "Loss",
        "Does it predict the right answers better?",
        "How likely the model finds each reference answer, token by token, on examples it never saw.",
        "Whether its own answers are any good. Copying the references' style lowers loss as facts do.",
        "It predicts the reference answers better.",
        "It predicts the reference answers worse.",
        "No clear change in how well it predicts the reference answers.",
    ),
    "rules": ViewText(
        "Rules",
        "Did it reach the training goal?",
        "Checks in code on the model's own answers: whether they are right, and have the asked form.",
        "The meaning of free text. There, a wrong answer in the right form passes.",
        "Its answers do better on the rules.",
        "Its answers do worse on at least one rule.",
        "No clear gain or loss on the rules.",
    ),
    "judge": ViewText(
        "Judge",
        "Are the answers any good?",
        "Another model, or a person, reads each answer and scores it.",
        "The judge's own mistakes and tastes. Read some of its verdicts before you trust its average.",
        "The judge rates its answers higher.",
        "The judge rates its answers lower.",
        "No clear change in how the judge rates its answers.",
    ),
    "probes": ViewText(
        "Side effects",
        "What broke that was not trained?",
        "Questions that have nothing to do with the training task, put to the model before and after.",
        "Anything that it does not ask about. No clear change here is not proof that nothing broke.",
        "It does better on questions it was not trained for.",
        "It does worse on questions it was not trained for.",
        "No clear side effect, which does not prove that there is none.",
    ),
}
Headline = Verdict | Literal["mixed", "changed", "same"]
VERDICT_LABEL: dict[Headline, str] = {
    "better": "▲ Better",
    "worse": "▼ Worse",
    "unclear": "● Unclear",
    "higher": "↑ Higher",
    "lower": "↓ Lower",
    "mixed": "◆ Mixed",
    "changed": "↔ Changed",
    "same": "= No change",
}
_NO_GOAL = "With no references or goal, that is neither good nor bad."
_HUMAN = {
    "better": "The people who rated its answers rate them higher.",
    "worse": "The people who rated its answers rate them lower.",
    "unclear": "No clear change in how people rate its answers.",
}
_SELF_REPORTED = {
    "better": "The self-reported figures are better. They came with the file and were not measured here.",
    "worse": "A self-reported figure is worse. It came with the file and was not measured here.",
    "unclear": "No clear change in the self-reported figures, which were not measured here.",
}


@dataclass(frozen=True)
class Line:
    """One metric on a card."""

    title: str
    figures: str
    detail: str


@dataclass(frozen=True)
class Card:
    view: View
    verdict: Headline | None
    """None when the view was not computed, or there is nothing to compare with."""
    sentence: str
    lines: list[Line]


def card(run: Run, system: str, view: View) -> Card:
    rows = [row for row in run.rows(system, view) if run.metric[row.metric].primary]
    if not rows:
        return Card(view, None, run.missing.get(view, "Only descriptive figures were computed."), [])
    lines = card_lines(run, rows, rows)
    if system == run.baseline:
        return Card(view, None, "One system, so there is nothing to compare it with.", lines)
    rows = [row for row in rows if run.metric[row.metric].kind != "distance"]
    if not rows:
        return Card(view, None, "This shows how far it moved, which is neither good nor bad.", lines)
    if any(row.n_paired for row in rows) and (qualified := _qualified(run, rows)):
        return Card(view, *qualified, lines)
    verdict = view_verdict(rows)
    text = VIEW_TEXT[view]
    sentence = {"better": text.better, "worse": text.worse}.get(verdict, text.unclear)
    deciding = [
        run.metric[row.metric] for row in rows if row.n_paired and verdict in ("unclear", row.verdict)
    ]
    if deciding and view == "judge" and all(m.name.partition(":")[0] == "human" for m in deciding):
        sentence = _HUMAN[verdict]
    elif deciding and all(metric.self_reported for metric in deciding):
        sentence = _SELF_REPORTED[verdict]
    elif any(metric.self_reported for metric in deciding):
        sentence += " Some of these figures are self-reported."
    if not any(row.n_paired for row in rows):
        sentence = "No example was scored for both systems, so nothing can be said."
    elif verdict == "unclear" and all(run.metric[row.metric].doubt for row in rows):
        sentence = f"These scores decide nothing. {run.metric[rows[0].metric].doubt}"
    elif verdict == "unclear" and (moved := [row for row in rows if row.verdict in ("higher", "lower")]):
        name = title(run.metric[moved[0].metric])
        return Card(
            view, "changed", f"{name} is {moved[0].verdict}, which is neither good nor bad here.", lines
        )
    return Card(view, verdict, sentence, lines)


def _qualified(run: Run, rows: list[Summary]) -> tuple[Headline, str] | None:
    """The headline, where content and form part ways or where no rule could tell content."""
    of = {
        aspect: [row for row in rows if run.metric[row.metric].aspect == aspect]
        for aspect in get_args(Aspect)
    }
    verdict, gains = view_verdict(rows), [row for row in rows if row.verdict == "better"]
    fallen = [row for row in of["content"] if (row.delta or 0) < 0]
    formed = any(row.verdict in ("better", "higher") for row in of["form"])
    if fallen and (formed or (gains and not any(row in of["content"] for row in gains))):
        gain = "Its form improved" if formed else "It gained on another rule"
        loss = f"but fewer answers are right ({movement(run.metric[fallen[0].metric], fallen[0])})"
        if any(row.verdict == "worse" for row in fallen):
            return "worse", f"{gain}, {loss}."
        return "worse" if verdict == "worse" else "mixed", f"{gain}, {loss}. That fall could be chance."
    if of["content"]:
        if verdict == "better" and all(row in of["form"] for row in gains):
            return "better", "Its form improved, with no clear change in how many answers are right."
        return None
    read = "see the Judge view" if any(metric.view == "judge" for metric in run.metrics) else "add the judge"
    unread = f"To learn whether the answers are right, {read}."
    if gains and verdict == "better" and all(row in of["wording"] for row in gains):
        return "changed", f"Its wording is closer to the references, and only wording was measured. {unread}"
    metrics = [run.metric[row.metric] for row in rows]
    if all(metric.why and metric.direction == "neither" for metric in metrics):
        limit = f"Only wording was measured. {unread}" if of["wording"] else _NO_GOAL
        if moved := [row for row in rows if row.verdict]:
            return "changed", f"{title(run.metric[moved[0].metric])} is {moved[0].verdict}. {limit}"
        if any(row.n_up or row.n_down for row in rows):
            return "changed", f"The answers differ, by no more than chance could explain. {limit}"
        return "same", f"No figure moved. {limit}"
    if verdict == "better" and all(metric.why for metric in metrics):
        return "better", f"More of its answers have the references' form. {unread}"
    return None


def card_lines(run: Run, shown: list[Summary], rows: list[Summary]) -> list[Line]:
    """Where some of the view's `rows` have a verdict, an unclear line must not seem to share it."""
    decided = any(row.verdict in ("better", "worse") for row in rows)
    lines = [line(run.metric[row.metric], row) for row in shown]
    return [
        replace(made, detail=f"Unclear: {made.detail}") if decided and row.verdict == "unclear" else made
        for made, row in zip(lines, shown, strict=True)
    ]


def title(metric: Metric) -> str:
    unmarked = metric.self_reported and "self-reported" not in metric.title.lower()
    return f"{metric.title} (self-reported)" if unmarked else metric.title


def line(metric: Metric, row: Summary) -> Line:
    left_out = f"; {row.unscored} unscored" if row.unscored else ""
    if row.delta is None:
        spread = f"likely {span(metric, row.mean_low, row.mean_high)}, " if row.mean_low is not None else ""
        alone = f"{row.system} alone: " if row.n_paired == 0 and row.n else ""
        return Line(title(metric), figure(metric, row.mean), f"{alone}{spread}{examples(row.n)}{left_out}")
    figures = movement(metric, row)
    if (row.n_paired or 0) < FEW:
        return Line(title(metric), figures, f"{counts(metric, row)}; too few to generalise{left_out}")
    if metric.kind == "preference":
        likely = f"likely {span(metric, row.mean_low, row.mean_high)}, where 50% is a draw"
        return Line(title(metric), figures, f"{counts(metric, row)}; {likely}{left_out}")
    change = f"{difference(metric, row.delta)}, likely {interval(metric, row)}"
    return Line(title(metric), figures, f"{change}; {examples(row.n_paired or 0)}{left_out}")


def movement(metric: Metric, row: Summary) -> str:
    """The figures of a row that has a comparison."""
    if metric.kind == "preference":
        return f"{figure(metric, row.after)} preferred"
    return f"{figure(metric, row.before)} → {figure(metric, row.after)}"


def counts(metric: Metric, row: Summary) -> str:
    up, down = row.n_up or 0, row.n_down or 0
    if metric.kind == "preference":
        return f"wins {up:,}, ties {(row.n_paired or 0) - up - down:,}, loses {down:,}"
    if metric.direction == "neither":
        return f"{up} of {row.n_paired} rose, {down} fell"
    gained, lost = (up, down) if metric.direction == "higher" else (down, up)
    return f"{gained} of {row.n_paired} improved" + (f", {lost} got worse" if lost else "")


def examples(count: int) -> str:
    return f"{count:,} example{'' if count == 1 else 's'}"


def is_share(metric: Metric) -> bool:
    return metric.unit == "%" or metric.kind in ("pass_fail", "preference")


def figure(metric: Metric, value: float | None) -> str:
    if value is None:
        return "–"
    if is_share(metric):
        # Rounding must not turn a few failures into "100%", nor a few passes into "0%".
        return f"{value:.2%}" if 0 < min(value, 1 - value) < 0.005 else f"{value:.0%}"
    return f"{_number(metric, value)} {metric.unit}".strip()


def difference(metric: Metric, value: float | None, unit: bool = True) -> str:
    if value is None:
        return "–"
    size = abs(value) * 100 if is_share(metric) else abs(value)
    digits = f"{size:.{1 if 0 < size < 10 else 0}f}" if is_share(metric) else _number(metric, size)
    suffix = "points" if is_share(metric) else metric.unit
    return f"{'−' if value < 0 else '+' if value else ''}{digits} {suffix if unit else ''}".strip()


def interval(metric: Metric, row: Summary) -> str:
    if row.low is None or row.high is None:
        return "–" if row.delta is None else "any size"
    return f"{difference(metric, row.low, unit=False)} to {difference(metric, row.high, unit=False)}"


def span(metric: Metric, low: float | None, high: float | None) -> str:
    return "–" if low is None or high is None else f"{figure(metric, low)} to {figure(metric, high)}"


def score_text(metric: Metric, value: float | None) -> str:
    """One example's score."""
    passed = metric.passed(value)
    if value is None:
        return "unscored"
    if metric.kind == "preference":
        outcome = "wins" if value > 0.5 else "loses" if value < 0.5 else "ties"
        return outcome if value in (0, 0.5, 1) else f"{outcome} ({figure(metric, value)})"
    if metric.kind == "pass_fail":
        return ("yes" if value else "no") if passed is None else "✓ pass" if passed else "✗ fail"
    return {None: "", True: "✓ ", False: "✗ "}[passed] + figure(metric, value)


def _number(metric: Metric, value: float) -> str:
    if metric.corpus:
        # Papers give BLEU and its kin to a tenth of a point in a hundred.
        return f"{value:.3f}"
    size = abs(value)
    return f"{value:,.{0 if size >= 100 or not size else 1 if size >= 10 else 2 if size >= 0.01 else 4}f}"
