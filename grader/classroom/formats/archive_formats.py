"""Lists a zip or a tar file in bounded time and memory, whatever it says about its own sizes."""

import bz2
import copy
import gzip
import io
import lzma
import re
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import IO, Any

from grader.classroom.formats.entries import DAMAGE, Entry, composed, is_clutter, size_text

COMPRESSED: dict[bytes, Callable[..., Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
NOT_OPENED = {b"7z\xbc\xaf": "7z", b"Rar!": "rar"}
TAR_EXTENSIONS = (b"x", b"X", b"g", b"L", b"K")  # headers that hold a long name or other details
LINK = "is a link, not a file"


class Refused(Exception):
    """An archive is not read. The message goes after its name."""


@dataclass
class ArchiveLimits:
    """What is left of the limits for a download, or for all the archives of one student."""

    files: int
    size: int  # unpacked
    memory: int  # for the archives themselves

    def __post_init__(self) -> None:
        self._described = f"{self.files:,} files or {size_text(self.size)} unpacked"
        self._memory_limit = size_text(self.memory)

    def spend(self, files: int = 0, size: int = 0, memory: int = 0) -> None:
        if files > self.files or not 0 <= size <= self.size:
            raise Refused(f"is past the limit of {self._described}")
        if memory > self.memory:
            self.memory = 0  # or each further archive would take as long to refuse
            raise Refused(f"is past the limit of {self._memory_limit} of archives")
        self.files, self.size, self.memory = self.files - files, self.size - size, self.memory - memory


def list_archive(content: bytes, limits: ArchiveLimits) -> list[Entry]:
    """Goes by the content, since people rename archives."""
    for opening, kind in NOT_OPENED.items():
        if content.startswith(opening):
            raise Refused(f"is a {kind} archive, and only zip and tar files are read")
    try:
        for opening, unpack in COMPRESSED.items():
            if content.startswith(opening):
                return _list_tar(_unpacked(unpack(io.BytesIO(content)), limits), limits)
        if content[257:262] == b"ustar":
            return _list_tar(content, limits)
    except (*DAMAGE, RecursionError):
        raise Refused("is not a tar file, or is damaged") from None
    # Python builds a zip's whole list at once, so count the list's records first.
    copy.copy(limits).spend(files=content.count(b"PK\x01\x02"))
    return list_zip(io.BytesIO(content), limits)


def list_zip(stream: IO[bytes], limits: ArchiveLimits) -> list[Entry]:
    try:
        archive = zipfile.ZipFile(stream)
    except DAMAGE:
        raise Refused("is not a zip, or is damaged") from None
    limits.spend(len(archive.infolist()), sum(member.file_size for member in archive.infolist()))
    entries: list[Entry] = []
    for member in archive.infolist():
        problem = LINK if stat.S_ISLNK(member.external_attr >> 16) else ""
        entries += _entry(_path_in_zip(member), member.file_size, partial(_open, archive, member), problem)
    return entries


def _entry(path: str, size: int, open_it: Callable[[], Any], problem: str) -> Iterator[Entry]:
    parts = tuple(part for part in composed(path).split("/") if part not in ("", "."))
    if ".." in parts:  # it stays in the folder where it began, so that it is still one student's
        place = parts.index("..")
        yield Entry((*parts[:place], "/".join(parts[place:])), problem="points outside its archive")
    elif parts and not any(map(is_clutter, parts)):
        yield Entry(parts, problem=problem) if problem or path.endswith("/") else Entry(parts, size, open_it)


def _path_in_zip(member: zipfile.ZipInfo) -> str:
    path = member.orig_filename.partition("\0")[0]
    if not member.flag_bits & 0x800:
        try:  # macOS writes UTF-8, and does not set the flag that says so
            path = path.encode("cp437").decode("utf-8")
        except UnicodeError:  # in Chinese and Japanese encodings, a letter's second byte can be a backslash
            return re.sub(r"([^\0-\x7f][^/]|[^\\])|\\", lambda match: match[1] or "/", path)
    return path.replace("\\", "/")


def _open(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> IO[bytes]:
    """With bzip2 and LZMA, zipfile unpacks without a limit. So the packed bytes are unpacked here."""
    if member.compress_type not in (zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA):
        return archive.open(member)
    raw = copy.copy(member)
    raw.compress_type, raw.file_size = zipfile.ZIP_STORED, member.compress_size
    del raw.CRC  # it is that of the unpacked bytes
    with archive.open(raw) as stream:
        packed = stream.read(2 * member.file_size + 1024)
    if member.compress_type == zipfile.ZIP_BZIP2:
        content = bz2.BZ2Decompressor().decompress(packed, member.file_size + 1)
    else:  # the header of an .lzma file is the zip's five bytes of settings, and "size unknown"
        unpacker = lzma.LZMADecompressor(lzma.FORMAT_ALONE)
        content = unpacker.decompress(packed[4:9] + b"\xff" * 8 + packed[9:], member.file_size)
    if len(content) != member.file_size or zlib.crc32(content) != member.CRC:
        raise zipfile.BadZipFile("its size or checksum is not what the zip states")
    return io.BytesIO(content)


def _unpacked(stream: IO[bytes], limits: ArchiveLimits) -> bytes:
    with stream, io.BytesIO() as content:
        while piece := stream.read(1024 * 1024):
            limits.spend(memory=len(piece))
            content.write(piece)
        return content.getvalue()


def _list_tar(content: bytes, limits: ArchiveLimits) -> list[Entry]:
    sparse = Refused("holds a sparse file, which is not read")
    if b" GNU.sparse.major=" in content:
        raise sparse

    class Header(tarfile.TarInfo):
        """Charges each header before tarfile acts on it. Some take time by the square of their size."""

        @classmethod
        def frombuf(cls, *arguments: Any) -> "Header":
            header = super().frombuf(*arguments)
            if header.type == tarfile.GNUTYPE_SPARSE:
                raise sparse
            extra = (header.size // 128) ** 2 if header.type in TAR_EXTENSIONS else 0
            limits.spend(1 + extra, header.size)
            return header

    archive = tarfile.TarFile(fileobj=io.BytesIO(content), tarinfo=Header, encoding="utf-8", errors="replace")
    entries: list[Entry] = []
    for member in archive:
        problem = "" if member.isreg() or member.isdir() else LINK
        path = member.name + "/" * member.isdir()
        entries += _entry(path, member.size, partial(archive.extractfile, member), problem)
    return entries
