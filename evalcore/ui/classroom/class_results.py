"""The class's results as blocks."""

from typing import Any

from evalcore.analysis import wording
from evalcore.classroom.marks.figures import BLENDED
from evalcore.classroom.marks.flags import Flag
from evalcore.classroom.marks.leaderboard import Board, Entry
from evalcore.classroom.marks.results import Failed
from evalcore.classroom.records import Student
from evalcore.core.records import Metric
from evalcore.report.blocks.charts import GREY
from evalcore.report.blocks.kinds import Block, Cell, Figure, Folded, Table, Text
from evalcore.views.loss.measure import LOSS

MOST_DRAWN, MOST_FAILED, MOST_FLAGS, MOST_MATCHES = 15, 20, 30, 10
_CLOSE, _BEHIND = "Too close to call", "Behind the leader"
_TOP = "Could be the best"


def called(student: Student) -> str:
    return f"{student.name} ({student.id})" if student.name else student.id


def standings(board: Board, weights: dict[str, float], names: dict[str, str]) -> list[Block]:
    """`names` holds, by roster id, the real names that the instructor asked to see."""
    metric, entries = board.metric, board.entries
    if metric is None:
        return [Text("The leaderboard appears when a submission has been scored on a measure that can rank.")]
    about = f"{metric.about} {metric.direction.capitalize()} is better."
    if metric is BLENDED:
        titles, total = {m.name: m.title for m in board.choices}, sum(weights.values())
        shares = ", ".join(f"{titles.get(name, name)} {w / total:.0%}" for name, w in weights.items() if w)
        about = f"{metric.about} Weights: {shares}."
    elif metric.name == LOSS.name:
        # Its own description gives the direction.
        about = metric.about
    blocks: list[Block] = [Text(about, "small")]
    if metric.doubt:
        blocks.append(Text(f"{metric.doubt} So this order decides nothing.", "notice"))
    ranked = [entry for entry in entries if entry.rank]
    if own := next((entry for entry in ranked if entry.own), None):
        place = f"number {own.rank} of {len(ranked)}, with {wording.figure(metric, own.value)}"
        blocks.append(Text(f"You are {own.name}: {place}."))
    if len(ranked) > 1:
        close = sum(entry.with_leader for entry in ranked)
        said = f"{close} entries could be the best: the gaps to the leader may be chance."
        blocks.append(Text(said if close > 1 else "The leader is ahead by more than chance would explain."))
        blocks.append(_chart(metric, ranked))
    # Two columns, so that a phone shows them both.
    rows = [_row(metric, entry, names) for entry in entries]
    key = (
        "“Likely” is the range in which the true figure probably lies (95%). “Too close to call” means that "
        "a test against the leader, question by question, cannot rule out chance. Ranges may overlap even "
        "where it can."
    )
    return [*blocks, Table(["Place", metric.title], rows), Text(key, "small")]


def _row(metric: Metric, entry: Entry, names: dict[str, str]) -> list[Cell]:
    real = f": {names[entry.student]}" if entry.student in names else (" (you)" if entry.own else "")
    name = f"{entry.rank}. {entry.name}{real}" if entry.rank else entry.name + real
    likely = "" if entry.low is None else f"likely {wording.span(metric, entry.low, entry.high)}"
    standing = "; ".join(filter(None, [_standing(entry), entry.note]))
    return [Cell(name, standing), Cell(wording.figure(metric, entry.value), likely)]


def _standing(entry: Entry) -> str:
    if entry.rank is None:
        return "Not ranked"
    return "★ Leader" if entry.rank == 1 else f"● {_CLOSE}" if entry.with_leader else f"▼ {_BEHIND}"


def _chart(metric: Metric, ranked: list[Entry]) -> Figure:
    drawn = [entry for place, entry in enumerate(ranked) if place < MOST_DRAWN or entry.own]
    rows = []
    for place, e in enumerate(drawn):
        # Two students of one name and rank must not share a line.
        name = f"{e.rank}. {'You' if e.own else e.name}" + "\u200b" * place
        standing = _TOP if e.with_leader else _BEHIND
        rows.append({"value": e.value, "low": e.low, "high": e.high, "name": name, "standing": standing})
    axis = {"format": ".0%"} if wording.is_share(metric) else {}
    x = {"type": "quantitative", "title": None, "scale": {"zero": False}, "axis": axis | {"tickCount": 5}}

    def by_standing(*values: str) -> dict[str, Any]:
        return {"field": "standing", "title": None, "scale": {"domain": [_TOP, _BEHIND], "range": values}}

    spec = {
        "data": {"values": rows},
        "height": 130 + 28 * len(rows),
        "encoding": {
            "y": {"field": "name", "type": "nominal", "sort": None, "title": None},
            "color": by_standing("#2b7bdc", GREY),
        },
        "layer": [
            {
                "mark": {"type": "rule", "size": 3},
                "encoding": {"x": x | {"field": "low"}, "x2": {"field": "high"}},
            },
            {
                "mark": {"type": "point", "size": 170, "filled": True, "opacity": 1},
                "encoding": {"x": x | {"field": "value"}, "shape": by_standing("circle", "triangle-down")},
            },
        ],
        "config": {
            "axis": {"labelFontSize": 14},
            "legend": {"orient": "top", "direction": "vertical", "labelFontSize": 14},
        },
    }
    rest = f" The table lists all {len(ranked)}." if len(drawn) < len(ranked) else ""
    return Figure(metric.title, f"A dot is what was measured, and its line the likely range.{rest}", spec)


def absent(missing: list[tuple[Student, str]], enrolled: int) -> list[Block]:
    if not enrolled:
        return [Text("Nobody is on the roster yet, so nobody can be missing.")]
    said = Text(f"{enrolled - len(missing):,} of {enrolled:,} on the roster have a scored submission.")
    rows = [[Cell(called(student)), Cell(student.email), Cell(why)] for student, why in missing]
    return [said, Table(["Student", "Email", "Where it stands"], rows, prose=True)] if rows else [said]


def hardest(failed: list[Failed], references: bool) -> list[Block]:
    if not failed:
        return [Text("No scored submission failed a question on this measure.")]
    rows = [
        [
            Cell(_cut(item.question.prompt), f"question {item.question.id}"),
            Cell(f"{item.failed} of {item.of}", f"{item.unanswered} unanswered" if item.unanswered else ""),
            Cell(_cut(item.usual) or "(empty)", f"given by {item.times}") if item.times else Cell("–"),
            *([Cell(_cut("\n".join(item.question.references)))] if references else []),
        ]
        for item in failed[:MOST_FAILED]
    ]
    columns = ["Question", "Failed", "Commonest failing answer", *(["Reference"] if references else [])]
    hint = f"The hardest {len(rows)} of {len(failed):,} are shown. " if len(rows) < len(failed) else ""
    advice = "Where nearly everyone gives the same failing answer, check the reference."
    return [Table(columns, rows, prose=True), Text(hint + advice, "small")]


def evidence(flags: list[Flag], names: dict[str, str], questions: dict[str, str]) -> list[Block]:
    caution = Text(
        "A flag is evidence to read, and changes no score. Models that were tuned on the same data can write "
        "the same words. Short answers, the baseline's, and answers that many gave are not counted.",
        "notice" if flags else "small",
    )
    blocks: list[Block] = [caution] if flags else [Text("No submission is flagged."), caution]
    for flag in flags[:MOST_FLAGS]:
        who = names.get(flag.student, flag.student)
        other = names.get(flag.other, flag.other) or "The reference"
        rows = []
        for match in flag.matches[:MOST_MATCHES]:
            question = Cell(_cut(questions[match.question]), "the same" if match.same else "nearly the same")
            rows.append([question, Cell(_cut(match.answer)), Cell(_cut(match.other))])
        what = f"{who} and {other} answer alike" if flag.other else f"{who} repeats the references"
        rest = [Text(f"The first {len(rows)} are shown.", "small")] if len(rows) < len(flag.matches) else []
        title = f"{what} on {len(flag.matches):,} of {len(questions):,} questions"
        blocks.append(Folded(title, [Table(["Question", who, other], rows, prose=True), *rest]))
    if len(flags) > MOST_FLAGS:
        many = "So many suggest a common cause, such as shared training data."
        blocks.append(Text(f"The strongest {MOST_FLAGS} of {len(flags):,} flags are shown. {many}", "small"))
    return blocks


def _cut(text: str) -> str:
    return text if len(text) <= 300 else f"{text[:150]} … {text[-150:]}"
