"""Turns what a check raised into a failure that a learner can act on."""

import re
from dataclasses import replace

from grader.checking.clues import LINE_CHARS, Clue, Returned, blame_of, lines_matching, with_its_branch
from grader.checking.expect import Mismatch
from grader.checking.fixtures import DidNotFinish
from grader.checking.outcomes import Failure, FailureKind
from grader.checking.session import Session
from grader.course import Course
from grader.course.definitions import Definition, Rule, readable_definitions
from grader.errors import GraderError
from grader.sandbox.observation import Where, where_in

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
    source = _Source(course, rule, session)
    if isinstance(error, DidNotFinish) and (where := error.fault.where) and where[0] in session.files:
        place, code = source.at(where)
        # Many checks can share one crash. It belongs to the rule whose clue fits the line that crashed.
        fits = any(isinstance(clue, str) and re.search(clue, code) for clue in blame.clues)
        return replace(failure, where=place, code=code, rule=rule.number if fits else blame.rule)
    function = course.place_of(rule.name, course.step(rule.step), session.files), ""
    place, code = next(filter(None, map(source.find, blame.clues)), function)
    return replace(failure, where=place, code=code)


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
    """Finds lines in the learner's files, and gives them as a Failure's `where` and `code`."""

    def __init__(self, course: Course, rule: Rule, session: Session) -> None:
        self._course, self._rule, self._session = course, rule, session
        self._file = course.step(rule.step).file

    def at(self, where: Where, numbers: list[int] | None = None) -> tuple[str, str]:
        file, number, function = where
        lines, numbers = self._lines(file), numbers or [number]
        texts = [lines[n - 1].strip()[:LINE_CHARS] if 0 < n <= len(lines) else "" for n in numbers]
        place = f"{file}:{numbers[0]}" + ("" if function == "<module>" else f" in {function}")
        code = texts[0] if len(texts) == 1 else "\n".join(map("{}: {}".format, numbers, texts))
        return place, code

    def find(self, clue: Clue) -> tuple[str, str] | None:
        if isinstance(clue, str):
            for definition in self._definitions():
                if numbers := lines_matching(clue, self._lines(self._file), definition):
                    return self.at((self._file, numbers[0], definition.name.rpartition(".")[2]), numbers)
            return None
        if isinstance(clue, Returned):
            returns = [where_in(e) for e in self._session.returns_in(clue.seen) if e["kind"] == "return"]
            places = [where for where in returns if where and where[2] == clue.function][clue.nth :]
            where = places[0] if places else None
        else:
            where = where_in(clue)
        if not where or where[0] != self._file:
            return None
        return self.at(
            where, with_its_branch(where[1], self._definitions()) if isinstance(clue, Returned) else None
        )

    def _definitions(self) -> list[Definition]:
        """The rule's own function, then the helpers that the learner added."""
        found = readable_definitions(self._session.files.get(self._file, b""))
        given = readable_definitions(self._course.starter_path(self._file).read_bytes())
        names = [self._rule.name, *(name for name in found if name not in given)]
        return [found[name] for name in names if name in found]

    def _lines(self, file: str) -> list[str]:
        return [
            line.decode("utf-8-sig", "replace") for line in self._session.files.get(file, b"").splitlines()
        ]
