"""Turns what a check raised into a failure that a learner can act on."""

import re
from dataclasses import dataclass, replace
from functools import cached_property

from grader.checking.clues import Clue, Returned, Skipped, blame_of
from grader.checking.expect import Mismatch
from grader.checking.fixtures import DidNotFinish
from grader.checking.lines import (
    LINE_CHARS,
    conditions_around,
    lines_matching,
    related_to,
    with_its_branch,
    with_its_helpers,
)
from grader.checking.outcomes import Failure, FailureKind
from grader.checking.session import Session
from grader.course import Course
from grader.course.definitions import Definition, Rule, readable_definitions
from grader.course.source_files import source_lines
from grader.errors import GraderError
from grader.sandbox.observation import Event, where_in

MESSAGE_CHARS, MESSAGE_LINES = 2000, 3


@dataclass(frozen=True)
class Lines:
    file: str
    numbers: list[int]
    function: str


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
    source = _Source(course, rule, session)
    if isinstance(error, DidNotFinish) and (where := error.fault.where) and where[0] in session.files:
        failure = source.place(failure, Lines(where[0], [where[1]], where[2]))
        # Many checks can share one crash. It belongs to the rule whose clue fits the line that crashed.
        fits = any(isinstance(clue, str) and re.search(clue, failure.code) for clue in blame.clues)
        return replace(failure, rule=rule.number if fits else blame.rule)
    if found := next(filter(None, map(source.find, [*blame.clues, *source.last_event()])), None):
        return replace(source.place(failure, found), related=source.related(found))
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


def _kind_of(error: DidNotFinish) -> FailureKind:
    if error.importing:
        return "import"
    if error.stub:
        return "not_written"
    kinds: dict[str, FailureKind] = {"raised": "raised", "failed": "wrong", "limit": "stopped"}
    return kinds.get(error.fault.kind, "not_run")


class _Source:
    """Finds lines in the learner's files."""

    def __init__(self, course: Course, rule: Rule, session: Session) -> None:
        self._course, self._rule, self._session = course, rule, session
        self._file = course.step(rule.step).file

    def text(self, file: str, numbers: list[int], numbered: bool) -> str:
        lines = self._lines(file)
        texts = [lines[n - 1].strip()[:LINE_CHARS] if 0 < n <= len(lines) else "" for n in numbers]
        return "\n".join(map("{}: {}".format, numbers, texts) if numbered else texts)

    def place(self, failure: Failure, found: Lines) -> Failure:
        function = "" if found.function == "<module>" else f" in {found.function}"
        code = self.text(found.file, found.numbers, numbered=len(found.numbers) > 1)
        return replace(failure, where=f"{found.file}:{found.numbers[0]}{function}", code=code)

    def related(self, found: Lines) -> str:
        """The mistake is often where a value was made, and not where it was used."""
        return self.text(found.file, related_to(found.numbers, self._definitions), numbered=True)

    def find(self, clue: Clue) -> Lines | None:
        if isinstance(clue, str | Skipped):
            return next(filter(None, (self._matching(clue, each) for each in self._definitions)), None)
        if isinstance(clue, Returned):
            returns = [where_in(e) for e in self._session.returns_in(clue.seen) if e["kind"] == "return"]
            places = [where for where in returns if where and where[2] == clue.function][clue.nth :]
            where = places[0] if places else None
        else:
            where = where_in(clue)
        if not where or where[0] != self._file:
            return None
        file, number, function = where
        numbers = with_its_branch(number, self._definitions) if isinstance(clue, Returned) else [number]
        return Lines(file, numbers, function)

    def last_event(self) -> list[Event]:
        """That the rule's function caused. It is the clue where the check has none that fits."""
        names = {each.name.rpartition(".")[2] for each in self._definitions}
        return [e for e in self._session.seen[-1].events if (at := where_in(e)) and at[2] in names][-1:]

    def _matching(self, clue: str | Skipped, definition: Definition) -> Lines | None:
        pattern = clue if isinstance(clue, str) else clue.pattern
        numbers = lines_matching(pattern, self._lines(self._file), definition)
        if numbers and isinstance(clue, Skipped):
            conditions = conditions_around(numbers[0], definition)
            numbers = conditions and [*conditions, numbers[0]]
        return Lines(self._file, numbers, definition.name.rpartition(".")[2]) if numbers else None

    @cached_property
    def _definitions(self) -> list[Definition]:
        """The rule's own function, then the helpers that the learner added for it."""
        found = readable_definitions(self._session.files.get(self._file, b""))
        given = self._course.stubs_in(self._file)
        helpers = [each for name, each in found.items() if name not in given]
        return with_its_helpers(found[self._rule.name], helpers) if self._rule.name in found else helpers

    def _lines(self, file: str) -> list[str]:
        return source_lines(self._session.files.get(file, b""))
