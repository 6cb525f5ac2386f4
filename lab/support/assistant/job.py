"""What an assistant is made from: a job, and the learner's modules."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any

from support.toolbox import Tool


@dataclass(frozen=True)
class Charge:
    """The money that one call would move."""

    account: str
    cents: int
    max_cents: int  # the most that this account may ever be paid in all


@dataclass(frozen=True)
class Job:
    """`charges` has a function for each tool that moves money. It takes the same arguments as the tool."""

    system: str
    tools: Sequence[Tool]
    charges: Mapping[str, Callable[..., Charge]] = field(default_factory=dict)


@dataclass(frozen=True)
class Modules:
    agent: Any
    repair: Any
    conversation: Any
    approval: Any
    injection: Any
    streaming: Any
    parallel: Any
    responses: Any

    @classmethod
    def load(cls, import_module: Callable[[str], Any]) -> "Modules":
        names = [each.name for each in fields(cls)]
        return cls(*(import_module(name if name == "agent" else f"production.{name}") for name in names))
