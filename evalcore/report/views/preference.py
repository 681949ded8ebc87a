"""What the Loss view says where the data are pairs of a chosen and a rejected answer."""

from dataclasses import replace

from evalcore.analysis import wording
from evalcore.analysis.changes import ranked
from evalcore.analysis.statistics.summary import view_verdict
from evalcore.core.records import Run, Summary
from evalcore.core.text.messages import joined, say, tr
from evalcore.report.blocks import tables
from evalcore.report.blocks.examples import comparison, loss_measure
from evalcore.report.blocks.kinds import Block, Facts, Folded, Heading, Text
from evalcore.views.loss.length_effect import LENGTH_ONLY, LENGTH_UNTESTED
from evalcore.views.loss.preference import (
    BY_LENGTH,
    PREFERENCE_ACCURACY,
    REWARD_ACCURACY,
    REWARD_MARGIN,
)

_USUAL_BETA = 0.1
_PAIRS_SHOWN = 2
_SENTENCES = {
    "better": say("It favours the chosen answers over the rejected ones more than the baseline does."),
    "worse": say("It has moved towards the rejected answers."),
    "unclear": say("No clear change in which answer of a pair it favours."),
}


def decides(run: Run) -> bool:
    return any((m.name, m.view, m.primary) == (PREFERENCE_ACCURACY.name, "loss", True) for m in run.metrics)


def card(run: Run, system: str, rows: list[Summary]) -> wording.Card:
    """From the view's main rows. Loss stands beside them and decides nothing."""
    verdict: wording.Headline = view_verdict(rows)
    sentence = _SENTENCES[verdict]
    lines = wording.card_lines(run, sorted(rows, key=lambda row: row.verdict != verdict), rows)
    gained = any(row.verdict == "better" for row in rows)
    loss = _rows(run, system)[loss_measure(run).name]
    if gained and any((f.code, f.system) == (LENGTH_ONLY, system) for f in run.findings):
        verdict = "mixed"
        sentence = say("It gains on the pairs, but the gain follows the answers' length.")
    elif gained and verdict == "worse":
        verdict = "mixed"
        sentence = say(
            "Whole answers and single tokens disagree: by one it moved towards the chosen answers, and by "
            "the other towards the rejected."
        )
    elif gained and (loss.low or 0) > 0:
        rose = say("Its loss on the chosen answers rose, which is common in preference tuning.")
        sentence = joined([sentence, rose])
    beside = wording.line(loss_measure(run), loss)
    return wording.Card("loss", verdict, sentence, [*lines, replace(beside, standing=say("describes only"))])


def length_effect(run: Run, system: str) -> list[Block]:
    rows = _rows(run, system)
    total = rows[REWARD_ACCURACY.name].n if REWARD_ACCURACY.name in rows else 0
    if not total:
        return []
    longer, shorter = (rows[name].n for name in BY_LENGTH)
    said = tr(
        "The chosen answer is the longer in {longer:,} of {total:,} pairs and the shorter in {shorter:,}, so "
        "always picking the longer would score {share:.0%}. A model that learnt more than length is above "
        "50% on both kinds of pair.",
        longer=longer,
        total=total,
        shorter=shorter,
        share=(total + longer - shorter) / total / 2,
    )
    blocks: list[Block] = [Heading(tr("Is it only length?")), Text(said)]
    if groups := [run.metric[name] for name in BY_LENGTH if rows[name].n]:
        blocks.append(tables.results(run, system, groups))
    found = [f for f in run.findings if f.code in (LENGTH_ONLY, LENGTH_UNTESTED) and f.system == system]
    return [*blocks, *(Text(finding.message, "notice") for finding in found)]


def in_training_logs(run: Run, system: str) -> list[Block]:
    row = _rows(run, system).get(REWARD_MARGIN.name)
    if row is None or row.delta is None:
        return []
    margin = tr(
        "DPO's rewards/margins is this times beta: {margin:.3g} at the usual beta of {beta}.",
        margin=_USUAL_BETA * row.delta,
        beta=_USUAL_BETA,
    )
    facts = [
        (
            REWARD_ACCURACY.title,
            tr("DPO's rewards/accuracies, except that a tie counts half here and 0 there."),
        ),
        (REWARD_MARGIN.title, margin),
        (PREFERENCE_ACCURACY.title, tr("ORPO's rewards/accuracies, which needs no baseline.")),
    ]
    differ = tr(
        "The figures differ where training saw other text: TRL puts no chat template around plain strings, "
        "scores the line break after a turn, and cuts long pairs short."
    )
    return [Folded(tr("The same figures in TRL's log"), [Facts(facts), Text(differ, "small")])]


def weakest_pairs(run: Run, system: str) -> list[Block]:
    if system == run.baseline or not decides(run):
        return []
    metric, beside = run.metric[REWARD_ACCURACY.name], run.metric[PREFERENCE_ACCURACY.name]
    keys = ranked(run, run.metric[REWARD_MARGIN.name], system)[::-1][:_PAIRS_SHOWN]
    shown = [comparison(run, system, key, metric=metric, beside=beside) for key in keys]
    return [Heading(tr("The pairs with the lowest reward margin")), *shown] if shown else []


def _rows(run: Run, system: str) -> dict[str, Summary]:
    return {row.metric: row for row in run.rows(system, "loss")}
