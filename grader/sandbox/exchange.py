"""One exchange with a worker: what a scenario may use, what it used, and what was seen."""

import time
from dataclasses import dataclass, field
from typing import Any, Protocol

from grader.course import Step
from grader.sandbox.observation import Observation

Request = dict[str, Any]
"""What grader.worker.scene.Scene is to play. It travels as JSON."""


@dataclass(frozen=True)
class Allowance:
    seconds: float
    extra_cpu_seconds: float = 0.0  # these can be spent only on computing, not on waiting


@dataclass
class Usage:
    allowance: Allowance
    cpu_at_start: float = 0.0
    written_at_start: int = 0
    started: float = field(default_factory=time.monotonic)
    cpu: float = 0.0
    blocked: float = 0.0
    frozen: float = 0.0
    limit_passed: str = ""  # as the learner is told it
    timed_out: bool = False
    machine_fault: str = ""
    must_stop: bool = False

    @property
    def seconds(self) -> float:
        return self.cpu + self.blocked


@dataclass
class WorkerReply:
    seen: Observation
    usage: Usage
    size: int = 0  # about how much of the grader's memory `seen` takes
    is_whole: bool = True  # False if the worker crashed or passed a limit


class Workers(Protocol):
    """Whatever runs one submission's scenarios: sandboxed processes, or this very process."""

    def begin(self, step: Step) -> None: ...

    def run(self, request: Request, allowance: Allowance) -> WorkerReply: ...

    def close(self) -> None: ...
