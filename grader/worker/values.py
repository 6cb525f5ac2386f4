"""Turns what a learner's code made into plain JSON, without trusting its __eq__ or its __iter__."""

import reprlib
from dataclasses import dataclass
from typing import Any

FOREIGN_KEY = "\0foreign"
MAX_DEPTH = 40
UNCHANGED = frozenset({str, float, bool, type(None)})


@dataclass(frozen=True)
class Foreign:
    """How the grader sees a value that is not JSON, such as a tuple. It equals nothing expected."""

    description: str

    def __repr__(self) -> str:
        return self.description


def plain(value: Any, depth: int = 0) -> Any:
    kind = type(value)
    if kind in UNCHANGED:
        return value
    if depth < MAX_DEPTH:
        if issubclass(kind, dict):
            try:
                return {
                    str.__str__(key): item if type(item) in UNCHANGED else plain(item, depth + 1)
                    for key, item in dict.items(value)
                }
            except TypeError:  # a key that is not a string
                pass
        if issubclass(kind, list):
            return [plain(item, depth + 1) for item in list.__iter__(value)]
    if issubclass(kind, str):
        return str.__str__(value)
    if issubclass(kind, int) and int.bit_length(value) < 1000:
        return int.__int__(value)
    if issubclass(kind, float):
        return float.__float__(value)
    try:
        return {FOREIGN_KEY: f"<{kind.__name__}: {reprlib.repr(value)}>"}
    except Exception:
        return {FOREIGN_KEY: f"<{kind.__name__}>"}


def revive(fields: dict[str, Any]) -> Any:
    """The `object_hook` that reads what `plain` wrote."""
    return Foreign(str(fields[FOREIGN_KEY])) if FOREIGN_KEY in fields else fields
