"""What a view is: it plans its work, visits each loaded model if it needs to, and returns a result."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from evalcore.core.errors import ModelError
from evalcore.core.progress import Steps
from evalcore.core.provenance import Provenance, has_classifier
from evalcore.core.records import TASK, Answer, Example, Metric, Passage, Run, Scored
from evalcore.core.spec import Spec
from evalcore.core.text.messages import say
from evalcore.models.local.heads.task import Classification
from evalcore.models.remote.meter import Meter
from evalcore.models.system import Supplied, System

if TYPE_CHECKING:
    from evalcore.views.judge.estimate import Rehearsal
    from evalcore.views.probes.probe import Probe
    from evalcore.views.rules.rule import Rule

Incomparable = dict[tuple[str, str], str]
"""By (metric, system), why that system's figure cannot be set against the baseline's."""
WRITING = 8.0
"""The effort of writing or judging one answer, where reading one text is 1."""
_NOT_ASKED = say("This view was not asked for. Include it in a new evaluation; finished work is reused.")


@dataclass(frozen=True)
class Source:
    """What a spec starts from."""

    name: str
    examples: list[Example]
    """The task's examples, and a stored run's probe questions after them."""
    notes: list[str]
    training: list[Example] = field(default_factory=list)
    systems: dict[str, dict[str, Any]] = field(default_factory=dict)
    """Each one's provenance, the baseline's first."""
    scored: Scored = field(default_factory=Scored)
    incomparable: Incomparable = field(default_factory=dict)
    missing: dict[str, str] = field(default_factory=dict)
    """By view, what it needs that the source does not hold."""
    parent: Run | None = None
    probes: list["Probe"] = field(default_factory=list)
    probe_answers: list[Answer] = field(default_factory=list)
    """Uploaded answers to `probes`, not yet scored."""

    @cached_property
    def task(self) -> list[Example]:
        return [example for example in self.examples if example.set == TASK]


@dataclass(frozen=True)
class Own:
    """What Python code adds to a spec."""

    systems: dict[str, Supplied] = field(default_factory=dict)
    """By the name of their entry in the spec's `systems`."""
    rules: list["Rule"] = field(default_factory=list)
    tools: list[Callable[..., Any]] = field(default_factory=list)
    weighted: list[str] = field(default_factory=list)
    """The metrics of an assignment's blended score."""
    optional: Sequence[str] = ()
    """Views that nobody named, which are left out where they cannot cover every system."""
    notes: Sequence[str] = ()
    in_memory: bool = False
    """Whether the run rests on something that its spec cannot name."""


@dataclass(frozen=True)
class Inputs:
    spec: Spec
    source: Source
    own: Own
    systems: list[str]
    local: list[bool]
    """For each system that has yet to answer, whether it is a local model."""
    retrieved: Mapping[str, list[Passage]] | None
    meter: Meter
    """For any endpoint that a view calls. It draws on the same budget as the systems."""
    classification: Classification | None = None

    @property
    def only_labels(self) -> bool:
        """Whether a system is a classifier, which writes no text of its own."""
        return self.classification is not None or has_classifier(self.source.systems)

    @property
    def with_passages(self) -> list[Example]:
        """The task with the context that its answers will have had, as far as that is known yet."""
        task = self.source.task
        found = {a.example: a.passages for a in self.source.scored.answers if a.passages}
        found |= self.retrieved or {}
        if not all(system.local for system in self.own.systems.values()):
            # A function may return passages, which nobody has seen yet.
            found = {e.id: [Passage(e.prompt)] for e in task if not e.context} | found
        return [replace(e, context=[p.text for p in found[e.id]]) if e.id in found else e for e in task]


@dataclass(frozen=True)
class Result:
    scored: Scored = field(default_factory=Scored)
    incomparable: Incomparable = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)
    """Those that the run's spec must record otherwise than they were typed."""
    failure: ModelError | None = None
    """It ends the run only if no other view has work to do."""


@dataclass(frozen=True)
class Work:
    """One view's part of a plan. Each hook defaults to nothing."""

    inputs: Inputs
    missing: str = ""
    """What the view would need, if it is to give no scores."""
    needs_answers: bool = False
    notes: Sequence[str] = ()

    def metrics(self) -> list[Metric]:
        """What it will measure, or was asked to, as far as names and ranges go."""
        return []

    def questions(self) -> list[Example]:
        """What it asks besides the task."""
        return []

    def effort(self) -> float:
        """For one system, so that the progress bar can move evenly."""
        return 0

    def rehearsals(self) -> list["Rehearsal"]:
        """What it will put to a judge at an endpoint."""
        return []

    def preflight(self, steps: Steps) -> list[str]:
        """Before any long work: why it is going to fail, if it is."""
        return []

    def visit(self, system: System, among: list[System], asked: list[Example], steps: Steps) -> Any:
        """While a model is loaded. `asked` is the task as it is put to this system."""

    def finish(self, answers: list[Answer], visits: dict[str, Any], steps: Steps) -> Result:
        """From the task's answers, and from what `visit` returned for each system."""
        return Result()

    def provenance(self) -> Provenance:
        """Asked for once every view has finished."""
        return {}


class View:
    """The defaults suit a view that scores the task's answers."""

    name: str
    title: str
    asks = measures = misses = ""
    better, worse, unclear = say("It does better."), say("It does worse."), say("No clear change.")
    without_model = _NOT_ASKED
    """Why a comparison of ready answers lacks it."""
    needs_task = reads_answers = True
    spec_keys: tuple[str, ...] = ()
    """The settings that it owns."""
    paired_keys: tuple[str, ...] | None = ()
    """Those that go with its scores into a new pairing. None where it scores the new pair afresh."""
    relative_metrics: frozenset[str] = frozenset()
    """Those that rest on the baseline. A new pairing leaves them for `paired_anew` to work out."""

    def plan(self, inputs: Inputs) -> Work:
        return Work(inputs, self.why_not(inputs))

    def why_not(self, inputs: Inputs) -> str:
        """Nothing, if it was asked for and has something to work on."""
        spec, source = inputs.spec, inputs.source
        if self.name in spec.views and (not spec.ready or self.can_score(source)):
            return ""
        return source.missing.get(self.name, self.without_model if spec.ready else _NOT_ASKED)

    def can_score(self, source: Source) -> bool:
        """With no model to run."""
        return self.reads_answers and bool(source.task and source.scored.answers)

    def redone(self, spec: Spec) -> bool:
        """Whether this spec has it computed again for a stored run."""
        return self.reads_answers and self.name in spec.views

    def carries_over(self, old: Run, spec: Spec) -> bool:
        """Whether a stored run's scores stay true in the child that this spec makes."""
        return not self.redone(spec) and (spec.clean == old.spec.get("clean", []) or not self.reads_answers)

    def conditions(self, run: Run, metric: Metric, examples: list[Example]) -> dict[str, Any]:
        """By name, what two runs must share for their scores on a metric to be compared."""
        return {}

    def paired_anew(self, scored: Scored, examples: list[Example], systems: list[str]) -> Result:
        """Its part of a stored run's table, put right for another baseline."""
        return Result(scored)
