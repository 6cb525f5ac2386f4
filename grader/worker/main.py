"""The first code in a new process: load the drivers, then be a worker, or fork one on each request.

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

from grader.worker import scratch
from grader.worker.confinement import Confinement
from grader.worker.server import Server

BROKEN: dict[str, str] = {}


def main(setup: dict[str, Any]) -> None:
    wire_in, wire_out = os.dup(0), os.dup(1)
    _silence(0, 1)
    sys.path[:0] = setup["course_path"]  # first, since the engine may lie beside another course
    for driver in setup["drivers"]:
        try:
            importlib.import_module(driver)
        except Exception as error:  # the other steps can still be checked
            BROKEN[driver] = f"{type(error).__name__}: {error}"
    sys.path[:] = setup["package_path"]  # what is not loaded by now is out of reach, confined or not
    sys.argv[:] = ["agent.py"]
    sys.dont_write_bytecode = True
    folder = Path(setup["folder"])
    (folder / "scratch").mkdir(0o700)
    confinement = Confinement(folder / "scratch", setup["hidden"], setup["disabled"])
    gc.freeze()  # a collection in a worker would otherwise copy every page that it shares
    gc.set_threshold(20_000)
    gc.enable()

    if not setup["forks"]:
        _work(os.fdopen(wire_in, "rb"), os.fdopen(wire_out, "wb"), confinement, forked=False)
    os.close(wire_out)
    try:
        _fork_workers(socket.socket(fileno=wire_in), confinement)
    finally:
        scratch.remove(folder)
    os._exit(0)


def _fork_workers(control: socket.socket, confinement: Confinement) -> None:
    """One worker at a time. If the grader dies, the closed socket makes us clean up all the same."""
    while True:
        _, descriptors, _, _ = socket.recv_fds(control, 1, 1)
        if not descriptors:
            return
        wire = socket.socket(fileno=descriptors[0])
        pid = os.fork()
        if pid == 0:
            try:
                control.close()
                os.setsid()
                _work(wire.makefile("rb"), wire.makefile("wb"), confinement, forked=True)
            except BaseException as error:
                print(repr(error), file=sys.stderr, flush=True)
            finally:
                os._exit(1)
        wire.close()
        try:
            control.sendall(pid.to_bytes(4, "big"))
            control.recv(1)
        finally:
            for kill in (os.killpg, os.kill):
                with contextlib.suppress(ProcessLookupError):
                    kill(pid, signal.SIGKILL)
            os.waitpid(pid, 0)
            scratch.renew(confinement.scratch)


def _work(reader: BinaryIO, writer: BinaryIO, confinement: Confinement, forked: bool) -> NoReturn:
    home = confinement.scratch
    os.chdir(home)
    os.environ.update(dict.fromkeys(("HOME", "USERPROFILE", "TMPDIR", "TEMP", "TMP"), str(home)))
    tempfile.tempdir = str(home)
    protections = confinement.apply(forked)
    _silence(2)
    Server(reader, writer, home).serve({"protections": protections, "broken_drivers": BROKEN})


def _silence(*descriptors: int) -> None:
    null = os.open(os.devnull, os.O_RDWR)
    for descriptor in descriptors:
        os.dup2(null, descriptor)
    os.close(null)
