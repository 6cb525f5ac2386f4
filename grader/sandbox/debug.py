"""A stand-in for a worker that runs scenarios in this very process, where a debugger can reach them.

Nothing is confined or timed, so it serves `check --debug` alone, and never a grade.
"""

import json
from pathlib import Path
from typing import Any, NoReturn

from grader.sandbox.observation import Observation
from grader.worker.clock import VirtualClock
from grader.worker.scene import Scene
from grader.worker.sources import LearnerFiles
from grader.worker.values import revive


class Aborted(BaseException):
    pass


class DebugWorker:
    alive, over_limit, threads, seconds = True, False, 0, 0.0

    def __init__(self, files: dict[str, bytes], root: Path) -> None:
        self.protections: list[str] = []
        self.broken_drivers: dict[str, str] = {}
        self._files = LearnerFiles(files, root)
        self._clock = VirtualClock()

    def ask(self, request: dict[str, Any], seconds: float) -> Observation:
        request = json.loads(json.dumps(request))
        __import__(request["driver"])  # before the clock, as in a real worker
        self._clock.install()
        scene = Scene(self._files, request, self._clock, _abort)
        reply = scene.play()
        observation = Observation.read(json.loads(json.dumps(reply), object_hook=revive))
        if observation.raised and observation.raised.type == "BdbQuit":
            raise KeyboardInterrupt
        return observation

    def close(self) -> None:
        pass


def _abort(reason: str) -> NoReturn:
    raise Aborted(reason)
