"""A stand-in for a worker that runs scenarios in this very process, where a debugger can reach them.

It has no sandbox and no limits, so it never gives a grade.
"""

import json
from pathlib import Path
from typing import NoReturn

from grader.sandbox.connection import Answer
from grader.sandbox.reply import Reply
from grader.sandbox.watchdog import Allowance, Usage
from grader.worker.clock import VirtualClock
from grader.worker.scene import Scene
from grader.worker.server import encode_reply
from grader.worker.sources import LearnerFiles


class Aborted(BaseException):
    pass


class DebugWorker:
    alive, threads = True, 0

    def __init__(self, files: dict[str, bytes], root: Path) -> None:
        self.broken_drivers: dict[str, str] = {}
        self._files = LearnerFiles(files, root)
        self._clock = VirtualClock()

    def ask(self, shared: str, scenarios: list[str], allowance: Allowance, room: int) -> Answer:
        request = json.loads(shared)
        __import__(request["driver"])  # before the clock, as in a real worker
        self._clock.install()
        played = Scene(self._files, request, self._clock, _abort).play(*json.loads(scenarios[0]))
        reply = Reply(*(part.encode() for part in encode_reply(played, output="")))
        if (raised := reply.observation.raised) and raised.type == "BdbQuit":
            raise KeyboardInterrupt
        return Answer([reply], Usage(allowance, 0.0, 0))

    def close(self) -> None:
        pass


def _abort(reason: str) -> NoReturn:
    raise Aborted(reason)
