"""The endpoints named in settings.yaml: where each is, and how it may be called."""

import os
import re
from collections.abc import Hashable
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlsplit

import yaml
from filelock import FileLock
from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from evalcore.core import settings
from evalcore.core.errors import InputError

FILE = "settings.yaml"
OPENAI = "openai"
OPENAI_URL = "https://api.openai.com/v1"
# One letter before a colon is a Windows drive.
NAME = re.compile(r"[A-Za-z][A-Za-z0-9_.-]{1,39}")


def is_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        plain = url.isprintable() and " " not in url
        return plain and parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


class Prices(BaseModel):
    """In US dollars for a million tokens."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    input: float = Field(ge=0)
    output: float = Field(ge=0)


class Connection(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, str_strip_whitespace=True)

    url: str
    key_variable: str = ""
    concurrency: int = Field(default=8, ge=1, le=128)
    timeout: float = Field(default=120, gt=0, le=3600)
    prices: Prices | None = None

    @field_validator("url")
    @classmethod
    def _a_plain_address(cls, url: str) -> str:
        if not is_address(url):
            raise ValueError("write it as http://localhost:11434/v1")
        if "@" in urlsplit(url).netloc or "?" in url or "#" in url:
            raise ValueError("leave out any password or ?query, and name the key's variable")
        return url.rstrip("/").removesuffix("/chat/completions")

    @field_validator("key_variable", mode="before")
    @classmethod
    def _a_name_and_not_a_key(cls, name: Any) -> str:
        name = str(name or "").strip()
        if name and not re.fullmatch(r"[A-Z_][A-Z0-9_]{0,63}", name):
            raise ValueError("give a variable's name in capitals, such as MY_API_KEY, and never the key")
        return name

    @field_validator("prices", mode="before")
    @classmethod
    def _zero_is_free(cls, prices: Any) -> Any:
        return {"input": 0, "output": 0} if prices in (0, "0") else prices

    @classmethod
    def of(cls, values: Any, place: str) -> Self:
        """No message quotes a value, which could be a key in the wrong place."""
        if not isinstance(values, dict):
            raise InputError(f"{place} must hold settings such as 'url: http://localhost:11434/v1'.")
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            problem = error.errors()[0]
        field, why = ".".join(map(str, problem["loc"])), problem["msg"].removeprefix("Value error, ")
        if field.startswith("prices"):
            why = "give 0, or input and output in US dollars for a million tokens"
        elif problem["type"] == "extra_forbidden":
            why = f"the settings are {', '.join(cls.model_fields)}, and a key is never stored"
        raise InputError(f"{place}, {field}: {why}.")

    @property
    def origin(self) -> str:
        """The server, without any credentials that OPENAI_BASE_URL holds."""
        parts = urlsplit(self.url)
        return f"{parts.scheme}://{parts.netloc.rpartition('@')[2].lower()}"

    @property
    def address(self) -> str:
        return self.origin + urlsplit(self.url).path.rstrip("/")

    @property
    def at_openai(self) -> bool:
        return f".{urlsplit(self.url).hostname}".endswith(".api.openai.com")


_FREE = Prices(input=0, output=0)
PRESETS = {
    "Ollama": ("ollama", Connection(url="http://localhost:11434/v1", concurrency=2, prices=_FREE)),
    "vLLM": ("vllm", Connection(url="http://localhost:8000/v1", concurrency=16, prices=_FREE)),
    "llama.cpp": ("llamacpp", Connection(url="http://localhost:8080/v1", concurrency=4, prices=_FREE)),
}


def connections() -> dict[str, Connection]:
    """Every endpoint by name. `openai` is always there, at OPENAI_BASE_URL unless the file gives its url."""
    entries: dict[str, Any] = {OPENAI: {}} | _entries(_read())
    return {name: _connection(name, values, f"{FILE}, endpoint {name}") for name, values in entries.items()}


def stored_names() -> list[str]:
    return list(_entries(_read()))


def save(name: str, connection: Connection) -> None:
    values = connection.model_dump(exclude_defaults=True)
    if name == OPENAI:
        # Its address follows the environment, whose credentials must not be written down.
        values.pop("url")
    _change(checked_name(name), values)


def remove(name: str) -> None:
    _change(name, None)


def checked_name(name: object) -> str:
    if not (isinstance(name, str) and NAME.fullmatch(name.strip())):
        raise InputError(
            f"An endpoint in {FILE} cannot be named {str(name)[:40]!r}; use 2 to 40 letters, digits, "
            "hyphens or underscores, starting with a letter."
        )
    return name.strip().lower()


def _connection(name: str, values: Any, place: str) -> Connection:
    if name != OPENAI or not isinstance(values, dict):
        return Connection.of(values, place)
    connection = Connection.of({"url": OPENAI_URL, "key_variable": "OPENAI_API_KEY"} | values, place)
    url = os.environ.get("OPENAI_BASE_URL", "").strip()
    if "url" in values or not url:
        return connection
    if not is_address(url):
        raise InputError("OPENAI_BASE_URL is not a web address; write it as http://localhost:11434/v1.")
    return connection.model_copy(update={"url": url})


class _Loader(yaml.SafeLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        # YAML would keep the second of two entries with one name in silence.
        names = [str(key.value).lower() for key, _ in node.value]
        for position, (key, _) in enumerate(node.value):
            if names[position] in names[:position]:
                raise InputError(f"{FILE}, line {key.start_mark.line + 1}, repeats a name; remove one.")
        return super().construct_mapping(node, deep)


def _path() -> Path:
    return settings.home() / FILE


def _read() -> dict[str, Any]:
    try:
        document = yaml.load(_path().read_bytes(), _Loader) or {}
    except FileNotFoundError:
        return {}
    except OSError as error:
        raise InputError(f"{FILE} cannot be read ({error.strerror}); check its permissions.") from None
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        place = f"{FILE}, line {mark.line + 1}," if mark else FILE
        raise InputError(f"{place} is not valid YAML; indent with spaces and save it as UTF-8.") from None
    if not isinstance(document, dict) or not isinstance(document.get("endpoints") or {}, dict):
        raise InputError(f"{FILE} must have the line 'endpoints:', and under it each endpoint by its name.")
    return document


def _entries(document: dict[str, Any]) -> dict[str, Any]:
    return {checked_name(name): values or {} for name, values in (document.get("endpoints") or {}).items()}


def _change(name: str, values: dict[str, Any] | None) -> None:
    path = _path()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")):
            document = _read()
            entries = _entries(document)
            if name == OPENAI and values is not None and "url" in entries.get(name, {}):
                values = {"url": entries[name]["url"]} | values
            document["endpoints"] = {n: v for n, v in (entries | {name: values}).items() if v is not None}
            draft = path.with_suffix(".new")
            draft.write_text(yaml.safe_dump(document, allow_unicode=True, sort_keys=False), "utf-8")
            draft.replace(path)
    except OSError as error:
        raise InputError(
            f"{FILE} cannot be written ({error.strerror}); set EVALCORE_HOME to a writable folder."
        ) from None
