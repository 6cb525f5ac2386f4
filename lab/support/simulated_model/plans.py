"""A plan is a generator: it yields a batch of calls, is sent their outputs, and returns the answer."""

import re
from collections.abc import Callable, Generator
from dataclasses import dataclass
from typing import Any

Call = tuple[str, dict[str, Any]]  # a tool's name, and the arguments
NUMBER = r"-?\d+(?:\.\d+)?"


class GiveUp(Exception):
    """The plan cannot go on. The message is the model's answer."""


@dataclass(frozen=True)
class ToolOutput:
    """It is read as loosely as a real model reads: a wrapper or a second encoding does no harm."""

    text: str

    @property
    def failed(self) -> bool:
        return bool(re.search(r"(?i)error|unknown tool", self.text))

    @property
    def error(self) -> str:
        found = re.search(r'"error": *"((?:[^"\\]|\\.)*)', self.text)
        return (found[1] if found else self.text)[:200].rstrip(". ")

    def word(self, key: str) -> str:
        return self._find(rf"{key}\W+(\w+)")

    def number(self, key: str = "") -> float:
        return float(self._find(rf"{key}\W*?({NUMBER})"))

    def _find(self, pattern: str) -> str:
        if self.failed or not (found := re.search(pattern, self.text)):
            raise GiveUp(f"I could not find that out. The tool said: {self.error}.")
        return found[1]


Plan = Generator[list[Call], list[ToolOutput], str]
Skill = tuple[str, Callable[[str, str], Plan]]
"""A pattern that a question matches, and its plan, given the question and all that was said before it."""
