"""Imports a library without running the `__init__.py` of a large package in it, until someone needs that.

Such a file imports hundreds of modules, only to offer their names. The library's own code imports the
few modules that it needs by their full names, which does not need the file.
"""

import importlib
import sys
import threading
from collections.abc import Sequence
from importlib.abc import Loader
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any


def import_library_of(package: str) -> None:
    """Where that does not work, nothing stays imported, and the library is later imported as usual."""
    library, finder = package.partition(".")[0], _Finder(package)
    sys.meta_path.insert(0, finder)
    try:
        importlib.import_module(library)
    except Exception:  # in a later version of it, modules that import each other may need the usual order
        for name in [name for name in sys.modules if name.partition(".")[0] == library]:
            del sys.modules[name]
    finally:
        sys.meta_path.remove(finder)


class _Finder:
    def __init__(self, package: str) -> None:
        self._package = package

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name == self._package else None
        if spec and spec.loader:
            spec.loader = _LazyLoader(spec.loader)
        return spec


class _LazyLoader(Loader):
    def __init__(self, real: Loader) -> None:
        self._real = real

    def exec_module(self, module: ModuleType) -> None:
        loading = threading.RLock()  # other threads wait, and the file's own imports come back in
        started = False

        def names() -> dict[str, Any]:
            nonlocal started
            with loading:
                if not started:
                    started = True
                    self._real.exec_module(module)
            return vars(module)

        def missing_name(name: str) -> Any:
            is_private = name.startswith("_") and name != "__all__"  # `inspect` asks every module for these
            if is_private or name not in names():
                raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")
            return names()[name]

        vars(module).update(__getattr__=missing_name, __dir__=lambda: list(names()))
