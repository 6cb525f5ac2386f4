"""The one folder that a worker may write in."""

import os
import stat
import uuid
from pathlib import Path


def empty(folder: Path) -> None:
    """Works however deep the tree and whatever its modes, neither of which shutil.rmtree survives."""
    while entries := list(os.scandir(folder)):
        for entry in entries:
            if not entry.is_dir(follow_symlinks=False):
                os.unlink(entry)
                continue
            os.chmod(entry, stat.S_IRWXU)
            for child in list(os.scandir(entry)):
                if child.is_dir(follow_symlinks=False):
                    os.chmod(child, stat.S_IRWXU)
                os.rename(child, folder / uuid.uuid4().hex)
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
