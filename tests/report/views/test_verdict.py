import pytest

from evalcore.analysis.statistics.summary import summarise
from evalcore.analysis.wording import VERDICT_LABEL
from evalcore.core.records import Example, Metric, Run, Score
from evalcore.report.views.verdict import view_card

RISE, FALL, STAY = (0, 1), (1, 0), (1, 1)


def said(view, change, **metric):
    metrics = [Metric(**{"name": "m", "view": view, "direction": "higher", "kind": "pass_fail"} | metric)]
    examples, systems = [Example(id=str(n)) for n in range(12)], ["base", "tuned"]
    scores = [
        Score(value=value).at(example.id, system, metrics[0].name)
        for example in examples
        for system, value in zip(systems, change, strict=True)
    ]
    summary = summarise(metrics, systems, scores)
    run = Run(
        id="1",
        systems=systems,
        metrics=metrics,
        examples=examples,
        answers=[],
        scores=scores,
        summary=summary,
    )
    made = view_card(run, "tuned", view)
    return f"{VERDICT_LABEL[made.verdict]}: {made.sentence}", made.lines[0]


@pytest.mark.parametrize(
    ("view", "change", "sentence"),
    [
        ("loss", RISE, "▲ Better: It predicts the reference answers better."),
        ("loss", FALL, "▼ Worse: It predicts the reference answers worse."),
        ("loss", STAY, "● Unclear: No clear change in how well it predicts the reference answers."),
        ("rules", RISE, "▲ Better: Its answers do better on the rules."),
        ("rules", FALL, "▼ Worse: Its answers do worse on at least one rule."),
        ("rules", STAY, "● Unclear: No clear gain or loss on the rules."),
        ("judge", RISE, "▲ Better: The judge rates its answers higher."),
        ("judge", FALL, "▼ Worse: The judge rates its answers lower."),
        ("judge", STAY, "● Unclear: No clear change in how the judge rates its answers."),
        ("probes", RISE, "▲ Better: It does better on questions it was not trained for."),
        ("probes", FALL, "▼ Worse: It does worse on questions it was not trained for."),
        ("probes", STAY, "● Unclear: No clear side effect, which does not prove that there is none."),
    ],
)
def test_each_views_verdicts(view, change, sentence):
    assert said(view, change)[0] == sentence


def test_a_fall_is_better_where_less_is_better():
    assert said("loss", FALL, direction="lower")[0] == "▲ Better: It predicts the reference answers better."


@pytest.mark.parametrize(
    ("change", "people", "reported"),
    [
        (
            RISE,
            "▲ Better: The people who rated its answers rate them higher.",
            "▲ Better: The self-reported figures are better.",
        ),
        (
            FALL,
            "▼ Worse: The people who rated its answers rate them lower.",
            "▼ Worse: A self-reported figure is worse.",
        ),
    ],
)
def test_a_verdict_says_whose_it_is(change, people, reported):
    assert said("judge", change, name="human")[0] == people
    assert said("rules", change, self_reported=True)[0].startswith(reported)


def test_a_line_runs_from_before_to_after():
    line = said("rules", FALL)[1]
    assert (line.figures, line.detail) == ("100% → 0%", "−100 points, likely −100 to −55; 12 examples")
