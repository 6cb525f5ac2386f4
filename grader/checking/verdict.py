"""What a learner is told about a step that fails. The terminal, the page and Gradescope lay it out."""

from dataclasses import dataclass

from grader.checking.outcomes import Failure, Outcome, StepResult, by_cause
from grader.checking.scoring import Scoring
from grader.course import Course

TITLES = {
    "import": "Your file cannot be imported",
    "not_written": "This step is not written yet",
    "raised": "Your code raised an exception",
    "stopped": "Your code was stopped",
}
HIDDEN = "A check that only your instructor has found this rule broken."


@dataclass(frozen=True)
class Cause:
    """One mistake, and the checks that it fails."""

    step: int
    rule: str  # "" where no single rule is to blame, as for a syntax error
    title: str
    failure: Failure  # of a hidden check, only a message
    checks: list[Outcome]
    rule_text: str = ""
    harm: str = ""  # where it fails an essential check

    @property
    def heading(self) -> str:
        return f"{self.rule}  {self.title}".strip()

    @property
    def details(self) -> list[tuple[str, str]]:
        """What to show under the message, as (label, text), in order."""
        failure = self.failure
        rows = [
            ("expected", failure.expected),
            ("actual", failure.actual),
            ("rule", self.rule_text),
            ("at", f"{failure.where}\n{failure.code}".strip()),
            ("printed", failure.output.strip()),
        ]
        return [(label, text) for label, text in rows if text]

    @property
    def notes(self) -> list[str]:
        """Sentences to show after the details."""
        notes = []
        if earlier := self.failure.earlier_step:
            notes.append(f"This check also runs step {earlier}, which does not pass yet. Fix that first.")
        if others := len(self.checks) - 1:
            notes.append(f"The same cause fails {others} more of the checks.")
        return notes

    @property
    def command(self) -> str:
        """The arguments of agentlab that show it happen, or "" where the learner cannot."""
        if self.failure.earlier_step:
            return f"check {self.failure.earlier_step}"
        return "" if self.checks[0].hidden else f"check {self.step} --only {self.checks[0].id}"


@dataclass(frozen=True)
class Verdict:
    causes: list[Cause]  # the one to fix first comes first
    not_run: int  # checks that were left no time. They break no rule

    @property
    def broken_rules(self) -> list[str]:
        """For a class's statistics: the rule of each mistake that is in this step, once."""
        own = [cause for cause in self.causes if cause.rule and not cause.failure.earlier_step]
        return list(dict.fromkeys(cause.rule for cause in own))


def verdict_on(course: Course, result: StepResult, scoring: Scoring) -> Verdict:
    ran = [check for check in result.failed if check.failure and check.failure.kind != "not_run"]
    causes = [_cause(course, result.number, checks, scoring) for checks in by_cause(ran)]
    return Verdict(causes, len(result.failed) - len(ran))


def _cause(course: Course, step: int, checks: list[Outcome], scoring: Scoring) -> Cause:
    first = checks[0]
    assert first.failure
    harm = next(filter(None, (scoring.harm_of(check) for check in checks if check.at_fault)), "")
    rule_text = course.rules[first.rule].text if first.rule in course.rules else ""
    if first.hidden:
        return Cause(step, first.rule, "A hidden check", Failure(HIDDEN), checks, rule_text, harm)
    if first.failure.kind in ("import", "not_written") or len(checks) > 1 and first.failure.kind == "stopped":
        return Cause(step, "", TITLES[first.failure.kind], first.failure, checks, harm=harm)
    return Cause(step, first.rule, first.title, first.failure, checks, rule_text, harm)
