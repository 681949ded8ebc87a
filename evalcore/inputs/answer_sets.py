"""Files of ready answers, in whatever layout, as examples, systems and answers."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import islice, product
from pathlib import Path

from evalcore.core.errors import InputError
from evalcore.core.records import Answer, Example, Finding, Score, Scored
from evalcore.core.spec import Spec
from evalcore.core.text.messages import say
from evalcore.inputs import cells
from evalcore.inputs.columns import labels, names, reported, sides
from evalcore.inputs.columns.layout import CONVERSATIONS, Kind, Layout, flags
from evalcore.inputs.columns.roles import lay_out
from evalcore.inputs.columns.rows import Row, read_rows, reading_notes, said, set_aside_training
from evalcore.inputs.examples import first
from evalcore.inputs.files.formats import read_plain
from evalcore.inputs.joins import Join

MAX_SYSTEMS = 50
# The byte order mark is what tells Excel that the file is UTF-8.
TEMPLATE = (
    "prompt,reference,base,tuned,tag\r\n"
    'What is the capital of Peru?,Lima,"The capital of Peru is Lima, on the coast.",Lima,geography\r\n'
    "대한민국의 수도는 어디예요?,서울,대한민국의 수도는 서울입니다.,서울,geography\r\n"
    "Say hello.,,Hello! How can I help you today?,Hi!,greeting\r\n"
).encode("utf-8-sig")


@dataclass
class AnswerSet:
    name: str
    examples: list[Example]
    systems: list[str]
    answers: list[Answer]
    reported: Scored = field(default_factory=Scored)
    """The file's own scores and votes."""
    training: list[Example] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)


@dataclass
class Preview:
    name: str
    columns: list[str]
    rows: list[list[str]]
    count: int
    roles: dict[str, str]
    """Every column's role; answer columns are in the order of their systems."""
    question: str = ""


@dataclass
class _Sheet:
    """Rows that answer each question once: a whole file, or one stage of a long one."""

    name: str
    file: str
    layout: Layout
    rows: list[Row]
    systems: dict[str, str]
    """By answer column."""
    placed: dict[int, Row] = field(default_factory=dict)


def preview(spec: Spec) -> list[Preview]:
    """How each file would be read: the files of answers, then the file of questions."""
    previews = []
    for layout in _layouts(spec):
        table = layout.table
        columns = table.columns
        rows = [
            [cells.text(row.get(column)).encode(errors="replace").decode() for column in columns]
            for row in islice(table.rows.values(), 5)
        ]
        roles = layout.roles | dict.fromkeys(layout.free(), "ignore")
        previews.append(Preview(table.name, columns, rows, len(table.rows), roles, layout.question))
    return previews


def read_answers(spec: Spec, settled: bool = False) -> AnswerSet:
    """Where the questions and the baseline are `settled`, as in an assignment, nothing is said of them."""
    layouts = _layouts(spec)
    notes: list[str] = []
    training: list[Example] = []
    join = Join(closed=bool(spec.data), notes=notes)
    rows = []
    for layout in layouts:
        if layout.question:
            raise InputError(layout.question)
        read = read_rows(layout)
        if not (settled and layout is layouts[-1]):
            notes += reading_notes(layout, read) + _hints(layout)
        read, trained = set_aside_training(layout, read, notes)
        rows.append(read)
        training += trained
    files = zip(_labels(spec.answers), layouts, rows, strict=False)
    sheets = _ordered([_sheets(*file, alone=len(layouts) == 1) for file in files])
    systems = [name for sheet in sheets for name in sheet.systems.values()]
    if not settled:
        systems = _baseline_first(systems, spec, notes)
    if spec.data:
        join.add(layouts[-1].table.name, rows[-1], settled)
    for sheet in sheets:
        sheet.placed = join.add(sheet.name, sheet.rows)
    findings = join.finish(spec.limit)
    examples = first(join.examples, spec.limit, notes)
    sources = {name: (sheet, column) for sheet in sheets for column, name in sheet.systems.items()}
    answers = [answer for system in systems for answer in _answers(*sources[system], examples)]
    labels.match_answers(examples, answers)
    name = ", ".join(dict.fromkeys(layout.table.name for layout in layouts[: len(spec.answers)]))
    training = list({(e.prompt, *e.references): e for e in training}.values())
    scored = _reported(sheets, systems, examples)
    return AnswerSet(name, examples, systems, answers, scored, training, notes, findings)


def _layouts(spec: Spec) -> list[Layout]:
    if not spec.answers:
        raise InputError(say("No answers are named; give a file of answers."))
    kind: Kind = "joined" if spec.data or len(spec.answers) > 1 else "alone"
    tables = [(read_plain(source, None, spec.encoding), kind) for source in spec.answers]
    if spec.data:
        tables.append((read_plain(spec.data, spec.split, spec.encoding), "questions"))
    layouts = lay_out(tables, spec.map)
    for layout in layouts[: len(spec.answers)]:
        if layout.all("rejected") and not layout.all("answer"):
            layout.question = say(
                "{name} has no answers from a model, only pairs of a chosen and a rejected one. To see which "
                "a model favours, evaluate the model itself with this file as its held-out data; to compare "
                "the two columns as they are, add {flags}.",
                name=layout.table.name,
                flags=flags("answer", layout.all("rejected") + layout.all("reference")[:1]),
            )
        elif not layout.all("answer"):
            worded = list(filter(layout.has_text, layout.unused()))
            likely = (layout.all("reference") or worded or layout.all("prompt") or ["COLUMN"])[0]
            layout.question = say(
                "{name} has no answers from a model among its columns ({columns}); if {likely} holds them, "
                "add {flags}, or give this file as --data beside a file of answers.",
                name=layout.table.name,
                columns=cells.listed([c for c in layout.table.columns if c], 20),
                likely=likely,
                flags=flags("answer", [likely]),
            )
    return layouts


def _hints(layout: Layout) -> list[str]:
    """The flags that would bring in numbers and votes whose names do not say whose they are."""
    if not layout.all("answer"):
        return []
    name, hints = layout.table.name, []
    unused = [column for column in layout.unused() if column not in layout.table.roles]
    scores = [c for c in unused if reported.direction(c) != "neither" and cells.is_numeric(layout.table, c)]
    if scores and len(scores) % len(layout.all("answer")) == 0:
        hints.append(
            say(
                "{name}: to analyse your own scores, add {flags} (baseline first).",
                name=name,
                flags=flags("score", scores),
            )
        )
    votes = [column for column in unused if "winner" in names.words(column)]
    if votes and not layout.all("preference"):
        hints.append(
            say(
                "{name}: to analyse your own votes, add {flags}; each cell is a system's name, A or B (1 or "
                "2) for the first or second answer column, or tie.",
                name=name,
                flags=flags("preference", votes[:1]),
            )
        )
    return hints


def _labels(sources: list[str]) -> list[str]:
    """A name for each file: its own or, where tools give every file the same name, its folder's."""
    paths = [Path(source).absolute() for source in sources]
    for found in ([path.stem for path in paths], [path.parent.name for path in paths]):
        if len(set(found)) == len(found) and all(found):
            return found
    return [path.name for path in paths]


def _sheets(file: str, layout: Layout, rows: list[Row], alone: bool) -> list[_Sheet]:
    name, answers, by = layout.table.name, layout.all("answer"), layout.all("system")
    if sides.name_models(layout):
        return [_Sheet(name, file, layout, *sides.by_model(layout, rows))]
    if not by:
        generic = set(names.words(answers[0])) <= {*names.FILLER, *CONVERSATIONS, "actual", "choices"}
        telling = alone or len(answers) > 1 or not generic
        return [_Sheet(name, file, layout, rows, {column: column if telling else file for column in answers})]
    groups: dict[str, list[Row]] = defaultdict(list)
    for row in rows:
        parts = [(column, cells.text(row.cells.get(column)).strip()) for column in by]
        system = " ".join(f"{c} {value}" if cells.number(value) is not None else value for c, value in parts)
        if not system.strip():
            raise InputError(
                say(
                    "{name}, row {row} does not say which system answered; fill in {column}.",
                    name=name,
                    row=row.number,
                    column=by[0],
                )
            )
        groups[system.strip()].append(row)
    if len(groups) > MAX_SYSTEMS:
        raise InputError(
            say(
                "{name}: {column} names {count:,} systems, and at most {limit} can be compared; keep fewer, "
                "or add {flags}.",
                name=name,
                column=by[0],
                count=len(groups),
                limit=MAX_SYSTEMS,
                flags=flags("ignore", by),
            )
        )
    sheets = []
    for system in names.ordered(list(groups)):
        systems = {column: system if len(answers) == 1 else f"{system} {column}" for column in answers}
        sheets.append(_Sheet(f"{name} ({system})", file, layout, groups[system], systems))
    return sheets


def _ordered(files: list[list[_Sheet]]) -> list[_Sheet]:
    """Every file's sheets, with no two systems named alike and the baseline's file first."""
    counts = Counter(name for sheets in files for sheet in sheets for name in sheet.systems.values())
    if counts.total() > MAX_SYSTEMS:
        raise InputError(
            say(
                "There are {count:,} systems; compare at most {limit} at a time.",
                count=counts.total(),
                limit=MAX_SYSTEMS,
            )
        )
    same_names = len({sheets[0].layout.table.name for sheets in files}) < len(files)
    taken: set[str] = set()
    for sheets in files:
        for sheet in sheets:
            if same_names:
                sheet.name = f"{sheet.file}/{sheet.name}"
            for column, name in sheet.systems.items():
                if counts[name] > 1:
                    name = sheet.file if len(sheets) == len(sheet.systems) == 1 else f"{sheet.file} {name}"
                stem, copy = name, 1
                while name in taken:
                    copy += 1
                    name = f"{stem} ({copy})"
                taken.add(name)
                sheet.systems[column] = name
    leads = {next(iter(sheets[0].systems.values())): sheets for sheets in files}
    order = names.ordered(list(leads))
    if not any(map(names.stage, order)):
        order.sort(key=lambda lead: names.stage(leads[lead][0].file) != "before")
    return [sheet for lead in order for sheet in leads[lead]]


def _baseline_first(systems: list[str], spec: Spec, notes: list[str]) -> list[str]:
    if not spec.baseline:
        if len(systems) > 1 and names.stage(systems[0]) != "before":
            notes.append(
                say(
                    "{system} is taken as the baseline; --baseline chooses another system.", system=systems[0]
                )
            )
        return systems
    if spec.baseline not in systems:
        raise InputError(
            say(
                "No system is named {baseline!r}; choose one of {systems}.",
                baseline=spec.baseline,
                systems=", ".join(systems),
            )
        )
    return sorted(systems, key=lambda system: system != spec.baseline)


def _answers(sheet: _Sheet, column: str, examples: list[Example]) -> list[Answer]:
    system, answers = sheet.systems[column], []
    for place, example in enumerate(examples):
        row = sheet.placed.get(place)
        cell = said(row.cells.get(column), sheet.name) if row else None
        if isinstance(cell, list) and len(cell) == 1 and isinstance(cell[0], str):
            [cell] = cell
        answer = Answer(example=example.id, system=system, text=None if cell is None else cells.text(cell))
        if row is None:
            answer.error = say("{name} has no such row", name=sheet.name)
        elif cell is None:
            answer.error = say("{name}, row {row} has no answer", name=sheet.name, row=row.number)
        answers.append(answer)
    return answers


def _reported(sheets: list[_Sheet], systems: list[str], examples: list[Example]) -> Scored:
    measures: dict[str, dict[str, list[Score]]] = defaultdict(dict)
    votes: dict[int, str] = {}
    for sheet in sheets:
        layout = sheet.layout
        assigned = reported.assign(layout.all("score"), list(sheet.systems), layout.table.name)
        for column, (measure, answer) in assigned.items():
            system = sheet.systems[answer]
            if system in measures[measure]:
                measure = column
            scores = measures[measure][system] = []
            absent = Score(value=None, reason=say("{name} has no such row", name=sheet.name))
            for place, example in enumerate(examples):
                score = reported.score(row.cells.get(column)) if (row := sheet.placed.get(place)) else absent
                scores.append(score.at(example.id, system, f"reported:{measure}"))
        if layout.all("preference") and len(systems) > 1:
            for place, vote in sides.winners(layout, sheet.placed, sheet.systems, systems).items():
                votes[place] = votes.get(place) or vote
    scored = Scored()
    for measure, columns in measures.items():
        scores = [score for column_scores in columns.values() for score in column_scores]
        scored.metrics.append(reported.metric(measure, [s.value for s in scores if s.value is not None]))
        scored.scores += scores
    if votes:
        scored.metrics.append(reported.PREFERENCE)
        for system, (place, example) in product(systems[1:], enumerate(examples)):
            score = reported.preference(votes.get(place, ""), system, systems)
            scored.scores.append(score.at(example.id, system, reported.PREFERENCE.name))
    return scored
