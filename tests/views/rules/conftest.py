from collections.abc import Callable

import pytest

from evalcore.core.records import Answer, Example, Score
from evalcore.views.rules.scoring import score_rules


@pytest.fixture
def score_all() -> Callable[..., list[Score]]:
    """One rule's scores for some answers, through the public entry point."""

    def run(rule, texts, references=()):
        examples = [Example(id=str(i), references=list(references)) for i in range(len(texts))]
        answers = [Answer(example=str(i), system="tuned", text=text) for i, text in enumerate(texts)]
        return [score for score in score_rules([rule], examples, answers).scores if score.metric == rule]

    return run


@pytest.fixture
def score(score_all) -> Callable[..., Score]:
    return lambda rule, text, references=(): score_all(rule, [text], references)[0]


@pytest.fixture
def marked(score) -> Callable[[str, str], list[str]]:
    """The parts of an answer that a rule highlights."""
    return lambda rule, text: [text[start:end] for start, end in score(rule, text).evidence["spans"]]
