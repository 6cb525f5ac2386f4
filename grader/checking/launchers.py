"""The warm processes of a course: one for each set of extra packages that its steps require."""

import importlib.util
from collections.abc import Iterable
from pathlib import Path

from grader.course import Course, Step
from grader.errors import GraderError
from grader.sandbox.launcher import Launcher


class Launchers:
    def __init__(self, course: Course, hidden: Iterable[Path] = ()) -> None:
        self.course = course
        self._hidden = [course.root / "steps", course.root / "fixtures", *hidden]
        self._running: dict[frozenset[str], Launcher] = {}

    def of(self, step: Step) -> Launcher:
        group = frozenset(step.requires)
        if group not in self._running:
            if advice := missing_requirement(step):
                raise GraderError(advice)
            drivers = [other.driver for other in self.course.steps if frozenset(other.requires) == group]
            self._running[group] = Launcher(
                drivers, [self.course.root, *self.course.lab_folders], self._hidden
            )
        return self._running[group]

    def close(self) -> None:
        while self._running:
            self._running.popitem()[1].close()


def missing_requirement(step: Step) -> str | None:
    for module, extra in step.requires.items():
        if importlib.util.find_spec(module) is None:
            return (
                f"Step {step.number} needs the {module} package. Install it with `make extra {extra}`, "
                f"or where there is no make, `pip install {module}`."
            )
    return None
