"""Lists the files of a folder, a zip or a tar file in the same way. Nothing is ever unpacked to disk."""

import contextlib
import io
import os
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from grader.classroom.formats.archive_formats import LINK, ArchiveLimits, Refused, list_archive, list_zip
from grader.classroom.formats.entries import Entry, composed, is_clutter
from grader.classroom.formats.text import MEGABYTE
from grader.errors import InputError

DOWNLOAD_FILES = 500_000
DOWNLOAD_BYTES = 20_000 * MEGABYTE  # unpacked
STUDENT_FILES = 50_000  # room for a .venv that was zipped by mistake
STUDENT_BYTES = 1000 * MEGABYTE  # unpacked
ARCHIVE_BYTES = 150 * MEGABYTE  # one student's archives are in memory together
NESTING = 3
FOLDER_DEPTH = 20

# Canvas puts its copy number before the last suffix: work.tar-1.gz
ARCHIVE = re.compile(r"(?i)(\.zip|\.7z|\.rar|\.tar|\.tgz|\.tbz2?|\.txz|\.tar[^.]*\.(gz|bz2|xz))$")


def list_download(
    path: Path, stack: contextlib.ExitStack, skip: Path, one_student: bool = False
) -> list[Entry]:
    """`skip` is the output folder, which may lie inside the download."""
    if path.is_dir():
        return list(_walk(path, (), skip.resolve(), path.resolve() if one_student else None))
    whole = Entry((_name_of(path),), path.stat().st_size, partial(io.FileIO, path))
    if path.suffix.lower() == ".py":
        return [whole]
    limits = ArchiveLimits(DOWNLOAD_FILES, DOWNLOAD_BYTES, ARCHIVE_BYTES)
    try:
        if is_archive(whole) and path.suffix.lower() != ".zip":
            return list_archive(whole.read(ARCHIVE_BYTES), limits)
        return list_zip(stack.enter_context(path.open("rb")), limits)
    except Refused as refused:
        raise InputError(f"{path} {refused}.") from None


def is_archive(entry: Entry) -> bool:
    return entry.open is not None and bool(ARCHIVE.search(entry.name))


def student_limits() -> ArchiveLimits:
    return ArchiveLimits(STUDENT_FILES, STUDENT_BYTES, ARCHIVE_BYTES)


def with_zips_opened(entries: list[Entry], limits: ArchiveLimits | None = None) -> list[Entry]:
    """One student's files, where each archive is like a folder. One that cannot be opened says why."""
    left = limits or student_limits()

    def opened(entry: Entry, depth: int) -> Iterator[Entry]:
        if not is_archive(entry):
            yield entry
            return
        try:
            if depth == NESTING:
                raise Refused(f"is past the limit of {NESTING} zips nested in one another")
            left.spend(memory=entry.size)
            for member in list_archive(entry.read(ARCHIVE_BYTES), left):
                yield from opened(member.moved(*entry.parts, *member.parts, prefix=entry.prefix), depth + 1)
        except (Refused, InputError) as error:
            yield Entry(entry.parts, problem=str(error).removeprefix(f"{entry.path} ").rstrip("."))

    return [member for entry in entries for member in opened(entry, 0)]


def _walk(folder: Path, prefix: tuple[str, ...], skip: Path, own_folder: Path | None) -> Iterator[Entry]:
    """A link inside a student's folder is followed only to a file in that same folder."""
    for path in sorted(folder.iterdir()):
        parts, target = (*prefix, _name_of(path)), Path(os.path.realpath(path))
        if is_clutter(parts[-1]) or target == skip:
            continue
        try:
            if (
                own_folder
                and path.is_symlink()
                and not (target.is_relative_to(own_folder) and path.is_file())
            ):
                yield Entry(parts, problem=LINK)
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


def _name_of(path: Path) -> str:
    return composed(os.fsencode(path.name).decode("utf-8", "replace"))
