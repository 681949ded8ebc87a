"""A view's verdict in a word and a sentence, claiming no more than the tests do."""

from typing import get_args

from evalcore.analysis.statistics.summary import view_verdict
from evalcore.analysis.wording import Card, Headline, card_lines, movement, title
from evalcore.core.records import Aspect, Run, Summary
from evalcore.core.text.messages import joined, say
from evalcore.report.views import preference
from evalcore.views.registry import view_named

_NO_GOAL = say("With no references or goal, that is neither good nor bad.")
_HUMAN = {
    "better": say("The people who rated its answers rate them higher."),
    "worse": say("The people who rated its answers rate them lower."),
    "unclear": say("No clear change in how people rate its answers."),
}
_SELF_REPORTED = {
    "better": say(
        "The self-reported figures are better. They came with the file and were not measured here."
    ),
    "worse": say("A self-reported figure is worse. It came with the file and was not measured here."),
    "unclear": say("No clear change in the self-reported figures, which were not measured here."),
}
_OF_A_CLASSIFIER = {
    ("loss", "better"): say("It gives the right label a higher probability."),
    ("loss", "worse"): say("It gives the right label a lower probability."),
    ("loss", "unclear"): say("No clear change in the probability that it gives the right label."),
    ("rules", "better"): say("It gives the right label more often."),
    ("rules", "worse"): say("It gives the right label less often."),
    ("rules", "unclear"): say("No clear change in how often it gives the right label."),
}


def view_card(run: Run, system: str, view: str) -> Card:
    rows = [row for row in run.rows(system, view) if run.metric[row.metric].primary]
    if not rows:
        return Card(view, None, run.missing.get(view, say("Only descriptive figures were computed.")), [])
    lines = card_lines(run, rows, rows)
    if system == run.baseline:
        return Card(view, None, say("One system, so there is nothing to compare it with."), lines)
    rows = [row for row in rows if run.metric[row.metric].kind != "distance"]
    if not rows:
        return Card(view, None, say("This shows how far it moved, which is neither good nor bad."), lines)
    if view == "loss" and preference.decides(run) and any(row.n_paired for row in rows):
        return preference.card(run, system, rows)
    if any(row.n_paired for row in rows) and (qualified := _qualified(run, rows)):
        return Card(view, *qualified, lines)
    verdict = view_verdict(rows)
    if verdict == "unclear" and all(row.held for row in rows):
        most = max(run.metric[row.metric].margin for row in rows) * 100
        return Card(
            view,
            "held",
            say("On every probe, a loss of more than {points:g} points is ruled out.", points=most),
            lines,
        )
    text = view_named(view)
    sentence = {"better": text.better, "worse": text.worse}.get(verdict, text.unclear)
    if run.only_labels and all(row.metric.partition(":")[0] in ("loss", "label") for row in rows):
        sentence = _OF_A_CLASSIFIER.get((view, verdict), sentence)
    paired = [row for row in rows if row.n_paired]
    deciding = [run.metric[row.metric] for row in paired if verdict in ("unclear", row.verdict)]
    if deciding and view == "judge" and all(m.name.partition(":")[0] == "human" for m in deciding):
        sentence = _HUMAN[verdict]
    elif deciding and all(metric.self_reported for metric in deciding):
        sentence = _SELF_REPORTED[verdict]
    elif any(metric.self_reported for metric in deciding):
        sentence = joined([sentence, say("Some of these figures are self-reported.")])
    if not paired:
        sentence = say("No example was scored for both systems, so nothing can be said.")
    elif verdict == "unclear" and all(run.metric[row.metric].doubt for row in rows):
        sentence = say("These scores decide nothing. {doubt}", doubt=run.metric[rows[0].metric].doubt)
    elif verdict == "unclear" and (moved := [row for row in rows if row.verdict in ("higher", "lower")]):
        name = title(run.metric[moved[0].metric])
        if moved[0].verdict == "higher":
            return Card(
                view,
                "changed",
                say("{name} is higher, which is neither good nor bad here.", name=name),
                lines,
            )
        return Card(
            view, "changed", say("{name} is lower, which is neither good nor bad here.", name=name), lines
        )
    return Card(view, verdict, sentence, lines)


def finding_lines(run: Run) -> list[str]:
    return [f"{f.system}: {f.message}" if f.system else f.message for f in run.findings]


def _qualified(run: Run, rows: list[Summary]) -> tuple[Headline, str] | None:
    """The headline, where content and form part ways or where no rule could tell content."""
    of = {aspect: [r for r in rows if run.metric[r.metric].aspect == aspect] for aspect in get_args(Aspect)}
    verdict, gains = view_verdict(rows), [row for row in rows if row.verdict == "better"]
    fallen = [row for row in of["content"] if (row.delta or 0) < 0]
    formed = any(row.verdict in ("better", "higher") for row in of["form"])
    if fallen and (formed or (gains and not any(row in of["content"] for row in gains))):
        figures = movement(run.metric[fallen[0].metric], fallen[0])
        if formed:
            sentence = say("Its form improved, but fewer answers are right ({figures}).", figures=figures)
        else:
            sentence = say(
                "It gained on another rule, but fewer answers are right ({figures}).", figures=figures
            )
        if any(row.verdict == "worse" for row in fallen):
            return "worse", sentence
        return "worse" if verdict == "worse" else "mixed", joined(
            [sentence, say("That fall could be chance.")]
        )
    if of["content"]:
        if verdict == "better" and all(row in of["form"] for row in gains):
            return "better", say("Its form improved, with no clear change in how many answers are right.")
        return None
    if any(metric.view == "judge" for metric in run.metrics):
        unread = say("To learn whether the answers are right, see the Judge view.")
    else:
        unread = say("To learn whether the answers are right, add the judge.")
    if gains and verdict == "better" and all(row in of["wording"] for row in gains):
        return "changed", say(
            "Its wording is closer to the references, and only wording was measured. {unread}", unread=unread
        )
    metrics = [run.metric[row.metric] for row in rows]
    if all(metric.why and metric.direction == "neither" for metric in metrics):
        limit = say("Only wording was measured. {unread}", unread=unread) if of["wording"] else _NO_GOAL
        if moved := [row for row in rows if row.verdict]:
            name, rose = title(run.metric[moved[0].metric]), moved[0].verdict == "higher"
            return "changed", joined(
                [say("{name} is higher.", name=name) if rose else say("{name} is lower.", name=name), limit]
            )
        if any(row.n_up or row.n_down for row in rows):
            return "changed", say(
                "The answers differ, by no more than chance could explain. {limit}", limit=limit
            )
        return "same", say("No figure moved. {limit}", limit=limit)
    if verdict == "better" and all(metric.why for metric in metrics):
        return "better", say("More of its answers have the references' form. {unread}", unread=unread)
    return None
