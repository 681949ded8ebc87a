"""A HarpIA Lab task as a spec, and its run as the two results. The command, page and route share these."""

from dataclasses import dataclass
from typing import Any

from evalcore.core.errors import InputError
from evalcore.core.records import Run
from evalcore.core.spec import Spec, local_path
from evalcore.core.text.messages import joined, message_of, say
from evalcore.inputs import cells
from evalcore.inputs.files import harpia
from evalcore.inputs.files.harpia import ACTUAL, EXPECTED, ROLE_OF, Choice
from evalcore.inputs.files.tables import read_table
from evalcore.views.rules.catalogue import CATALOGUE, names_a_file, parse_rule

MOST_METRICS = 50


@dataclass(frozen=True)
class Task:
    spec: Spec
    instances: int
    switched_off: list[str]


def is_task(file: str, encoding: str | None = None) -> bool:
    return file.lower().endswith(".json") and harpia.is_task(read_table(file, None, encoding))


def read_task(file: str, encoding: str | None = None) -> Task:
    """Whatever the file says, its spec names no other file, and no model or address."""
    path = local_path(file)
    if not (path and path.is_file()):
        raise InputError(say("There is no file {file}; check the path.", file=file))
    table = read_table(file, None, encoding)
    if not harpia.is_task(table):
        raise InputError(
            say(
                "{file} is not a HarpIA Lab task; give one JSON object with the lists instances ({fields}) "
                "and metrics (id, enable, parameters).",
                file=table.name,
                fields=", ".join(ROLE_OF),
            )
        )
    table = harpia.instances(table)
    if ACTUAL not in table.columns:
        raise InputError(
            say("{file}: no instance has an {field}; add the model's answers.", file=table.name, field=ACTUAL)
        )
    listed = harpia.choices(table)
    enabled = [choice for choice in listed if choice.enabled]
    if not enabled:
        raise InputError(
            say(
                '{file} enables no metric; set "enable": true on one of: {known}.',
                file=table.name,
                known=_known(),
            )
        )
    if len(enabled) > MOST_METRICS:
        raise InputError(
            say(
                "{file} enables over {limit} metrics, the limit; switch some off.",
                file=table.name,
                limit=MOST_METRICS,
            )
        )
    values = {
        "name": f"HarpIA Lab task: {table.name}",
        "answers": [file],
        "map": [f"{role}={column}" for column, role in ROLE_OF.items() if column in table.columns],
        "encoding": encoding,
        "rules": list(dict.fromkeys(map(_rule, enabled))),
    }
    return Task(Spec.of(values, table.name), len(table.rows), [c.id for c in listed if not c.enabled])


def results(run: Run) -> dict[str, Any]:
    """`instances` and `aggregate`, on the task's metrics and the figures that come with them."""
    rules = [parse_rule(typed) for typed in run.spec["rules"]]
    names = [part.metric.name for rule in rules for part in (rule, *rule.companions)]
    columns = {name: run.column(name, run.baseline) for name in names}
    instances = [
        {
            "id": example.id,
            "input": example.prompt,
            EXPECTED: example.references,
            ACTUAL: run.answer[example.id, run.baseline].text,
            "scores": {
                name: {"value": column[example.id].value, "reason": column[example.id].reason}
                for name, column in columns.items()
            },
        }
        for example in run.examples
    ]
    metrics = {
        row.metric: {key: getattr(row, key) for key in ("mean", "mean_low", "mean_high", "n", "unscored")}
        for row in run.summary
        if row.metric in columns
    }
    findings = [{"code": f.code, "message": f.message, "examples": f.examples} for f in run.findings]
    aggregate = {"run": run.id, "instances": len(instances), "metrics": metrics, "findings": findings}
    return {"instances": instances, "aggregate": aggregate | {"notes": run.notes}}


def _rule(choice: Choice) -> str:
    """The metric as `NAME[:ARG]`."""
    name, colon, _ = choice.id.partition(":")
    if name not in {entry.name for entry in CATALOGUE}:
        raise InputError(
            say(
                "{place}: there is no metric {name!r} here; use one of: {known}.",
                place=choice.place,
                name=name[:60],
                known=_known(),
            )
        )
    parameters = choice.parameters or {}
    if not isinstance(parameters, dict) or parameters.keys() - {"argument"}:
        raise InputError(
            say(
                '{place}: the only parameter is argument, as in {{"argument": "loose"}} for exact_match; '
                "remove the others.",
                place=choice.place,
            )
        )
    typed = choice.id
    if (argument := parameters.get("argument")) is not None:
        if colon:
            raise InputError(
                say("{place} has an argument in its id and in its parameters; keep one.", place=choice.place)
            )
        if isinstance(argument, list | bool):
            raise InputError(
                say('{place}: the argument must be text; write a list as "a,b,c".', place=choice.place)
            )
        typed += f":{cells.text(argument)}"
    if names_a_file(typed):
        raise InputError(
            say("{place}: a task cannot name a file; give the schema itself.", place=choice.place)
        )
    try:
        parse_rule(typed)
    except InputError as error:
        raise InputError(joined([choice.place, message_of(error)], ": ")) from None
    return typed


def _known() -> str:
    return ", ".join(sorted(entry.name for entry in CATALOGUE))
