"""Applies the sandbox to a worker, then tries each forbidden thing to learn which protections hold."""

import contextlib
import os
import socket
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from grader.worker import limits, visibility

NOBODY = 65534
PROBE_FILE = "probe"
# Each protection, and what a submission can do without it.
PROTECTIONS = {
    "reading": "read the suites, the answer key and your files",
    "writing": "write outside its scratch folder",
    "network": "open a connection",
    "processes": "start a process",
    "signals": "signal the grader",
    "limits": "write a file of any size",
}


class Confinement:
    """Built once before the fork, and applied in each worker."""

    def __init__(self, scratch: Path, readable: set[tuple[Path, bool]], disabled: list[str]) -> None:
        self.scratch, self.disabled = scratch, disabled
        self.file_rules: Any = None
        self.syscall_filter: Any = None
        self.drops_root = False
        if sys.platform != "linux":
            return
        roots = visibility.readable_roots()
        self.drops_root = (
            os.geteuid() == 0 and "user" not in disabled and all(map(visibility.open_to_all, roots))
        )
        # A protection that cannot be had is not an error here: `probe` finds it off, and grade says so.
        if "landlock" not in disabled:
            with contextlib.suppress(ImportError, OSError):
                self.file_rules = _build_file_rules(readable, scratch)
        if "seccomp" not in disabled:
            with contextlib.suppress(ImportError, OSError, RuntimeError):
                from grader.worker.syscalls import build_filter

                self.syscall_filter = build_filter()

    def apply(self, forked: bool) -> list[str]:
        """Confine this process, which cannot be undone, and return the protections in force."""
        limited = "rlimits" not in self.disabled and _limit_resources(cap_memory=forked)
        if self.drops_root:
            with contextlib.suppress(OSError):
                os.chown(self.scratch, NOBODY, NOBODY)
                os.setgroups([])
                os.setgid(NOBODY)
                os.setuid(NOBODY)
        if self.file_rules:
            # Closed at once: with the descriptor, a worker could add rules for the next one.
            with contextlib.suppress(OSError), self.file_rules:
                _allow_own_statistics(self.file_rules)
                self.file_rules.restrict()
        if self.syscall_filter:
            with contextlib.suppress(OSError):
                self.syscall_filter.load()
        return [*probe(self.scratch.parent), *(["limits"] if limited else [])]


def _build_file_rules(readable: set[tuple[Path, bool]], scratch: Path) -> Any:
    import landlockpy

    if not landlockpy.supported():
        return None
    access, scope = landlockpy.AccessFS, landlockpy.Scope
    read_both = access.READ_FILE | access.READ_DIR
    write = access.WRITE_FILE | access.TRUNCATE
    manage = access.MAKE_REG | access.MAKE_DIR | access.MAKE_SYM | access.REMOVE_FILE | access.REMOVE_DIR
    rules = landlockpy.Ruleset(scoped=scope.SIGNAL | scope.ABSTRACT_UNIX_SOCKET)
    for path, with_files in readable:
        with contextlib.suppress(FileNotFoundError, PermissionError):
            whole = read_both if path.is_dir() else access.READ_FILE
            rules.allow_path(path, whole if with_files else access.READ_DIR)
    rules.allow_path(os.devnull, access.READ_FILE | write)
    rules.allow_path(scratch, read_both | write | manage | access.REFER)
    return rules


def _allow_own_statistics(rules: Any) -> None:
    """psutil reads them. Later workers inherit these rules, but by then the files are gone."""
    import landlockpy

    for path in visibility.OWN_STATISTICS:
        with contextlib.suppress(OSError):
            rules.allow_path(path, landlockpy.AccessFS.READ_FILE)


def make_probe_file(folder: Path) -> None:
    """A file beside the scratch folder that anyone may read and write, for `probe` to try."""
    folder.chmod(0o711)
    (folder / PROBE_FILE).touch()
    (folder / PROBE_FILE).chmod(0o666)


def probe(folder: Path) -> list[str]:
    if sys.platform == "win32":  # it has none, and there os.kill(pid, 0) would press Ctrl-C
        return []
    attempts: dict[str, Callable[[], object]] = {
        "reading": lambda: open(folder / PROBE_FILE, "rb").close(),
        "writing": lambda: open(folder / PROBE_FILE, "ab").close(),
        "network": lambda: socket.socket(socket.AF_INET, socket.SOCK_DGRAM).close(),
        "processes": _start_a_process,
        "signals": lambda: os.kill(os.getppid(), 0),
    }
    refused = []
    for name, attempt in attempts.items():
        try:
            attempt()
        except PermissionError:
            refused.append(name)
        except OSError:
            continue
    return refused


def _start_a_process() -> None:
    os.waitpid(os.posix_spawn("/bin/sh", ["sh", "-c", ":"], {}) if sys.platform != "linux" else _fork(), 0)


def _fork() -> int:
    return os.fork() or os._exit(0)


def _limit_resources(cap_memory: bool) -> bool:
    if sys.platform == "win32":
        return False
    import resource

    wanted = {
        resource.RLIMIT_CPU: int(limits.SUBMISSION_SECONDS) * 3,  # in case the grader is gone
        resource.RLIMIT_FSIZE: limits.FILE_BYTES,
        resource.RLIMIT_CORE: 0,
        resource.RLIMIT_NOFILE: 2048,
    }
    if cap_memory:  # elsewhere the watchdog alone bounds memory
        pages = int(Path("/proc/self/statm").read_bytes().split()[0])
        wanted[resource.RLIMIT_AS] = pages * resource.getpagesize() + limits.MEMORY_BYTES
    for kind, value in wanted.items():
        _, ceiling = resource.getrlimit(kind)
        allowed = value if ceiling == resource.RLIM_INFINITY else min(value, ceiling)
        resource.setrlimit(kind, (allowed, allowed))
    return True
