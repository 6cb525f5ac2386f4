"""Lists the files of a folder or a zip in the same way. Nothing is ever unpacked to disk."""

import contextlib
import io
import lzma
import os
import stat
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import IO

from grader.errors import InputError

MEGABYTE = 1024 * 1024
DOWNLOAD_FILES = 500_000
DOWNLOAD_BYTES = 20_000 * MEGABYTE  # unpacked
STUDENT_FILES = 50_000  # room for a .venv that was zipped by mistake
STUDENT_BYTES = 1000 * MEGABYTE  # unpacked
INNER_ZIP_BYTES = 150 * MEGABYTE
NESTING = 3
FOLDER_DEPTH = 20

CLUTTER = {"__macosx", "__pycache__", "thumbs.db", "desktop.ini", "node_modules", "site-packages"}
DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, NotImplementedError, ValueError, OSError)


@dataclass(frozen=True)
class Entry:
    """A file, or with no `open`, a folder or something that is not read, for the reason in `problem`."""

    parts: tuple[str, ...]
    size: int = 0
    open: Callable[[], IO[bytes]] | None = None
    problem: str = ""

    @property
    def path(self) -> str:
        return "/".join(self.parts)

    @property
    def is_zip(self) -> bool:
        return self.open is not None and self.parts[-1].lower().endswith(".zip")

    def moved(self, *parts: str) -> "Entry":
        return replace(self, parts=parts)

    def read(self, limit: int) -> bytes:
        if self.open is None:
            raise InputError(f"{self.path} {self.problem or 'is a folder'}.")
        try:
            if self.size <= limit:
                with self.open() as stream:
                    return stream.read(limit)
        except RuntimeError:
            raise InputError(f"{self.path} is locked with a password, or packed in an unusual way.") from None
        except DAMAGE as error:
            raise InputError(f"{self.path} cannot be read: {error}.") from None
        raise InputError(f"{self.path} is {_size(self.size)}, over the limit of {_size(limit)}.")


def list_download(
    path: Path, stack: contextlib.ExitStack, skip: Path, one_student: bool = False
) -> list[Entry]:
    """`skip` is the output folder, which may lie inside the download."""
    if path.is_dir():
        return list(_walk(path, (), skip.resolve(), path.resolve() if one_student else None))
    stream = stack.enter_context(path.open("rb"))
    return _list_zip(stream, str(path), (), _Allowance(DOWNLOAD_FILES, DOWNLOAD_BYTES))


def with_zips_opened(entries: list[Entry]) -> list[Entry]:
    """One student's files, where each zip is like a folder. One that cannot be opened says why."""
    allowance = _Allowance(STUDENT_FILES, STUDENT_BYTES)

    def opened(entry: Entry, depth: int) -> Iterator[Entry]:
        if not entry.is_zip:
            yield entry
            return
        try:
            if depth == NESTING:
                raise InputError(f"{entry.path} is past the limit of {NESTING} zips nested in one another.")
            stream = io.BytesIO(entry.read(min(INNER_ZIP_BYTES, max(allowance.size, 0))))
            for member in _list_zip(stream, entry.path, entry.parts, allowance):
                yield from opened(member, depth + 1)
        except InputError as error:
            yield Entry(entry.parts, problem=str(error).removeprefix(f"{entry.path} ").rstrip("."))

    return [member for entry in entries for member in opened(entry, 0)]


@dataclass
class _Allowance:
    files: int
    size: int

    def __post_init__(self) -> None:
        self.limits = f"{self.files:,} files or {_size(self.size)} unpacked"

    def spend(self, members: list[zipfile.ZipInfo], name: str) -> None:
        self.files -= len(members)
        self.size -= sum(member.file_size for member in members)
        if self.files < 0 or self.size < 0:
            raise InputError(f"{name} is past the limit of {self.limits}.")


def _list_zip(stream: IO[bytes], name: str, prefix: tuple[str, ...], allowance: _Allowance) -> list[Entry]:
    try:
        archive = zipfile.ZipFile(stream)
    except DAMAGE:
        raise InputError(f"{name} is not a zip, or is damaged.") from None
    allowance.spend(archive.infolist(), name)
    entries = []
    for member in archive.infolist():
        path = _name_in_zip(member).replace("\\", "/")
        parts = tuple(part for part in path.split("/") if part not in ("", "."))
        if ".." in parts:
            entries.append(Entry((*prefix, path), problem="points outside its archive"))
        elif not parts or any(map(_is_clutter, parts)):
            continue
        elif stat.S_ISLNK(member.external_attr >> 16):
            entries.append(Entry(prefix + parts, problem="is a link, not a file"))
        elif path.endswith("/"):
            entries.append(Entry(prefix + parts))
        else:
            entries.append(Entry(prefix + parts, member.file_size, partial(archive.open, member)))
    return entries


def _walk(folder: Path, prefix: tuple[str, ...], skip: Path, own_folder: Path | None) -> Iterator[Entry]:
    """A link inside a student's folder is followed only to a file in that same folder."""
    for path in sorted(folder.iterdir()):
        name = _tidy(os.fsencode(path.name).decode("utf-8", "replace"))
        parts, target = (*prefix, name), Path(os.path.realpath(path))
        if _is_clutter(name) or target == skip:
            continue
        try:
            if (
                own_folder
                and path.is_symlink()
                and not (target.is_relative_to(own_folder) and path.is_file())
            ):
                yield Entry(parts, problem="is a link, not a file")
            elif path.is_file():
                yield Entry(parts, path.stat().st_size, partial(io.FileIO, path))
            elif not path.is_dir():
                yield Entry(parts, problem="is not an ordinary file")
            elif len(parts) > FOLDER_DEPTH:
                yield Entry(parts, problem=f"is past the limit of {FOLDER_DEPTH} folders deep")
            else:
                yield Entry(parts)
                yield from _walk(path, parts, skip, own_folder or target)
        except OSError as error:
            yield Entry(parts, problem=f"cannot be read: {error.strerror}")


def _is_clutter(name: str) -> bool:
    return name.startswith(".") or name.lower() in CLUTTER


def _name_in_zip(member: zipfile.ZipInfo) -> str:
    with contextlib.suppress(UnicodeError):
        if not member.flag_bits & 0x800:  # macOS writes UTF-8 and does not set the flag that says so
            return _tidy(member.filename.encode("cp437").decode("utf-8"))
    return _tidy(member.filename)


def _tidy(name: str) -> str:
    return unicodedata.normalize("NFC", name)


def _size(count: int) -> str:
    return f"{count / MEGABYTE:,.0f} MB" if count >= MEGABYTE else f"{count / 1024:,.0f} KB"
