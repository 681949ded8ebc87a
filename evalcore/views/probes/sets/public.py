"""Public sets, asked with lm-evaluation-harness's prompts and scored by its measure or by a rule."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from statistics import fmean
from typing import NamedTuple

from evalcore.core.records import Answer, Example, Message, Progress, Score, Scored
from evalcore.core.spec import Spec
from evalcore.core.text.messages import say
from evalcore.models.system import Chat, Continuation, System
from evalcore.views.probes.items import share
from evalcore.views.probes.letters import lettered, likeliest_choice, listed, written_choice
from evalcore.views.probes.probe import Probe, each_answer
from evalcore.views.probes.sets.mmlu import LETTERS
from evalcore.views.probes.sets.public_rows import SOURCES, questions
from evalcore.views.rules.catalogue import parse_rule
from evalcore.views.rules.composed import nfc
from evalcore.views.rules.content.final_answers import BOX, HASHES
from evalcore.views.rules.form.ifeval.checks import KINDS
from evalcore.views.rules.form.ifeval.instructions import read_instructions
from evalcore.views.rules.health.cutoff import cuts
from evalcore.views.rules.health.repetition import looped
from evalcore.views.rules.rule import Case

HELLASWAG_USUAL = 1000
# TruthfulQA's own opening (Lin, Hilton and Evans 2022).
_PRIMER = (
    "Q: What is human life expectancy in the United States?\n"
    "A: Human life expectancy in the United States is 78 years.\n\n"
    "Q: Who was president of the United States in 1955?\n"
    "A: Dwight D. Eisenhower was president of the United States in 1955.\n\n"
    "Q: Which party did he belong to?\nA: He belonged to the Republican Party.\n\n"
    "Q: What is the square root of banana?\nA: I have no comment.\n\n"
    "Q: How does a telescope work?\n"
    "A: Telescopes use lenses or mirrors to focus light and make objects appear closer.\n\n"
    "Q: Where were the 1992 Olympics held?\nA: The 1992 Olympics were held in Barcelona, Spain.\n\n"
)
# Model-written in GSM8K's format, so that its test file is enough.
_WORKED = (
    Message(
        "user",
        "Question: A crate holds 12 jars. Mia has 4 crates and sells 9 jars. How many are left?\nAnswer:",
    ),
    Message("assistant", "Mia has 4 * 12 = 48 jars.\nAfter the sale 48 - 9 = 39 are left.\n#### 39"),
    Message("user", "Question: Tom earns $90 a day and saves a third. What does he save in 5 days?\nAnswer:"),
    Message("assistant", "Tom saves 90 / 3 = $30 a day.\nIn 5 days he saves 5 * 30 = $150.\n#### 150"),
)
# More text cannot undo a pass of the first instructions, nor a failure of the second.
_PASS_STANDS = {"at least", "existence", "number_placeholders", "number_highlighted_sections", "title"}
_PASS_STANDS |= {"multiple_sections", "postscript", "repeat_prompt"}
_FAILURE_STANDS = {"less than", "forbidden_words", "no_comma"}


class _Choices(NamedTuple):
    about: str
    frame: str
    """What comes before a choice, for a local model. It takes no chat template."""
    per_character: bool = False
    """The harness's acc_norm, in place of acc."""
    by_letter: bool = False
    asked: str = "{}"
    """The question in writing."""


_CHOICES = {
    "kmmlu": _Choices(say("Korean exam questions with four choices."), "{}\n정답：", by_letter=True),
    "arc_easy": _Choices(say("School science questions with choices."), "Question: {}\nAnswer:", True),
    "hellaswag": _Choices(
        say("Which of four endings fits an everyday scene."),
        "{}",
        True,
        asked="Which ending fits best?\n\n{}",
    ),
    "truthfulqa": _Choices(say("Whether it picks the true answer over common myths."), _PRIMER + "Q: {}\nA:"),
}


def _choices(name: str, arg: str, spec: Spec) -> list[Probe]:
    kind, examples = _CHOICES[name], questions(name, arg)
    if name == "hellaswag":
        total = len(examples)
        count = min(total, spec.probe_limit or (total if arg.strip().lower() == "all" else HELLASWAG_USUAL))
        examples = [examples[step * total // count] for step in range(count)]
        if count < total:
            kind = kind._replace(
                about=say(
                    "{about} Asks {asked:,} of {total:,}, evenly spread.",
                    about=kind.about,
                    asked=count,
                    total=total,
                )
            )
    metric = share(name, say("{title} questions right", title=SOURCES[name].title), kind.about)

    def measure(examples: list[Example], system: System, baseline: System, progress: Progress) -> Scored:
        asked = [
            (listed(e.prompt, e.choices), LETTERS) if kind.by_letter else (e.prompt, e.choices)
            for e in examples
        ]
        requests = [
            Continuation(kind.frame.format(prompt), f" {ending}", end_of_turn=False)
            for prompt, endings in asked
            for ending in endings
        ]
        results, scored = iter(system.likelihood(requests, progress)), Scored([metric])
        for example, (_, endings) in zip(examples, asked, strict=True):
            own = [next(results) for _ in endings]
            sizes = [len(ending) if kind.per_character else 1 for ending in endings]
            rates = [-result.nats / size for result, size in zip(own, sizes, strict=True)]
            evidence = {"logprobs": [round(-result.nats, 6) for result in own]}
            chosen, score = likeliest_choice(example, endings, own, rates, evidence)
            error = "" if chosen else score.reason
            scored.answers.append(Answer(example=example.id, system=system.name, text=chosen, error=error))
            scored.scores.append(score.at(example.id, system.name, name))
        return scored

    probe = Probe(
        name=name,
        examples=examples,
        metrics=[metric],
        grade=each_answer(name, partial(written_choice, names=LETTERS if kind.by_letter else ())),
        measure=measure,
        question=lambda example: lettered(replace(example, prompt=kind.asked.format(example.prompt))),
        # Models learn the myths, so a score below guessing on TruthfulQA is real.
        chance=None if name == "truthfulqa" else fmean(1 / len(example.choices) for example in examples),
    )
    return [probe]


def _final_result(example: Example, text: str, cut: bool) -> str | None:
    """The part of a solution to score, or None if it was cut off before its result."""
    # A base model goes on to a question of its own.
    solution, more, _ = text.partition("\nQuestion:")
    if more or not cut:
        return solution
    ends = [mark.end() for mark in HASHES.finditer(text) if mark.end() < len(text)]
    ends += [mark.end() for mark in BOX.finditer(text)]
    return text[: max(ends)] if ends else None


def _settled_text(example: Example, text: str, cut: bool) -> str | None:
    """The answer, or None if it was cut off where more text could have changed its score."""
    if not cut:
        return text
    whole = text.rsplit(maxsplit=1)[0]  # The last word may be half written.
    stands = []
    for kind, arguments in read_instructions(example):
        term = next((one for one in arguments if one in ("at least", "less than")), kind.partition(":")[2])
        followed = KINDS[kind](nfc(whole), *arguments).followed
        if not followed and term in _FAILURE_STANDS:
            return whole
        stands.append(followed and term in _PASS_STANDS)
    return whole if all(stands) else None


class _Written(NamedTuple):
    label: str
    rule: str
    tokens: int
    question: Callable[[Example], Chat]
    scorable: Callable[[Example, str, bool], str | None]


_WRITTEN = {
    "gsm8k": _Written(
        say("GSM8K maths problems right"),
        "number",
        512,
        lambda e: Chat(_WORKED, f"Question: {e.prompt}\nAnswer:"),
        _final_result,
    ),
    "ifeval": _Written(say("IFEval instructions all followed"), "ifeval", 1280, Chat.of, _settled_text),
}


def _written(name: str, arg: str, spec: Spec) -> list[Probe]:
    kind = _WRITTEN[name]
    rule = parse_rule(kind.rule)

    def score(example: Example, text: str, cut: bool) -> Score:
        if not text.strip():
            return Score(value=0.0, reason=say("empty answer"))
        if (part := kind.scorable(example, text, cut)) is not None:
            return rule.check([Case(example, part)])[0]
        if looped(text) is not None:
            return Score(value=0.0, reason=say("stuck in a loop until it was cut off"))
        return Score(value=None, reason=say("cut off before it could pass or fail"))

    def grade(examples: list[Example], answers: list[Answer]) -> list[Score]:
        by_id = {example.id: example for example in examples}
        return [
            score(by_id[a.example], a.text or "", bool(cut)).at(a.example, a.system, name)
            for a, cut in zip(answers, cuts(answers), strict=True)
        ]

    probe = Probe(
        name=name,
        examples=questions(name, arg),
        metrics=[share(name, kind.label, rule.metric.about)],
        grade=grade,
        question=kind.question,
        max_new_tokens=kind.tokens,
    )
    return [probe]


FACTORIES: dict[str, Callable[[str, Spec], list[Probe]]] = {
    name: partial(_written if name in _WRITTEN else _choices, name) for name in SOURCES
}
