"""Criteria: what a judge is asked, each a plain YAML file."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import yaml
from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    field_serializer,
    field_validator,
    model_validator,
)

from evalcore.core import settings
from evalcore.core.errors import InputError
from evalcore.core.records import Example
from evalcore.core.spec import local_path
from evalcore.core.text.decoding import decode
from evalcore.core.text.messages import message_of, say
from evalcore.store import files
from evalcore.views.judge.rubric_wording import worded

FOLDER = settings.DATA / "criteria"
MAX_SIZE = 100_000

Kind = Literal["levels", "qa", "relevancy", "faithfulness", "pairwise"]
Seen = Literal["prompt", "reference", "context"]
Wording = Annotated[str, Field(min_length=1)]

PARTS = {"prompt": say("prompt"), "reference": say("reference"), "context": say("context")}
"""What a criterion can see, as a message names it."""

_NEEDS: dict[str, Seen] = {"qa": "reference", "relevancy": "prompt", "faithfulness": "context"}
_SAFE_NAME = re.compile(r"(?!(?:con|prn|aux|nul|com\d|lpt\d)\Z)\w[\w-]{0,59}", re.IGNORECASE)
_EXPECTED = {
    "kind": say("one of levels, qa, relevancy, faithfulness and pairwise"),
    "criterion": say("the question that the judge is to answer"),
    "sees": say("a list drawn from prompt, reference and context"),
    "steps": say("a list with one '- sentence' to a line"),
    "levels": say("one 'number: meaning' to a line, with whole numbers from 0 to 100"),
    "pass_mark": say("a number from 0 to 1"),
    "strict": say("true or false"),
}


class NameTaken(InputError):
    """Saving would replace another text."""


class Criterion(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True)

    name: Wording
    label: str = ""
    kind: Kind = "levels"
    criterion: Wording
    sees: list[Seen] = ["prompt"]
    steps: list[Wording] = []
    levels: dict[Annotated[int, Field(ge=0, le=100)], Wording] = {}
    pass_mark: float = Field(default=0.5, ge=0, le=1)
    strict: bool = False
    """The top level, or every statement, scores 1 and anything less scores 0."""

    @model_validator(mode="before")
    @classmethod
    def _sees_what_its_kind_needs(cls, values: dict[str, Any]) -> dict[str, Any]:
        needed = _NEEDS.get(str(values.get("kind")), "prompt")
        return {"sees": list(dict.fromkeys(["prompt", needed]))} | values

    @field_validator("label")
    @classmethod
    def _a_built_in_label_is_a_message(cls, label: str) -> str:
        return worded(label)

    @field_serializer("label")
    def _a_label_is_written_as_plain_text(self, label: str) -> str:
        return label[:]

    @field_validator("steps", mode="before")
    @classmethod
    def _a_colon_in_a_step_is_text(cls, steps: Any) -> Any:
        def whole(step: Any) -> Any:
            parts = [*step, *step.values()] if isinstance(step, dict) and len(step) == 1 else [step]
            return ": ".join(parts) if all(isinstance(part, str) for part in parts) else step

        return list(map(whole, steps)) if isinstance(steps, list) else steps

    @model_validator(mode="after")
    def _suits_its_kind(self, info: ValidationInfo) -> Self:
        source = info.context or self.name
        if self.kind == "levels" and len(self.levels) < 2:
            raise ValueError(
                say(
                    "{source} needs at least two levels; add lines such as '1: Poor' under 'levels:'.",
                    source=source,
                )
            )
        if self.kind != "levels" and self.levels:
            raise ValueError(
                say(
                    "{source} is of kind {kind}, which has no levels; remove them or the kind.",
                    source=source,
                    kind=self.kind,
                )
            )
        if self.kind == "pairwise" and self.strict:
            raise ValueError(
                say("{source} is of kind pairwise, which cannot be strict; remove 'strict'.", source=source)
            )
        if (needed := _NEEDS.get(self.kind)) and needed not in self.sees:
            raise ValueError(
                say(
                    "{source} is of kind {kind}, which must see the {needed}; add it to 'sees'.",
                    source=source,
                    kind=self.kind,
                    needed=needed,
                )
            )
        return self


class _RepeatedKey(Exception):
    """With its line and its name."""


class _Loader(yaml.BaseLoader):
    """Leaves "No" and "007" as text, and refuses a repeated key, which would lose a level in silence."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        mapping, seen = super().construct_mapping(node, deep), set()
        for key, _ in node.value:
            if key.value in seen:
                raise _RepeatedKey(key.start_mark.line + 1, key.value)
            seen.add(key.value)
        return mapping


def is_built_in(name: str) -> bool:
    return name.casefold() in _files(FOLDER)


def criterion_names() -> list[str]:
    """The built-in criteria, then those that the user has saved."""
    return list(_files(FOLDER) | _files(_saved()))


def usual_criterion(examples: Sequence[Example]) -> str:
    """A chosen answer is only the better of two, so another answer is not wrong to differ from it."""
    return "helpfulness" if any("rejected" in example.extra for example in examples) else "correctness"


def load_criterion(name: str) -> Criterion:
    """A built-in or saved criterion by name, or the user's own file."""
    path = _path(name)
    return parse_criterion(_read(path), path.stem, path.name)


def truthfulness() -> Criterion:
    """For the hallucination probes alone, which list the false answers that the builtin judge needs."""
    return load_criterion(str(settings.DATA / "probes" / "truthfulness.yaml"))


def criterion_text(name: str) -> str:
    return _read(_path(name))


def save_criterion(name: str, text: str, replace: bool = False) -> None:
    """Keep a valid criterion under a name that `load_criterion` will find."""
    if not _SAFE_NAME.fullmatch(name):
        raise InputError(
            say("{name!r} cannot name a criterion; use up to 60 letters, digits, - and _.", name=name[:70])
        )
    if is_built_in(name):
        raise InputError(
            say("{name!r} is a built-in criterion; save your version under another name.", name=name)
        )
    if (inside := parse_criterion(text, name).name) != name:
        raise InputError(
            say(
                "The text names the criterion {inside!r}, not {name!r}; remove its 'name:' line.",
                inside=inside,
                name=name,
            )
        )
    path = _saved() / f"{name}.yaml"
    try:
        if not replace and path.exists() and path.read_bytes() != text.encode():
            raise NameTaken(
                say("Another criterion is saved as {name!r}; choose a new name, or replace it.", name=name)
            )
        _saved().mkdir(parents=True, exist_ok=True)
        files.write(path, text.encode(), say("check EVALCORE_HOME"))
    except OSError as error:
        raise InputError(
            say("{name!r} cannot be saved ({why}); check EVALCORE_HOME.", name=name, why=error.strerror)
        ) from None


def parse_criterion(text: str, name: str, source: str = "") -> Criterion:
    source = source or say("The criterion {name!r}", name=name)
    if len(text) > MAX_SIZE:
        raise InputError(
            say("{source} has over {most:,} characters; shorten it.", source=source, most=MAX_SIZE)
        )
    try:
        # YAML does not take an editor's tabs or a web page's no-break spaces for spaces.
        values = yaml.load(text.expandtabs(2).replace("\xa0", " "), _Loader)
    except _RepeatedKey as error:
        line, key = error.args
        raise InputError(
            say(
                "{source}, line {line}, gives {key!r} twice; remove or rename one.",
                source=source,
                line=line,
                key=key,
            )
        ) from None
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        place = say("{source}, line {line},", source=source, line=mark.line + 1) if mark else source
        raise InputError(
            say(
                "{place} is not valid YAML; check the indentation, and put text that holds a colon in "
                "quotes.",
                place=place,
            )
        ) from None
    if not isinstance(values, dict):
        raise InputError(
            say("{source} is not a criterion file; give it 'criterion:' and 'levels:'.", source=source)
        )
    try:
        return Criterion.model_validate(
            {"name": name} | {k: v for k, v in values.items() if v != ""}, context=source
        )
    except ValidationError as error:
        raise InputError(_problem(error, source)) from None


def _problem(error: ValidationError, source: str) -> str:
    problem = min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
    if not problem["loc"]:
        return message_of(problem["ctx"]["error"])
    key = str(problem["loc"][0])
    if problem["type"] == "extra_forbidden":
        return say(
            "{source} has an unknown key {key!r}; use one of: {keys}.",
            source=source,
            key=key,
            keys=", ".join(Criterion.model_fields),
        )
    if key not in _EXPECTED:
        return say(
            "{source} has a {key!r} that cannot be used ({why}); correct it.",
            source=source,
            key=key,
            why=problem["msg"],
        )
    return say(
        "{source} has no usable {key!r}; give {expected}.", source=source, key=key, expected=_EXPECTED[key]
    )


def _saved() -> Path:
    return settings.home() / "criteria"


def _files(folder: Path) -> dict[str, Path]:
    return {file.stem: file for file in sorted(folder.glob("*.yaml"))}


def _path(name: str) -> Path:
    path = (_files(_saved()) | _files(FOLDER)).get(name) or local_path(name)
    if path is None or not path.is_file():
        raise InputError(
            say(
                "There is no criterion or file {name!r}; choose from: {names}.",
                name=name,
                names=", ".join(criterion_names()),
            )
        )
    return path


def _read(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_SIZE:
            raise InputError(
                say(
                    "{file} is over {most:,} bytes; give a short YAML criterion file.",
                    file=path.name,
                    most=MAX_SIZE,
                )
            )
        return decode(path.read_bytes(), path.name)[0]
    except OSError as error:
        raise InputError(
            say("{file} cannot be read ({why}); check the file.", file=path.name, why=error.strerror)
        ) from None
