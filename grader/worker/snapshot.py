"""Puts a module back as it was just after its import, for a file too slow to run in every scenario."""

import importlib
import sys
from collections import deque
from collections.abc import Callable, Iterable
from functools import partial
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

# What is larger than this is taken for a constant table, and left alone.
MAX_ITEMS = 1000
MAX_OBJECTS = 10_000


class Snapshot:
    """It covers the module's variables, classes and functions, and the containers that those hold."""

    def __init__(self, module: ModuleType, code: CodeType) -> None:
        self.module = module
        self._imported = _imported_names(module, code)
        self._undo: list[Callable[[], object]] = []
        others = ("__builtins__", *self._imported)
        seen = {id(vars(module)[name]) for name in others}
        waiting = deque([vars(module)])
        while waiting and len(seen) < MAX_OBJECTS:
            if id(value := waiting.popleft()) not in seen:
                seen.add(id(value))
                waiting.extend(self._save(value))

    def restore(self) -> None:
        for undo in self._undo:
            undo()
        for name, (source, attribute) in self._imported.items():  # a driver may have replaced the original
            module = importlib.import_module(source)
            setattr(self.module, name, getattr(module, attribute) if attribute else module)

    def _save(self, value: Any) -> Iterable[Any]:
        """Note how to restore this object, and return the objects in it."""
        if isinstance(value, dict | list | set | deque):
            if len(value) > MAX_ITEMS and value is not vars(self.module):
                return ()
            contents = dict(value) if isinstance(value, dict) else list(value)
            self._undo.append(partial(_refill, value, contents))
            return contents.values() if isinstance(contents, dict) else contents
        if isinstance(value, tuple | staticmethod | classmethod):
            return value[:MAX_ITEMS] if isinstance(value, tuple) else [value.__func__]
        if isinstance(value, CellType):
            return self._save_cell(value)
        if getattr(value, "__module__", None) != self.module.__name__:
            return ()
        if isinstance(value, type):
            self._undo.append(partial(_reset_class, value, dict(vars(value))))
            return vars(value).values()
        if isinstance(value, FunctionType):
            return vars(value), value.__defaults__, value.__kwdefaults__, value.__closure__
        if hasattr(type(value), "cache_clear") and not value.cache_info().currsize:
            self._undo.append(value.cache_clear)
        return [getattr(value, "__dict__", None)]

    def _save_cell(self, cell: CellType) -> Iterable[Any]:
        if cell == CellType():  # its variable has no value yet
            return ()
        self._undo.append(partial(setattr, cell, "cell_contents", cell.cell_contents))
        return [cell.cell_contents]


def _imported_names(module: ModuleType, code: CodeType) -> dict[str, tuple[str, str]]:
    """The variables that hold another module or one of its members, each with (module, member or "")."""
    origins = {}
    for source in code.co_names:
        if isinstance(other := sys.modules.get(source), ModuleType) and other is not module:
            origins[id(other)] = (source, "")
            for name in vars(other).keys() & code.co_names:
                member = vars(other)[name]
                if not isinstance(member, str | bytes | int | None):  # Python shares these by itself
                    origins[id(member)] = (source, name)
    return {name: origins[id(value)] for name, value in vars(module).items() if id(value) in origins}


def _refill(container: Any, contents: Any) -> None:
    if isinstance(container, dict):  # never emptied, since a thread may be reading it
        for key in container.keys() - contents.keys():
            del container[key]
        for key, item in contents.items():
            container[key] = item
    else:
        container.clear()
        container.update(contents) if isinstance(container, set) else container.extend(contents)


def _reset_class(cls: type, attributes: dict[str, Any]) -> None:
    for name in vars(cls).keys() - attributes.keys():
        delattr(cls, name)
    for name, value in attributes.items():
        if name not in vars(cls) or vars(cls)[name] is not value:
            setattr(cls, name, value)
