"""Starts workers. On Linux it forks a process that has the drivers loaded. Elsewhere each one is new."""

import contextlib
import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import IO, Any

from grader.errors import GraderError
from grader.worker import scratch
from grader.worker.confinement import make_probe_file
from grader.worker.setup import Setup

BOOTSTRAP = """
import gc, json, sys
gc.disable()
setup = json.loads(sys.argv[1])
sys.path[:] = [*setup["package_path"], setup["engine_path"]]
from grader.worker.main import main
main(setup)
"""
# Nothing else of the grader's environment reaches a worker. Python itself may need these to start.
INHERITED = ("SYSTEMROOT", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH")
FIXED = {
    "PYTHONHASHSEED": "0",
    "MALLOC_ARENA_MAX": "1",
    "TZ": "UTC",
    "PATH": os.defpath + ":/sbin",
    **dict.fromkeys(("USER", "USERNAME", "LOGNAME"), "learner"),
}


@dataclass
class Process:
    """A running worker."""

    pid: int
    folder: Path  # it holds the scratch folder
    reader: IO[bytes]
    writer: IO[bytes]
    connection: socket.socket | None  # what `reader` and `writer` use; on Windows they are pipes
    kill: Callable[[], None]

    def disconnect(self) -> None:
        """Ends a read or a write that is waiting. Any thread may call it."""
        if self.connection:
            with contextlib.suppress(OSError):
                self.connection.shutdown(socket.SHUT_RDWR)

    def end(self) -> None:
        self.disconnect()
        self.kill()
        for stream in (self.reader, self.writer):
            with contextlib.suppress(OSError):
                stream.close()
        if self.connection:
            self.connection.close()


class Launcher:
    def __init__(self, setup: Setup) -> None:
        """Returns at once, while the drivers load in the background."""
        self._setup, self.forks = setup, setup.forks
        try:
            self._log = tempfile.TemporaryFile()  # noqa: SIM115
            self._loaded = self._launch()
        except OSError as error:
            raise _cannot_start(error) from None

    def start(self) -> Process:
        """A new worker. The last one must have been ended."""
        try:
            if self.forks and (worker := self._fork()):
                return worker
            loaded, self._loaded = self._loaded, self._launch()
        except OSError as error:
            raise _cannot_start(error) from None
        if not self.forks:
            return loaded
        loaded.end()  # the system may have killed it, so its replacement gets a try
        if worker := self._fork():
            return worker
        raise self.failure()

    def failure(self, error: Exception | None = None) -> GraderError:
        self._log.seek(0)
        lines = self._log.read().decode(errors="replace").strip().splitlines()
        return _cannot_start(error or (lines[-1] if lines else "it gave no reason"))

    def close(self) -> None:
        self._loaded.end()
        self._log.close()

    def _launch(self) -> Process:
        folder = Path(tempfile.mkdtemp(prefix="agentlab-")).resolve()
        with contextlib.ExitStack() as on_error:
            on_error.callback(scratch.remove, folder)
            make_probe_file(folder)
            setup = json.dumps(asdict(replace(self._setup, folder=str(folder))))
            if sys.platform == "win32":
                child = self._run_python(setup, folder, subprocess.PIPE)
                assert child.stdout and child.stdin
                streams = (child.stdout, child.stdin, None)
            else:
                ours, theirs = socket.socketpair()
                with theirs:
                    child = self._run_python(setup, folder, theirs)
                streams = (ours.makefile("rb"), ours.makefile("wb"), ours)
            on_error.pop_all()
        return Process(child.pid, folder, *streams, lambda: _kill(child, folder, wait=self.forks))

    def _run_python(self, setup: str, folder: Path, stream: Any) -> "subprocess.Popen[bytes]":
        python = sys.executable
        environment = {**FIXED, **{name: os.environ[name] for name in INHERITED if name in os.environ}}
        if sys.platform == "win32" and sys.prefix != sys.base_prefix:
            # A virtual environment's python.exe only starts the real one, which is the one to watch.
            python, environment["__PYVENV_LAUNCHER__"] = vars(sys)["_base_executable"], sys.executable
        return subprocess.Popen(
            [python, "-s", "-X", "utf8", "-c", BOOTSTRAP, setup],
            stdin=stream,
            stdout=stream,
            stderr=self._log,
            cwd=folder,
            env=environment,
            start_new_session=True,
        )

    def _fork(self) -> Process | None:
        control = self._loaded.connection
        assert control

        def kill() -> None:
            with contextlib.suppress(OSError):
                control.sendall(b"k")

        ours, theirs = socket.socketpair()
        with theirs, contextlib.suppress(OSError):
            socket.send_fds(control, [b"f"], [theirs.fileno()])
            if pid := int.from_bytes(control.recv(4, socket.MSG_WAITALL), "big"):
                return Process(pid, self._loaded.folder, ours.makefile("rb"), ours.makefile("wb"), ours, kill)
        ours.close()
        return None


def _cannot_start(reason: object) -> GraderError:
    return GraderError(f"The worker could not start: {reason}")


def _kill(child: "subprocess.Popen[bytes]", folder: Path, wait: bool) -> None:
    """A process that forks workers is first given time to end its own."""
    with contextlib.suppress(subprocess.TimeoutExpired):
        if wait:
            child.wait(0.5)
    if child.returncode is None:
        if sys.platform != "win32":
            with contextlib.suppress(OSError):
                os.killpg(child.pid, signal.SIGKILL)
        child.kill()
        child.wait()
    with contextlib.suppress(OSError):
        scratch.remove(folder)
