"""The course's rule on imports: to a learner's code, a package that is not allowed is not installed.

So a score does not depend on what else the machine has. This is for fairness, and is not a protection.
"""

import builtins
import importlib.util
import sys
from collections.abc import Iterable
from typing import Any

from grader.worker.clock import replace
from grader.worker.sources import MARKER, Importer


def allow_only(names: Iterable[str]) -> None:
    """The standard library is always allowed, and a package may import whatever it needs."""
    allowed = {*names, *sys.stdlib_module_names, "__main__", ""}  # "" starts a relative import
    real_import, real_import_module = builtins.__import__, importlib.import_module
    real_find_spec = importlib.util.find_spec

    def is_refused(name: str) -> bool:
        package = name.partition(".")[0]
        if package in allowed or MARKER not in sys._getframe(2).f_globals:
            return False
        return not any(isinstance(finder, Importer) and finder.has(package) for finder in sys.meta_path)

    def import_statement(
        name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> Any:
        if not level and is_refused(name):
            raise _not_found(name)
        return real_import(name, globals, locals, fromlist, level)

    def import_module(name: str, package: str | None = None) -> Any:
        if is_refused(name):
            raise _not_found(name)
        return real_import_module(name, package)

    def find_spec(name: str, package: str | None = None) -> Any:
        return None if is_refused(name) else real_find_spec(name, package)

    replace(builtins, "__import__", import_statement)
    replace(importlib, "import_module", import_module)
    replace(importlib.util, "find_spec", find_spec)


def _not_found(name: str) -> ModuleNotFoundError:
    package = name.partition(".")[0]
    return ModuleNotFoundError(f"No module named {package!r} may be imported in this step", name=package)
