"""The grader's end of the wire to one worker."""

import contextlib
import json
from dataclasses import replace
from typing import Any

from grader.errors import GraderError
from grader.sandbox.cores import share_a_core
from grader.sandbox.launcher import Launcher
from grader.sandbox.observation import Fault, Observation
from grader.sandbox.watchdog import STARVED, Watchdog
from grader.worker import limits
from grader.worker.values import revive

CRASHED = "Your code crashed or ended the process that ran it."
TOO_LARGE = (
    f"What your code returned or sent is over the limit of {limits.REPLY_BYTES // limits.MEGABYTE} MB."
)


class Worker:
    def __init__(self, launcher: Launcher, files: dict[str, bytes]) -> None:
        self._process = launcher.start()
        greeting = self._process.reader.readline()  # the last word that comes before any learner's code
        if not greeting:
            self._process.end()
            raise launcher.failure()
        self.protections: list[str] = json.loads(greeting)["protections"]
        self.broken_drivers: dict[str, str] = json.loads(greeting)["broken_drivers"]
        self.alive = True
        self.threads = 0
        self.seconds = 0.0  # charged for the last request
        self.over_limit = False
        self._watchdog = Watchdog(self._process.pid)
        self._release_core = share_a_core(self._process.pid)
        self._send({file: source.decode("latin-1") for file, source in files.items()})

    def ask(self, request: dict[str, Any], seconds: float) -> Observation:
        self._watchdog.begin(seconds)
        self._send(request)
        try:
            line = self._process.reader.readline(limits.REPLY_BYTES)
        except OSError:
            line = b""
        usage = self._watchdog.finish()
        self.seconds, self.over_limit = usage.charged, usage.breach is not None

        try:
            reply = json.loads(line, object_hook=revive)
            observation = Observation.read(reply)
            self.threads = int(reply.get("threads", 0))
            usable = not reply.get("exiting")
        except (ValueError, TypeError, OverflowError, RecursionError):
            observation = Observation(
                stopped=Fault(TOO_LARGE if len(line) == limits.REPLY_BYTES else CRASHED)
            )
            usable = False
        if usage.breach or not usable:
            self.close()
        if usage.breach == STARVED:
            raise GraderError("The machine was too busy to run the submission.")
        if usage.breach:
            observation.stopped = replace(observation.stopped or Fault(""), message=usage.breach)
        return observation

    def close(self) -> None:
        if self.alive:
            self.alive = False
            self._release_core()
            self._watchdog.close(with_children="processes" not in self.protections)
            self._process.end()
            for stream in (self._process.reader, self._process.writer):
                with contextlib.suppress(OSError):
                    stream.close()

    def _send(self, message: dict[str, Any]) -> None:
        with contextlib.suppress(OSError):  # a dead worker shows in the reply that does not come
            self._process.writer.write(json.dumps(message).encode() + b"\n")
            self._process.writer.flush()
