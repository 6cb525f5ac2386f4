"""Which paths a worker may read: Python and its packages, and nothing of the course or the class."""

import functools
import mimetypes
import os
import stat
import sys
import zoneinfo
from collections.abc import Iterable, Iterator
from pathlib import Path

# What Python and its packages read by themselves.
SYSTEM_FILES = (
    *("/dev/urandom", "/etc/ld.so.cache", "/etc/localtime", "/usr/lib/locale", "/usr/share/zoneinfo"),
    *("/etc/os-release", "/proc/cpuinfo", "/proc/meminfo", "/proc/stat", *map(str, mimetypes.knownfiles)),
    # Public certificates: an HTTPS client loads them when it is created.
    *("/etc/ssl/certs", "/etc/ssl/cert.pem", "/etc/ssl/ca-bundle.pem", "/etc/pki/tls/cert.pem"),
)
OWN_STATISTICS = ("/proc/self/stat", "/proc/self/statm", "/proc/self/status")
MAC_FOLDERS = ("/System", "/Library", "/usr", "/etc", "/var/db")


def package_path() -> list[str]:
    """The folders of sys.path that are Python's own, or belong to installed packages."""
    folders = [Path(entry) for entry in sys.path if entry and Path(entry).is_dir()]
    # A package may add folders beneath its own place, as pywin32 does.
    roots = [Path(sys.base_prefix), *(folder for folder in folders if any(folder.glob("*.dist-info")))]
    return [str(folder) for folder in folders if any(folder.is_relative_to(root) for root in roots)]


def readable(hidden: list[str]) -> set[tuple[Path, bool]]:
    """Each path that may be read, and whether the files in it may too. If not, it may only be listed."""
    roots = readable_roots()
    unseen = {Path(path).resolve() for path in hidden} | other_copies(roots)
    return {rule for root in roots for rule in allowed_beneath(root, unseen)}


def readable_roots() -> set[Path]:
    """What an import may need later: sys.path, and the system's libraries and data."""
    candidates = (*sys.path, os.path.join(sys.base_prefix, "lib"), *zoneinfo.TZPATH, *_system_paths())
    return {Path(os.path.realpath(path)) for path in candidates if os.path.exists(path)}


@functools.cache
def _system_paths() -> Iterable[str]:
    if sys.platform == "win32":
        return [os.environ["SYSTEMROOT"], *SYSTEM_FILES]
    if sys.platform != "linux":
        return SYSTEM_FILES + MAC_FOLDERS
    with open("/proc/self/maps", encoding="utf-8", errors="surrogateescape") as maps:
        mapped = [os.path.split(line.split(maxsplit=5)[-1].strip()) for line in maps]
    libraries = {folder for folder, name in mapped if name.startswith(("libc.", "libc-", "libpython", "ld-"))}
    return [*libraries, *SYSTEM_FILES]


def other_copies(roots: set[Path]) -> set[Path]:
    """Where another copy of the course may be installed, with its answer key."""
    patterns = ("grader", "*-packages", "python3*/*-packages")
    found = {
        path.resolve() for root in roots if root.is_dir() for glob in patterns for path in root.glob(glob)
    }
    return found - roots


def allowed_beneath(root: Path, hidden: set[Path]) -> Iterator[tuple[Path, bool]]:
    """Landlock can only allow, so this lists everything around what is hidden."""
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
