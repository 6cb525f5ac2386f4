"""Keeps each submission's result as soon as there is one, so that a regrade or a restart skips it."""

import hashlib
import json
from pathlib import Path
from typing import Any

from grader.checking.outcomes import StepResult
from grader.course import Files
from grader.files import write_whole

FORMAT_VERSION = 1


def digests(files: Files) -> dict[str, str]:
    return {file: hashlib.sha256(content).hexdigest() for file, content in sorted(files.items())}


class Cache:
    def __init__(self, folder: Path, conditions: dict[str, Any]) -> None:
        """`conditions` holds everything but the files that a result depends on."""
        self._folder = folder
        self._conditions = json.dumps([FORMAT_VERSION, conditions], sort_keys=True)

    def key(self, files: Files) -> str:
        return hashlib.sha256((self._conditions + json.dumps(digests(files))).encode()).hexdigest()

    def get(self, key: str) -> list[StepResult] | None:
        try:
            stored = json.loads((self._folder / f"{key}.json").read_bytes())
            return [StepResult.from_json(step) for step in stored["steps"]]
        except (OSError, ValueError, LookupError, TypeError):  # absent or damaged: check it again
            return None

    def put(self, key: str, steps: list[dict[str, Any]]) -> None:
        write_whole(
            self._folder / f"{key}.json", json.dumps({"format_version": FORMAT_VERSION, "steps": steps})
        )
