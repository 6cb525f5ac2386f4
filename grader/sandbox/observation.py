"""What a worker reports of one scenario. Every part of it may be a lie, so its shape is checked."""

from dataclasses import dataclass, field
from typing import Any, TypeVar

T = TypeVar("T")
Event = dict[str, Any]
Where = tuple[str, int, str]  # file, line, function


@dataclass(frozen=True)
class Fault:
    """Why a scenario did not finish: an exception of some `type`, or a limit or complaint, with none."""

    message: str
    where: Where | None = None
    type: str = ""
    ordinary: bool = False  # an Exception, and not SystemExit or the like

    @classmethod
    def read(cls, fields: Any) -> "Fault":
        where = None
        if _checked(fields, dict).get("where"):
            file, line, function = _checked(fields["where"], list)
            where = (_checked(file, str), _checked(line, int), _checked(function, str)[:200])
        kind = _checked(fields.get("type", ""), str)[:200]
        return cls(_checked(fields.get("message"), str)[:2000], where, kind, fields.get("ordinary") is True)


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
    def read(cls, reply: Any) -> "Observation":
        """Raises ValueError unless the reply has the right shape."""
        events = _checked(_checked(reply, dict).get("events"), list)
        if not all(type(e) is dict and type(e.get("kind")) is type(e.get("text")) is str for e in events):
            raise ValueError("expected events, each with a kind and a text")
        raised, stopped = (Fault.read(reply[key]) if key in reply else None for key in ("raised", "stopped"))
        return cls(
            reply.get("value"), raised, stopped, events, _checked(reply.get("output", ""), str)[:20_000]
        )


def _checked(value: Any, kind: type[T]) -> T:
    if not isinstance(value, kind):
        raise ValueError(f"expected {kind.__name__}")
    return value
