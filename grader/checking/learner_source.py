"""Follows a check's clues to lines of the learner's file, and puts them in a failure."""

import ast
import re
from dataclasses import dataclass, replace
from functools import cached_property

from grader.checking.clues import Clue, Returned, Skipped
from grader.checking.lines import (
    LINE_CHARS,
    conditions_around,
    lines_matching,
    may_return_at,
    related_to,
    return_at,
    with_its_branch,
    with_its_helpers,
)
from grader.checking.outcomes import Failure
from grader.checking.session import Session
from grader.course import Course, Files
from grader.course.definitions import Definition, Rule, readable_definitions
from grader.course.source_files import source_lines
from grader.sandbox.observation import Event, where_in


@dataclass(frozen=True)
class Lines:
    file: str
    numbers: list[int]
    function: str
    lacks_return: bool = False  # the function ended there, with no `return`


def code_of(course: Course, files: Files, file: str, name: str) -> list[tuple[str, Definition]]:
    """A stub's own function, then the helpers that the learner added for it, each with its file."""
    homes = [file, *(each for each in files if each not in course.files)]
    found = {home: dict(readable_definitions(files.get(home, b""))) for home in homes}
    own = found[file].get(name)
    for given in course.stubs_in(file):
        found[file].pop(given, None)
    home_of = {id(each): home for home in found for each in found[home].values()}
    helpers = [each for home in found for each in found[home].values()]
    used = with_its_helpers(own, helpers) if own else helpers
    return [(home_of.get(id(each), file), each) for each in used]


class LearnerSource:
    def __init__(self, course: Course, rule: Rule, session: Session) -> None:
        self._course, self._rule, self._session = course, rule, session
        self._file = course.step(rule.step).file
        self._files = [self._file, *(file for file in session.files if file not in course.files)]

    def text(self, file: str, numbers: list[int], numbered: bool) -> str:
        """The lines keep their indentation against each other, since that can be the mistake."""
        lines = self._lines(file)
        texts = [lines[n - 1].expandtabs(4).rstrip() if 0 < n <= len(lines) else "" for n in numbers]
        margin = min((len(text) - len(text.lstrip()) for text in texts if text), default=0)
        texts = [text[margin:][:LINE_CHARS] for text in texts]
        if numbered:
            width = len(str(max(numbers, default=0)))
            texts = [f"{number:>{width}}: {text}" for number, text in zip(numbers, texts, strict=True)]
        return "\n".join(texts)

    def place(self, failure: Failure, found: Lines) -> Failure:
        function = "" if found.function == "<module>" else f" in {found.function}"
        code = self.text(found.file, found.numbers, numbered=len(found.numbers) > 1)
        failure = replace(failure, where=f"{found.file}:{found.numbers[0]}{function}", code=code)
        if found.lacks_return and failure.actual == "None":
            cause = f"Is a `return` missing in {found.function}?"
            failure = replace(failure, message=f"{failure.message} {cause}")
        if failure.kind not in ("wrong", "raised"):
            return failure
        # The mistake is often where a value was made, and not where it was used.
        related = related_to(found.numbers, self._definitions_in(found.file), failure.actual or "")
        shown = self.text(found.file, related, numbered=True)
        elsewhere = [
            f"{file}:{each.first_line} has {each.name}, which this code uses"
            for file, each in self._definitions
            if file != found.file and re.search(rf"\b{each.name}\(", f"{code}\n{shown}")
        ]
        return replace(failure, related="\n".join(filter(None, [shown, *elsewhere])))

    def find(self, clue: Clue) -> Lines | None:
        if isinstance(clue, str | Skipped):
            return next(filter(None, (self._matching(clue, *each) for each in self._definitions)), None)
        if isinstance(clue, Returned):
            return self._returned(clue)
        where = where_in(clue)
        return Lines(where[0], [where[1]], where[2]) if where and where[0] in self._files else None

    def last_event(self) -> list[Event]:
        """That the rule's function caused. It is the clue where the check has none that fits."""
        events = self._session.seen[-1].events
        return [event for event in events if (at := where_in(event)) and at[2] in self._names][-1:]

    def _returned(self, clue: Returned) -> Lines | None:
        """Where `return helper()` only passes a None on, the helper's own line is given."""
        events = (event for event in self._session.returns_in(clue.seen) if event["kind"] == "return")
        returns = [
            (at, event["text"]) for event in events if (at := where_in(event)) and at[0] in self._files
        ]
        own = [index for index, (at, _) in enumerate(returns) if at[2] == clue.function][clue.nth :]
        if not own:
            return None
        (file, number, function), value = returns[own[0]]
        for earlier, earlier_value in reversed(returns[: own[0]]):
            statement = return_at(number, self._definitions_in(file))
            returns_a_call = statement and isinstance(statement.value, ast.Call)
            if not (returns_a_call and earlier[2] in self._names and earlier_value == value == "None"):
                break
            file, number, function = earlier
        definitions = self._definitions_in(file)
        lacks_return = function in self._names and not may_return_at(number, definitions)
        return Lines(file, with_its_branch(number, definitions), function, lacks_return)

    def _matching(self, clue: str | Skipped, file: str, definition: Definition) -> Lines | None:
        pattern = clue if isinstance(clue, str) else clue.pattern
        numbers = lines_matching(pattern, self._lines(file), definition)
        if numbers and isinstance(clue, Skipped):
            conditions = conditions_around(numbers[0], definition)
            numbers = conditions and [*conditions, numbers[0]]
        return Lines(file, numbers, definition.name.rpartition(".")[2]) if numbers else None

    @cached_property
    def _definitions(self) -> list[tuple[str, Definition]]:
        return code_of(self._course, self._session.files, self._file, self._rule.name)

    def _definitions_in(self, file: str) -> list[Definition]:
        return [each for home, each in self._definitions if home == file]

    @cached_property
    def _names(self) -> set[str]:
        """Of those definitions, as an event gives them: a method's has no class."""
        return {each.name.rpartition(".")[2] for _, each in self._definitions}

    def _lines(self, file: str) -> list[str]:
        return source_lines(self._session.files.get(file, b""))
