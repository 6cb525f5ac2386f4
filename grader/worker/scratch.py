"""The scratch folder: a worker's working folder, and the only one that it may write in."""

import contextlib
import gc
import os
import stat
import sys
import uuid
from collections.abc import Iterator
from pathlib import Path


class Scratch:
    """It is laid out like a lab, so a path such as lab/orders.json works as it does for the learner."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._kept: set[str] = set()

    def add(self, files: dict[str, bytes]) -> None:
        for name, content in files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_bytes(content)
        self._kept = {entry.path for entry in walk(self.folder)}

    def leftovers(self, folder: str | None = None) -> list[os.DirEntry[str]]:
        """What the last scenario left."""
        found = []
        for entry in list(os.scandir(folder or self.folder)):
            if entry.path not in self._kept:
                found.append(entry)
            elif entry.is_dir(follow_symlinks=False):
                found += self.leftovers(entry.path)
        return found

    def clean(self) -> None:
        if sys.platform == "win32" and self.leftovers():
            gc.collect()  # Windows cannot delete an open file, and this closes the forgotten ones
        for entry in self.leftovers():
            with contextlib.suppress(OSError):
                if entry.is_dir(follow_symlinks=False):
                    remove(Path(entry))
                else:
                    _delete_file(entry)


def walk(folder: Path) -> Iterator[os.DirEntry[str]]:
    """Everything in it, at any depth. Links are not followed."""
    waiting = [str(folder)]
    while waiting:
        with contextlib.suppress(FileNotFoundError, NotADirectoryError), os.scandir(waiting.pop()) as entries:
            for entry in entries:
                yield entry
                if entry.is_dir(follow_symlinks=False):
                    waiting.append(entry.path)


def empty(folder: Path) -> None:
    """Works at any depth and with any permissions, which shutil.rmtree does not."""
    while entries := list(os.scandir(folder)):
        for entry in entries:
            if not entry.is_dir(follow_symlinks=False):
                _delete_file(entry)
                continue
            os.chmod(entry, stat.S_IRWXU)
            for child in list(os.scandir(entry)):
                if child.is_dir(follow_symlinks=False):
                    os.chmod(child, stat.S_IRWXU)
                    os.rename(child, folder / uuid.uuid4().hex)
                else:
                    _delete_file(child)
            os.rmdir(entry)


def renew(folder: Path) -> None:
    """Leave it empty and private, whatever a worker did to it."""
    folder.mkdir(exist_ok=True)
    folder.chmod(stat.S_IRWXU)
    empty(folder)


def remove(folder: Path) -> None:
    if folder.is_dir():
        empty(folder)
        folder.rmdir()


def _delete_file(entry: os.DirEntry[str]) -> None:
    if sys.platform == "win32" and not entry.is_symlink():
        os.chmod(entry, stat.S_IWRITE)  # Windows cannot delete a read-only file
    os.unlink(entry)
