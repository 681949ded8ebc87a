"""What changed most between the baseline's answers and another system's, as blocks."""

from evalcore.analysis.habits import Habit, Habits, compare_habits
from evalcore.core.records import Run
from evalcore.core.text.messages import tr
from evalcore.report.blocks.kinds import Block, Cell, Facts, Heading, Table, Text

_FEW = 10


def what_changed(run: Run, system: str) -> list[Block]:
    """Empty for the baseline, and where the two systems answered no example in common."""
    if run.only_labels:
        return [Text(tr("A classifier writes no text, so its health and habits are not checked."), "small")]
    habits = compare_habits(run, system)
    if habits is None:
        return []
    heading = Heading(tr("What changed most between the systems"))
    if habits.identical == habits.n:
        return [
            heading,
            Text(
                tr(
                    "Nothing: {system} gave the same answers as {baseline}.",
                    system=system,
                    baseline=run.baseline,
                )
            ),
            _basis(habits),
        ]
    rows = [
        [Cell(tr("Length (median)")), *(Cell(_length(n)) for n in (habits.words_before, habits.words_after))],
        *(_row(tr("Opens with “{phrase}”", phrase=habit.text), habit, habits.n) for habit in habits.openings),
        *(_row(tr("Ends with “{phrase}”", phrase=habit.text), habit, habits.n) for habit in habits.endings),
    ]
    same = habits.n - habits.longer - habits.shorter
    facts = [
        (
            tr("Length"),
            tr(
                "{longer:,} grew, {shorter:,} shrank and {same:,} kept their length.",
                longer=habits.longer,
                shorter=habits.shorter,
                same=same,
            ),
        ),
        (tr("Words that came"), _listed(habits.came, habits.n)),
        (tr("Words that went"), _listed(habits.went, habits.n)),
    ]
    return [heading, Table([tr("Answers"), run.baseline, system], rows), Facts(facts), _basis(habits)]


def _length(words: float) -> str:
    number = f"{words:,.1f}".removesuffix(".0")
    return tr("1 word") if words == 1 else tr("{number} words", number=number)


def _share(count: int, n: int, of_all: bool = False) -> str:
    """A percentage of under a hundred answers would claim too much."""
    if n >= 100:
        return f"{count / n:.0%}"
    return tr("{count} of {total}", count=count, total=n) if of_all else str(count)


def _row(label: str, habit: Habit, n: int) -> list[Cell]:
    return [Cell(label), *(Cell(_share(count, n, of_all=True)) for count in (habit.before, habit.after))]


def _listed(habits: list[Habit], n: int) -> str:
    shifts = [f"“{habit.text}” ({_share(habit.before, n)} → {_share(habit.after, n)})" for habit in habits]
    return ", ".join(shifts) or tr("None stands out.")


def _basis(habits: Habits) -> Text:
    read = tr("the {count:,} examples", count=habits.n) if habits.n > 1 else tr("the one example")
    if habits.n < habits.total:
        read = tr(
            "a fixed random sample of {count:,} of the {total:,} examples", count=habits.n, total=habits.total
        )
    caution = (
        tr("Too few to generalise from.") if habits.n < _FEW else tr("They describe, and decide no verdict.")
    )
    return Text(
        tr(
            "Figures count answers, before → after, in {examples} that both systems answered. {caution}",
            examples=read,
            caution=caution,
        ),
        "small",
    )
