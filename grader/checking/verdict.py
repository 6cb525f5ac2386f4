"""What a learner is told about a step that fails. The terminal, the page and Gradescope lay it out."""

from dataclasses import dataclass

from grader.checking.outcomes import Failure, Outcome, StepResult
from grader.checking.scoring import Scoring
from grader.course import Course

Failed = tuple[Outcome, Failure]
TITLES = {  # for a cause that the check's own title does not describe
    "wrong": "One mistake fails many checks",
    "import": "Your file cannot be imported",
    "not_written": "This step is not written yet",
    "raised": "Your code raised an exception",
    "stopped": "Your code was stopped",
}
HIDDEN = "Your code breaks this rule, in a check that only your instructor has."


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
            ("related", failure.related),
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
            more = "One more check fails" if others == 1 else f"{others} more checks fail"
            notes.append(f"{more}, probably for the same reason.")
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
    ran = [
        (check, check.failure) for check in result.checks if check.failure and check.failure.kind != "not_run"
    ]
    mostly_works = len(result.failed) < len(result.checks) / 2
    causes = [_cause(course, result.number, failed, scoring, mostly_works) for failed in _by_cause(ran)]
    return Verdict(causes, len(result.failed) - len(ran))


def _by_cause(failed: list[Failed]) -> list[list[Failed]]:
    """One mistake fails many checks, each in its own way. So the failures of one topic are one cause."""
    groups: dict[object, list[Failed]] = {}
    crashes: dict[object, object] = {}  # the same crash is one cause, whatever the topic
    for check, failure in sorted(failed, key=lambda each: (not each[1].earlier_step, _is_general(each[1]))):
        key: object = failure.topic or (failure.message, failure.where)
        own = [each for each in groups if not isinstance(each, int)]
        if failure.earlier_step:
            key = failure.earlier_step
        elif _is_general(failure) and own:
            key = own[0]
        elif failure.expected is None:
            key = crashes.setdefault((failure.message, failure.where), key)
        groups.setdefault(key, []).append((check, failure))
    return list(groups.values())


def _is_general(failure: Failure) -> bool:
    """Whether other checks say more exactly what is wrong."""
    return failure.topic == ""


def _cause(course: Course, step: int, failed: list[Failed], scoring: Scoring, mostly_works: bool) -> Cause:
    checks = [check for check, _ in failed]
    harm = next(filter(None, (scoring.harm_of(check) for check in checks if check.at_fault)), "")
    shown = [each for each in failed if not each[0].hidden] or failed
    check, failure, rule = _most_telling(shown, mostly_works)
    checks.insert(0, checks.pop(checks.index(check)))
    rule_text = course.rules[rule].text.partition(" Not graded:")[0] if rule in course.rules else ""
    if check.hidden:
        rule_text = course.rules[check.rule].text if check.rule in course.rules else ""
        return Cause(step, check.rule, "A hidden check", Failure(HIDDEN), checks, rule_text, harm)
    title = (
        check.title if rule == check.rule else "Your code breaks this rule" if rule else TITLES[failure.kind]
    )
    if failure.earlier_step:
        title = f"A mistake in step {failure.earlier_step} shows here too"
    return Cause(step, rule, title, failure, checks, rule_text, harm)


def _most_telling(failed: list[Failed], mostly_works: bool) -> tuple[Outcome, Failure, str]:
    """The first failure, and its rule.

    A crash that fails checks of many rules belongs to none. Nor does an endless loop in most of the checks.
    """
    check, failure = failed[0]
    if failure.kind in ("import", "not_written") or failure.earlier_step:
        return check, failure, ""
    if failure.kind == "stopped":
        return check, failure, check.rule if mostly_works else ""
    alike = [(c, f) for c, f in failed if (f.message, f.where) == (failure.message, failure.where)]
    if named := [(c, f) for c, f in alike if f.rule]:
        check, failure = next(((c, f) for c, f in named if c.rule == f.rule), named[0])
        return check, failure, failure.rule
    rules = {c.rule for c, f in alike if not _is_general(f)}
    return check, failure, "" if len(rules) > 2 else check.rule
