"""One typed prompt with the base's and the adapter's answers, as a block."""

from dataclasses import replace

from evalcore.core.records import Answer, Example, Run, Scored
from evalcore.models.system import Reply
from evalcore.report.blocks.examples import comparison
from evalcore.report.blocks.kinds import Block, Comparison
from evalcore.views.rules import score_rules
from evalcore.views.rules.cleanup import prepare

_CURSOR = " ▌"


def answered(prompt: str, replies: dict[str, Reply], rules: list[str]) -> Block:
    """`replies` are by system, the base's first. The rules are scored once both have ended."""
    example = Example(id="typed", prompt=prompt)
    answers = [Answer(example=example.id, system=name, **vars(reply)) for name, reply in replies.items()]
    if any(map(_unfinished, answers)):
        growing = [replace(a, text=f"{a.text}{_CURSOR}") if _unfinished(a) else a for a in answers]
        block = _compared(example, Scored(answers=growing))
    else:
        answers = prepare(answers, [])
        block = _compared(example, replace(score_rules(rules, [example], answers), answers=answers))
    # Nearly every word differs, and highlights that move with each token cannot be read.
    sides = [replace(side, parts=[(text, False) for text, _ in side.parts]) for side in block.sides]
    return replace(block, example="", sides=sides)


def _unfinished(answer: Answer) -> bool:
    return answer.stop is None and answer.text is not None


def _compared(example: Example, scored: Scored) -> Comparison:
    systems = [answer.system for answer in scored.answers]
    run = Run.model_construct(
        id="",
        systems=systems,
        examples=[example],
        summary=[],
        **{key: getattr(scored, key) for key in ("metrics", "answers", "scores")},
    )
    return comparison(run, systems[1], example.id, reasons=True)
