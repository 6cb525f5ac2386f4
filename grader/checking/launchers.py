"""A course's launchers. Steps share one if they are in the same part and require the same packages.

So a step pays only for the drivers of its own part, and finds the same modules loaded in every run.
"""

import os
import sys
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

from grader.course import Course, Step
from grader.course.layout import ENGINE
from grader.course.requirements import missing_requirement
from grader.errors import GraderError
from grader.sandbox.connection import Worker
from grader.sandbox.launcher import Launcher
from grader.worker.setup import Setup
from grader.worker.visibility import package_path


class Launchers:
    def __init__(self, course: Course, hidden: Iterable[Path] = ()) -> None:
        self.course = course
        self._hidden = [ENGINE, course.root / "steps", course.root / "fixtures", *hidden]
        self._running: dict[tuple[str, ...], Launcher] = {}

    def of(self, step: Step) -> Launcher:
        """`step` need not be one of the course's own: a command may bring a driver in a Step of its own."""
        alike = (s for s in self.course.steps if (s.part, s.requires) == (step.part, step.requires))
        drivers = tuple(dict.fromkeys(each.driver for each in (*alike, step)))
        if drivers not in self._running:
            if advice := missing_requirement(step):
                raise GraderError(advice)
            self._running[drivers] = Launcher(self._setup(step, drivers))
        return self._running[drivers]

    def protections(self) -> list[str]:
        with closing(Worker(self.of(self.course.steps[0]), {})) as worker:
            return worker.protections

    def close(self) -> None:
        while self._running:
            self._running.popitem()[1].close()

    def _setup(self, step: Step, drivers: tuple[str, ...]) -> Setup:
        course, settings = self.course, self.course.settings
        disabled = os.environ.get("AGENTLAB_DISABLE", "").split(",")
        own = [name.partition(".")[0] for name in (*step.requires, *course.modules.values())]
        return Setup(
            drivers=list(drivers),
            root=str(course.root),
            lab_folders=[str(folder) for folder in course.lab_folders],
            data=settings.data,
            imports=None if settings.imports is None else [*settings.imports, *own],
            lazy_package=settings.lazy_package,
            hidden=[str(path) for path in (course.root, *course.lab_folders, *self._hidden)],
            disabled=disabled,
            package_path=package_path(),
            engine_path=str(ENGINE.parent),
            forks=sys.platform == "linux" and "fork" not in disabled,
        )
