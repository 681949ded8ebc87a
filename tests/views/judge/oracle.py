"""A scripted judge that passes its report card, so that tests can break one thing at a time."""

import json

from evalcore.views.judge.criteria import load_criterion
from evalcore.views.judge.planted import LANGUAGES, planted_answers
from tests.views.judge.endpoint_server import completion

_GOOD = {
    (c.example.prompt, c.answer)
    for language in LANGUAGES
    for c in planted_answers(load_criterion("correctness"), language)
    if c.good
}


def oracle(request):
    """Outside the planted cases, an answer is good if it says "right"."""
    text = request["messages"][-1]["content"]
    if not text.startswith("{"):
        return completion("1. Read the answer.\n2. Look for blame.\n3. Choose a level.")
    material = json.loads(text)
    good = [
        (material["prompt"], answer) in _GOOD or answer.startswith("right")
        for key, answer in material.items()
        if key.startswith("answer")
    ]
    verdict = {"score": 5 if good[0] else 1}
    if len(good) == 2:
        verdict = {"verdict": "tie" if good[0] == good[1] else "A" if good[0] else "B"}
    return completion(json.dumps({"reason": "as scripted", **verdict}), usage=(400, 20))


def write_answers(path, rows=12):
    lines = [f"Question {n}?,Reference {n},wrong {n},right {n}\n" for n in range(rows)]
    path.write_text("".join(["prompt,reference,base,tuned\n", *lines]), "utf-8")
    return path
