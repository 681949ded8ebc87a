"""Criteria: written rubrics, each a plain YAML file."""

from pathlib import Path
from typing import Literal

import yaml
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from evalcore import settings
from evalcore.errors import InputError, first_line
from evalcore.spec import local_path

FOLDER = settings.DATA / "criteria"


class Criterion(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    name: str
    label: str = ""
    kind: Literal["levels", "qa", "relevancy", "faithfulness", "pairwise"] = "levels"
    criterion: str
    sees: list[Literal["prompt", "reference", "context"]] = ["prompt"]
    steps: list[str] = []
    levels: dict[int, str] = Field(min_length=2)
    pass_mark: float = Field(default=0.5, ge=0, le=1)


def load_criterion(name: str) -> Criterion:
    """A built-in criterion by name, or the user's own file."""
    built_in = {file.stem: file for file in FOLDER.glob("*.yaml")}
    path: Path | None = built_in.get(name) or local_path(name)
    if path is None or not path.is_file():
        raise InputError(
            f"There is no criterion or file {name!r}; choose from: {', '.join(sorted(built_in))}."
        )
    try:
        return Criterion.model_validate({"name": path.stem} | yaml.safe_load(path.read_bytes()))
    except ValidationError as error:
        problem = error.errors()[0]
        raise InputError(f"{path.name}, {problem['loc'][0]}: {problem['msg']}; correct it.") from None
    except (OSError, yaml.YAMLError, TypeError) as error:
        raise InputError(
            f"{path.name} is not a criterion file ({first_line(error)}); give it criterion and levels."
        ) from None
