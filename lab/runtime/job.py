"""What an assistant is made from: a job, and your modules."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any

from support.assistant.interfaces import Model
from support.toolbox import Tool

if TYPE_CHECKING:
    from runtime.run import Run

Call = dict[str, Any]  # as step 1 gives it


@dataclass(frozen=True)
class Charge:
    """The money that one call would move."""

    account: str
    cents: int
    max_cents: int  # the most that this account may ever be paid in all


class Extension:
    """Adds to what a run does. Override the methods that you need."""

    def tools(self, run: Run) -> list[Tool]:
        """More tools, which may use the run."""
        return []

    def around_run(self, run: Run, go: Callable[[], None]) -> None:
        go()

    def around_model(self, run: Run, model: Model) -> Model:
        """The model that gets each attempt at a request."""
        return model

    def around_call(self, run: Run, call: Call, execute: Callable[[], str]) -> str:
        return execute()

    def read_elsewhere(self, run: Run) -> dict[str, Tool | None]:
        """The tools whose results count as read, though the messages lack them. None for one that is gone."""
        return {}


@dataclass(frozen=True)
class Job:
    system: str
    tools: Sequence[Tool]
    # For each tool that moves money, a function that takes the tool's arguments.
    charges: Mapping[str, Callable[..., Charge]] = field(default_factory=dict)
    extensions: Sequence[Extension] = ()
    undoable: Collection[str] = ()  # side effects that can be taken back, and so need no approval


@dataclass(frozen=True)
class Modules:
    """Your files: agent.py, and those in production/."""

    agent: Any
    repair: Any
    conversation: Any
    approval: Any
    injection: Any
    streaming: Any
    parallel: Any
    responses: Any

    @classmethod
    def load(cls, import_module: Callable[[str], Any]) -> Modules:
        names = [each.name for each in fields(cls)]
        return cls(*(import_module(name if name == "agent" else f"production.{name}") for name in names))
