"""Checks a learner's files. The same path serves one learner's step and a whole class."""

from collections.abc import Iterable
from contextlib import closing
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from grader.checking.failures import explain
from grader.checking.launchers import Launchers
from grader.checking.outcomes import PUBLIC_SEED, Outcome, StepResult
from grader.checking.session import Session
from grader.course import Course, Files, Step
from grader.errors import InputError
from grader.sandbox.connection import Worker
from grader.sandbox.observation import Observation

if TYPE_CHECKING:
    from grader.checking.suites import Check, Suites


class Runner:
    def __init__(self, course: Course, hidden: Iterable[Path] = (), debug: bool = False) -> None:
        """`hidden` names folders that a worker must not read, even if they lie among Python's own."""
        self.course = course
        self._launchers = Launchers(course, hidden)
        self._debug = debug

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

    def check(self, files: Files, steps: list[Step], seed: str = PUBLIC_SEED) -> list[StepResult]:
        """Raises GraderError, and gives no score, when the grader itself is at fault."""
        with closing(self._session(files, steps[0], seed)) as session:
            results: dict[int, StepResult] = {}
            for index, step in enumerate(steps):
                results[step.number] = self._run_step(session, step, steps_after=len(steps) - index - 1)
            return [self._name_earlier_steps(results[step.number], session, results) for step in steps]

    def check_one(self, files: Files, step: Step, check_id: str) -> tuple[Outcome, list[Observation]]:
        """One check on the public seed, and everything that it saw."""
        with closing(self._session(files, step, PUBLIC_SEED)) as session:
            checks = {check.id: check for check in self.suites.checks(step)}
            if check_id not in checks:
                raise InputError(
                    f"Step {step.number} has no check {check_id!r}. It has: {', '.join(checks)}."
                )
            session.begin(step)
            result = StepResult(step.number, [self._run_check(session, checks[check_id])])
            seen = session.seen
            return self._name_earlier_steps(result, session, {}).checks[0], seen

    def observe(self, files: Files, step: Step, scenario: str, **inputs: Any) -> Observation:
        """Run one of a driver's scenarios, with no check."""
        with closing(self._session(files, step, PUBLIC_SEED)) as session:
            session.begin(step)
            return session.observe(scenario, inputs)

    def _session(self, files: Files, first: Step, seed: str) -> Session:
        if not self._debug and first.file in files:
            self._launchers.of(first)  # its slow imports start now, beside the collection of the suites
        return Session(self._launchers, files, seed, self._debug)

    def _run_step(self, session: Session, step: Step, steps_after: int = 0) -> StepResult:
        session.begin(step, steps_after)
        return StepResult(
            step.number, [self._run_check(session, check) for check in self.suites.checks(step)]
        )

    def _run_check(self, session: Session, check: "Check") -> Outcome:
        session.seen = []
        error = self.suites.run(check, session)
        failure = None
        if error is not None:
            rule = self.course.rules[check.rule]
            where = self.course.place_of(rule.name, self.course.step(rule.step), session.files)
            failure = explain(error, rule, session, where)
        return Outcome(check.id, check.rule, check.title, check.stub_passes, failure)

    def _name_earlier_steps(
        self, result: StepResult, session: Session, known: dict[int, StepResult]
    ) -> StepResult:
        """Mark each failure whose check also ran an earlier step that is itself failing."""
        step = self.course.step(result.number)
        session.begin(step)
        if self._debug or result.complete or session.import_failure():
            return result

        def is_failing(number: int) -> bool:
            if number not in known:
                known[number] = self._run_step(session, self.course.step(number))
            return not known[number].complete

        uses = {check.id: check.uses for check in self.suites.checks(step)}
        checks = []
        for check in result.checks:
            if check.failure and (earlier := next(filter(is_failing, uses[check.id]), None)):
                check = replace(check, failure=replace(check.failure, earlier_step=earlier))
            checks.append(check)
        return StepResult(result.number, checks)
