"""Starts workers: by forking a warm process on Linux, and as new processes elsewhere."""

import contextlib
import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from grader.errors import GraderError
from grader.worker import scratch, visibility
from grader.worker.confinement import make_canary

BOOTSTRAP = """
import gc, json, sys
gc.disable()
setup = json.loads(sys.argv[1])
sys.path[:] = [*setup["package_path"], setup["engine_path"]]
from grader.worker.main import main
main(setup)
"""
ENGINE = Path(__file__).resolve().parents[1]
# Nothing else of the grader's environment reaches a worker. Python itself may need these to start.
INHERITED = ("SYSTEMROOT", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH")
FIXED = {"PYTHONHASHSEED": "0", "MALLOC_ARENA_MAX": "1", "TZ": "UTC", "PATH": os.defpath + ":/sbin"}


@dataclass
class Process:
    """A running worker."""

    pid: int
    reader: IO[bytes]
    writer: IO[bytes]
    end: Callable[[], None]


class Launcher:
    def __init__(self, drivers: list[str], course_path: list[Path], hidden: list[Path]) -> None:
        """Returns at once, while the drivers load in the background."""
        disabled = os.environ.get("AGENTLAB_DISABLE", "").split(",")
        self.forks = sys.platform == "linux" and "fork" not in disabled
        self._setup = {
            "drivers": drivers,
            "package_path": visibility.package_path(),
            "engine_path": str(ENGINE.parent),
            "course_path": [str(path) for path in course_path],
            "hidden": [str(path.resolve()) for path in (ENGINE, *course_path, *hidden)],
            "disabled": disabled,
            "forks": self.forks,
        }
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        if self.forks:
            self._control, theirs = socket.socketpair()
            with theirs:
                self._warm, self._folder = self._launch(theirs, subprocess.DEVNULL)
        else:
            self._warm, self._folder = self._launch(subprocess.PIPE, subprocess.PIPE)

    def start(self) -> Process:
        """A new worker. The last one must have been ended."""
        return self._fork() if self.forks else self._hand_over()

    def failure(self) -> GraderError:
        self._log.seek(0)
        lines = self._log.read().decode(errors="replace").strip().splitlines()
        return GraderError(f"The worker could not start: {lines[-1] if lines else 'it gave no reason'}")

    def close(self) -> None:
        if self.forks:
            self._control.close()
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._warm.wait(0.5)
        _end(self._warm, self._folder)
        self._log.close()

    def _launch(self, stdin: Any, stdout: int) -> tuple["subprocess.Popen[bytes]", Path]:
        folder = Path(tempfile.mkdtemp(prefix="agentlab-")).resolve()
        make_canary(folder)
        setup = json.dumps({**self._setup, "folder": str(folder)})
        process = subprocess.Popen(
            [sys.executable, "-s", "-X", "utf8", "-c", BOOTSTRAP, setup],
            stdin=stdin,
            stdout=stdout,
            stderr=self._log,
            cwd=folder,
            env={**FIXED, **{name: os.environ[name] for name in INHERITED if name in os.environ}},
            start_new_session=True,
        )
        return process, folder

    def _fork(self) -> Process:
        ours, theirs = socket.socketpair()
        with theirs, contextlib.suppress(OSError):
            socket.send_fds(self._control, [b"f"], [theirs.fileno()])
            if pid := int.from_bytes(self._control.recv(4, socket.MSG_WAITALL), "big"):

                def end() -> None:
                    with ours, contextlib.suppress(OSError):
                        ours.shutdown(socket.SHUT_RDWR)
                    with contextlib.suppress(OSError):
                        self._control.sendall(b"e")

                return Process(pid, ours.makefile("rb"), ours.makefile("wb"), end)
        ours.close()
        raise self.failure()

    def _hand_over(self) -> Process:
        """Give away the process that has been warming up, and start warming the next."""
        process, folder = self._warm, self._folder
        self._warm, self._folder = self._launch(subprocess.PIPE, subprocess.PIPE)
        assert process.stdout and process.stdin
        return Process(process.pid, process.stdout, process.stdin, lambda: _end(process, folder))


def _end(process: "subprocess.Popen[bytes]", folder: Path) -> None:
    if process.returncode is None:
        if sys.platform != "win32":
            with contextlib.suppress(OSError):
                os.killpg(process.pid, signal.SIGKILL)
        process.kill()
        process.wait()
    with contextlib.suppress(OSError):
        scratch.remove(folder)
