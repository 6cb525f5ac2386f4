"""What a worker reports of one scenario. Every part of it may be a lie, so its shape is checked."""

import json
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar

from grader.worker.values import revive

CRASHED = "Your code crashed or ended the process that ran it."

T = TypeVar("T")
Where = tuple[str, int, str]  # file, line, function
Event = dict[str, Any]
"""It has a "kind", a "text", the driver's facts, and "where": the learner's line as a list, or None."""
FaultKind = Literal["raised", "failed", "limit", "not_run"]


@dataclass(frozen=True)
class Fault:
    """Why a scenario did not finish.

    It "raised" an exception of some `type`; or its driver "failed" it; or it passed a "limit" or crashed;
    or it was "not_run", because the step had no time left.
    """

    message: str
    where: Where | None = None
    type: str = ""
    ordinary: bool = False  # an Exception, and not SystemExit or the like
    kind: FaultKind = "limit"

    @classmethod
    def read(cls, fields: Any) -> "Fault":
        kind = _checked(fields, dict).get("kind")
        return cls(
            message=_checked(fields.get("message"), str)[:2000],
            where=where_in(fields),
            type=_checked(fields.get("type", ""), str)[:200],
            ordinary=fields.get("ordinary") is True,
            kind=kind if kind in ("raised", "failed") else "limit",
        )


@dataclass
class Observation:
    value: Any = None
    raised: Fault | None = None
    stopped: Fault | None = None
    events: list[Event] = field(default_factory=list)
    output: str = ""

    def of(self, *kinds: str) -> list[Event]:
        return [event for event in self.events if event["kind"] in kinds]

    @classmethod
    def of_fault(cls, message: str, kind: FaultKind = "limit") -> "Observation":
        return cls(stopped=Fault(message, kind=kind))

    @classmethod
    def from_json(cls, text: str | bytes) -> "Observation":
        try:
            return cls._read(json.loads(text, object_hook=revive))
        except (ValueError, TypeError, OverflowError, RecursionError):
            return cls.of_fault(CRASHED)

    @classmethod
    def _read(cls, reply: Any) -> "Observation":
        """Raises ValueError unless the reply has the right shape."""
        events = _checked(_checked(reply, dict).get("events"), list)
        if not all(type(e) is dict and type(e.get("kind")) is type(e.get("text")) is str for e in events):
            raise ValueError("expected events, each with a kind and a text")
        for event in events:
            event.setdefault("where", None)
        raised, stopped = (Fault.read(reply[key]) if key in reply else None for key in ("raised", "stopped"))
        return cls(
            reply.get("value"), raised, stopped, events, _checked(reply.get("output", ""), str)[:20_000]
        )


def where_in(event: Event) -> Where | None:
    """The learner's line that caused an event, if it has a well-formed one."""
    match event.get("where"):
        case [str(file), int(line), str(function)]:
            return file[:200], line, function[:200]
    return None


def _checked(value: Any, kind: type[T]) -> T:
    if not isinstance(value, kind):
        raise ValueError(f"expected {kind.__name__}")
    return value
