"""What checking finds, and how that becomes a score."""

from dataclasses import dataclass
from typing import Any

PUBLIC_SEED = "public"
BLOCKED = "One fault stops every check of this step"


@dataclass(frozen=True)
class Failure:
    message: str
    expected: str | None = None
    actual: str | None = None
    where: str = ""  # such as "lab/agent.py:96 in run"
    code: str = ""  # the line itself, when it raised or was stopped
    output: str = ""
    earlier_step: int | None = None  # one that this check also runs, and that does not pass


@dataclass(frozen=True)
class Outcome:
    id: str
    rule: str
    title: str
    stub_passes: bool = False
    failure: Failure | None = None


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
    def blocked(self) -> bool:
        """One crash fails every check, as a syntax error does. No single rule is to blame for that."""
        return 1 < len(self.failed) == len(self.checks) and len(by_cause(self.failed)) == 1

    @property
    def counted(self) -> int:
        """Passes that earn marks. What the stub passes by itself counts only once something else does."""
        passed = [check for check in self.checks if not check.failure]
        return 0 if all(check.stub_passes for check in passed) else len(passed)

    def points(self, worth: float) -> float:
        return round(worth * self.counted / len(self.checks), 2)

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
        checks = [
            Outcome(
                c["id"], c["rule"], c["title"], c["stub_passes"], c["failure"] and Failure(**c["failure"])
            )
            for c in fields["checks"]
        ]
        return cls(fields["number"], checks)


def by_cause(failed: list[Outcome]) -> list[list[Outcome]]:
    """A crash on one line fails many checks, and is worth reading once."""
    groups: dict[object, list[Outcome]] = {}
    for check in failed:
        failure = check.failure
        cause = (failure.message, failure.where) if failure and failure.expected is None else check.id
        groups.setdefault(cause, []).append(check)
    return list(groups.values())
