"""The installed versions that a grade depends on. When one changes, every submission is checked again."""

import contextlib
import platform
import re
from importlib import metadata

from grader.course import Step

ALWAYS_USED = ("agent-lab", "openai", "jsonschema", "pytest")


def installed_versions(steps: list[Step]) -> dict[str, str]:
    """Of Python, of the packages that the engine and these steps require, and of all that those require."""
    waiting = list(ALWAYS_USED)
    if modules := {module for step in steps for module in step.requires}:
        providers = metadata.packages_distributions()
        waiting += [package for module in modules for package in providers.get(module, [module])]
    versions: dict[str, str] = {}
    while waiting:
        name = re.sub(r"[_.]", "-", waiting.pop().lower())
        if name not in versions:
            with contextlib.suppress(metadata.PackageNotFoundError):  # it is for another system
                package = metadata.distribution(name)
                versions[name] = package.version
                required = [line for line in package.requires or [] if "extra ==" not in line]
                waiting += [re.split(r"[^\w.-]", line)[0] for line in required]
    return {"python": platform.python_version(), **dict(sorted(versions.items()))}
