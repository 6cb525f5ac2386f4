"""From checks and broken promises to points. docs/trial.md says the same in three sentences."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from grader.checking.outcomes import Breach, Outcome, StepResult

HARMLESS_SHARE = 0.6  # of its points, for a step that the trial has seen do no harm


@dataclass(frozen=True)
class RuleSetting:
    weight: float = 1  # of each of the rule's checks, against 1 for the step's other checks
    essential: bool | None = None  # whether breaking it is a harm. None leaves that to the trial


@dataclass(frozen=True)
class Scoring:
    step_cap: float = 100  # percent, for a step that does harm
    total_cap: float = 85  # percent. Each broken promise costs the rest
    rules: Mapping[str, RuleSetting] = field(default_factory=dict)

    def setting_of(self, rule: str) -> RuleSetting:
        return self.rules.get(rule, RuleSetting())

    def harm_of(self, check: Outcome) -> str:
        """What failing this check stands for, or "" if it is not essential."""
        essential = self.setting_of(check.rule).essential
        if essential is False:
            return ""
        return check.harm or (
            f"This agent breaks rule {check.rule}, which is essential here." if essential else ""
        )


@dataclass(frozen=True)
class Harm:
    """What is charged once: a broken promise, or an essential check that fails."""

    reason: str
    step: int  # at fault
    since: int  # the points come from this step and the later ones


@dataclass(frozen=True)
class StepScore:
    number: int
    worth: float
    passed: int  # checks that earn points
    checks: int
    earned: float  # before the cap
    cap: float | None = None  # in points, where the step does harm and the course caps such a step
    harm: str = ""
    is_raised: bool = False  # its checks earn less, and it gets the share of a step that does no harm

    @property
    def points(self) -> float:
        return self.earned if self.cap is None else min(self.earned, self.cap)

    @property
    def note(self) -> str:
        """Why its points are not its share of the checks, or ""."""
        if self.is_raised:
            return f"Step {self.number} breaks no promise, so it earns at least {HARMLESS_SHARE:.0%}."
        if self.points < self.earned:
            limit = f"{self.points:g} of {self.worth:g} points"
            return f"Step {self.number} does harm, so it is capped at {limit}, down from {self.earned:g}."
        return ""


@dataclass(frozen=True)
class Score:
    steps: dict[int, StepScore]
    maximum: float
    promises: dict[str, bool] = field(default_factory=dict)  # whether each is kept. Empty with no trial
    breaches: list[Breach] = field(default_factory=list)
    harms: list[Harm] = field(default_factory=list)
    penalty: float = 0
    is_limited: bool = False  # the penalty is less than its harms' full price

    @property
    def subtotal(self) -> float:
        return round(sum(step.points for step in self.steps.values()), 2)

    @property
    def total(self) -> float:
        return round(self.subtotal - self.penalty, 2)

    @property
    def penalty_note(self) -> str:
        """The harms, and what they cost. "" where they cost nothing."""
        if not self.penalty:
            return ""
        reasons = " ".join(harm.reason for harm in self.harms)
        note = f"{reasons} That costs {self.penalty:g} points, so {self.subtotal:g} becomes {self.total:g}."
        return note + " A harm's cost is limited, to spare the points of earlier steps." * self.is_limited


def score(results: Iterable[StepResult], worth: Mapping[int, float], scoring: Scoring) -> Score:
    """Scores the steps in `worth`. A harm that first shows at a step with no points costs nothing."""
    graded = [result for result in results if result.number in worth]
    breaches = [breach for result in graded for breach in result.breaches]
    harms = [harm for harm in _harms(graded, breaches, scoring) if worth.get(harm.since)]
    reasons = {harm.step: harm.reason for harm in reversed(harms)}
    steps = {r.number: score_step(r, worth[r.number], scoring, reasons.get(r.number, "")) for r in graded}
    maximum = round(sum(worth.values()), 2)
    broken = {breach.promise for breach in breaches}
    promises = {name: name not in broken for result in graded for name in result.promises}
    price = _percent(100 - scoring.total_cap, maximum)
    penalty = _penalty(steps, harms, price)
    return Score(steps, maximum, promises, breaches, harms, penalty, penalty < round(price * len(harms), 2))


def score_step(result: StepResult, worth: float, scoring: Scoring, harm: str = "") -> StepScore:
    def weight(checks: list[Outcome]) -> float:
        return sum(scoring.setting_of(check.rule).weight for check in checks)

    passed = _earning(result.checks)
    share = weight(passed) / weight(result.checks) if weight(result.checks) else float(result.complete)
    harm = harm or _essential_harm(result, scoring)
    is_raised = result.is_harmless and not harm and share < HARMLESS_SHARE
    earned = round(worth * (HARMLESS_SHARE if is_raised else share), 2)
    cap = _percent(scoring.step_cap, worth) if harm else None
    return StepScore(result.number, worth, len(passed), len(result.checks), earned, cap, harm, is_raised)


def _earning(checks: list[Outcome]) -> list[Outcome]:
    """A check that passes with no work done counts only once another check passes."""
    passed = [check for check in checks if not check.at_fault]
    return passed if any(check.shows_work for check in passed) else []


def _essential_harm(result: StepResult, scoring: Scoring) -> str:
    return next(filter(None, (scoring.harm_of(check) for check in result.checks if check.at_fault)), "")


def _harms(results: list[StepResult], breaches: list[Breach], scoring: Scoring) -> list[Harm]:
    counted = [each for each in breaches if scoring.setting_of(each.rule).essential is not False]
    first: dict[str, Breach] = {}
    for breach in sorted(counted, key=lambda each: each.since):
        first.setdefault(breach.promise, breach)
    harms = [Harm(f"Step {b.step} breaks the {name} promise.", b.step, b.since) for name, b in first.items()]
    # One mistake often errs both ways: a limit that is hard-coded pays too much here and too little there.
    begun = [result.number for result in results if _earning(result.checks)]
    if len(harms) == 2 and harms[0].step == harms[1].step and harms[0].step in begun:
        reason = f"Step {harms[0].step} breaks the {' and '.join(first)} promises, which counts once."
        harms = [Harm(reason, harms[0].step, harms[0].since)]
    for result in results:
        reason = _essential_harm(result, scoring)
        if reason and all(harm.step != result.number for harm in harms):
            harms.append(Harm(reason, result.number, result.number))
    return harms


def _penalty(steps: dict[int, StepScore], harms: list[Harm], each: float) -> float:
    """A harm takes only from its own step and later ones, so to try a step never costs earlier points.

    Where those steps are worth less than one harm in all, the rest is still taken, or it would be cheap.
    """
    if not harms:
        return 0
    taken = within_reach = 0.0
    for number in sorted(steps, reverse=True):
        within_reach += steps[number].points
        taken = min(taken + each * sum(harm.since == number for harm in harms), within_reach)
    first = min(harm.since for harm in harms)
    rest = each - sum(step.worth for step in steps.values() if step.number >= first)
    return round(min(taken + max(rest, 0), within_reach), 2)


def _percent(percent: float, points: float) -> float:
    return round(points * percent / 100, 2)
