"""How a run was made."""

from typing import Annotated, Any, TypedDict

from pydantic import GetPydanticSchema


class Data(TypedDict, total=False):
    name: str
    sha256: str


class Provenance(TypedDict, total=False):
    systems: dict[str, dict[str, Any]]
    """What each system said of itself, the baseline first."""
    data: Data
    versions: dict[str, str]
    judge: dict[str, Any] | None
    probe_judge: dict[str, Any] | None
    documents: dict[str, Any]
    usage: dict[str, Any]
    """Of the systems at endpoints."""
    training: list[dict[str, Any]]
    """The trainers' loss curves."""
    cleaning: list[str]
    by_design: list[str]
    """These two are the notes that every run writes afresh."""
    from_python: bool


def has_classifier(systems: Any) -> bool:
    """Of a provenance's `systems`, which in an imported run may be anything."""
    described = systems.values() if isinstance(systems, dict) else ()
    return any(isinstance(system, dict) and "classifier" in system for system in described)


StoredProvenance = Annotated[Provenance, GetPydanticSchema(lambda _, schema: schema(dict[str, Any]))]
"""Kept as it is on reading, because an imported run may hold more there, or something else."""
