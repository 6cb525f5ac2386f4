"""A course's launchers. Steps share one if they are in the same part and require the same packages.

So a step pays only for the drivers of its own part, and finds the same modules loaded in every run.
"""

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
        self._running: dict[tuple[str, ...], Launcher] = {}

    def of(self, step: Step) -> Launcher:
        group = self._drivers_beside(step)
        if group not in self._running:
            if advice := missing_requirement(step):
                raise GraderError(advice)
            self._running[group] = Launcher(
                list(group), [self.course.root, *self.course.lab_folders], self._hidden
            )
        return self._running[group]

    def _drivers_beside(self, step: Step) -> tuple[str, ...]:
        """`step` need not be one of the course's own: a command may bring a driver in a Step of its own."""
        alike = (s for s in self.course.steps if (s.part, s.requires) == (step.part, step.requires))
        return tuple(dict.fromkeys(each.driver for each in (*alike, step)))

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
