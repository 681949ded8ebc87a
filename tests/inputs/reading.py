"""Ways to read a file of answers and to look at the result."""

from evalcore.inputs.answer_sets import preview, read_answers
from evalcore.inputs.columns.layout import ROLES


def confirmed(spec):
    """The spec that the page sends when the user accepts every guess."""
    roles = [(column, role) for file in preview(spec) for column, role in file.roles.items()]
    assert {role for _, role in roles} <= set(ROLES)
    return spec.model_copy(update={"map": [f"{role}={column}" for column, role in roles]})


def read_twice(spec):
    found = read_answers(spec)
    assert read_answers(confirmed(spec)) == found
    return found


def texts(found):
    return {system: [a.text for a in found.answers if a.system == system] for system in found.systems}


def asked(found):
    return [(example.prompt, *example.references) for example in found.examples]


def values(found, metric):
    return [(score.system, score.value) for score in found.reported.scores if score.metric == metric]


def flagged(found):
    return [(finding.code, finding.examples) for finding in found.findings]


def noted(found, words):
    return any(words in note for note in found.notes)
