"""What checking finds. `scoring` turns it into points, and `verdict` into what a learner reads."""

from dataclasses import dataclass
from typing import Any, Literal

PUBLIC_SEED = "public"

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
    topic: str | None = None  # failures with one topic have one cause. "" joins any other; None is from 1.0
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
    added_in: int = 1  # the first scoring version that counts it

    @property
    def shows_work(self) -> bool:
        """Whether passing it shows that the step is begun."""
        return not (self.stub_passes or self.constant_passes or self.added_in > 1)

    @property
    def at_fault(self) -> bool:
        """Whether it fails because of this step's own code."""
        return self.failure is not None and not self.failure.excused


@dataclass(frozen=True)
class StepResult:
    number: int
    checks: list[Outcome]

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
        return {"number": self.number, "checks": checks}

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "StepResult":
        """Also reads what release 1.0 stored, which has fewer fields."""
        checks = []
        for check in fields["checks"]:
            stored = {name: value for name, value in check.items() if name != "passed"}
            checks.append(Outcome(**{**stored, "failure": check["failure"] and Failure(**check["failure"])}))
        return cls(fields["number"], checks)
