"""A student's zipped LoRA. Only weights, tokenizer and template leave the zip, under configs written here."""

import json
import re
import shutil
import zipfile
import zlib
from pathlib import Path, PurePosixPath
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, ValidationError

from evalcore.classroom.records import Assignment
from evalcore.core.errors import InputError
from evalcore.core.spec import shown_name
from evalcore.core.text.messages import say
from evalcore.inputs.cells import listed
from evalcore.models.local.locate import unquantised_twin
from evalcore.models.remote.endpoint import is_endpoint

CONFIG, WEIGHTS = "adapter_config.json", "adapter_model.safetensors"
_TOKENIZER, _TOKENIZER_CONFIG, _TEMPLATE = "tokenizer.json", "tokenizer_config.json", "chat_template.jinja"
_MOST_TOKENIZER = 64 << 20
_MOST_FILES, _MOST_CONFIG, _MOST_HEADER = 2000, 1 << 20, 16 << 20
_LORA = re.compile(
    r"(?:base_model\.model\.)?(\w+(?:\.\w+)*?)\.lora_(?:A|B|embedding_[AB]|magnitude_vector)\b"
)
_FLOATS = ("F64", "F32", "F16", "BF16")
# Each of these changes what the weights mean, so leaving it out would score another model.
_UNSUPPORTED = ["modules_to_save", "layer_replication", "trainable_token_indices", "target_parameters"]
_UNSUPPORTED += ["megatron_config", "alora_invocation_tokens", "use_qalora", "lora_bias", "arrow_config"]
_Module = Annotated[str, StringConstraints(pattern=r"^[\w.]{1,200}$")]
_Rank = Annotated[int, Field(ge=1, le=1024)]


class _Config(BaseModel):
    """Everything of a config that is believed. It names nothing to download or import, and no pattern."""

    model_config = ConfigDict(allow_inf_nan=False)

    peft_type: Literal["LORA"]
    task_type: Literal["CAUSAL_LM"] | None = None
    r: _Rank = 8
    lora_alpha: float = 8
    bias: Literal["none"] = "none"
    init_lora_weights: bool | Literal["gaussian"] = True
    use_rslora: bool = False
    use_dora: bool = False
    fan_in_fan_out: bool = False
    rank_pattern: dict[_Module, _Rank] = {}
    alpha_pattern: dict[_Module, float] = {}


class _Token(BaseModel):
    content: str


class _Template(BaseModel):
    name: str
    template: str


class _Tokens(BaseModel):
    """Everything of a tokenizer's settings that is believed."""

    bos_token: str | _Token | None = None
    eos_token: str | _Token | None = None
    pad_token: str | _Token | None = None
    unk_token: str | _Token | None = None
    chat_template: str | list[_Template] | None = None

    @property
    def named(self) -> dict[str, str]:
        tokens = {key: token for key, token in self if token and key.endswith("_token")}
        return {key: token if isinstance(token, str) else token.content for key, token in tokens.items()}

    @property
    def template(self) -> str:
        if isinstance(self.chat_template, list):
            return next((each.template for each in self.chat_template if each.name == "default"), "")
        return self.chat_template or ""


def unpack(assignment: Assignment, path: Path, folder: Path) -> None:
    """Check the zip, and write the adapter's data into `folder`. No name in the zip becomes a path."""
    base, most = assignment.spec.base, assignment.most_adapter_mb << 20
    if assignment.open or not base or is_endpoint(base):
        raise InputError(
            say("This assignment takes no adapter; submit a file of answers or a run file, unzipped.")
        )
    limit = assignment.most_adapter_mb
    if path.stat().st_size > most:
        raise InputError(
            say(
                "{file} is over the limit of {limit} MB, zipped or unzipped; zip only {config} and "
                "{weights}.",
                file=path.name,
                limit=limit,
                config=CONFIG,
                weights=WEIGHTS,
            )
        )
    try:
        with zipfile.ZipFile(path) as archive:
            config, weights = _members(archive, path.name)
            if weights.file_size > most or config.file_size > _MOST_CONFIG:
                raise InputError(
                    say(
                        "{file} is over the limit of {limit} MB, zipped or unzipped; train with a lower "
                        "rank.",
                        file=path.name,
                        limit=limit,
                    )
                )
            with archive.open(config) as stream:
                settings = _settings(stream.read(_MOST_CONFIG), path.name, base)
            folder.mkdir(parents=True, exist_ok=True)
            # zipfile gives no more than the size that the zip declares, and checks the CRC at the end.
            with archive.open(weights) as stream, (folder / WEIGHTS).open("wb") as copy:
                shutil.copyfileobj(stream, copy)
            _unpack_tokenizer(archive, _place(config).parent, path.name, folder)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError):
        raise InputError(
            say("{file} is damaged, locked or not a zip; zip the adapter again.", file=path.name)
        ) from None
    settings["target_modules"] = _modules(folder / WEIGHTS, path.name)
    (folder / CONFIG).write_text(json.dumps(settings), "utf-8")


def _members(archive: zipfile.ZipFile, name: str) -> tuple[zipfile.ZipInfo, zipfile.ZipInfo]:
    """The outermost adapter, since a trainer leaves its checkpoints in folders beneath it."""
    if len(archive.infolist()) > _MOST_FILES:
        raise InputError(
            say(
                "{file} holds over {most:,} files; zip only {config} and {weights}.",
                file=name,
                most=_MOST_FILES,
                config=CONFIG,
                weights=WEIGHTS,
            )
        )
    files = {_place(info): info for info in archive.infolist()}
    configs = [place for place in files if place.name == CONFIG]
    if not configs:
        raise InputError(
            say(
                "{file} has no {config}; zip the folder that save_pretrained wrote.", file=name, config=CONFIG
            )
        )
    depth = min(len(place.parts) for place in configs)
    outermost = [place for place in configs if len(place.parts) == depth]
    if len(outermost) > 1:
        raise InputError(
            say(
                "{file} holds several adapters ({adapters}); zip one.",
                file=name,
                adapters=listed([p.parent.name for p in outermost]),
            )
        )
    weights = files.get(outermost[0].with_name(WEIGHTS))
    if weights is None:
        raise InputError(
            say(
                "{file} has no {weights}, and no other format is taken; save it as safetensors.",
                file=name,
                weights=WEIGHTS,
            )
        )
    _check_compression(files[outermost[0]], name)
    _check_compression(weights, name)
    return files[outermost[0]], weights


def _place(info: zipfile.ZipInfo) -> PurePosixPath:
    return PurePosixPath(info.filename.replace("\\", "/"))


def _check_compression(info: zipfile.ZipInfo, name: str) -> None:
    # The other methods expand without bound in one step, whatever size the zip declares.
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise InputError(say("{file} uses an unusual compression; make an ordinary zip.", file=name))


def _unpack_tokenizer(archive: zipfile.ZipFile, beside: PurePosixPath, name: str, folder: Path) -> None:
    """What the adapter was trained with. The config that is written names no class, code or file."""
    files = {_place(info).name: info for info in archive.infolist() if _place(info).parent == beside}

    def unreadable(file: str) -> InputError:
        return InputError(
            say(
                "{file}: {member} is too large or cannot be read; save the tokenizer again.",
                file=name,
                member=file,
            )
        )

    def text_of(file: str, most: int = _MOST_TOKENIZER) -> str:
        if file not in files:
            return ""
        _check_compression(files[file], name)
        if files[file].file_size > most:
            raise unreadable(file)
        with archive.open(files[file]) as stream:
            try:
                return stream.read(most).decode("utf-8-sig")
            except UnicodeDecodeError:
                raise unreadable(file) from None

    def settings_of(file: str) -> _Tokens:
        try:
            return _Tokens.model_validate_json(text_of(file) or "{}")
        except ValidationError:
            raise unreadable(file) from None

    given = settings_of(_TOKENIZER_CONFIG)
    template = (
        text_of(_TEMPLATE, _MOST_CONFIG) or given.template or settings_of("chat_template.json").template
    )
    if template:
        (folder / _TEMPLATE).write_bytes(template.encode())
    if vocabulary := text_of(_TOKENIZER):
        (folder / _TOKENIZER).write_bytes(vocabulary.encode())
        tokens = settings_of("special_tokens_map.json").named | given.named
        written = {"tokenizer_class": "TokenizersBackend"} | tokens
        (folder / _TOKENIZER_CONFIG).write_text(json.dumps(written), "utf-8")


def _settings(content: bytes, name: str, base: str) -> dict[str, Any]:
    try:
        given = json.loads(content)
        config = _Config.model_validate({k: v for k, v in given.items() if v is not None})
    except ValidationError as error:
        setting = error.errors()[0]["loc"][0]
        if setting in ("peft_type", "task_type") and setting in given:
            raise InputError(
                say(
                    "{file} is another kind of adapter ({setting} is {kind}), and only a LoRA for a causal "
                    "language model is run here. Download the questions, have your model answer them, and "
                    "submit the file of answers.",
                    file=name,
                    setting=setting,
                    kind=str(given[setting])[:40],
                )
            ) from None
        raise InputError(
            say(
                "{file}: this {setting} in {config} is not taken; submit a plain LoRA.",
                file=name,
                setting=setting,
                config=CONFIG,
            )
        ) from None
    except (ValueError, AttributeError, RecursionError):
        raise InputError(
            say(
                "{file}: {config} cannot be read as JSON settings; save the adapter again.",
                file=name,
                config=CONFIG,
            )
        ) from None
    if used := [key for key in _UNSUPPORTED if given.get(key)]:
        raise InputError(
            say("{file} uses {setting}; submit a plain LoRA, or its answers.", file=name, setting=used[0])
        )
    # A folder's name on the student's machine says nothing. Then the shapes decide, as the adapter loads.
    trained_on = str(given.get("base_model_name_or_path"))
    if re.fullmatch(r"\w[\w.-]*/[\w.-]+", trained_on) and _family(trained_on) != _family(base):
        raise InputError(
            say(
                "{file} was trained on {other}; train it on {base}.",
                file=name,
                other=trained_on[:100],
                base=shown_name(base),
            )
        )
    return config.model_dump()


def _family(model: str) -> str:
    """The same for a model's mirrors and quantised copies."""
    return unquantised_twin(Path(model).name).lower().removeprefix("meta-")


def _modules(weights: Path, name: str) -> list[str]:
    """The layers that the weights are for. The header is read as JSON, which needs no torch."""
    size = weights.stat().st_size
    try:
        with weights.open("rb") as stream:
            length = int.from_bytes(stream.read(8), "little")
            tensors = json.loads(stream.read(min(length, _MOST_HEADER)))
        tensors = {key: tensor for key, tensor in tensors.items() if key != "__metadata__"}
        whole = max(tensor["data_offsets"][1] for tensor in tensors.values()) == size - 8 - length
        whole &= all(tensor["dtype"] in _FLOATS for tensor in tensors.values())
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        whole = False
    if not whole:
        raise InputError(
            say(
                "{file}: {weights} is cut short or is not a safetensors file; save it again.",
                file=name,
                weights=WEIGHTS,
            )
        )
    matches = {key: _LORA.match(key) for key in tensors}
    if other := [key[:100] for key, match in matches.items() if not match]:
        raise InputError(
            say(
                "{file} holds weights that are not LoRA's ({weights}); submit a plain LoRA.",
                file=name,
                weights=other[0],
            )
        )
    return sorted({match[1] for match in matches.values() if match})
