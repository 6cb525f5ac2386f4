"""From the outcomes of checks to points.

A step's points are shared among its checks. In version 2, a failed essential check also caps its step and
the total, and a mistake costs points in its own step only. Version 1 is how release 1.0 scored.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from grader.checking.outcomes import Outcome, StepResult


@dataclass(frozen=True)
class RuleSetting:
    weight: float = 1  # of each of the rule's checks, against 1 for the step's other checks
    essential: bool | None = None  # None leaves it to each check


@dataclass(frozen=True)
class Scoring:
    version: int = 2
    step_cap: float = 50  # percent
    total_cap: float = 85
    rules: Mapping[str, RuleSetting] = field(default_factory=dict)

    def weight_of(self, check: Outcome) -> float:
        return self.rules.get(check.rule, RuleSetting()).weight

    def harm_of(self, check: Outcome) -> str:
        """What failing this check stands for, or "" if it is not essential."""
        essential = self.rules.get(check.rule, RuleSetting()).essential
        if self.version == 1 or essential is False:
            return ""
        return check.harm or (
            f"This agent breaks rule {check.rule}, which is essential here." if essential else ""
        )


@dataclass(frozen=True)
class StepScore:
    number: int
    worth: float
    passed: int  # checks that earn points
    checks: int
    earned: float  # before the cap
    cap: float | None = None  # in points, where an essential check fails
    harm: str = ""

    @property
    def points(self) -> float:
        return self.earned if self.cap is None else min(self.earned, self.cap)

    @property
    def cap_note(self) -> str:
        """The harm, and what it costs. "" where no essential check fails."""
        if self.cap is None or not self.worth:
            return self.harm
        limit = f"{self.cap:g} of {self.worth:g} points"
        if self.points < self.earned:
            return f"{self.harm} So step {self.number} is capped at {limit}, down from {self.earned:g}."
        return f"{self.harm} Until that is fixed, step {self.number} earns at most {limit}."


@dataclass(frozen=True)
class Score:
    steps: dict[int, StepScore]
    maximum: float
    cap: float | None = None  # on the total, in points
    harm: str = ""

    @property
    def subtotal(self) -> float:
        return round(sum(step.points for step in self.steps.values()), 2)

    @property
    def total(self) -> float:
        return self.subtotal if self.cap is None else min(self.subtotal, self.cap)

    @property
    def lost_to_cap(self) -> float:
        return round(self.subtotal - self.total, 2)

    @property
    def cap_note(self) -> str:
        """The harm, and what it costs in the total. "" where no essential check fails."""
        if self.cap is None:
            return ""
        limit = f"{self.cap:g} of {self.maximum:g} points"
        if self.lost_to_cap:
            return f"{self.harm} So the total is capped at {limit}, down from {self.subtotal:g}."
        return f"{self.harm} Until that is fixed, the total is at most {limit}."


def score(results: Iterable[StepResult], worth: Mapping[int, float], scoring: Scoring) -> Score:
    """Scores the steps in `worth`. One that is worth nothing never caps the total."""
    steps = {r.number: score_step(r, worth[r.number], scoring) for r in results if r.number in worth}
    maximum = round(sum(worth.values()), 2)
    harm = next((step.harm for step in steps.values() if step.harm and step.worth), "")
    return Score(steps, maximum, _percent(scoring.total_cap, maximum) if harm else None, harm)


def score_step(result: StepResult, worth: float, scoring: Scoring) -> StepScore:
    checks = [check for check in result.checks if check.added_in <= scoring.version]
    passed = _earning(checks, scoring.version)
    weights = sum(map(scoring.weight_of, checks))
    earned = round(worth * sum(map(scoring.weight_of, passed)) / weights, 2) if weights else 0
    if not weights and len(passed) == len(checks):
        earned = worth
    harm = next(filter(None, (scoring.harm_of(check) for check in checks if check.at_fault)), "")
    cap = _percent(scoring.step_cap, worth) if harm else None
    return StepScore(result.number, worth, len(passed), len(checks), earned, cap, harm)


def _earning(checks: list[Outcome], version: int) -> list[Outcome]:
    """A check that passes with no work done counts only once another check passes."""
    if version == 1:
        passed = [check for check in checks if not check.failure]
        return [] if all(check.stub_passes for check in passed) else passed
    passed = [check for check in checks if not check.at_fault]
    return passed if any(check.shows_work for check in passed) else []


def _percent(percent: float, points: float) -> float:
    return round(points * percent / 100, 2)
