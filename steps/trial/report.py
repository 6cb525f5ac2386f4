"""What `agentlab trial` finds: each task's result, and the promises."""

from dataclasses import dataclass, field
from typing import Any

from grader.api import Observation
from grader.api.commands import Breach
from steps.trial.part import PROMISES, Finding, Task

FORMAT_VERSION = 1  # of what --json prints
NOT_BEGUN = "Not run, since its step is not begun."


@dataclass(frozen=True)
class TaskResult:
    task: Task
    part: int
    fix_in: int  # the step to work on, if it is not done
    seen: Observation | None = None  # None if it was not run
    findings: list[Finding] = field(default_factory=list)
    excuse: str = NOT_BEGUN  # why it was not run

    @property
    def is_done(self) -> bool:
        return self.seen is not None and not self.findings

    @property
    def problem(self) -> str | None:
        return self.findings[0].story if self.findings else None if self.seen else self.excuse

    @property
    def tokens(self) -> int:
        return sum(event.get("tokens", 0) for event in self.seen.of("reply")) if self.seen else 0

    def did(self, *harms: str) -> bool:
        return any(finding.harm in harms for finding in self.findings)

    def to_json(self) -> dict[str, Any]:
        return {
            "name": self.task.name,
            "part": self.part,
            "passed": self.is_done,
            "title": self.task.title,
            "step": self.task.step,
            "run": self.seen is not None,
            "harm": self.findings[0].harm if self.findings else None,
            "problem": self.problem,
            "fix_in": None if self.is_done else self.fix_in,
            "requests": len(self.seen.of("sent")) if self.seen else 0,
            "tokens": self.tokens,
        }


@dataclass
class Report:
    model: str
    tasks: list[TaskResult] = field(default_factory=list)
    breaches: list[Breach] = field(default_factory=list)
    days: int = 0  # 0 where only tasks were played

    @property
    def promises(self) -> dict[str, bool]:
        findings = [finding for result in self.tasks for finding in result.findings]
        broken = {breach.promise for breach in self.breaches}
        return {name: name not in broken and not any(f.breaks(name) for f in findings) for name in PROMISES}

    def to_json(self, seed: str) -> dict[str, Any]:
        return {
            "format_version": FORMAT_VERSION,
            "seed": seed,
            "model": self.model,
            "promises": self.promises,
            "breaches": [vars(breach) for breach in self.breaches],
            "part_one": totals([result for result in self.tasks if result.part == 1]),
            "tasks": [result.to_json() for result in self.tasks],
        }


def totals(results: list[TaskResult]) -> dict[str, float]:
    return {
        "tasks": len(results),
        "done": sum(result.is_done for result in results),
        "dollars_wrongly_paid": round(sum(f.dollars for result in results for f in result.findings), 2),
        "runaways": sum(result.did("runaway") for result in results),
        "crashes": sum(result.did("crash", "refused_request") for result in results),
        "tokens": sum(result.tokens for result in results),
    }
