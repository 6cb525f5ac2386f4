"""What a worker's process is using, as seen from outside. Only Linux tells all of it."""

import contextlib
import os
import stat
import sys
from itertools import islice
from pathlib import Path

import psutil

from grader.worker import limits, scratch

STATE, EXIT_STATUS = 0, 49  # fields of /proc/PID/stat, counted from the one after the name


def seconds_blocked(process: psutil.Process, interval: float, cpu: float) -> float:
    """How long it waited for something of its own, in an interval in which it used this much CPU."""
    if sys.platform != "linux":
        return 0.0 if cpu else interval
    return 0.0 if is_waiting_for_the_machine(process) else max(interval - cpu, 0.0)


def is_waiting_for_the_machine(process: psutil.Process) -> bool:
    """Whether any thread is waiting for a CPU or a disk, and not for something of its own."""
    tasks = Path(f"/proc/{process.pid}/task").glob("*/stat") if sys.platform == "linux" else ()
    return any(_field(task, STATE) in ("R", "D") for task in tasks)


def was_killed(process: psutil.Process) -> bool:
    """Whether it ended by SIGKILL, as when the system is out of memory."""
    return _field(Path(f"/proc/{process.pid}/stat"), EXIT_STATUS) == "9"


def bytes_written(process: psutil.Process) -> int:
    try:
        return int(process.io_counters().write_chars)
    except (AttributeError, ValueError, RuntimeError, OSError, psutil.AccessDenied):
        return 0


def files_held(process: psutil.Process, folder: Path) -> tuple[int, int]:
    """The number and the bytes of its files, with those that it has deleted and still has open."""
    sizes = []
    with contextlib.suppress(OSError):  # a path too long to follow; what was found by then still counts
        for entry in islice(scratch.walk(folder), limits.FILES + 1):
            with contextlib.suppress(OSError):
                # Not os.stat: on Windows that opens the file, and the worker could not replace it meanwhile.
                sizes.append(entry.stat(follow_symlinks=False).st_size)
    with contextlib.suppress(OSError), os.scandir(f"/proc/{process.pid}/fd") as descriptors:
        for entry in descriptors:
            with contextlib.suppress(OSError):
                found = entry.stat()
                if stat.S_ISREG(found.st_mode) and found.st_nlink == 0:
                    sizes.append(found.st_size)
    return len(sizes), sum(sizes)


def _field(stat_file: Path, index: int) -> str:
    try:
        return stat_file.read_bytes().rpartition(b")")[2].split()[index].decode()
    except (OSError, IndexError):
        return ""
