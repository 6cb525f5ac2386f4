"""Which paths a worker may read: Python and its packages, and nothing of the course or the class."""

import os
import stat
import sys
from collections.abc import Iterator
from pathlib import Path

SYSTEM_FILES = (
    "/dev/urandom",
    "/etc/ld.so.cache",
    "/etc/localtime",
    "/etc/mime.types",
    "/usr/lib/locale",
    "/usr/share/zoneinfo",
)


def package_path() -> list[str]:
    """sys.path, less the folders that are not Python's own and hold no installed package."""

    def is_installed(folder: Path) -> bool:
        return folder.is_relative_to(sys.base_prefix) or any(folder.glob("*.dist-info"))

    return [entry for entry in sys.path if entry and Path(entry).is_dir() and is_installed(Path(entry))]


def readable_roots() -> set[Path]:
    """What an import may need later: sys.path, and the folders that shared libraries come from."""
    with open("/proc/self/maps", encoding="utf-8", errors="surrogateescape") as maps:
        mapped = {Path(line.split(maxsplit=5)[-1].strip()) for line in maps}
    libraries = {
        path.parent for path in mapped if path.name.startswith(("libc.", "libc-", "libpython", "ld-"))
    }
    candidates = {*map(Path, sys.path), *libraries, Path(sys.base_prefix, "lib"), *map(Path, SYSTEM_FILES)}
    return {path.resolve() for path in candidates if path.exists()}


def other_copies(roots: set[Path]) -> set[Path]:
    """Where another copy of the course may be installed, with its answer key."""
    patterns = ("grader", "*-packages", "python3*/*-packages")
    found = {
        path.resolve() for root in roots if root.is_dir() for glob in patterns for path in root.glob(glob)
    }
    return found - roots


def allowed_beneath(root: Path, hidden: set[Path]) -> Iterator[tuple[Path, bool]]:
    """Landlock can only allow, so go round what is hidden. Yields (path, whether its files may be read)."""
    if root in hidden:
        return
    if not any(path.is_relative_to(root) for path in hidden):
        yield root, True
        return
    yield root, False  # an import has to list the folder
    for child in root.iterdir():
        if not child.is_symlink():  # a link is judged by where it leads
            yield from allowed_beneath(child, hidden)


def open_to_all(path: Path) -> bool:
    folders_open = all(os.stat(folder).st_mode & stat.S_IXOTH for folder in path.parents)
    return folders_open and bool(path.stat().st_mode & stat.S_IROTH)
