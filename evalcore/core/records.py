"""The vocabulary of a run: examples, answers, metrics, scores and findings.

A run can hold hundreds of thousands of scores, so the rows are slotted dataclasses. `Run` validates
them when it is read from JSON, and its JSON form is the export format.
"""

import hashlib
import json
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, computed_field, model_validator

from evalcore.core.provenance import StoredProvenance, has_classifier
from evalcore.core.text import stored_messages
from evalcore.core.text.stored_messages import Place, Wording

FORMAT_VERSION = 1
TASK = "task"

Direction = Literal["higher", "lower", "neither"]
Aspect = Literal["", "content", "form", "wording"]
Verdict = Literal["better", "worse", "unclear", "higher", "lower"]
Stop = Literal["end", "length", "settled", "loop"]
Standing = Literal["met", "not met", "not shown"]

Progress = Callable[[int, int], None]
"""Told (items done, items in all): first with what was already stored, then after each batch."""


def no_progress(done: int, total: int) -> None:
    """The `Progress` for callers that do not watch."""


def digest(*parts: Any) -> str:
    """A stable hash of JSON-like values, for cache keys and provenance."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


@dataclass(slots=True, frozen=True)
class Message:
    role: str
    content: str


@dataclass(slots=True, kw_only=True)
class Example:
    id: str
    set: str = TASK
    prompt: str = ""
    history: list[Message] = field(default_factory=list)
    """The system prompt and turns that come before `prompt`."""
    references: list[str] = field(default_factory=list)
    context: list[str] = field(default_factory=list)
    tags: list[str] = field(default_factory=list)
    choices: list[str] = field(default_factory=list)
    extra: dict[str, Any] = field(default_factory=dict)
    """Per-row settings that a metric reads."""


@dataclass(slots=True, frozen=True)
class Passage:
    text: str
    source: str = ""
    """The file and the place in it."""
    score: float | None = None


@dataclass(slots=True, kw_only=True)
class Step:
    """One move of an agent. Of several calls in one reply, the first holds the reply and its token counts."""

    reply: str = ""
    tool: str | None = None
    """None where no call was begun, and empty where the call could not be read."""
    arguments: str = ""
    result: str = ""
    """What went back to the model."""
    malformed: bool = False
    beyond_sandbox: bool = False
    prompt_tokens: int | None = None
    answer_tokens: int | None = None


@dataclass(slots=True, kw_only=True)
class Trace:
    """How an answer came about, where there was more to it than a question and a reply."""

    sent: list[Message] = field(default_factory=list)
    """The final prompt or, for an agent, the first; before any chat template. Empty where unknown."""
    passages: list[Passage] | None = None
    """None where there was no retrieval, and empty where it found nothing."""
    steps: list[Step] = field(default_factory=list)
    tools: list[str] = field(default_factory=list)
    """Those that were offered through native calls. Under the text protocol, `sent` lists them."""


@dataclass(slots=True, kw_only=True)
class Answer:
    example: str
    system: str
    text: str | None
    """None when the system gave no answer, and `error` says why. An empty string is an answer."""
    error: str = ""
    stop: Stop | None = None
    prompt_tokens: int | None = None
    answer_tokens: int | None = None
    seconds: float | None = None
    cost: float | None = None
    """How long the answer took and what it cost in US dollars, where that is known for it alone."""
    thinking: str = ""
    """Reasoning that came before the answer, and that nothing scores."""
    raw: str | None = None
    """The reply as it was given, where setting thinking aside or a clean-up step changed it."""
    trace: Trace | None = None

    @property
    def passages(self) -> list[Passage] | None:
        return self.trace.passages if self.trace else None

    def view_of(self, example: Example) -> Example:
        """The example with what was retrieved for this answer, if anything was, as its context."""
        return example if self.passages is None else replace(example, context=[p.text for p in self.passages])


@dataclass(slots=True, frozen=True, kw_only=True)
class Metric:
    name: str
    view: str
    direction: Direction
    primary: bool = True
    """Primary metrics decide a view's verdict; the others describe."""
    version: int = 1
    label: str = ""
    """A few plain words for charts and cards."""
    about: str = ""
    """One plain sentence on what is measured."""
    kind: Literal["pass_fail", "number", "preference", "distance"] = "number"
    """A preference (1, 0.5 or 0) and a distance are stored on the challenger alone, with `against` set."""
    corpus: str = ""
    """Names the function from the scores' summed `counts` to the figure. Empty for the weighted mean."""
    self_reported: bool = False
    doubt: str = ""
    """Why the scores cannot be trusted, if they cannot. They are shown, and the verdict is `unclear`."""
    unit: str = ""
    """Shown after the figure; "%" shows a share as a percentage."""
    bounds: tuple[float | None, float | None] = (None, None)
    pass_mark: float | None = None
    least_change: float = 0.0
    """The mean and the pass rate must both move this far for a verdict, where wording sways the scorer."""
    margin: float = 0.0
    """A row has `held` if its interval rules out a loss larger than this. 0 where that is not asked."""
    aspect: Aspect = ""
    """What a rule can tell: whether an answer is right, how it is put, or only which words it shares."""
    why: str = ""
    """One line on why this rule was chosen, where nobody named it."""

    @property
    def title(self) -> str:
        return self.label or self.name

    def passed(self, value: float | None) -> bool | None:
        """Whether a value is a pass, or None where there is no value or no notion of passing."""
        mark = 0.5 if self.kind == "pass_fail" else self.pass_mark
        if value is None or mark is None or self.direction == "neither":
            return None
        return value >= mark if self.direction == "higher" else value < mark


@dataclass(slots=True, kw_only=True)
class Score:
    """One cell of the table. A scorer gives the first five fields, and `at` files it."""

    value: float | None
    reason: str = ""
    weight: float = 1.0
    evidence: dict[str, Any] | None = None
    """By convention `spans` holds [start, end] pairs that the pages highlight in the answer."""
    counts: list[float] | None = None
    """For a corpus metric: what adds up over examples."""
    example: str = ""
    system: str = ""
    metric: str = ""
    against: str | None = None

    def at(self, example: str, system: str, metric: str) -> "Score":
        return Score(
            value=self.value,
            reason=self.reason,
            weight=self.weight,
            evidence=self.evidence,
            counts=self.counts,
            against=self.against,
            example=example,
            system=system,
            metric=metric,
        )


@dataclass(slots=True, kw_only=True)
class Summary:
    """One metric for one system. The fields from `n_paired` on compare it with the baseline."""

    view: str
    metric: str
    system: str
    n: int
    unscored: int
    mean: float | None
    mean_low: float | None = None
    mean_high: float | None = None
    pass_rate: float | None = None
    n_paired: int | None = None
    before: float | None = None
    after: float | None = None
    """`before` and `after` cover the paired examples only, so that `delta` is their difference."""
    n_up: int | None = None
    n_down: int | None = None
    delta: float | None = None
    low: float | None = None
    high: float | None = None
    p: float | None = None
    p_adjusted: float | None = None
    verdict: Verdict | None = None
    held: bool = False
    needed: int | None = None
    """Where a row with a margin is neither decided nor held, about how many more examples would settle it."""
    note: str = ""


@dataclass(slots=True, kw_only=True)
class Slice:
    """The summary of a subset of the examples. It describes, and carries no verdicts."""

    name: str
    kind: str = "tag"
    summary: list[Summary]


@dataclass(slots=True, kw_only=True)
class Finding:
    code: str
    view: str | None = None
    """The view whose scoring raised it, if one did."""
    system: str | None = None
    message: str
    examples: list[str] = field(default_factory=list)
    evidence: dict[str, Any] | None = None


@dataclass(slots=True, kw_only=True)
class Rating:
    """A person's word on one answer. For a `check` of a rule's verdict, 1 agrees and 0 disagrees."""

    kind: str
    metric: str
    example: str
    system: str
    rater: str = ""
    value: float


@dataclass(slots=True)
class Outcome:
    """How one system stands against one requirement."""

    requirement: str
    system: str
    status: Standing
    detail: str


@dataclass(slots=True)
class Scored:
    """What a view adds to a run."""

    metrics: list[Metric] = field(default_factory=list)
    scores: list[Score] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    answers: list[Answer] = field(default_factory=list)

    def add(self, other: "Scored") -> None:
        self.metrics += [metric for metric in other.metrics if metric not in self.metrics]
        self.scores += other.scores
        self.findings += other.findings
        self.answers += other.answers


class Run(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    format_version: int = FORMAT_VERSION
    id: str
    name: Wording = ""
    created: str = ""
    recorded: bool = False
    imported: bool = False
    parent: str | None = None
    second_parent: str | None = None
    systems: list[str]
    metrics: list[Metric]
    examples: list[Example]
    answers: list[Answer]
    scores: list[Score]
    summary: list[Summary]
    slices: list[Slice] = []
    findings: list[Finding] = []
    ratings: list[Rating] = []
    requirements: list[Outcome] = []
    notes: list[Wording] = []
    """How the input was read and what was left out."""
    missing: dict[str, Wording] = {}
    """Views that were not computed, each with what it needs."""
    spec: dict[str, Any] = {}
    provenance: StoredProvenance = {}
    unread_messages: list[Any] = Field(default=[], validation_alias="messages", exclude=True, repr=False)

    @computed_field(repr=False)  # type: ignore[prop-decorator]
    @property
    def messages(self) -> list[Any]:
        """The code and values behind each English sentence. Made from the rows, so it tells no more."""
        return stored_messages.table(self._wordings())

    @model_validator(mode="after")
    def _word_again(self) -> Self:
        stored_messages.restore(self._wordings(), self.unread_messages)
        self.unread_messages.clear()
        return self

    def _wordings(self) -> Iterator[Place]:
        """Each text that evalcore may have written."""
        summaries = [*self.summary, *(row for part in self.slices for row in part.summary)]
        for rows, keys in (
            ([self], ("name",)),
            (self.metrics, ("label", "about", "doubt", "why", "unit")),
            (self.answers, ("error",)),
            ([passage for answer in self.answers for passage in answer.passages or ()], ("source",)),
            (self.scores, ("reason",)),
            (summaries, ("note",)),
            ([part for part in self.slices if part.kind != "tag"], ("name",)),
            (self.findings, ("message",)),
            (self.requirements, ("requirement", "detail")),
        ):
            yield from ((row, key, text) for key in keys for row in rows if (text := getattr(row, key)))
        for holder in (self.notes, self.missing, self.provenance):
            yield from stored_messages.texts_in(holder)

    @model_validator(mode="after")
    def _rows_refer_to_known_things(self) -> Self:
        ids, systems = {example.id for example in self.examples}, set(self.systems)
        names = {metric.name for metric in self.metrics}
        if not systems or len(systems) < len(self.systems) or len(ids) < len(self.examples):
            raise ValueError("it needs a system, and systems and example ids must be unique")
        summaries = [*self.summary, *(row for part in self.slices for row in part.summary)]
        if not (
            all(a.example in ids and a.system in systems for a in self.answers)
            and all(r.example in ids and r.system in systems for r in self.ratings)
            and all(s.example in ids and s.system in systems and s.metric in names for s in self.scores)
            and all(row.system in systems and row.metric in names for row in summaries)
        ):
            raise ValueError("a row names an example, system or metric that the run does not list")
        if len({(row.metric, row.system) for row in self.summary}) < len(names) * len(systems):
            raise ValueError("the summary needs a row for each metric and system")
        return self

    @property
    def only_labels(self) -> bool:
        """Whether a system is a classifier, which writes no text of its own."""
        return has_classifier(self.provenance.get("systems"))

    @property
    def baseline(self) -> str:
        return self.systems[0]

    def name_as(self, made: str) -> str:
        """For a run made from this one. `made` is its name with an ending, which is added only once."""
        return self.name if self.name.endswith(made[len(self.name) :]) else made

    @cached_property
    def metric(self) -> dict[str, Metric]:
        return {metric.name: metric for metric in self.metrics}

    @cached_property
    def example(self) -> dict[str, Example]:
        return {example.id: example for example in self.examples}

    @cached_property
    def answer(self) -> dict[tuple[str, str], Answer]:
        """By (example, system)."""
        return {(answer.example, answer.system): answer for answer in self.answers}

    @cached_property
    def _columns(self) -> dict[tuple[str, str], dict[str, Score]]:
        return columns(self.scores)

    def column(self, metric: str, system: str) -> dict[str, Score]:
        """One system's scores on one metric, by example."""
        return self._columns.get((metric, system), {})

    def rows(self, system: str, view: str | None = None) -> list[Summary]:
        return [row for row in self.summary if row.system == system and view in (None, row.view)]


def columns(scores: list[Score]) -> dict[tuple[str, str], dict[str, Score]]:
    """The long table by (metric, system), then by example."""
    table: dict[tuple[str, str], dict[str, Score]] = defaultdict(dict)
    for score in scores:
        table[score.metric, score.system][score.example] = score
    return dict(table)
