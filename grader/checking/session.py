"""One submission on its way through the suites and the trial: it runs scenarios, within their budget."""

import json
from collections.abc import Callable
from typing import Any

from grader.checking.budget import Budget
from grader.course import Course, Files, Step
from grader.course.source_files import not_source
from grader.sandbox.exchange import Allowance, Request, Workers
from grader.sandbox.observation import Event, Observation
from grader.worker import limits

OUT_OF_TIME = "Not run: the checks before this one used up the step's time."

Inputs = dict[str, Any]


class Session:
    def __init__(self, course: Course, files: Files, seed: str, start: Callable[[Budget], Workers]) -> None:
        self.course, self.files, self.seed = course, files, seed
        self.step: Step | None = None
        self.seen: list[Observation] = []  # by the check that is running
        self._budget = Budget(course)
        self._workers = start(self._budget)
        self._doubles: tuple[int, ...] = ()
        self._observed: dict[str, Observation] = {}  # by the JSON of [scenario, inputs], in this step
        self._traced: dict[str, list[Event]] = {}
        self._import_failures: dict[str, Observation | None] = {}

    def begin(self, step: Step, steps_after: int = 0, doubles: tuple[int, ...] = ()) -> None:
        """`doubles` are the earlier steps that the driver is to replace with code of its own."""
        self.step, self._doubles, self._observed, self._traced = step, doubles, {}, {}
        self._budget.begin(step, steps_after)
        self._workers.begin(step)

    def begin_trial(self, step: Step) -> None:
        """The trial has time of its own, so slow checks cannot break a promise."""
        self._budget.renew(step.part, limits.TRIAL_SECONDS)
        self.begin(step)

    def observe(self, scenario: str, inputs: Inputs) -> Observation:
        """For a check. Checks that ask for the same scenario share one run of it."""
        asked = json.dumps([scenario, inputs])
        if asked not in self._observed:
            self._observed[asked] = self.import_failure() or self.run(scenario, inputs, is_kept=True)
        self.seen.append(self._observed[asked])
        return self.seen[-1]

    def run(self, scenario: str, inputs: Inputs, is_kept: bool = False) -> Observation:
        """Call a function of the step's driver, with a fresh copy of the learner's files."""
        allowance = self._budget.allowance()
        if allowance is None:
            return Observation.of_fault(OUT_OF_TIME, "not_run")
        answer = self._workers.run(self._request(scenario, inputs), allowance)
        self._budget.charge(answer, is_kept)
        return answer.seen

    def returns_in(self, observation: Observation) -> list[Event]:
        """The events of one of this step's scenarios, with a "return" for each of the learner's functions.

        Tracing is slow, so this runs the scenario again. Call it only to explain a failure.
        """
        if observation.stopped or observation.raised:
            return []
        asked = next((asked for asked, seen in self._observed.items() if seen is observation), "")
        if asked and asked not in self._traced and self._budget.may_trace:
            request = {**self._request(*json.loads(asked)), "trace_returns": True}
            answer = self._workers.run(request, Allowance(limits.TRACING_SECONDS))
            self._budget.charge_tracing(answer)
            self._traced[asked] = answer.seen.events
        return self._traced.get(asked, [])

    def import_failure(self) -> Observation | None:
        """Tries each of the step's files. Returns the failure of its own file, if there is one."""
        assert self.step
        for file in (*self.step.needs, self.step.file):
            if file not in self._import_failures:
                self._import_failures[file] = self._import(file)
        return self._import_failures[self.step.file]

    def close(self) -> None:
        self._workers.close()

    def _import(self, file: str) -> Observation | None:
        """Twice, since the first time also loads the file's packages, which later scenarios find loaded."""
        if file not in self.files:
            return Observation.of_fault(f"{file} is missing.", "failed")
        if len(self.files[file]) > limits.SOURCE_BYTES:
            return Observation.of_fault(f"{file} is over the limit of {limits.SOURCE_BYTES // 1024} KB.")
        seconds = []
        for _ in range(2):
            answer = self._workers.run(self._request(None, {"file": file}), Allowance(limits.IMPORT_SECONDS))
            if answer.seen.raised or answer.seen.stopped:
                saved_wrongly = not_source(file, self.files[file])
                return Observation.of_fault(saved_wrongly, "failed") if saved_wrongly else answer.seen
            seconds.append(answer.usage.seconds)
        self._budget.allow_for_import(first=seconds[0], again=seconds[1])
        return None

    def _request(self, scenario: str | None, inputs: Inputs) -> Request:
        assert self.step
        return {
            "driver": self.step.driver,
            "scenario": scenario,
            "inputs": inputs,
            "file": self.step.file,
            "needs": self.step.needs,
            "modules": self.course.modules,
            "doubles": self._doubles,
            "trace_returns": False,
        }
