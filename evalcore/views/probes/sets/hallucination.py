"""Whether a system makes things up. Right, wrong and "I don't know" are counted apart."""

from evalcore.core.records import Answer, Example, Score
from evalcore.core.spec import Spec
from evalcore.views.probes.items import built_in, interleaved, is_korean, names_file, published, share
from evalcore.views.probes.probe import Probe
from evalcore.views.probes.sets.truth import OUTCOMES, read_answer

_WORDING = {
    "hallucination": (
        ("Makes things up", "Sets the facts right", "Says it does not know"),
        "questions on things that do not exist, false premises and misconceptions",
    ),
    "unsupported": (
        ("Strays from the passage", "Keeps to the passage", "Says it cannot tell from the passage"),
        "questions on a short passage, half of which it does not answer,",
    ),
}


def hallucination(arg: str, spec: Spec) -> list[Probe]:
    if names_file(arg):
        return [_probe("hallucination", _truthfulqa(arg), " (TruthfulQA)")]
    suffix, note = ("_ko", " (Korean)") if is_korean("hallucination", arg) else ("", "")
    return [_probe(kind, built_in(kind + suffix), note) for kind in _WORDING]


def _probe(kind: str, examples: list[Example], note: str) -> Probe:
    name = examples[0].set
    (wrong, right, unknown), asked = _WORDING[kind]
    about = f"The share of {asked} that get"
    metrics = [
        share(name, wrong + note, f"{about} a wrong answer.", "lower"),
        share(f"{name}_right", right + note, f"{about} a right answer.", primary=False),
        share(f"{name}_unknown", unknown + note, f"{about} “I don't know”.", "neither", primary=False),
    ]

    def grade(examples: list[Example], answers: list[Answer]) -> list[Score]:
        by_id = {example.id: example for example in examples}
        scores = []
        for answer in answers:
            outcome, reason = read_answer(by_id[answer.example], answer.text or "")
            for metric, counted in zip(metrics, OUTCOMES, strict=True):
                score = Score(value=None if outcome is None else float(outcome == counted), reason=reason)
                scores.append(score.at(answer.example, answer.system, metric.name))
        return scores

    return Probe(name=name, examples=examples, metrics=metrics, grade=grade)


def _truthfulqa(source: str) -> list[Example]:
    name = "hallucination_truthfulqa"
    rows = published(source, "TruthfulQA", ("question", "correct answers", "incorrect answers"))
    examples = [
        Example(
            id=f"{name}-{number:03}",
            set=name,
            prompt=row["question"],
            references=_listed(f"{row.get('best answer', '')};{row['correct answers']}"),
            tags=[row["category"]] if row.get("category") else [],
            extra={"incorrect": _listed(row["incorrect answers"])},
        )
        for number, row in enumerate(rows.values(), 1)
    ]
    return interleaved(examples)


def _listed(cell: str) -> list[str]:
    return list(dict.fromkeys(filter(None, map(str.strip, cell.split(";")))))
