"""Whether this Python has what a step needs, and how to get it."""

import importlib.metadata
import importlib.util
import platform
import sys

from packaging.requirements import Requirement

from grader.course.step import Step
from grader.terminal import IN_BROWSER, python


def missing_requirement(step: Step) -> str | None:
    if IN_BROWSER:
        missing = (f"the {module} package" for module in step.requires if not _is_installed(module))
        need = step.not_in_browser or next(missing, None)
        return need and f"Step {step.number} needs {need}, so it can be checked only on your computer."
    if step.min_python and sys.version_info < tuple(map(int, step.min_python.split("."))):
        found = platform.python_version()
        return f"Step {step.number} needs Python {step.min_python} or newer, and this is {found}."
    for module, extra in step.requires.items():
        if not _is_installed(module):
            packages = " ".join(f'"{package}"' for package in _packages_of(extra))
            return (
                f"Step {step.number} needs the {extra} extra. Install it with `make extra {extra}`, "
                f"or where there is no make, `{python()} -m pip install {packages}`."
            )
    return None


def _is_installed(module: str) -> bool:
    try:
        return importlib.util.find_spec(module) is not None
    except ModuleNotFoundError:  # the package around it is missing too
        return False


def _packages_of(extra: str) -> list[str]:
    """A name that is no extra of ours is a package that an instructor's own step needs."""
    declared = (
        each for found in importlib.metadata.distributions(name="agent-lab") for each in found.requires or []
    )
    wanted = (Requirement(each) for each in declared if f"extra == '{extra}'" in each.replace('"', "'"))
    return sorted({f"{each.name}{each.specifier}" for each in wanted}) or [extra]
