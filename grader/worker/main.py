"""The first code in a new process. It loads the drivers, then becomes a worker or forks one on each request.

This process never sees a suite, a seed or a submission, so a worker that is forked from it holds none.
"""

import contextlib
import gc
import importlib
import os
import signal
import socket
import sys
import tempfile
from pathlib import Path
from typing import Any, BinaryIO, NoReturn

from grader.worker import imports, lazy_package, refusals, scratch, threads, visibility
from grader.worker.confinement import Confinement
from grader.worker.server import Server
from grader.worker.setup import Setup


def main(fields: dict[str, Any]) -> None:
    setup = Setup(**fields)
    from_grader, to_grader = os.dup(0), os.dup(1)
    _silence(0, 1)
    template = WorkerTemplate(setup)
    gc.freeze()  # a collection in a worker would otherwise copy every page that it shares
    gc.set_threshold(20_000)
    gc.enable()

    if not setup.forks:
        template.work(os.fdopen(from_grader, "rb"), os.fdopen(to_grader, "wb"))
    os.close(to_grader)
    try:
        _fork_workers(socket.socket(fileno=from_grader), template)
    finally:
        scratch.remove(Path(setup.folder))
    os._exit(0)


class WorkerTemplate:
    """All that is the same for every worker, prepared once."""

    def __init__(self, setup: Setup) -> None:
        self.setup, self.home = setup, Path(setup.folder, "scratch")
        self.broken_drivers = _load_drivers(setup)
        self.data = {
            path.relative_to(setup.root).as_posix(): path.read_bytes()
            for folder in setup.lab_folders
            for pattern in setup.data
            for path in Path(folder).glob(pattern)
        }
        self.home.mkdir(0o700)
        lab_modules = self._move_lab_modules()
        if setup.imports is not None:
            imports.allow_only([*setup.imports, *lab_modules])
        readable = visibility.readable(setup.hidden)
        self.confinement = Confinement(self.home, readable, setup.disabled)
        self.refusals = refusals.Refusals(self.home, readable)
        threads.prepare()

        sys.argv[:] = ["worker"]
        sys.dont_write_bytecode = True
        os.environ.update(dict.fromkeys(("HOME", "USERPROFILE", "TMPDIR", "TEMP", "TMP"), str(self.home)))
        tempfile.tempdir = str(self.home)

    def work(self, reader: BinaryIO, writer: BinaryIO) -> NoReturn:
        os.chdir(self.home)
        protections = self.confinement.apply(self.setup.forks)
        if "refusals" not in self.setup.disabled:
            self.refusals.install()
        server = Server(reader, writer, self.home)
        server.receive_files(self.data)
        _silence(2)
        server.serve({"protections": protections, "broken_drivers": self.broken_drivers})

    def _move_lab_modules(self) -> set[str]:
        """Make their `__file__` point beside the copies of their data. Returns their top-level names."""
        names = set()
        folders = tuple(folder + os.sep for folder in self.setup.lab_folders)
        for name, module in list(sys.modules.items()):
            file = getattr(module, "__dict__", {}).get("__file__")
            if isinstance(file, str) and file.startswith(folders):
                module.__file__ = str(self.home / Path(file).relative_to(self.setup.root))
                names.add(name.partition(".")[0])
        return names


def _load_drivers(setup: Setup) -> dict[str, str]:
    """Returns the error of each driver that cannot be loaded. The other steps can still be checked."""
    if setup.lazy_package:
        lazy_package.import_library_of(setup.lazy_package)
    errors = {}
    sys.path[:0] = [setup.root, *setup.lab_folders]  # first, since the engine may lie beside another course
    for driver in setup.drivers:
        try:
            importlib.import_module(driver)
        except Exception as error:
            errors[driver] = f"{type(error).__name__}: {error}"
    sys.path[:] = setup.package_path  # what the course has not loaded by now cannot be imported
    return errors


def _fork_workers(control: socket.socket, template: WorkerTemplate) -> None:
    """One worker at a time. If the grader dies, its socket closes, and we still clean up."""
    while True:
        _, descriptors, _, _ = socket.recv_fds(control, 1, 1)
        if not descriptors:
            return
        connection = socket.socket(fileno=descriptors[0])
        pid = os.fork()
        if pid == 0:
            try:
                control.close()
                os.setsid()
                template.work(connection.makefile("rb"), connection.makefile("wb"))
            except BaseException as error:
                print(repr(error), file=sys.stderr, flush=True)
            finally:
                os._exit(1)
        connection.close()
        try:
            control.sendall(pid.to_bytes(4, "big"))
            control.recv(1)
        finally:
            for kill in (os.killpg, os.kill):
                with contextlib.suppress(ProcessLookupError):
                    kill(pid, signal.SIGKILL)
            os.waitpid(pid, 0)
            scratch.renew(template.home)


def _silence(*descriptors: int) -> None:
    null = os.open(os.devnull, os.O_RDWR)
    for descriptor in descriptors:
        os.dup2(null, descriptor)
    os.close(null)
