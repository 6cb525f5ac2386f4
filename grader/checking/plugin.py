"""The pytest plug-in that gives suites their marks and their two fixtures, `learner` and `rng`."""

import random
from pathlib import Path

import pytest

from grader.checking.fixtures import ScenarioRunner
from grader.checking.runner import Runner
from grader.checking.session import Session
from grader.course import Course

NAME = "agentlab"
MARKS = (
    "rule(number): the one rule that this check tests, such as '3.7'",
    "stub_passes: the untouched stub passes this check, so it counts only once another does",
    "uses(*steps): the check also runs the learner's code for these earlier steps",
    "essential(harm): failing this check costs as much as a broken promise; one sentence names the harm",
    "constant_passes: a constant return value passes this check, so it counts only once another does",
    "hidden: the check stays out of the handout, and runs only in grading",
    "stage(number): the stage that the check belongs to, in a step that is taught in stages",
)


class SuitePlugin:
    __name__ = NAME  # what pytest registers it as

    def __init__(self, course: Course) -> None:
        self.course = course
        self.session: Session | None = None
        self._steps = {step.folder: step for step in course.steps}
        course.add_to_import_path()

    def pytest_configure(self, config: pytest.Config) -> None:
        for mark in MARKS:
            config.addinivalue_line("markers", mark)

    @pytest.fixture
    def learner(self, request: pytest.FixtureRequest) -> ScenarioRunner:
        return ScenarioRunner(self._session_for(request))

    @pytest.fixture
    def rng(self, request: pytest.FixtureRequest) -> random.Random:
        return seeded(self._session_for(request), request.path)

    def _session_for(self, request: pytest.FixtureRequest) -> Session:
        if self.session is None:  # plain pytest, with no runner: check the working copy
            runner = Runner(self.course)
            self.session = runner.session(self.course.working_copy())
            request.config.add_cleanup(runner.close)
            request.config.add_cleanup(self.session.close)
        if self.session.step is not (step := self._steps[request.path.parent]):
            self.session.begin(step)
        return self.session


def seeded(session: Session, suite: Path) -> random.Random:
    """Every check of a step starts from the same state, so checks can share a scenario."""
    return random.Random(f"{session.seed}/{suite.parent.name}")


def install(config: pytest.Config, root: Path) -> None:
    """Called by steps/conftest.py, so that `pytest steps/03_loop` works by itself."""
    if not config.pluginmanager.has_plugin(NAME):
        config.pluginmanager.register(SuitePlugin(Course(root)))
