"""One typed prompt with the base's and the adapter's answers, as a block."""

from dataclasses import replace

from evalcore.core.records import Answer, Example, Run, Scored
from evalcore.models.system import Reply
from evalcore.report.blocks.examples import comparison
from evalcore.report.blocks.kinds import Block
from evalcore.views.rules.cleanup import prepare
from evalcore.views.rules.scoring import score_rules

_CURSOR = " ▌"


def answered(prompt: str, replies: dict[str, Reply], rules: list[str]) -> Block:
    """`replies` are by system, the base's first. The rules are scored once both have ended."""
    example = Example(id="typed", prompt=prompt)
    answers = [Answer(example=example.id, system=name, **vars(reply)) for name, reply in replies.items()]
    if any(map(_unfinished, answers)):
        answers = [replace(a, text=f"{a.text}{_CURSOR}") if _unfinished(a) else a for a in answers]
        scored = Scored()
    else:
        answers = prepare(answers, [])
        scored = score_rules(rules, [example], answers)
    systems = list(replies)
    rows = {"examples": [example], "answers": answers, "metrics": scored.metrics, "scores": scored.scores}
    run = Run.model_construct(None, id="", systems=systems, summary=[], **rows)
    block = comparison(run, systems[1], example.id, reasons=True)
    # Nearly every word differs, and highlights that move with each token cannot be read.
    sides = [replace(side, parts=[(text, False) for text, _ in side.parts]) for side in block.sides]
    return replace(block, example="", sides=sides)


def _unfinished(answer: Answer) -> bool:
    return answer.stop is None and answer.text is not None
