"""A run with chosen judge scores, made without a model."""

from evalcore.analysis.statistics.summary import summarise
from evalcore.core.records import Answer, Example, Metric, Run, Score

GRADED = Metric(name="correctness", view="judge", direction="higher", bounds=(0, 1), pass_mark=0.5)
PREFERRED = Metric(name="pairwise", view="judge", direction="higher", bounds=(0, 1), kind="preference")


def judged_run(values, **fields) -> Run:
    """`values` gives each metric a list of numbers or scores for each system."""
    systems = ["base", "tuned", "other"][: max(map(len, values.values()))]
    size = max(len(column) for columns in values.values() for column in columns)
    scores = [
        (value if isinstance(value, Score) else Score(value=value)).at(str(n), system, metric.name)
        for metric, columns in values.items()
        for system, column in zip(systems, columns, strict=False)
        for n, value in enumerate(column)
    ]
    return Run(
        id="judged",
        systems=systems,
        metrics=list(values),
        examples=[Example(id=str(n), prompt=f"Question {n}?") for n in range(size)],
        answers=[
            Answer(example=str(n), system=name, text="An answer." * (2 if name == "base" else 3 - n % 2 * 2))
            for name in systems
            for n in range(size)
        ],
        scores=scores,
        summary=summarise(list(values), systems, scores),
        **fields,
    )
