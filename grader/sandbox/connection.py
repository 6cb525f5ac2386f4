"""The grader's end of the connection to one worker. grader/worker/server.py is the other end."""

import contextlib
import json

import psutil

from grader.errors import GraderError
from grader.sandbox import machine
from grader.sandbox.cores import share_a_core
from grader.sandbox.exchange import Allowance, Request, WorkerReply
from grader.sandbox.launcher import Launcher
from grader.sandbox.observation import CRASHED, Fault, Observation
from grader.sandbox.watchdog import Watchdog
from grader.worker import limits

TOO_LARGE = (
    f"What your code returned or sent is over the limit of {limits.REPLY_BYTES // limits.MEGABYTE} MB."
)
STATE_BYTES = 100
BYTES_PER_VALUE = 80  # about what Python needs for an empty list or dict, and for a pointer to it


class Worker:
    def __init__(self, launcher: Launcher, files: dict[str, bytes]) -> None:
        self._process = launcher.start()
        self._send(json.dumps({file: source.decode("latin-1") for file, source in files.items()}))
        try:
            greeting = self._receive()  # it can be trusted, since none of the learner's code has run yet
            machine.require_room(self._process.folder)
            if not greeting:
                raise launcher.failure()
            self._watchdog = Watchdog(self._process)
        except (GraderError, OSError, RuntimeError, psutil.Error) as error:
            self._process.end()
            raise error if isinstance(error, GraderError) else launcher.failure(error) from None
        self.protections: list[str] = json.loads(greeting)["protections"]
        self.broken_drivers: dict[str, str] = json.loads(greeting)["broken_drivers"]
        self.alive = True
        self.threads = 0  # that the learner's code has left running
        self._release_core = share_a_core(self._process.pid)

    def ask(self, request: Request, allowance: Allowance, room: int) -> WorkerReply:
        """`room` is the memory that the reply may take, once it is parsed."""
        self._watchdog.begin(allowance)
        self._send(json.dumps(request))
        line = self._receive()
        usage = self._watchdog.finish()
        state, _, reply = line.partition(b"\t")
        size = _parsed_size(reply)
        is_large = len(line) == limits.REPLY_BYTES or size > room
        is_whole = reply.endswith(b"\n") and not is_large

        if is_large:
            usage.limit_passed = usage.limit_passed or TOO_LARGE
        if not usage.limit_passed:
            usage.machine_fault = usage.machine_fault or self._machine_fault(crashed=not line)
        if usage.limit_passed or not is_whole or not self._read_state(state):
            self.close()
        seen = Observation.from_json(reply) if is_whole else Observation.of_fault(CRASHED)
        if usage.limit_passed:
            seen.stopped = Fault(usage.limit_passed, seen.stopped.where if seen.stopped else None)
        return WorkerReply(seen, usage, size if is_whole else 0, is_whole and not usage.limit_passed)

    def close(self) -> None:
        if self.alive:
            self.alive = False
            self._release_core()
            self._watchdog.close(with_children="processes" not in self.protections)
            self._process.end()

    def _machine_fault(self, crashed: bool) -> str:
        # A worker that may send signals could have killed itself.
        if crashed and "signals" in self.protections and self._watchdog.was_killed():
            return "The system killed the worker. It may be out of memory."
        try:
            return "The temporary folder was full." if machine.is_disk_full(self._process.folder) else ""
        except OSError as error:
            return f"The temporary folder cannot be used: {error.strerror}."

    def _read_state(self, state: bytes) -> bool:
        """Whether the worker can take another request."""
        with contextlib.suppress(ValueError):
            match json.loads(state[:STATE_BYTES]):
                case {"threads": int(threads)}:
                    self.threads = threads
                    return True
        return False

    def _send(self, line: str) -> None:
        with contextlib.suppress(OSError):  # a dead worker shows in the answer that does not come
            self._process.writer.write(line.encode() + b"\n")
            self._process.writer.flush()

    def _receive(self) -> bytes:
        try:
            return self._process.reader.readline(limits.REPLY_BYTES)
        except OSError:
            return b""


def _parsed_size(text: bytes) -> int:
    values = len(text) - len(text.translate(None, b",[{"))
    return 5 * len(text) + BYTES_PER_VALUE * values
