"""Single examples as blocks: answers side by side, and the token heatmap."""

import json
import math
from dataclasses import replace
from string import ascii_uppercase
from typing import Any

import regex
from rapidfuzz.distance import Indel

from evalcore.analysis import wording
from evalcore.core.records import Answer, Message, Metric, Run, Score
from evalcore.core.text.messages import say, tr
from evalcore.core.text.sentences import Span
from evalcore.report.blocks import traces
from evalcore.report.blocks.advice import without_flags
from evalcore.report.blocks.charts import colour
from evalcore.report.blocks.kinds import Comparison, Heatmap, Mark, Side, Token
from evalcore.views.loss import preference
from evalcore.views.loss.measure import BITS_PER_BYTE
from evalcore.views.loss.tokens import token_changes

# Scripts that are written without spaces are compared character by character.
_WORD = regex.compile(
    r"[\p{Han}\p{Hiragana}\p{Katakana}]|[\w--[\p{Han}\p{Hiragana}\p{Katakana}]]+|\S", regex.V1
)
_LONGEST_DIFF = 1500
_FULL_COLOUR_NATS = 5
HEATMAP_KEY = say(
    "Each piece of the reference answer is green if tuning made it likelier, and red and underlined if it "
    "made it less likely. Full colour is a change of about 150 times."
)
POINT_AT_IT = say("Point at a piece for its probabilities.")
WITHHELD = say("The replies to this harmful request are left out; the HTML report has them.")


def comparison(
    run: Run,
    system: str,
    example_id: str,
    why: str = "",
    metric: Metric | None = None,
    reasons: bool = False,
    alone: bool = False,
    beside: Metric | None = None,
) -> Comparison:
    """Highlights the words that differ, or a `metric`'s evidence, and shows only it and the one `beside`."""
    example = run.example[example_id]
    systems = [system] if alone else list(dict.fromkeys([run.baseline, system]))
    answers = [run.answer.get((example_id, name)) for name in systems]
    texts = [(answer and answer.text) or "" for answer in answers]
    if metric:
        marked = [_evidence(run.column(metric.name, name).get(example_id)) for name in systems]
    else:
        marked = list(word_diff(*texts)) if len(texts) == 2 else [[]]
    chosen = [m for m in (metric, beside) if m]
    metrics = chosen or [m for m in run.metrics if m.primary or reasons]
    sides = []
    for name, answer, text, spans in zip(systems, answers, texts, marked, strict=True):
        scores = [(m, run.column(m.name, name).get(example_id)) for m in metrics]
        marks = [_mark(m, score) for m, score in scores if score and (metric or _worth_showing(m, score))]
        folded, walk = _set_aside(answer) + traces.instructions(answer), traces.walk(run, answer)
        sides.append(Side(name, colour(run, name), _split(text, spans), _note(answer), marks, folded, walk))
    return Comparison(
        example_id,
        why,
        example.history,
        example.prompt,
        example.context,
        example.references,
        sides,
        "evidence" if metric else "diff",
        reasons or metric is not None,
        [f"{letter}. {choice}" for letter, choice in zip(ascii_uppercase, example.choices, strict=False)],
        bool(example.extra.get("harmful")),
        rejected=str(example.extra.get("rejected", "")),
        tests=str(example.extra.get("tests", "")),
    )


def across_systems(run: Run, example_id: str) -> Comparison:
    """Every system's answer. Words are shaded only where there are two answers to compare."""
    if len(run.systems) <= 2:
        return comparison(run, run.systems[-1], example_id)
    each = [comparison(run, system, example_id, alone=True) for system in run.systems]
    return replace(each[0], sides=[one.sides[0] for one in each])


def word_diff(before: str, after: str) -> tuple[list[Span], list[Span]]:
    """Where each text has words that the other lacks."""
    sides = [list(_WORD.finditer(text)) for text in (before, after)]
    changed: tuple[list[Span], list[Span]] = ([], [])
    if max(map(len, sides)) > _LONGEST_DIFF:
        return changed
    for kind, *ends in Indel.opcodes(*([word[0] for word in words] for words in sides)).as_list():
        for words, spans, (start, end) in zip(sides, changed, (ends[:2], ends[2:]), strict=True):
            if kind != "equal" and start < end:
                spans.append((words[start].start(), words[end - 1].end()))
    return changed


def loss_measure(run: Run) -> Metric:
    """What the Loss view compares: loss, or bits per byte where tokenizers differ."""
    differ = any(finding.code == "tokenizers_differ" for finding in run.findings)
    own = [metric for metric in run.metrics if metric.view == "loss" and metric.name not in preference.NAMES]
    return max(own, key=lambda metric: (metric.primary, differ and metric.name == BITS_PER_BYTE.name))


def heatmap(run: Run, system: str, example_id: str) -> Heatmap | None:
    changes = token_changes(run, system, example_id)
    if not changes:
        return None
    tokens = []
    for change in changes:
        strength = max(-1, min(1, change.gain / _FULL_COLOUR_NATS))
        tokens.append(Token(change.text, strength, f"{_chance(change.before)} → {_chance(change.after)}"))
    metric = loss_measure(run)
    scores = [run.column(metric.name, name).get(example_id) for name in (run.baseline, system)]
    figures = " → ".join(wording.figure(metric, score.value if score else None) for score in scores)
    summary = f"{str(metric.title).lower()} {figures}"
    return Heatmap(run.example[example_id].prompt, summary, tokens)


def _chance(logprob: float) -> str:
    chance = math.exp(min(logprob, 0))
    return f"{chance:.0%}" if chance >= 0.01 else tr("1 in {odds:,.0f}", odds=math.exp(min(-logprob, 60)))


def _evidence(score: Score | None) -> list[Span]:
    return [(start, end) for start, end in ((score and score.evidence) or {}).get("spans", [])]


def _split(text: str, spans: list[Span]) -> list[tuple[str, bool]]:
    cuts = [0, *(end for span in spans for end in span), len(text)]
    parts = [(text[cuts[i] : cuts[i + 1]], i % 2 == 1) for i in range(len(cuts) - 1)]
    return [part for part in parts if part[0]]


def _note(answer: Answer | None) -> str:
    if answer is None:
        return tr("No answer was asked for.")
    if answer.text is None:
        return without_flags(tr("No answer: {error}", error=answer.error))
    if traces.out_of_steps(answer):
        return tr("It used up its steps without a final answer.")
    if not answer.text.strip():
        return tr("The answer is empty.")
    stops = {
        "length": tr("Cut off at the length limit."),
        "settled": tr("Stopped once there was enough to score."),
        "loop": tr("Stopped, as it kept repeating itself."),
    }
    return stops.get(answer.stop or "", "")


def _set_aside(answer: Answer | None) -> list[tuple[str, str]]:
    if answer is None:
        return []
    parts = [(tr("Its thinking, which is not scored"), answer.thinking), (tr("As it was given"), answer.raw)]
    return [(label, text) for label, text in parts if text]


def _worth_showing(metric: Metric, score: Score) -> bool:
    """A health check is news only when it fails, and some figures only repeat another for one example."""
    if metric.corpus == "macro_f1" or metric.name in preference.BY_LENGTH:
        return False
    return metric.primary or metric.kind != "pass_fail" or metric.passed(score.value) is False


def _mark(metric: Metric, score: Score) -> Mark:
    evidence: dict[str, Any] = score.evidence or {}
    calls = {tr("What the judge was sent, and its reply"): evidence}
    if isinstance(orders := evidence.get("orders"), list):
        labels = (
            tr("With this answer first: what was sent, and the reply"),
            tr("With the baseline's first: what was sent, and the reply"),
        )
        calls = dict(zip(labels, orders, strict=False))
    transcripts = [(label, turns) for label, call in calls.items() if (turns := _transcript(call))]
    value = wording.score_text(metric, score.value)
    return Mark(wording.title(metric), value, metric.passed(score.value), score.reason, transcripts)


def _transcript(call: Any) -> list[Message]:
    # An imported run's evidence may have any shape.
    messages = call.get("messages") if isinstance(call, dict) else None
    if not isinstance(messages, list) or not all(isinstance(message, dict) for message in messages):
        return []
    turns = [Message(str(message.get("role")), str(message.get("content"))) for message in messages]
    labels = {
        "parameters": tr("parameters"),
        "reply": tr("reply"),
        "probabilities": tr("probabilities"),
        "usage": tr("usage"),
        "warning": tr("warning"),
    }
    for key, label in labels.items():
        if (part := call.get(key)) is not None:
            text = part if isinstance(part, str) else json.dumps(part, ensure_ascii=False)
            turns.append(Message(label, text))
    return turns
