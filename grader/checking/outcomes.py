"""What checking finds. `scoring` turns it into points, and `verdict` into what a learner reads."""

from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar

PUBLIC_SEED = "public"

T = TypeVar("T")
FailureKind = Literal["wrong", "raised", "stopped", "not_run", "not_written", "import"]


@dataclass(frozen=True)
class Failure:
    message: str
    expected: str | None = None
    actual: str | None = None
    where: str = ""  # such as "lab/agent.py:96 in run"
    code: str = ""  # that line, where one line is to blame
    output: str = ""
    earlier_step: int | None = None  # one that this check also runs, and that causes the failure
    excused: bool = False  # the earlier step alone causes it, so it costs points only there
    kind: FailureKind = "wrong"
    rule: str = ""  # the one that is broken, where the check knows better than its own mark
    topic: str | None = None  # failures with one topic have one cause, and "" joins any other
    related: str = ""  # the lines that `code` depends on


@dataclass(frozen=True)
class Outcome:
    id: str
    rule: str
    title: str
    stub_passes: bool = False
    failure: Failure | None = None
    constant_passes: bool = False
    harm: str = ""  # what an agent that fails it would do. A check that has one is essential
    hidden: bool = False
    stage: int = 0

    @property
    def shows_work(self) -> bool:
        """Whether passing it shows that the step is begun."""
        return not (self.stub_passes or self.constant_passes)

    @property
    def at_fault(self) -> bool:
        """Whether it fails because of this step's own code."""
        return self.failure is not None and not self.failure.excused


@dataclass(frozen=True)
class Breach:
    """A promise that the trial saw broken."""

    promise: str
    story: str  # what happened, in the smallest case that shows it
    step: int  # the one most likely at fault
    since: int  # the first step at which it shows: without that step and the later ones, it does not
    rule: str = ""
    where: str = ""  # such as "lab/agent.py:96 in run"
    code: str = ""
    command: str = ""  # the arguments of agentlab that show it happen


@dataclass(frozen=True)
class StepResult:
    number: int
    checks: list[Outcome]
    promises: list[str] = field(default_factory=list)  # those that the trial held this step's part to
    breaches: list[Breach] = field(default_factory=list)  # those that first show at this step
    is_harmless: bool = False  # the agent keeps every promise, as far as this step

    @property
    def failed(self) -> list[Outcome]:
        return [check for check in self.checks if check.failure]

    @property
    def complete(self) -> bool:
        return not self.failed

    @property
    def import_failure(self) -> Failure | None:
        """A file that cannot be imported does nothing, good or bad, so no screen speaks of its harm."""
        failures = (check.failure for check in self.checks if check.failure)
        return next((failure for failure in failures if failure.kind == "import"), None)

    def to_json(self) -> dict[str, Any]:
        checks = [
            {
                **vars(check),
                "passed": not check.failure,
                "failure": check.failure and dict(vars(check.failure)),
            }
            for check in self.checks
        ]
        return {**vars(self), "checks": checks, "breaches": [dict(vars(each)) for each in self.breaches]}

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "StepResult":
        """Keys that are no fields, such as "passed", are for other readers."""
        checks = [
            _read(Outcome, each, failure=each["failure"] and Failure(**each["failure"]))
            for each in fields["checks"]
        ]
        breaches = [Breach(**each) for each in fields.get("breaches", [])]
        return _read(cls, fields, checks=checks, breaches=breaches)


def _read(kind: type[T], stored: dict[str, Any], **nested: Any) -> T:
    known = {name: value for name, value in stored.items() if name in kind.__annotations__}
    return kind(**known | nested)
