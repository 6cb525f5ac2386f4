"""How a check says which line of the learner's code is at fault."""

import ast
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from grader.course.definitions import Definition
from grader.sandbox.observation import Event, Observation

MAX_LINES = 3
LINE_CHARS = 200
BRANCHES = (ast.If, ast.ExceptHandler)


@dataclass(frozen=True)
class Returned:
    """The line at which this function returned, the nth time (from 0) that it did in this scenario."""

    seen: Observation
    function: str
    nth: int = 0


Clue = str | Event | Returned
"""A pattern that the line matches, an event that it caused, or a return."""


@dataclass(frozen=True)
class Blame:
    clues: tuple[Clue, ...] = ()
    rule: str = ""
    topic: str | None = None


@contextmanager
def blame(*clues: Clue, rule: str = "", topic: str | None = None) -> Iterator[None]:
    """Says where a failure in this block, or in this check, comes from. The innermost one counts most.

    The first clue that finds a line is used. `rule` names the rule, if it is not the check's own.
    Failures with one `topic` are shown as one cause. The default is the rule's function, and "" is for a
    check that several functions can fail.
    """
    try:
        yield
    except Exception as error:
        inner = blame_of(error)
        topic = topic if inner.topic is None else inner.topic
        vars(error)["blame"] = Blame((*inner.clues, *clues), inner.rule or rule, topic)
        raise


def blame_of(error: BaseException) -> Blame:
    found: Blame = vars(error).get("blame", Blame())
    return found


def lines_matching(pattern: str, lines: list[str], definition: Definition) -> list[int]:
    """The docstring and the comments do not count."""
    statements = getattr(definition.code, "body", [definition.code])
    code = [
        each
        for each in statements
        if not (isinstance(each, ast.Expr) and isinstance(each.value, ast.Constant))
    ]
    numbers = range(code[0].lineno, definition.last_line + 1) if code else range(0)
    texts = {number: "".join(lines[number - 1 : number]).strip()[:LINE_CHARS] for number in numbers}
    return [number for number, text in texts.items() if text[:1] != "#" and re.search(pattern, text)][
        :MAX_LINES
    ]


def with_its_branch(number: int, definitions: list[Definition]) -> list[int]:
    """The first line of an `if` or an `except` block runs because of the line above it, so give both."""
    for definition in definitions:
        if definition.code and definition.first_line <= number <= definition.last_line:
            for node in ast.walk(definition.code):
                if isinstance(node, BRANCHES) and node.body[0].lineno == number:
                    return sorted({node.lineno, number})
    return [number]
