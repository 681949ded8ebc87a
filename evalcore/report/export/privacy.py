"""A run without what should stay on this machine: keys, and the folders that its files are in.

Folders are cut only from what the program wrote. A question or an answer that mentions one is kept as it is.
"""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from typing import Any

from evalcore.core import settings
from evalcore.core.errors import InputError
from evalcore.core.records import Run
from evalcore.core.text.messages import edited
from evalcore.models.remote import keys
from evalcore.models.remote.connections import connections

_SHORTEST_KEY = 12
"""A local server's stand-in for a key, such as "ollama", is an ordinary word."""
_ROOT = r"(?:[A-Za-z]:[\\/]|~?/|\\\\)"
_PATH = re.compile(rf"{_ROOT}[^\n]*[^\s.]")
_FOLDERS = re.compile(rf"(?<![\w:/\\.~…<-]){_ROOT}(?:[^\s/\\'\"]+[\\/]+)+")
_RULE_FILE = re.compile(
    rf"json_schema:\s*({_ROOT}.*?\.json)|(?:^|= )sql:(?:[^=]*=)?\s*({_ROOT}.*[^\s/\\])", re.I
)
# In a spec or a provenance these hold what a person typed, and no place.
_TYPED = {"system_prompt", "template", "rules", "clean", "map", "mistakes", "steps", "levels", "criterion"}
_TYPED |= {"requirements"}


def shareable(run: Run) -> Run:
    """Doing this twice changes nothing more, so an export comes back from another copy as it left."""
    run = _replaced(run, dict.fromkeys(_keys(), "[key]") | _file_names(run))
    cut = _folder_cutter()
    changes = {
        "answers": [replace(a, error=cut(a.error)) if a.error else a for a in run.answers],
        "scores": [replace(s, reason=cut(s.reason)) if s.value is None else s for s in run.scores],
        "findings": [replace(finding, message=cut(finding.message)) for finding in run.findings],
        "metrics": [replace(m, doubt=cut(m.doubt)) if m.doubt else m for m in run.metrics],
        "requirements": [replace(o, detail=cut(o.detail)) for o in run.requirements],
        "notes": [cut(note) for note in run.notes],
        "missing": {view: cut(need) for view, need in run.missing.items()},
        "spec": _within(run.spec, cut),
        "provenance": _within(run.provenance, cut),
    }
    # A copy would bring along the run's cached indexes of the old rows.
    return Run.model_construct(**{name: getattr(run, name) for name in Run.model_fields} | changes)


def _keys() -> list[str]:
    variables = {"OPENAI_API_KEY", "HF_TOKEN"}
    with suppress(InputError):
        variables |= {connection.key_variable for connection in connections().values()}
    return [key for variable in variables if len(key := keys.find(variable)) >= _SHORTEST_KEY]


def _file_names(run: Run) -> dict[str, str]:
    """A rule's metric is named as it was typed, and so holds the path of its schema or database."""
    names: dict[str, str] = {}
    recorded = [rule for rule in map(str, run.spec.get("rules") or []) if "json_schema:" not in rule]
    for rule in [*(metric.name for metric in run.metrics), *recorded]:
        for path in map("".join, _RULE_FILE.findall(rule)):
            name = PureWindowsPath(path).name
            while name in names.values() or any(
                m.name == rule.replace(path, name) for m in run.metrics if m.name != rule
            ):
                name = f"other/{name}"
            names.setdefault(path, name)
    return names


def _replaced(run: Run, replacements: dict[str, str]) -> Run:
    if not replacements:
        return run
    text = whole = run.model_dump_json()
    for old in sorted(replacements, key=len, reverse=True):
        before, after = (json.dumps(part, ensure_ascii=False)[1:-1] for part in (old, replacements[old]))
        text = text.replace(before, after)
    return run if text == whole else Run.model_validate_json(text)


def _folder_cutter() -> Callable[[str], str]:
    # Only a folder that is known by name can be found in a sentence when it has a space in it.
    folders = [settings.home(), settings.BUNDLE]
    with suppress(OSError, RuntimeError):
        folders += [Path.cwd(), Path.home()]
    known = sorted({str(folder) for folder in folders if len(folder.parts) > 1}, key=len, reverse=True)
    own = re.compile(
        rf"(?<![\w/])(?:{'|'.join(map(re.escape, known))})(?![\w-])(?:[\\/][^\s/\\'\"]+(?=[\\/]))*"
    )

    def cut(text: str) -> str:
        return _FOLDERS.sub("…/", own.sub("…", text[:]))

    def keeping_its_code(text: str) -> str:
        # A path that runs across a message's values, or lies in its wording, can only be cut from the whole.
        by_value, whole = edited(text, cut), cut(text)
        return by_value if by_value == whole else whole

    return keeping_its_code


def _within(value: Any, cut: Callable[[str], str], sentence: bool = False) -> Any:
    if isinstance(value, dict):
        return {
            key: part if key in _TYPED else _within(part, cut, key in ("error", "failure", "warnings"))
            for key, part in value.items()
        }
    if isinstance(value, list):
        return [_within(part, cut, sentence) for part in value]
    if not isinstance(value, str):
        return value
    return PureWindowsPath(value).name if not sentence and _PATH.fullmatch(value) else cut(value)
