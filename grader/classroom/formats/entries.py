"""One file of a download, whether it lies in a folder or in an archive."""

import lzma
import tarfile
import unicodedata
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import IO

from grader.classroom.formats.text import MEGABYTE
from grader.errors import InputError

CLUTTER = {"__macosx", "__pycache__", "thumbs.db", "desktop.ini", "node_modules", "site-packages"}
DAMAGE = (
    *(zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError),
    *(EOFError, NotImplementedError, ValueError, OverflowError, OSError, MemoryError),
)


@dataclass(frozen=True)
class Entry:
    """A file, or with no `open`, a folder or something that is not read, for the reason in `problem`."""

    parts: tuple[str, ...]
    size: int = 0
    open: Callable[[], IO[bytes]] | None = None
    problem: str = ""
    prefix: str = ""  # what the LMS put before the student's own name for it

    @property
    def path(self) -> str:
        return "/".join(self.parts)

    @property
    def name(self) -> str:
        return self.parts[-1]

    def moved(self, *parts: str, prefix: str = "") -> "Entry":
        return replace(self, parts=parts, prefix=prefix)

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
        raise InputError(f"{self.path} is {size_text(self.size)}, over the limit of {size_text(limit)}.")


def is_clutter(name: str) -> bool:
    return name.startswith(".") or name.lower() in CLUTTER


def composed(name: str) -> str:
    """macOS stores an accented letter as two characters."""
    return unicodedata.normalize("NFC", name)


def size_text(count: int) -> str:
    return f"{count / MEGABYTE:,.0f} MB" if count >= MEGABYTE else f"{count / 1024:,.0f} KB"
