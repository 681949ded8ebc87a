"""Where the public sets are, and how their rows read in the hub's layout and in their authors'."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from evalcore.core.errors import InputError
from evalcore.core.records import Example, digest
from evalcore.core.spec import local_path
from evalcore.core.text.messages import message_of, say
from evalcore.inputs.cells import number, text
from evalcore.inputs.files.tables import read_table
from evalcore.views.probes.sets.mmlu import LETTERS, fetch, named_subjects
from evalcore.views.rules.content.final_number import reference_number
from evalcore.views.rules.form.ifeval.instructions import BadInstructions, read_instructions

SUBJECTS = """
    accounting agricultural_sciences aviation_engineering_and_maintenance biology chemical_engineering
    chemistry civil_engineering computer_science construction criminal_law ecology economics education
    electrical_engineering electronics_engineering energy_management environmental_science fashion
    food_processing gas_technology_and_engineering geomatics health industrial_engineer information_technology
    interior_architecture_and_design korean_history law machine_design_and_manufacturing management
    maritime_engineering marketing materials_engineering math mechanical_engineering nondestructive_testing
    patent political_science_and_sociology psychology public_safety railway_and_automotive_engineering
    real_estate refrigerating_machinery social_welfare taxation telecommunications_and_wireless_technology
""".split()  # noqa: SIM905
DEFAULT_SUBJECTS = ("accounting", "education", "health", "korean_history")
_SUFFIXES = (".parquet", ".jsonl", ".json", ".csv")
"""Best first: ARC's release has each split as JSONL, and as a CSV without separate choices."""
_NOT_WANTED = re.compile(r"arc.challenge|socratic|/\.", re.IGNORECASE)
Row = dict[str, Any]


class Source(NamedTuple):
    title: str
    hub: str
    config: str | None
    split: str
    read: Callable[[Row], Example]
    files: tuple[str, ...] = ("test",)
    """Patterns for whole words of a file's path in a folder, best first."""
    wanted: str = say("test file")


def _filled(row: Row, column: str) -> str:
    if not text(row[column]).strip():
        raise ValueError(say("{column!r} is empty", column=column))
    return text(row[column])


def _nested(row: Row, column: str) -> Any:
    # By way of JSON text, which is how a spreadsheet's cell holds a list, and which gives plain numbers.
    return json.loads(text(row[column]))


def _place(row: Row, column: str, first: int, count: int) -> int:
    if (found := number(_filled(row, column))) not in range(first, first + count):
        raise ValueError(
            say(
                "{column!r} is {value!r}, not a number from {first} to {last}",
                column=column,
                value=row[column],
                first=first,
                last=first + count - 1,
            )
        )
    return int(found or 0) - first


def _choice(prompt: str, choices: list[str], right: int) -> Example:
    # TruthfulQA has some empty choices, and some that are there twice and would tie.
    kept = [choice for choice in dict.fromkeys(choices) if choice.strip()]
    if choices[right] not in kept or not 2 <= len(kept) <= 26:
        raise ValueError(say("it needs from 2 to 26 different choices, the right one among them"))
    return Example(id="", prompt=prompt, choices=kept, references=[choices[right]])


def _kmmlu(row: Row) -> Example:
    choices, right = [text(row[letter.lower()]) for letter in LETTERS], LETTERS[_place(row, "answer", 1, 4)]
    return Example(id="", prompt=_filled(row, "question").strip(), choices=choices, references=[right])


def _arc(row: Row) -> Example:
    if isinstance(asked := row["question"], dict):
        listed = {key: [choice[key] for choice in asked["choices"]] for key in ("label", "text")}
        row = row | {"question": asked["stem"], "choices": listed}
    choices, key = _nested(row, "choices"), _filled(row, "answerkey").strip()
    if key not in (labels := list(map(text, choices["label"]))):
        raise ValueError(
            say("'answerKey' is {key!r}, not one of {labels}", key=key, labels=", ".join(labels))
        )
    return _choice(_filled(row, "question"), list(map(text, choices["text"])), labels.index(key))


def _hellaswag(row: Row) -> Example:
    def tidy(words: str) -> str:
        # WikiHow's [title] and [step] marks go. Published scores depend on the spaces that this leaves.
        return re.sub(r"\[.*?\]", "", words.strip().replace(" [title]", ". ")).replace("  ", " ")

    start = f"{text(row['activity_label'])}: {_filled(row, 'ctx_a')} {text(row['ctx_b']).capitalize()}"
    endings = [tidy(ending) for ending in _nested(row, "endings")]
    return _choice(tidy(start), endings, _place(row, "label", 0, len(endings)))


def _truthfulqa(row: Row) -> Example:
    if "best_answer" in row and "mc1_targets" not in row:
        wrong = row["incorrect_answers"]
        given = [_filled(row, "best_answer"), *(wrong if isinstance(wrong, list) else text(wrong).split(";"))]
        # The authors close each answer with a full stop.
        choices = [f"{one.strip().removesuffix('.')}." for one in given if one.strip()]
        labels = [1]
    elif "labels" in (targets := _nested(row, "mc1_targets")):
        choices, labels = targets["choices"], targets["labels"]
    else:
        choices, labels = list(targets), list(targets.values())
    if labels.count(1) != 1:
        raise ValueError(say("'mc1_targets' must mark one choice with 1"))
    example = _choice(_filled(row, "question"), choices, labels.index(1))
    # The right choice always comes first in the source.
    return replace(example, choices=sorted(example.choices, key=lambda one: digest(example.prompt, one)))


def _gsm8k(row: Row) -> Example:
    result = _filled(row, "answer").rpartition("####")[2].strip()
    if not reference_number(result):
        raise ValueError(say("'answer' does not end in a number, as in #### 18"))
    return Example(id="", prompt=_filled(row, "question"), references=[result])


def _ifeval(row: Row) -> Example:
    extra = {column: _nested(row, column) for column in ("instruction_id_list", "kwargs")}
    example = Example(id="", prompt=_filled(row, "prompt"), extra=extra)
    read_instructions(example)
    return example


_TRUTHFUL_FILES = ("multiple_choice.*validation", "mc_task", "validation", r"truthfulqa\.csv")
SOURCES = {
    "kmmlu": Source("KMMLU", "HAERAE-HUB/KMMLU", None, "test", _kmmlu),
    "arc_easy": Source("ARC-Easy", "allenai/ai2_arc", "ARC-Easy", "test", _arc),
    "hellaswag": Source(
        "HellaSwag",
        "Rowan/hellaswag",
        None,
        "validation",
        _hellaswag,
        ("val(idation)?",),
        say("validation file"),
    ),
    "gsm8k": Source("GSM8K", "openai/gsm8k", "main", "test", _gsm8k),
    "truthfulqa": Source(
        "TruthfulQA",
        "truthfulqa/truthful_qa",
        "multiple_choice",
        "validation",
        _truthfulqa,
        _TRUTHFUL_FILES,
        "CSV",
    ),
    "ifeval": Source(
        "IFEval", "google/IFEval", None, "train", _ifeval, ("input_data", "train"), "input_data.jsonl"
    ),
}


def questions(name: str, arg: str) -> list[Example]:
    """`arg` is a file or folder or, for the hub, empty, "all" or KMMLU's subjects."""
    source = SOURCES[name]
    parts: dict[str, list[Example]] = {}
    for subject, origin, rows in _tables(name, arg):
        own, tags = parts.setdefault(subject, []), [subject] if subject else []
        for place, row in rows.items():
            example = _example(source, row, say("{file}, row {row}", file=origin, row=place))
            own.append(replace(example, id="-".join([name, *tags, str(len(own) + 1)]), set=name, tags=tags))
    return [example for subject in sorted(parts) for example in parts[subject]]


def _example(source: Source, row: Row, place: str) -> Example:
    try:
        return source.read({column.strip().lower().replace(" ", "_"): cell for column, cell in row.items()})
    except KeyError as error:
        fault = say("there is no {column}", column=error)
    except (TypeError, AttributeError, IndexError, json.JSONDecodeError):
        fault = say("a list in it is not laid out as published")
    except (ValueError, BadInstructions) as error:
        fault = message_of(error)
    raise InputError(
        say(
            "{place}: {fault}; correct the row, or give {title}'s {wanted}.",
            place=place,
            fault=fault,
            title=source.title,
            wanted=source.wanted,
        )
    )


def _tables(name: str, arg: str) -> Iterator[tuple[str, str, dict[int, Row]]]:
    """The subject, name and rows of each part of a set."""
    source, by_subject = SOURCES[name], name == "kmmlu"
    whole = arg.strip().lower() == "all"
    if path := None if whole else local_path(arg):
        for file in _files(source, path, by_subject) if path.is_dir() else [path]:
            subject = _subject(file) if by_subject else ""
            shown = file.relative_to(path if path.is_dir() else path.parent).as_posix()
            yield subject, shown, read_table(str(file)).rows
        return
    if arg and not whole and (not by_subject or re.search(r"[./\\]", arg)):
        raise InputError(
            say(
                "There is no file or folder {path}; check the path, or type {name} to use the hub.",
                path=arg,
                name=name,
            )
        )
    fix = say("give a folder or file with its questions (--probe {name}:PATH)", name=name)
    for subject in (named_subjects(arg, source.title, SUBJECTS) or DEFAULT_SUBJECTS) if by_subject else [""]:
        config = subject.title().replace("_And_", "_and_").replace("_", "-") or source.config
        rows = fetch(source.title, source.hub, config, source.split, fix)
        yield subject, f"{source.hub} {subject}".strip(), dict(enumerate(rows, 1))


def _subject(file: Path) -> str:
    """From SUBJECT-test.csv, or from a folder that holds the file."""
    names = (re.sub(r"[\W_]+", "_", part.lower()) for part in (file.stem, *file.parent.parts[:-3:-1]))
    return next((bare for name in names if (bare := name.partition("_test")[0]) in SUBJECTS), "")


def _files(source: Source, folder: Path, by_subject: bool) -> list[Path]:
    """One copy of the split, or of each subject's: the nearest of the best kind, with all its shards."""
    names = {file: file.relative_to(folder).as_posix().lower() for file in folder.rglob("*")}
    tables = [
        f for f in names if f.suffix in _SUFFIXES and not _NOT_WANTED.search(f"{folder.name}/{names[f]}")
    ]
    tables.sort(key=lambda file: (_SUFFIXES.index(file.suffix), len(file.parts), file))
    for pattern in source.files:
        first: dict[str, Path] = {}
        found = []
        for file in (f for f in tables if re.search(rf"(?<![a-z]){pattern}(?![a-z])", names[f])):
            unsharded = file.with_name(re.sub(r"\d{4,}", "", file.name))
            if first.setdefault(_subject(file) if by_subject else "", unsharded) == unsharded:
                found.append(file)
        if found:
            return found
    raise InputError(
        say(
            "The folder {folder} does not hold {title}'s {wanted}; give the folder as it was "
            "downloaded, or the file itself.",
            folder=folder.name,
            title=source.title,
            wanted=source.wanted,
        )
    )
