"""A small finished run, made without a model."""

from evalcore.analysis.statistics.summary import summarise
from evalcore.core.records import Answer, Example, Run
from evalcore.store.runs import new_id
from evalcore.views.rules.scoring import score_rules


def sample_run(before="yes", after="no", rule="exact_match", system="tuned", **fields) -> Run:
    """Twelve examples whose reference is "yes", each answered alike."""
    examples = [Example(id=str(number), prompt="좋아요?", references=["yes"]) for number in range(12)]
    texts = {"base": before, system: after}
    answers = [Answer(example=e.id, system=name, text=text) for name, text in texts.items() for e in examples]
    scored = score_rules([rule], examples, answers)
    return Run(
        **{"id": new_id(), "name": "학습 전후", "spec": {"views": ["rules"]}} | fields,
        systems=list(texts),
        metrics=scored.metrics,
        examples=examples,
        answers=answers,
        scores=scored.scores,
        summary=summarise(scored.metrics, list(texts), scored.scores),
    )
