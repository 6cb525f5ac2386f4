"""The learner's files in a worker: compiled once, and as good as new in each scenario."""

import importlib
import os
import sys
from collections.abc import Iterable
from functools import cache
from importlib.machinery import ModuleSpec
from pathlib import Path, PurePosixPath
from types import CodeType, FrameType, ModuleType
from typing import Any

MARKER = "__learner_file__"  # a global variable that only the learner's modules have


class LearnerFiles:
    def __init__(self, sources: dict[str, bytes], root: Path | None = None) -> None:
        """With a `root`, code carries its real path, which a debugger needs."""
        self.sources = sources
        self.paths = {file: str(root / file) if root else file for file in sources}
        self._by_path = {path: file for file, path in self.paths.items()}
        self._code: dict[str, CodeType] = {}

    def code(self, file: str) -> CodeType:
        if file not in self.sources:
            raise FileNotFoundError(f"{file} is missing")
        if file not in self._code:
            self._code[file] = compile(self.sources[file], self.paths[file], "exec", dont_inherit=True)
        return self._code[file]

    def where(self, frames: Iterable[tuple[FrameType, int]]) -> list[Any] | None:
        """The last of these frames that is in the learner's own code, as [file, line, function]."""
        places = (self.place(frame, line) for frame, line in reversed(list(frames)))
        return next(filter(None, places), None)

    def running_line(self, frame: FrameType | None) -> list[Any] | None:
        """The same for a frame and its callers. Every event needs it, so it has to be quick."""
        while frame:
            if MARKER in frame.f_globals and (place := self.place(frame, frame.f_lineno)):
                return place
            frame = frame.f_back
        return None

    def place(self, frame: FrameType, line: int | None) -> list[Any] | None:
        code = frame.f_code
        file = self._by_path.get(code.co_filename)
        return [file, line or code.co_firstlineno, code.co_name] if file else None


class Importer:
    """While it is entered, `import agent` runs the learner's file, and never the one on the disk."""

    def __init__(self, files: LearnerFiles, modules: dict[str, str], importable: list[str]) -> None:
        """`modules` names the steps' files, and an import statement finds only the `importable` ones.

        It also finds every other file, which is a module of the learner's own making.
        """
        own = own_modules(file for file in files.sources if file not in modules)
        self._files, self._names, self._importable = files, {**own, **modules}, [*own, *importable]
        self._by_name = {name: file for file, name in self._names.items()}
        self._packages = _packages_of(*self._by_name) - self._by_name.keys()

    def __enter__(self) -> None:
        self._forget_modules()
        sys.meta_path.insert(0, self)

    def __exit__(self, *_: object) -> None:
        sys.meta_path[:] = [finder for finder in sys.meta_path if finder is not self]
        self._forget_modules()  # so that the files which they left open can be closed

    def load(self, file: str) -> ModuleType:
        """A new copy of the file, whether or not it has been imported."""
        name = self._names.get(file) or Path(file).stem
        package, _, short_name = name.rpartition(".")
        module = sys.modules[name] = ModuleType(name)
        vars(module).update({"__package__": package, "__file__": os.path.abspath(file), MARKER: file})
        if Path(file).stem == "__init__":
            vars(module).update({"__package__": name, "__path__": []})
        if package:
            setattr(importlib.import_module(package), short_name, module)
        exec(self._files.code(file), vars(module))
        return module

    def has(self, name: str) -> bool:
        return name in self._by_name or name in self._packages

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name in self._packages:
            return ModuleSpec(name, None, is_package=True)
        if name not in self._by_name:
            return None
        if self._by_name[name] not in self._importable or self._by_name[name] not in self._files.sources:
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)
        loader: Any = self
        return ModuleSpec(name, loader)

    def create_module(self, spec: ModuleSpec) -> None:
        """Python's default."""

    def exec_module(self, module: ModuleType) -> None:
        self.load(self._by_name[module.__name__])  # an import returns whatever is in sys.modules after this

    def _forget_modules(self) -> None:
        for name in (*self._by_name, *self._packages):
            sys.modules.pop(name, None)


def own_modules(files: Iterable[str]) -> dict[str, str]:
    """The name that each is imported by, such as "mine.waits" for lab/mine/waits.py."""
    paths = {file: PurePosixPath(file).with_suffix("").parts[1:] for file in files if file.endswith(".py")}
    return {file: ".".join(parts).removesuffix(".__init__") for file, parts in paths.items() if parts}


@cache
def _packages_of(*modules: str) -> frozenset[str]:
    return frozenset(name.rsplit(".", n)[0] for name in modules for n in range(1, name.count(".") + 1))
