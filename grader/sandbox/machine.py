"""Tells a fault of the machine from a fault of the submission."""

import os
import re
import shutil
import sys
from pathlib import Path

import psutil

from grader.errors import GraderError
from grader.sandbox.observation import Fault
from grader.worker.limits import MEGABYTE

SPARE_DISK_BYTES = MEGABYTE // 4
SPARE_FILES = 16
SPARE_MEMORY_BYTES = 32 * MEGABYTE
SHORTAGE = re.compile(
    r"MemoryError|can't start new thread|allocate memory|No space left|not enough space|quota exceeded|"
    r"Too many open files|Input/output error|disk is full|disk I/O error"
)


def is_disk_full(folder: Path) -> bool:
    """Raises OSError if the folder is gone."""
    if sys.platform != "win32":
        disk = os.statvfs(folder)
        if disk.f_files and disk.f_favail < SPARE_FILES:  # a disk with no limit on files reports 0
            return True
    return shutil.disk_usage(folder).free < SPARE_DISK_BYTES


def require_room(folder: Path) -> None:
    """Call it before a worker runs any of the learner's code, so that a shortage cannot be their doing."""
    if is_disk_full(folder):
        raise GraderError(f"The temporary folder {folder.parent} is full. Make room there, or set TMPDIR.")
    if psutil.virtual_memory().available < SPARE_MEMORY_BYTES:
        raise GraderError("The machine has run out of memory.")


def may_be_a_shortage(fault: Fault | None) -> bool:
    return bool(fault and SHORTAGE.search(f"{fault.type} {fault.message}"))
