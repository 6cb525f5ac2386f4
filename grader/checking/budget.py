"""How a submission's time, and the grader's memory, are shared among its steps and scenarios."""

from collections import defaultdict

from grader.course import Course, Step
from grader.sandbox.exchange import Allowance, WorkerReply
from grader.worker import limits

LEAST_SECONDS = 0.2
IMPORT_MARGIN = 1.5  # the same import takes more or less time from one run to the next


class Budget:
    def __init__(self, course: Course) -> None:
        self._course = course
        self._seconds_left: dict[int, float] = defaultdict(lambda: limits.SUBMISSION_SECONDS)  # by part
        self._has_timed_out = False
        self._first_import_seconds = self._import_seconds = 0.0
        self._tracing_left = 1.0  # as a share of its time and its memory
        self._part = 1
        self._reserve = 0.0
        self._limits_passed = 0
        self._finished_scenarios = 0
        self.room = limits.STEP_REPLY_BYTES  # the memory that this step's replies may still take

    def begin(self, step: Step, steps_after: int) -> None:
        later = min(steps_after, sum(each.number > step.number for each in self._course.steps_of(step.part)))
        self._reserve = min(later * limits.RESERVE_PER_STEP_SECONDS, limits.SUBMISSION_SECONDS / 2)
        self._part, self._limits_passed, self._finished_scenarios = step.part, 0, 0
        self.room = limits.STEP_REPLY_BYTES

    @property
    def _is_going_well(self) -> bool:
        """The step has finished a scenario, and has passed no limit."""
        return self._finished_scenarios > 0 and not self._limits_passed

    def renew(self, part: int, seconds: float) -> None:
        self._seconds_left[part] = seconds

    def allow_for_import(self, first: float, again: float) -> None:
        """Every scenario runs the file afresh. That time is free, so a slow import costs no points."""
        self._first_import_seconds += first
        self._import_seconds += again

    def allowance(self) -> Allowance | None:
        """For the next scenario, or None if the step has used up its time.

        An endless loop usually shows in a step's first scenario, so that one is stopped soon. Later ones
        may compute for longer, so that code that is only slow passes on a slow machine too.
        """
        spare = self._seconds_left[self._part] - self._reserve
        if self._limits_passed >= len(limits.SCENARIO_SECONDS) or spare <= 0:
            return None
        seconds = min(limits.SCENARIO_SECONDS[self._limits_passed], max(spare, LEAST_SECONDS))
        extra = limits.EXTRA_CPU_SECONDS if self._is_going_well and not self._has_timed_out else 0.0
        # A new worker must load the files' packages again, and a scenario may need two copies of a file.
        importing = self._first_import_seconds + self._import_seconds
        return Allowance(seconds + importing, min(extra, max(spare - seconds, 0.0)))

    @property
    def may_trace(self) -> bool:
        return self._tracing_left > 0

    def charge_tracing(self, answer: WorkerReply) -> None:
        """Tracing only explains a failure, so it has a budget of its own and cannot change a score."""
        used = max(answer.usage.seconds / limits.TRACING_SECONDS, answer.size / limits.STEP_REPLY_BYTES)
        self._tracing_left -= used if answer.is_whole else 1.0

    def spend(self, seconds: float) -> None:
        self._seconds_left[self._part] -= seconds

    def charge(self, answer: WorkerReply, is_kept: bool) -> None:
        self.spend(max(answer.usage.seconds - IMPORT_MARGIN * self._import_seconds, 0))
        self.room -= answer.size if is_kept else 0
        self._finished_scenarios += answer.is_whole
        self._limits_passed += bool(answer.usage.limit_passed)
        self._has_timed_out |= answer.usage.timed_out
