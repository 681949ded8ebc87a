"""What an instructor dropped in, as a flat list of files. Zips are opened in memory and never extracted."""

import io
import lzma
import re
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import PurePosixPath

from evalcore.core.errors import InputError, first_line

MOST_FILES, MOST_DEPTH, MOST_BYTES = 10_000, 3, 4_000_000_000
ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, RuntimeError, ValueError)
# Windows writes names in the code page of its language and does not say which. EUC-KR comes before its
# superset cp949, which also accepts Western names.
_CODE_PAGES = ("utf-8", "euc_kr", "cp850", "cp949", "cp932", "gb18030", "cp950")
_UTF8_FLAG = 0x800
_CLUTTER = re.compile(r"__MACOSX|\..+|Thumbs\.db|desktop\.ini|~\$.*", re.IGNORECASE)


@dataclass(frozen=True)
class File:
    parts: tuple[str, ...]
    """The folders and zips that it was in, then its name."""
    read: Callable[[], bytes]
    """Raises `InputError` if it cannot be read."""

    @property
    def path(self) -> str:
        return "/".join(self.parts)

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.parts[-1]).suffix.lower()

    @property
    def clutter(self) -> bool:
        return any(_CLUTTER.fullmatch(part) for part in self.parts)


class Unpacker:
    def __init__(self, most_mb: int, adapters: bool, names: Sequence[str]) -> None:
        """With `adapters`, a zipped adapter stays whole. The students' `names` help to read file names."""
        self.most_mb, self.adapters, self.names = most_mb, adapters, [name for name in names if name]
        self.files_left, self.bytes_left = MOST_FILES, MOST_BYTES

    def unpack(self, given: Iterable[tuple[str, bytes]]) -> list[File]:
        files = [File(_parts(name), partial(bytes, content)) for name, content in given]
        return [inner for file in files for inner in self._opened(file, 0)]

    def _opened(self, file: File, depth: int) -> list[File]:
        self.files_left -= 1
        if self.files_left < 0:
            raise InputError(f"There are more than {MOST_FILES:,} files; drop them in a part at a time.")
        if file.suffix != ".zip" or file.clutter:
            return [file]
        try:
            if depth == MOST_DEPTH:
                raise InputError(f"It lies within {MOST_DEPTH} other zips; unzip it and drop it in again.")
            archive = zipfile.ZipFile(io.BytesIO(file.read()))
        except InputError as error:
            return [_unreadable(file, str(error))]
        except ZIP_ERRORS as error:
            return [_unreadable(file, f"It is not a whole zip ({first_line(error)}); ask for it again.")]
        members = [member for member in archive.infolist() if not member.filename.endswith(("/", "\\"))]
        if not members:
            return [_unreadable(file, "The zip is empty; ask for it again.")]
        inside = [
            File(file.parts + _parts(name), partial(self._read, archive, member))
            for member, name in zip(members, self._names(members), strict=True)
        ]
        if self.adapters and _is_one_adapter(inside):
            return [file]
        return [found for inner in inside for found in self._opened(inner, depth + 1)]

    def _read(self, archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
        if member.flag_bits & 1:
            raise InputError("It is locked with a password; ask for a zip without one.")
        if member.file_size > self.most_mb * 1_000_000:
            raise InputError(f"It unpacks to more than {self.most_mb} MB; ask for a smaller file.")
        # The other methods cannot be stopped at the size that the zip states.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise InputError("It is compressed in an unusual way; unzip it and drop it in again.")
        if member.file_size > self.bytes_left:
            raise InputError(f"The drop unpacks to over {MOST_BYTES // 10**9} GB; drop in a part at a time.")
        self.bytes_left -= member.file_size
        try:
            with archive.open(member) as stream:
                return stream.read(member.file_size + 1)
        except ZIP_ERRORS as error:
            raise InputError(f"It is damaged ({first_line(error)}); ask for it again.") from None

    def _names(self, members: list[zipfile.ZipInfo]) -> list[str]:
        readings = []
        for code_page in _CODE_PAGES:
            with suppress(UnicodeError):
                readings.append([_name(member, code_page) for member in members])
        return max(readings, key=lambda reading: sum(map("/".join(reading).count, self.names)))


def _name(member: zipfile.ZipInfo, code_page: str) -> str:
    stated = member.flag_bits & _UTF8_FLAG
    name = member.filename if stated else member.orig_filename.encode("cp437").decode(code_page)
    # macOS stores a Korean syllable as its separate letters.
    return unicodedata.normalize("NFC", name)


def _parts(name: str) -> tuple[str, ...]:
    parts = re.split(r"[/\\]", unicodedata.normalize("NFC", name))
    return tuple(part for part in parts if part.strip(". ")) or ("unnamed",)


def _is_one_adapter(files: list[File]) -> bool:
    configs = [file for file in files if file.parts[-1] == "adapter_config.json" and not file.clutter]
    owners = {tuple(p for p in file.parts if not p.startswith("checkpoint-")) for file in configs}
    return len(owners) == 1 and not any("_assignsubmission_" in p for p in configs[0].parts[-2:-1])


def _unreadable(file: File, why: str) -> File:
    def read() -> bytes:
        raise InputError(why)

    return File(file.parts, read)
