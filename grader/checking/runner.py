"""Checks a learner's files. The same path serves one learner's step and a whole class."""

import importlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from grader.checking.budget import Budget
from grader.checking.checker import Checker
from grader.checking.outcomes import PUBLIC_SEED, Outcome, StepResult
from grader.checking.session import Session
from grader.course import Course, Files, Step
from grader.errors import InputError
from grader.sandbox.exchange import Workers
from grader.sandbox.in_process import InProcess
from grader.sandbox.observation import Observation

if TYPE_CHECKING:  # these load late: pytest while the worker does, and the sandbox only where it is used
    from grader.checking.launchers import Launchers
    from grader.checking.suites import Suites


class Runner:
    own_workers: ClassVar[Callable[[Course, Files], Workers] | None] = None
    """Set where there are no processes, as in a browser."""
    shared_suites: ClassVar["Suites | None"] = None
    """Set where one process runs many commands, so that a suite is collected once."""

    def __init__(self, course: Course, hidden: Iterable[Path] = (), debug: bool = False) -> None:
        """`hidden` names folders that a worker must not read, even if they lie among Python's own."""
        self.course, self._hidden, self._debug = course, list(hidden), debug
        course.add_to_import_path()

    def __enter__(self) -> "Runner":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if "_launchers" in vars(self):
            self._launchers.close()

    @cached_property
    def suites(self) -> "Suites":
        from grader.checking.suites import Suites

        return Runner.shared_suites or Suites(self.course)

    def warm_up(self, steps: list[Step]) -> None:
        """A worker's slow imports start now, beside the collection of the suites."""
        if not (self._debug or Runner.own_workers):
            for step in steps:
                self._launchers.of(step)
        self.suites.checks(steps[0])

    def protections(self) -> list[str]:
        return self._launchers.protections()

    def check(self, files: Files, steps: list[Step], seed: str = PUBLIC_SEED) -> list[StepResult]:
        """What a grade is made of: these steps' checks, then their trial.

        Raises GraderError, and gives no score, when the grader itself is at fault.
        """
        with self.checking(files, steps[0], seed) as checker:
            results = checker.check_steps(steps)
            if trial := self.course.settings.trial:
                results = importlib.import_module(trial).examine(checker, steps)
            return results

    def check_rules(self, files: Files, steps: list[Step], seed: str = PUBLIC_SEED) -> list[StepResult]:
        """The checks alone, for a verdict that cannot wait for the trial. It is not a grade."""
        with self.checking(files, steps[0], seed) as checker:
            return checker.check_steps(steps)

    def check_one(self, files: Files, step: Step, check_id: str) -> tuple[Outcome, list[Observation]]:
        """One check on the public seed, and everything that it saw."""
        with self.checking(files, step) as checker:
            checks = {check.id: check for check in self.suites.checks(step)}
            if check_id not in checks:
                raise InputError(
                    f"Step {step.number} has no check {check_id!r}. It has: {', '.join(checks)}."
                )
            return checker.check_one(step, checks[check_id])

    def observe(self, files: Files, step: Step, scenario: str, **inputs: Any) -> Observation:
        """Run one of a driver's scenarios, with no check."""
        return self.observe_each(files, step, [(scenario, inputs)])[0]

    def observe_each(
        self, files: Files, step: Step, scenarios: list[tuple[str, dict[str, Any]]]
    ) -> list[Observation]:
        with closing(self.session(files)) as session:
            session.begin(step)
            return [session.observe(scenario, inputs) for scenario, inputs in scenarios]

    @contextmanager
    def checking(self, files: Files, first: Step, seed: str = PUBLIC_SEED) -> Iterator[Checker]:
        self.warm_up([first])
        with closing(self.session(files, seed)) as session:
            yield Checker(self.course, self.suites, session, excuse=not self._debug)

    def session(self, files: Files, seed: str = PUBLIC_SEED) -> Session:
        """The caller closes it, and does so before it uses another."""
        return Session(self.course, files, seed, lambda budget: self._workers(files, budget))

    def _workers(self, files: Files, budget: Budget) -> Workers:
        if Runner.own_workers:
            return Runner.own_workers(self.course, files)
        if self._debug:
            return InProcess(files, self.course.root)
        from grader.checking.workers import Processes

        return Processes(self._launchers, files, budget)

    @cached_property
    def _launchers(self) -> "Launchers":
        from grader.checking.launchers import Launchers

        return Launchers(self.course, self._hidden)
