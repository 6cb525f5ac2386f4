"""pytest collects a step's suite once, and its checks are then run on each submission."""

import inspect
import os
from dataclasses import dataclass, replace
from itertools import chain, count
from typing import Any, TypeVar

import pytest
from _pytest.skipping import evaluate_skip_marks, evaluate_xfail_marks

from grader.checking.fixtures import ScenarioRunner
from grader.checking.plugin import SuitePlugin, seeded
from grader.checking.session import Session
from grader.course import Course, Step
from grader.errors import GraderError

PYTEST_SETTINGS = ("PYTEST_ADDOPTS", "PYTEST_PLUGINS")  # a grade must not depend on these
UNUSED_PLUGINS = (
    "cacheprovider stepwise terminal capture logging warnings faulthandler junitxml pastebin doctest "
    "debugging unraisableexception threadexception legacypath setuponly setupplan subtests terminalprogress"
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
    needs_set_up: bool = False  # it has fixtures other than `learner` and `rng`
    harm: str = ""  # what an agent that fails this check would do; only an essential check has it
    constant_passes: bool = False
    hidden: bool = False
    stage: int = 0


class Suites:
    def __init__(self, course: Course) -> None:
        self._course = course
        self._plugin = SuitePlugin(course)
        self._checks: dict[int, list[Check]] = {}

    def checks(self, step: Step) -> list[Check]:
        """All but those that are marked skip or xfail. A suite is collected when it is first asked for."""
        if step.number not in self._checks:
            collected = self._run_pytest(str(step.folder), "--collect-only").items
            items = [
                item for item in collected if not (evaluate_skip_marks(item) or evaluate_xfail_marks(item))
            ]
            if not items:
                raise GraderError(f"Step {step.number} has no checks.")
            self._checks[step.number] = _with_unique_ids(
                [_describe(item, step, self._course) for item in items]
            )
        return self._checks[step.number]

    def run(self, check: Check, session: Session) -> BaseException | None:
        """What the check raised. None if it passed, or if it skipped itself, which costs no points."""
        error = self._run_with_set_up(check, session) if check.needs_set_up else _call(check, session)
        return None if isinstance(error, pytest.skip.Exception | pytest.xfail.Exception) else error

    def _run_with_set_up(self, check: Check, session: Session) -> BaseException | None:
        self._plugin.session = session
        report = self._run_pytest(str(check.item.path), only=check.item.nodeid)
        if not report.errors and not report.called:
            raise GraderError(f"The check {check.id} did not run.")
        error = next(iter(report.errors), None)
        if isinstance(error, pytest.FixtureLookupError):
            raise GraderError(
                f"The check {check.id} asks for the fixture {error.argname}, and there is none."
            )
        return error

    def _run_pytest(self, *arguments: str, only: str = "") -> "Report":
        root, report = self._course.root, Report(only)
        options = [
            *(f"-pno:{name}" for name in UNUSED_PLUGINS.split()),
            *("--confcutdir", str(root / "steps"), "-c", os.devnull, "--rootdir", str(root)),
            *("--disable-plugin-autoload", "--import-mode=importlib"),
            # Rewriting is slow, but it keeps the assert statements that PYTHONOPTIMIZE would drop.
            "--assert=plain" if __debug__ else "--assert=rewrite",
        ]
        settings = {name: os.environ.pop(name) for name in PYTEST_SETTINGS if name in os.environ}
        try:
            status = pytest.main([*options, *arguments], plugins=[self._plugin, report])
        finally:
            os.environ.update(settings)
        if report.problems:
            raise GraderError(report.problems[0])
        if status == pytest.ExitCode.INTERRUPTED:
            raise KeyboardInterrupt
        if status in (pytest.ExitCode.INTERNAL_ERROR, pytest.ExitCode.USAGE_ERROR):
            raise GraderError("pytest did not start. Check each conftest.py under steps/.")
        return report


class Report:
    """The plug-in that notes what one run of pytest found. With `only`, it runs just that check."""

    def __init__(self, only: str) -> None:
        self.only = only
        self.items: list[pytest.Item] = []
        self.problems: list[str] = []
        self.errors: list[BaseException] = []
        self.called = False

    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        items[:] = self.items = [item for item in items if self.only in ("", item.nodeid)]

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            problem = report.longreprtext.strip().splitlines()[-1].removeprefix("E ").strip()
            self.problems.append(f"{report.nodeid} cannot be loaded: {problem}")

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: "pytest.CallInfo[None]"
    ) -> pytest.TestReport:
        """Keep the exception, and spare pytest the cost of formatting a traceback."""
        self.called |= call.when == "call"
        if call.excinfo:
            self.errors.append(call.excinfo.value)
        when: Any = call.when
        outcome: Any = "failed" if call.excinfo else "passed"
        return pytest.TestReport(item.nodeid, ("", None, ""), {}, outcome, None, when)


def _call(check: Check, session: Session) -> BaseException | None:
    """Calls the check directly, since pytest's set-up and tear-down would cost more than the check does."""
    item = check.item
    known = {"learner": ScenarioRunner(session), "rng": seeded(session, item.path)}
    known.update(item.callspec.params if hasattr(item, "callspec") else {})
    try:
        item.obj(**{name: known[name] for name in check.parameters})
    except (Exception, pytest.fail.Exception, pytest.skip.Exception) as error:
        return error
    return None


def _describe(item: pytest.Item, step: Step, course: Course) -> Check:
    if type(item) is not pytest.Function or inspect.iscoroutinefunction(item.function):
        raise GraderError(f"{item.nodeid} must be a plain test function: not async, and not unittest's.")
    rule = course.rules.get(_mark_argument(item, "rule", ""))
    if rule is None or rule.step != step.number:
        raise GraderError(f"{item.nodeid} cites no rule of step {step.number}'s docstrings.")
    return Check(
        id=item.name.removeprefix("test_").rstrip("]").replace("[", "-").replace("_", "-"),
        rule=rule.number,
        title=" ".join((item.function.__doc__ or item.name).split()),
        stub_passes=item.get_closest_marker("stub_passes") is not None,
        uses=tuple(sorted({number for mark in item.iter_markers("uses") for number in mark.args})),
        item=item,
        parameters=item._fixtureinfo.argnames,
        needs_set_up=_needs_set_up(item),
        harm=_mark_argument(item, "essential", ""),
        constant_passes=item.get_closest_marker("constant_passes") is not None,
        hidden=item.get_closest_marker("hidden") is not None,
        stage=_mark_argument(item, "stage", 0),
    )


def _with_unique_ids(checks: list[Check]) -> list[Check]:
    """Two files may use one name. `check --only` takes an id, so the second check gets a number.

    Hidden checks choose last, so that the others have the same ids in a handout.
    """
    named: dict[str, Check] = {}
    for check in sorted(checks, key=lambda check: check.hidden):
        ids = chain([check.id], (f"{check.id}-{number}" for number in count(2)))
        named[next(each for each in ids if each not in named)] = check
    by_item = {check.item: replace(check, id=unique) for unique, check in named.items()}
    return [by_item[check.item] for check in checks]


def _needs_set_up(item: pytest.Function) -> bool:
    """Whether it asks for more than `learner`, `rng` and the values of a plain `parametrize`."""
    simple = ("SuitePlugin.learner", "SuitePlugin.rng", "get_direct_param_fixture_func")
    fixtures = item._fixtureinfo.name2fixturedefs
    given = {name for name, definitions in fixtures.items() if definitions[-1].func.__qualname__ in simple}
    return not given.issuperset([*fixtures, *item._fixtureinfo.argnames])


def _mark_argument(item: pytest.Function, name: str, default: Value) -> Value:
    mark = item.get_closest_marker(name)
    if mark is None:
        return default
    if len(mark.args) != 1 or not isinstance(mark.args[0], type(default)):
        raise GraderError(f"{item.nodeid}: the mark {name} takes one {type(default).__name__}.")
    return mark.args[0]
