"""How a check says which line of the learner's code is at fault."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from grader.sandbox.observation import Event, Observation


@dataclass(frozen=True)
class Returned:
    """The line at which this function returned, the nth time (from 0) that it did in this scenario."""

    seen: Observation
    function: str
    nth: int = 0


@dataclass(frozen=True)
class Skipped:
    """The conditions around a line that matches this pattern, for a line that should have run."""

    pattern: str


Clue = str | Event | Returned | Skipped
"""A pattern that the line matches, an event that it caused, a return, or a line that did not run."""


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
