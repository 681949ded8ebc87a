"""Apply rules to answers, settling first the rows that are alike for every rule."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from evalcore.core.records import Answer, Example, Score, Scored
from evalcore.core.text.messages import say
from evalcore.core.text.thinking import to_match
from evalcore.views.rules.catalogue import is_rule, parse_rule
from evalcore.views.rules.form.formality.slips import SLIPS, in_korean
from evalcore.views.rules.form.format_only import format_only, unwrapped
from evalcore.views.rules.health.checks import CHECKS, Reply, health_findings
from evalcore.views.rules.programs.bare import unasked_queries
from evalcore.views.rules.proposal import propose
from evalcore.views.rules.rule import Case, Rule

ALWAYS = ("length", *CHECKS)


def rules_named(
    typed: list[str] | None,
    examples: list[Example],
    answers: Sequence[Answer] = (),
    needed: Iterable[str] = (),
) -> list[Rule]:
    """With their companions and the health checks. None stands for the proposed rules.

    Those are joined by any rule among `needed`, the metrics that a requirement or a weight names.
    """
    chosen, needed = {}, list(needed)
    if typed is None:
        chosen = {rule.metric.name: rule for rule in propose(list(map(to_match, examples)), answers)}
        typed = [name for name in needed if is_rule(name)]
    for rule in map(parse_rule, [*typed, *ALWAYS]):
        rule.require(examples)
        chosen.setdefault(rule.metric.name, rule)
    toned = next((rule for name, rule in chosen.items() if name.partition(":")[0] == "formality"), None)
    if toned and (SLIPS.metric.name in needed or in_korean(answers)):
        chosen[toned.metric.name] = replace(toned, companions=(SLIPS,))
    return _told_apart([part for rule in chosen.values() for part in (rule, *rule.companions)])


def _told_apart(rules: list[Rule]) -> list[Rule]:
    """Number the rules that repeat a label, such as a second pattern with no name."""
    seen: Counter[str] = Counter()
    apart = []
    for rule in rules:
        label = rule.metric.label
        seen[label] += 1
        if seen[label] > 1:
            rule = replace(rule, metric=replace(rule.metric, label=label + f" ({seen[label]})"))
        apart.append(rule)
    return apart


def score_rules(
    typed: list[str] | None,
    examples: list[Example],
    answers: list[Answer],
    own: Sequence[Rule] = (),
    needed: Iterable[str] = (),
) -> Scored:
    """One score per answer and rule or health check, and what they show about the comparison.

    Every answer's example must be in `examples`. The first answer's system is the baseline. `own` are
    the user's functions, which are called once for each answer.
    """
    rules = [*own, *rules_named(typed, examples, answers, needed)]
    by_id = {example.id: to_match(example) for example in examples}
    rows = [(answer.view_of(by_id[answer.example]), answer) for answer in answers]
    bare = unwrapped(rows)
    scored = Scored(metrics=[rule.metric for rule in rules])
    for rule in rules:
        scores = apply_rule(rule, rows)
        scored.scores += scores
        if rule not in own:
            scored.findings += format_only(rule, scores, bare, apply_rule)
    if any(rule.metric.name.partition(":")[0] == "sql" for rule in rules):
        scored.findings += unasked_queries(rows)
    scored.findings += health_findings(scored.scores, answers)
    return scored


def apply_rule(rule: Rule, rows: list[tuple[Example, Answer]]) -> list[Score]:
    settled = [_settle(rule, example, answer) for example, answer in rows]
    cases: list[Case] = [
        Reply(example, answer.text or "", answer)
        for (example, answer), score in zip(rows, settled, strict=True)
        if score is None
    ]
    checked = iter(rule.check(cases))
    return [
        (score or next(checked)).at(answer.example, answer.system, rule.metric.name)
        for (_, answer), score in zip(rows, settled, strict=True)
    ]


def _settle(rule: Rule, example: Example, answer: Answer) -> Score | None:
    if answer.text is None:
        return Score(value=None, reason=answer.error or say("no answer"))
    # Before the empty check, so that every system is scored on the same rows.
    if rule.needs_reference and not any(map(str.strip, example.references)):
        return Score(value=None, reason=say("no reference to compare with"))
    if rule.unusable and (reason := rule.unusable(example)):
        return Score(value=None, reason=reason)
    metric = rule.metric
    # An empty answer has a health check of its own, and must not pass for a loop or a cut as well.
    if metric.name in CHECKS or rule.reads_empty:
        return None
    if metric.kind == "pass_fail" and metric.direction != "neither" and not answer.text.strip():
        return Score(value=float(metric.direction == "lower"), reason=say("empty answer"))
    return None
