"""Has pytest collect the suites once, and keeps its session open to run them on each submission."""

import inspect
import os
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import pytest

from grader.checking.fixtures import ScenarioRunner
from grader.checking.plugin import SuitePlugin, seeded
from grader.checking.session import Session
from grader.course import Course, Step
from grader.errors import GraderError

PYTEST_SETTINGS = ("PYTEST_ADDOPTS", "PYTEST_PLUGINS")  # a grade must not depend on these
UNUSED_PLUGINS = (
    "cacheprovider stepwise terminal capture logging warnings faulthandler junitxml pastebin doctest "
    "debugging unittest unraisableexception threadexception legacypath setuponly setupplan subtests "
    "skipping tmpdir terminalprogress"
)

Value = TypeVar("Value", str, int)


@dataclass(frozen=True)
class Check:
    id: str
    rule: str
    title: str
    stub_passes: bool
    uses: tuple[int, ...]
    item: pytest.Function
    parameters: tuple[str, ...]
    harm: str = ""  # what an agent that fails this check would do; only an essential check has it
    constant_passes: bool = False
    hidden: bool = False
    stage: int = 0
    added_in: int = 1


def _marked(item: pytest.Function, name: str, default: Value) -> Value:
    """The argument of the item's mark, or the default if it has no such mark."""
    mark = item.get_closest_marker(name)
    if mark is None:
        return default
    if len(mark.args) != 1 or not isinstance(mark.args[0], type(default)):
        raise GraderError(f"{item.nodeid}: the mark {name} takes one {type(default).__name__}.")
    return mark.args[0]


class Suites:
    """pytest.main owns its session until it returns, so it is parked in a thread while we use the items."""

    def __init__(self, course: Course) -> None:
        self._course = course
        self._plugin = SuitePlugin(course)
        self._items: list[Any] = []
        self._checks: dict[int, list[Check]] = {}
        self._problems: dict[str, str] = {}  # by the file that cannot be collected
        self._called = False
        self._errors: list[BaseException] = []
        self._collected, self._finished = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._run_pytest, daemon=True)
        settings = {name: os.environ.pop(name) for name in PYTEST_SETTINGS if name in os.environ}
        self._thread.start()
        self._collected.wait()
        os.environ.update(settings)

    def checks(self, step: Step) -> list[Check]:
        if step.number not in self._checks:
            for file, problem in self._problems.items():
                if step.folder.name in Path(file).parts:
                    raise GraderError(f"{file} cannot be loaded: {problem}")
            items = [item for item in self._items if item.path.parent == step.folder]
            if not items:
                raise GraderError(f"Step {step.number} has no checks.")
            self._checks[step.number] = [self._describe(item, step) for item in items]
        return self._checks[step.number]

    def run(self, check: Check, session: Session) -> BaseException | None:
        """What the check raised, or None if it passed."""
        item = check.item
        known = {"learner": ScenarioRunner(session), "rng": seeded(session, item.path)}
        known.update(item.callspec.params if hasattr(item, "callspec") else {})
        if set(item.fixturenames) - {"request"} - set(known) or "request" in check.parameters:
            return self._run_with_fixtures(check, session)
        try:  # pytest's set-up and tear-down would cost more than the check does
            item.obj(**{name: known[name] for name in check.parameters})
        except (Exception, pytest.fail.Exception, pytest.skip.Exception) as error:
            return error
        return None

    def _run_with_fixtures(self, check: Check, session: Session) -> BaseException | None:
        self._plugin.session, self._errors, self._called = session, [], False
        check.item.config.hook.pytest_runtest_protocol(item=check.item, nextitem=None)
        if not self._errors and not self._called:
            raise GraderError(f"The check {check.id} did not run.")
        return self._errors[0] if self._errors else None

    def close(self) -> None:
        self._finished.set()
        self._thread.join()

    def _run_pytest(self) -> None:
        arguments = [
            *(str(step.folder) for step in self._course.steps),
            *(f"-pno:{name}" for name in UNUSED_PLUGINS.split()),
            *("-c", os.devnull, "--rootdir", str(self._course.root), "--noconftest"),
            *("--disable-plugin-autoload", "--import-mode=importlib"),
            # Rewriting is slow, but it keeps the assert statements that PYTHONOPTIMIZE would drop.
            "--assert=plain" if __debug__ else "--assert=rewrite",
        ]
        try:
            pytest.main(arguments, plugins=[self._plugin, self])
        finally:
            self._collected.set()

    def _describe(self, item: pytest.Function, step: Step) -> Check:
        rule = self._course.rules.get(_marked(item, "rule", ""))
        if rule is None or rule.step != step.number:
            raise GraderError(f"{item.nodeid} cites no rule of step {step.number}'s docstrings.")
        return Check(
            id=item.name.removeprefix("test_").rstrip("]").replace("[", "-").replace("_", "-"),
            rule=rule.number,
            title=" ".join((item.function.__doc__ or item.name).split()),
            stub_passes=item.get_closest_marker("stub_passes") is not None,
            uses=tuple(sorted({number for mark in item.iter_markers("uses") for number in mark.args})),
            item=item,
            parameters=tuple(inspect.signature(item.obj).parameters),
            harm=_marked(item, "essential", ""),
            constant_passes=item.get_closest_marker("constant_passes") is not None,
            hidden=item.get_closest_marker("hidden") is not None,
            stage=_marked(item, "stage", 0),
            added_in=_marked(item, "added_in", 1),
        )

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if not report.passed:
            self._problems[report.nodeid] = (
                report.longreprtext.strip().splitlines()[-1].removeprefix("E ").strip()
            )

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        self._items = session.items
        self._collected.set()
        self._finished.wait()
        return True

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: "pytest.CallInfo[None]"
    ) -> pytest.TestReport:
        """Keep the exception, and spare pytest the cost of formatting a traceback."""
        self._called |= call.when == "call"
        if call.excinfo:
            self._errors.append(call.excinfo.value)
        when: Any = call.when
        outcome: Any = "failed" if call.excinfo else "passed"
        return pytest.TestReport(item.nodeid, ("", None, ""), {}, outcome, None, when)
