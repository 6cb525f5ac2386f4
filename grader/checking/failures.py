"""Turns what a check raised into a failure that a learner can act on."""

import re
from dataclasses import replace

from grader.checking.clues import blame_of
from grader.checking.expect import Mismatch
from grader.checking.fixtures import DidNotFinish
from grader.checking.learner_source import LearnerSource, Lines
from grader.checking.outcomes import Failure, FailureKind
from grader.checking.session import Session
from grader.course import Course
from grader.course.definitions import Rule, imports_in
from grader.errors import GraderError
from grader.sandbox.observation import Fault

MESSAGE_CHARS, MESSAGE_LINES = 2000, 3


def explain(error: BaseException, course: Course, rule_number: str, session: Session) -> Failure:
    """Raises GraderError if the fault is ours."""
    if isinstance(error, GraderError):
        raise error
    if type(error).__name__ == "Failed":  # pytest.fail, or pytest.raises that saw nothing raised
        error = AssertionError(str(error))
    if not session.seen or isinstance(error, OSError | ImportError) or not isinstance(error, Exception):
        raise GraderError(f"A check of rule {rule_number} is broken: {type(error).__name__}: {error}")

    blame = blame_of(error)
    rule = course.rules[blame.rule or rule_number]
    topic = rule.name if blame.topic is None else blame.topic
    failure = replace(_describe(error, rule), output=session.seen[-1].output, rule=blame.rule, topic=topic)
    source = LearnerSource(course, rule, session)
    if isinstance(error, DidNotFinish) and (where := error.fault.where) and where[0] in session.files:
        if statement := _lost_import(error.fault, course, where[0]):
            failure = replace(failure, message=f"{failure.message} Put `{statement}` back at the top.")
        failure = source.place(failure, Lines(where[0], [where[1]], where[2]))
        # Many checks can share one crash. It belongs to the rule whose clue fits the line that crashed.
        fits = any(isinstance(clue, str) and re.search(clue, failure.code) for clue in blame.clues)
        return replace(failure, rule=rule.number if fits else blame.rule)
    if found := next(filter(None, map(source.find, [*blame.clues, *source.last_event()])), None):
        return source.place(failure, found)
    return replace(failure, where=course.place_of(rule.name, course.step(rule.step), session.files))


def _describe(error: Exception, rule: Rule) -> Failure:
    if isinstance(error, DidNotFinish):
        lines = error.message.splitlines()
        message = error.message if len(lines) <= MESSAGE_LINES else f"{lines[0]} [...]"
        return Failure(message, kind=_kind_of(error))
    if isinstance(error, Mismatch):
        return Failure(error.message[:MESSAGE_CHARS], error.expected, error.actual)
    if isinstance(error, AssertionError):
        return Failure(str(error)[:MESSAGE_CHARS] or rule.text)
    # The check itself raised on what it saw. That must cost points, or a submission could void its grade.
    detail = f"{type(error).__name__}: {error}".replace("'Foreign' object", "a value that is not plain JSON")
    return Failure(
        f"What your code gave back does not have the shape that the rule describes ({detail:.200})."
    )


def _lost_import(fault: Fault, course: Course, file: str) -> str:
    """The starter's import of a name that is not defined. Editors remove imports that are not used yet."""
    undefined = re.match(r"name '(\w+)' is not defined", fault.message)
    if not (undefined and fault.type == "NameError" and file in course.files):
        return ""
    return imports_in(course.starter_path(file).read_bytes()).get(undefined[1], b"").decode().strip()


def _kind_of(error: DidNotFinish) -> FailureKind:
    if error.importing:
        return "import"
    if error.stub:
        return "not_written"
    kinds: dict[str, FailureKind] = {"raised": "raised", "failed": "wrong", "limit": "stopped"}
    return kinds.get(error.fault.kind, "not_run")
