"""Refuses in Python, on every system, what the sandbox refuses on Linux.

So `check` on a learner's laptop fails where the instructor's grader would, and says why. This stops
ordinary code only, and is not a protection: ctypes gets around it.
"""

import errno
import multiprocessing.process
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

from grader.worker.clock import replace
from grader.worker.visibility import OWN_STATISTICS

WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
DEVICES = (os.devnull, "/dev/stdin", "/dev/stdout", "/dev/stderr")
STARTS_A_PROCESS = "subprocess.Popen os.fork os.forkpty os.posix_spawn os.spawn os.exec os.startfile"
CHANGES_A_PATH = "os.mkdir os.remove os.rmdir os.truncate"


class Refusals:
    def __init__(self, scratch: Path, readable: set[tuple[Path, bool]]) -> None:
        """`readable` is what `visibility.readable` gives."""
        self._scratch = os.path.normcase(scratch) + os.sep
        self._readable = tuple(os.path.normcase(path) + os.sep for path, whole in readable if whole)
        self._listable = {os.path.normcase(path) + os.sep for path, _ in readable}

    def install(self) -> None:
        if sys.platform == "linux":
            self._readable += tuple(os.path.realpath(path) + os.sep for path in OWN_STATISTICS)
        checks: dict[str, Callable[..., None]] = {
            "open": lambda path, mode, flags: self._write(path) if flags & WRITING else self._read(path),
            "os.listdir": self._read,
            "os.scandir": self._read,
            "os.rename": lambda source, target, *_: self._write(source, target),
            "os.symlink": lambda source, target, *_: self._write(target),
            **dict.fromkeys(("os.utime", "os.chmod"), self._change_details),
            "sqlite3.connect": self._write,
            "socket.__new__": _refuse_socket,
            **dict.fromkeys(CHANGES_A_PATH.split(), lambda path, *_: self._write(path)),
            **dict.fromkeys(STARTS_A_PROCESS.split(), _refuse_process),
            **dict.fromkeys(("os.kill", "os.killpg"), lambda *_: _refuse("send a signal")),
        }

        def on_event(event: str, arguments: tuple[Any, ...]) -> None:
            if event in checks:
                checks[event](*arguments)

        sys.addaudithook(on_event)
        replace(multiprocessing.process.BaseProcess, "start", _refuse_process)
        replace(os, "system", lambda command: 127)  # in the sandbox it fails, and does not raise

    def _read(self, path: Any) -> None:
        real = self._outside_scratch(path)
        allowed = not real or real.startswith(self._readable) or real in self._listable
        # As in the sandbox, what does not exist gives FileNotFoundError.
        if not allowed and os.path.exists(path):
            _refuse("read files outside its working folder", path)

    def _write(self, *paths: Any) -> None:
        for path in paths:
            if self._outside_scratch(path) and os.path.exists(os.path.dirname(os.path.abspath(path))):
                _refuse("write outside its working folder", path)

    def _change_details(self, path: Any, *_: Any) -> None:
        self._write(path)
        os.stat(path)  # the sandbox ignores these calls, but Path.touch needs the error for a missing file

    def _outside_scratch(self, path: Any) -> str:
        """Its real path, with a separator at the end, or "" if it is in the scratch folder."""
        if not isinstance(path, str | bytes | os.PathLike) or (name := os.fsdecode(path)) in DEVICES:
            return ""
        if (os.path.normcase(os.path.abspath(name)) + os.sep).startswith(self._scratch):
            return ""
        return os.path.normcase(os.path.realpath(name)) + os.sep


def _refuse_socket(*_: Any) -> None:
    frame: Any = sys._getframe()
    while frame and not frame.f_code.co_name.endswith("socketpair"):  # an event loop needs one pair
        frame = frame.f_back
    if not frame:
        _refuse("use the network")


def _refuse_process(*_: Any) -> NoReturn:
    _refuse("start another program or process")


def _refuse(action: str, path: Any = None) -> NoReturn:
    place = [os.fsdecode(path)] if path else []
    raise PermissionError(errno.EACCES, f"While it is checked, your code cannot {action}", *place)
