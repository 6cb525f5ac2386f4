"""Keeps each submission's result as soon as there is one, so that a regrade or a restart skips it."""

import hashlib
import json
from pathlib import Path
from typing import Any

from grader.checking.outcomes import StepResult
from grader.course import Files
from grader.files import digests, write_whole

FORMAT_VERSION = 3


class Cache:
    def __init__(self, folder: Path, conditions: list[Any]) -> None:
        """`conditions` holds everything but the files that a result depends on."""
        self._folder = folder
        self._conditions = conditions

    def key(self, files: Files) -> str:
        return _digest(FORMAT_VERSION, self._conditions, digests(files))

    def get(self, key: str) -> list[StepResult] | None:
        """None unless the entry is exactly what was stored under this key."""
        try:
            stored = json.loads((self._folder / f"{key}.json").read_bytes())
            if stored["checksum"] != _digest(key, stored["steps"]):
                return None
            return [StepResult.from_json(step) for step in stored["steps"]]
        except (OSError, ValueError, LookupError, TypeError, RecursionError):
            return None

    def put(self, key: str, steps: list[dict[str, Any]]) -> None:
        entry = {"format_version": FORMAT_VERSION, "checksum": _digest(key, steps), "steps": steps}
        write_whole(self._folder / f"{key}.json", json.dumps(entry))


def _digest(*values: Any) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()
