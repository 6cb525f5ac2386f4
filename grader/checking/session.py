"""One submission on its way through the suites: its workers, its time, and what was seen of it."""

import json
import time
from typing import Any

from grader.checking.launchers import Launchers
from grader.course import Files, Step
from grader.errors import GraderError
from grader.sandbox.connection import Worker
from grader.sandbox.debug import DebugWorker
from grader.sandbox.launcher import Launcher
from grader.sandbox.observation import Event, Fault, FaultKind, Observation
from grader.worker import limits

OUT_OF_TIME = "Not run: the checks before this one used up the step's time."
# Threads that a submission leaves running go with its worker. A new one is cheap only where we can fork.
LEFTOVER_THREADS = {True: 8, False: 300}


class Session:
    def __init__(self, launchers: Launchers, files: Files, seed: str, debug: bool = False) -> None:
        self.seed = seed
        self.files = files
        self.seen: list[Observation] = []  # by the check that is running
        self._launchers, self._debug = launchers, debug
        self._workers: dict[Launcher | None, Worker | DebugWorker] = {}
        self._imports: dict[str, Observation] = {}
        self._remembered: dict[str, Observation] = {}
        self._seconds_left = limits.SUBMISSION_SECONDS
        self._reserve = 0.0
        self._breaches = 0
        self.step: Step | None = None
        self._doubles: tuple[int, ...] = ()

    def begin(self, step: Step, steps_after: int = 0, doubles: tuple[int, ...] = ()) -> None:
        """`doubles` are the earlier steps that the driver is to replace with code of its own."""
        self.step, self._doubles, self._breaches, self._remembered = step, doubles, 0, {}
        self._reserve = min(steps_after * limits.RESERVE_PER_STEP_SECONDS, limits.SUBMISSION_SECONDS / 2)
        for launcher, worker in self._workers.items():
            if worker.threads and launcher and launcher.forks:
                worker.close()

    def observe(self, scenario: str, inputs: dict[str, Any]) -> Observation:
        """Checks that ask for the same scenario share one run of it."""
        key = scenario + json.dumps(inputs)
        if key not in self._remembered:
            self._remembered[key] = self.import_failure() or self._play(scenario, inputs)
        self.seen.append(self._remembered[key])
        return self._remembered[key]

    def returns_in(self, observation: Observation) -> list[Event]:
        """The events of one of this step's scenarios, with a "return" for each of the learner's functions.

        Tracing is slow, so this runs the scenario again. Call it only to explain a failure.
        """
        key = next((key for key, seen in self._remembered.items() if seen is observation), None)
        if key is None or observation.stopped or observation.raised or self._debug:
            return []
        scenario, brace, inputs = key.partition("{")
        before = self._seconds_left, self._breaches
        traced = self._ask(scenario, json.loads(brace + inputs), 0.4, trace_returns=True)
        self._seconds_left, self._breaches = before
        return traced.events

    def import_failure(self) -> Observation | None:
        assert self.step
        file = self.step.file
        if file not in self._imports:
            if file not in self.files:
                self._imports[file] = _stopped(f"{file} is missing.", "failed")
            elif len(self.files[file]) > limits.SOURCE_BYTES:
                self._imports[file] = _stopped(
                    f"{file} is over the limit of {limits.SOURCE_BYTES // 1024} KB."
                )
            else:
                self._imports[file] = self._ask(None, {}, limits.IMPORT_SECONDS)
        seen = self._imports[file]
        return seen if seen.raised or seen.stopped else None

    def close(self) -> None:
        for worker in self._workers.values():
            worker.close()

    def _play(self, scenario: str, inputs: dict[str, Any]) -> Observation:
        spare = self._seconds_left - self._reserve
        if self._breaches >= len(limits.SCENARIO_SECONDS) or spare <= 0:
            return _stopped(OUT_OF_TIME, "not_run")
        return self._ask(scenario, inputs, min(limits.SCENARIO_SECONDS[self._breaches], max(spare, 0.2)))

    def _ask(
        self, scenario: str | None, inputs: dict[str, Any], seconds: float, trace_returns: bool = False
    ) -> Observation:
        assert self.step
        launcher = None if self._debug else self._launchers.of(self.step)
        worker = self._worker(launcher)
        if problem := worker.broken_drivers.get(self.step.driver):
            raise GraderError(f"The driver of step {self.step.number} cannot be loaded: {problem}")
        request = {
            "driver": self.step.driver,
            "scenario": scenario,
            "inputs": inputs,
            "file": self.step.file,
            "needs": self.step.needs,
            "doubles": self._doubles,
            "trace_returns": trace_returns,
            "modules": self._launchers.course.modules,
        }
        observation = worker.ask(request, seconds)
        self._seconds_left -= worker.seconds
        self._breaches += worker.over_limit
        if launcher and worker.threads > LEFTOVER_THREADS[launcher.forks]:
            worker.close()
        return observation

    def _worker(self, launcher: Launcher | None) -> Worker | DebugWorker:
        previous = self._workers.get(launcher)
        if previous and previous.alive:
            return previous
        files = {file: source for file, source in self.files.items() if len(source) <= limits.SOURCE_BYTES}
        started = time.monotonic()
        worker = Worker(launcher, files) if launcher else DebugWorker(files, self._launchers.course.root)
        if previous and launcher:  # a restart is the submission's doing, but a busy machine is not
            self._seconds_left -= min(time.monotonic() - started, 0.03 if launcher.forks else 2.5)
        self._workers[launcher] = worker
        return worker


def _stopped(message: str, kind: FaultKind = "limit") -> Observation:
    return Observation(stopped=Fault(message, kind=kind))
