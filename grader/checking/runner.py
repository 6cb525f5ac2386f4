"""Checks a learner's files. The same path serves one learner's step and a whole class."""

from collections.abc import Iterable
from contextlib import closing
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from grader.checking.checker import Checker
from grader.checking.history import History
from grader.checking.launchers import Launchers
from grader.checking.outcomes import PUBLIC_SEED, Outcome, StepResult
from grader.checking.session import Session
from grader.course import Course, Files, Step
from grader.errors import InputError
from grader.sandbox.connection import Worker
from grader.sandbox.observation import Observation

if TYPE_CHECKING:
    from grader.checking.suites import Suites


class Runner:
    def __init__(self, course: Course, hidden: Iterable[Path] = (), debug: bool = False) -> None:
        """`hidden` names folders that a worker must not read, even if they lie among Python's own."""
        self.course = course
        self._launchers = Launchers(course, hidden)
        self._debug = debug
        self._history = History(PUBLIC_SEED)

    def __enter__(self) -> "Runner":
        return self

    def __exit__(self, *_: object) -> None:
        self._launchers.close()
        if "suites" in vars(self):
            self.suites.close()

    @cached_property
    def suites(self) -> "Suites":
        from grader.checking.suites import Suites  # late, so that pytest loads while the worker does

        return Suites(self.course)

    def warm_up(self, steps: list[Step]) -> None:
        for step in steps:
            self._launchers.of(step)
        self.suites.checks(steps[0])

    def protections(self) -> list[str]:
        with closing(Worker(self._launchers.of(self.course.steps[0]), {})) as worker:
            return worker.protections

    def check(
        self, files: Files, steps: list[Step], seed: str = PUBLIC_SEED, every_check: bool = False
    ) -> list[StepResult]:
        """Raises GraderError, and gives no score, when the grader itself is at fault."""
        if seed != self._history.seed:
            self._history = History(seed)
        with closing(self._session(files, steps[0], seed)) as session:
            checker = Checker(self.course, self.suites, session, every_check, not self._debug, self._history)
            return [checker.check_step(step, len(steps) - done) for done, step in enumerate(steps, start=1)]

    def check_one(self, files: Files, step: Step, check_id: str) -> tuple[Outcome, list[Observation]]:
        """One check on the public seed, and everything that it saw."""
        with closing(self._session(files, step, PUBLIC_SEED)) as session:
            checks = {check.id: check for check in self.suites.checks(step)}
            if check_id not in checks:
                raise InputError(
                    f"Step {step.number} has no check {check_id!r}. It has: {', '.join(checks)}."
                )
            checker = Checker(self.course, self.suites, session, every_check=True, excuse=not self._debug)
            return checker.check_one(step, checks[check_id])

    def observe(self, files: Files, step: Step, scenario: str, **inputs: Any) -> Observation:
        """Run one of a driver's scenarios, with no check."""
        return self.observe_each(files, step, [(scenario, inputs)])[0]

    def observe_each(
        self, files: Files, step: Step, scenarios: list[tuple[str, dict[str, Any]]]
    ) -> list[Observation]:
        with closing(self._session(files, step, PUBLIC_SEED)) as session:
            session.begin(step)
            return [session.observe(scenario, inputs) for scenario, inputs in scenarios]

    def _session(self, files: Files, first: Step, seed: str) -> Session:
        if not self._debug and first.file in files:
            self._launchers.of(first)  # its slow imports start now, beside the collection of the suites
        return Session(self._launchers, files, seed, self._debug)
